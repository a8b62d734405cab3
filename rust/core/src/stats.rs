//! Small summaries of a slice.

/// Whether no value is NaN or infinite.
pub fn all_finite(values: &[f64]) -> bool {
    // No early exit, so that the loop vectorises.
    values.iter().fold(true, |finite, value| finite & value.is_finite())
}

/// The mean, summed first to last; zero when there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

/// The mean of `|y[t] - y[t - lag]|`; zero when the series is too short.
pub fn mean_abs_change(y: &[f64], lag: usize) -> f64 {
    let later = y.get(lag..).unwrap_or_default();
    sum_pairs(later, y, |now, before| (now - before).abs()) / later.len().max(1) as f64
}

/// The sum of `term` over paired values, in four independent chains for speed.
#[inline]
pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<4>(), b[..len].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for i in 0..4 {
            sums[i] += term(a[i], b[i]);
        }
    }
    a_rest.iter().zip(b_rest).fold(sums.iter().sum(), |sum: f64, (&a, &b)| sum + term(a, b))
}

/// The sum of sixteen lanes, by halves.
#[inline(always)]
pub fn fold_lanes(mut lanes: [f32; 16]) -> f32 {
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            lanes[lane] += lanes[lane + width];
        }
    }
    lanes[0]
}

/// [`sum_pairs`] for float32, in sixteen chains.
#[inline(always)]
pub fn sum_lanes(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<16>(), b[..len].as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    a_rest.iter().zip(b_rest).fold(fold_lanes(sums), |sum, (&a, &b)| sum + term(a, b))
}

/// The dot product over the shorter slice.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// The upper median, or zero when there are no values. Reorders the slice.
pub fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

/// The least and the greatest value, ignoring NaN.
pub fn range(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &value| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    })
}

/// Intercept and slope of the least-squares line through `y` against 0, 1, …
pub fn line(y: &[f64]) -> (f64, f64) {
    let n = y.len() as f64;
    let (middle, average) = ((n - 1.0) / 2.0, mean(y.iter().copied()));
    let covariance: f64 = y.iter().enumerate().map(|(t, y)| (t as f64 - middle) * (y - average)).sum();
    let slope = if y.len() > 1 { covariance / (n * (n * n - 1.0) / 12.0) } else { 0.0 };
    (average - slope * middle, slope)
}

/// Fills NaN by straight lines, and level at both ends.
pub fn interpolate(values: &mut [f64]) {
    let mut previous: Option<usize> = None;
    for t in 0..values.len() {
        if values[t].is_nan() {
            continue;
        }
        let (from, start) = previous.map_or((0, values[t]), |p| (p + 1, values[p]));
        for gap in from..t {
            values[gap] = start + (values[t] - start) * (gap + 1 - from) as f64 / (t + 1 - from) as f64;
        }
        previous = Some(t);
    }
    let (from, last) = previous.map_or((0, 0.0), |p| (p + 1, values[p]));
    values[from..].fill(last);
}

/// The last `count` values, or all if there are fewer.
pub fn tail<T>(values: &[T], count: usize) -> &[T] {
    &values[values.len().saturating_sub(count)..]
}

/// The value with this share of the others below it, or zero when there are none. Reorders the slice.
pub fn quantile(values: &mut [f32], share: f32) -> f32 {
    match values.len() {
        0 => 0.0,
        count => {
            *values.select_nth_unstable_by(((share * count as f32) as usize).min(count - 1), f32::total_cmp).1
        }
    }
}

/// The probability that a standard normal value is below `score`.
pub fn normal_probability(score: f64) -> f64 {
    0.5 * libm::erfc(-score * std::f64::consts::FRAC_1_SQRT_2)
}

/// The inverse of [`normal_probability`], by bisection.
pub fn normal_score(probability: f64) -> f64 {
    (0..56).fold(0.0, |score, halvings| {
        score + (20.0 * 0.5_f64.powi(halvings)).copysign(probability - normal_probability(score))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_filled_by_lines_and_the_ends_level() {
        let mut values = [f64::NAN, 1.0, f64::NAN, f64::NAN, 4.0, f64::NAN];
        interpolate(&mut values);
        assert_eq!(values, [1.0, 1.0, 2.0, 3.0, 4.0, 4.0]);
    }
}
