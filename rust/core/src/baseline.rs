//! The seasonal naive forecast, and the scale of MASE.

use crate::stats::mean;

/// Repeats the last cycle of `y`. Where that lacks a value, an earlier cycle's stands in, or else the last value.
pub fn seasonal_naive(y: &[f64], period: usize, forecast: &mut [f64]) {
    let last_of =
        |values: &[f64], stride| values.iter().rev().step_by(stride).copied().find(|value| value.is_finite());
    let last = last_of(y, 1).unwrap_or(f64::NAN);
    for step in 0..forecast.len() {
        forecast[step] = match step {
            _ if y.len() < period => last,
            _ if step >= period => forecast[step - period],
            _ => last_of(&y[..=y.len() - period + step], period).unwrap_or(last),
        };
    }
}

/// The mean absolute change over a season, or over a step if `y` is no longer than that. NaN if there is no change.
pub fn naive_scale(y: &[f64], period: usize) -> f64 {
    let later = y.iter().skip(if y.len() > period { period } else { 1 });
    let scale =
        mean(later.zip(y).map(|(now, before)| (now - before).abs()).filter(|change| change.is_finite()));
    if scale > 0.0 { scale } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_takes_the_cycle_before() {
        let (y, mut forecast) = ([1.0, 2.0, 3.0, 4.0, f64::NAN, 7.0], [0.0; 4]);
        seasonal_naive(&y, 3, &mut forecast);
        assert_eq!((forecast, naive_scale(&y, 3)), ([4.0, 2.0, 7.0, 4.0], 3.5));
    }
}
