//! Finds a stream's season in its recent values, by their autocorrelation.

use std::cell::RefCell;

use realfft::RealFftPlanner;

/// A season must have been seen this many times.
const LEAST_CYCLES: f64 = 2.5;
/// The autocorrelation is read at up to this many multiples of a period, which pins the period down.
const MULTIPLES: usize = 4;
/// The share of the variance that a new season must explain, and that of the variance within a cycle that keeps one.
const ADOPTED_FROM: f64 = 0.4;
const KEPT_FROM: f64 = 0.1;
/// Another period must leave this much less unexplained than a simpler one, or than the one in use.
const CLEAR_GAIN: f64 = 0.15;
/// The days, weeks and years of usual sampling rates. The broad peak of a smooth season cannot tell them from their neighbours.
const CUSTOMARY: [usize; 13] = [96, 144, 168, 240, 288, 336, 365, 480, 672, 720, 1008, 1440, 2016];
/// Periods within this share of each other are one season, measured differently.
const NEIGHBOURS: f64 = 0.03;
/// By chance alone, the highest of a hundred neighbours rarely leads the true period by more deviations than this.
const CHANCE_LEAD: f64 = 4.6;
/// The share of the values at each end that is drawn in, so that a few spikes do not decide.
const WILD_SHARE: f64 = 0.002;

/// A line that explains less of the variance may be only that of a few unfinished cycles, and would shift their peak.
const TREND_FROM: f64 = 0.1;

/// Without any trend and their wildest values, and with zeros for the missing ones.
fn standardised(values: &[Option<f64>]) -> Vec<f32> {
    let mut known: Vec<f64> = values.iter().flatten().copied().collect();
    let (count, wild) = (known.len() as f64, (WILD_SHARE * known.len() as f64) as usize);
    let low = *known.select_nth_unstable_by(wild, f64::total_cmp).1;
    let high = *known.select_nth_unstable_by(wild, |a, b| b.total_cmp(a)).1;
    let per_unit = (high - low).max(1e-300).recip();
    let scaled = |y: f64| (y.clamp(low, high) - low) * per_unit;
    let mut sums = [0.0; 5];
    for (t, y) in values.iter().enumerate().filter_map(|(t, y)| Some((t as f64, scaled((*y)?)))) {
        sums = [sums[0] + t, sums[1] + y, sums[2] + t * t, sums[3] + t * y, sums[4] + y * y];
    }
    let [middle, level, squares, products, energy] = sums.map(|sum| sum / count);
    let slope = (products - middle * level) / (squares - middle * middle);
    let is_trend = slope * (products - middle * level) > TREND_FROM * (energy - level * level);
    let slope = if is_trend { slope } else { 0.0 };
    let remainder = |(t, y): (usize, &Option<f64>)| {
        y.map_or(0.0, |y| scaled(y) - level - slope * (t as f64 - middle)) as f32
    };
    values.iter().enumerate().map(remainder).collect()
}

/// At each lag; `None` if the values do not vary.
fn autocorrelation(mut values: Vec<f32>) -> Option<Vec<f64>> {
    thread_local!(static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new()));
    let (count, size) = (values.len(), (2 * values.len()).next_power_of_two());
    let (forward, inverse) =
        PLANNER.with_borrow_mut(|planner| (planner.plan_fft_forward(size), planner.plan_fft_inverse(size)));
    let mut energies = vec![0.0; count + 1];
    (0..count).for_each(|t| energies[t + 1] = energies[t] + f64::from(values[t]).powi(2));
    values.resize(size, 0.0);
    let mut spectrum = forward.make_output_vec();
    forward.process(&mut values, &mut spectrum).ok()?;
    spectrum.iter_mut().for_each(|term| *term = term.norm_sqr().into());
    inverse.process(&mut spectrum, &mut values).ok()?;
    // Over the energy of the very values that overlap, so that an exact repeat gives exactly 1.
    let overlap =
        |lag: usize| (energies[count - lag] + energies[count] - energies[lag]) / 2.0 + 1e-6 * energies[count];
    (energies[count] > 0.0)
        .then(|| (0..count).map(|lag| f64::from(values[lag]) / (size as f64 * overlap(lag))).collect())
}

/// The period to go on with; 1 is none.
pub fn review(values: &[Option<f64>], current: usize) -> usize {
    let longest = (values.len() as f64 / LEAST_CYCLES) as usize;
    let known = values.iter().flatten().count();
    let Some(correlations) = (known > 8).then(|| autocorrelation(standardised(values))).flatten() else {
        return current;
    };
    let mut sums = correlations.clone();
    (1..sums.len()).for_each(|lag| sums[lag] += sums[lag - 1]);
    // How far the correlation at whole cycles stands above that within them, and the variance within a cycle.
    let measure = |period: usize| {
        let multiples = (2 * values.len() / (3 * period)).min(MULTIPLES);
        let peaks: f64 = (1..=multiples).map(|cycles| correlations[cycles * period]).sum();
        let around = (sums[multiples * period] - sums[0]) / period as f64;
        let within = 1.0 - (1.0 + sums[period - 1] - sums[0]) / period as f64;
        ((peaks - around) / multiples as f64, within)
    };
    let contrast = |period: usize| if (2..=longest).contains(&period) { measure(period).0 } else { 0.0 };
    let peaks =
        (2..=longest).filter(|&lag| correlations[lag] >= correlations[lag - 1].max(correlations[lag + 1]));
    let (best, most) =
        peaks.map(|lag| (lag, contrast(lag))).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((1, 0.0));
    let chance = (known as f64).sqrt().recip();
    if most < ADOPTED_FROM.max(3.5 * chance) {
        let holds = contrast(current) > 0.0 && contrast(current) > KEPT_FROM * measure(current).1;
        return if holds { current } else { 1 };
    }
    // A period that is a large share of the history is measured on few cycles.
    let margin =
        (CLEAR_GAIN * (1.0 - most)).max(0.02 + 0.1 * best as f64 / values.len() as f64).min(0.5 * most);
    let is_good = |period: usize| contrast(period) >= most - margin;
    let shortest = (1..=best / 2)
        .rev()
        .map(|parts| (best + parts / 2) / parts)
        .find(|&part| is_good(part))
        .unwrap_or(best);
    // Among its neighbours only the height of the peaks counts, since what lies around them would pull it aside.
    let reach = (NEIGHBOURS * shortest as f64) as usize + usize::from(shortest > 20);
    let neighbours = shortest - reach..=(shortest + reach).min(longest);
    let multiples = (2 * values.len() / (3 * neighbours.end())).min(MULTIPLES);
    let height = |period: usize| {
        (1..=multiples).map(|cycles| correlations[cycles * period]).sum::<f64>() / multiples as f64
    };
    let highest = neighbours.clone().max_by(|&a, &b| height(a).total_cmp(&height(b))).unwrap_or(shortest);
    let overlap = 1.0 - ((multiples + 1) * shortest) as f64 / (2 * values.len()) as f64;
    let doubt = CHANCE_LEAD * chance * (1.0 - height(highest)).max(0.0) / (multiples as f64 * overlap).sqrt();
    let is_as_high =
        |period: &usize| neighbours.contains(period) && height(*period) >= height(highest) - doubt;
    let serves = !neighbours.contains(&current) && current < 2 * shortest && is_good(current);
    if serves { current } else { CUSTOMARY.into_iter().chain([current]).find(is_as_high).unwrap_or(highest) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Rng;

    #[test]
    fn a_season_is_found_and_noise_has_none() {
        let mut rng = Rng::new(0, 0);
        for period in [1, 2, 7, 24, 61, 288, 2016] {
            let wave = |t: usize| (std::f64::consts::TAU * t as f64 / period as f64).cos();
            let values: Vec<_> = (0..8192).map(|t| Some(3.0 * wave(t) + rng.normal())).collect();
            assert_eq!(review(&values, 1), period);
        }
    }
}
