//! Classical seasonal indices, shrunk by how well the cycles agree.

use super::Affine;
use crate::stats::{self, dot, interpolate, mean};

/// A longer period has few cycles to average, so neighbouring phases are averaged too.
const SMOOTHED_ABOVE: usize = 24;
/// The weight of each cycle, relative to the one after it.
const CYCLE_DECAY: f64 = 0.8;
const LEAST_FACTOR: f64 = 0.02;

/// The seasonal pattern of one series.
#[derive(Clone, Default)]
pub struct Season {
    pub multiplicative: bool,
    /// For each period in use, the departure from the trend at each phase. Phase 0 is step 1 of the forecast.
    cycles: Vec<Vec<f64>>,
    /// The share of detrended variance that the strongest period explains.
    pub strength: f64,
}

impl Season {
    /// Estimates the pattern of `y`, which may have NaN, and returns it with the adjusted, filled series.
    /// `caution` raises the evidence that a period needs.
    pub fn estimate(y: &[f64], periods: &[usize], caution: f64) -> (Self, Vec<f64>) {
        let mut season = Self { multiplicative: stats::range(y).0 > 0.0, ..Self::default() };
        let mut adjusted = y.to_vec();
        let has_gaps = !stats::all_finite(y);
        for &period in periods.iter().filter(|&&period| y.len() >= 2 * period) {
            let departures = departures(&adjusted, period, season.multiplicative, has_gaps);
            let smooth = period > SMOOTHED_ABOVE && !season.periods().any(|shorter| period % shorter == 0);
            let Some((cycle, strength)) = indices(&departures, period, smooth, caution) else { continue };
            for values in adjusted.rchunks_mut(period) {
                let indices = &cycle[period - values.len()..];
                values
                    .iter_mut()
                    .zip(indices)
                    .for_each(|(value, &index)| *value = season.remove_index(*value, index));
            }
            season.cycles.push(cycle);
            season.strength = season.strength.max(strength);
        }
        if has_gaps {
            interpolate(&mut adjusted);
        }
        (season, adjusted)
    }

    pub fn periods(&self) -> impl Iterator<Item = usize> {
        self.cycles.iter().map(Vec::len)
    }

    fn remove_index(&self, value: f64, index: f64) -> f64 {
        if self.multiplicative { value / (1.0 + index).max(LEAST_FACTOR) } else { value - index }
    }

    /// The factor and the addend that put the season back, `ahead` steps after the first forecast step.
    pub fn at(&self, ahead: isize) -> Affine {
        let indices = self.cycles.iter().map(|cycle| cycle[ahead.rem_euclid(cycle.len() as isize) as usize]);
        if self.multiplicative {
            Affine { factor: indices.map(|index| (1.0 + index).max(LEAST_FACTOR)).product(), addend: 0.0 }
        } else {
            Affine { factor: 1.0, addend: indices.sum() }
        }
    }
}

/// The centred moving average over one period, continued in straight lines to both ends.
/// Needs two periods of values.
pub fn trend(y: &[f64], period: usize) -> Vec<f64> {
    let (n, half) = (y.len(), period / 2);
    let mut trend = vec![0.0; n];
    let ends = if period.is_multiple_of(2) { 0.5 } else { 0.0 };
    // Summing differences from the first value keeps the digits of a series far from zero.
    let mut sum: f64 = y[..2 * half].iter().map(|value| value - y[0]).sum();
    let share = 1.0 / period as f64;
    for (slot, window) in trend[half..].iter_mut().zip(y.windows(2 * half + 1)) {
        let (oldest, newest) = (window[0] - y[0], window[2 * half] - y[0]);
        *slot = y[0] + (sum + newest - ends * (oldest + newest)) * share;
        sum += newest - oldest;
    }
    let (first, last) = (half, n - 1 - half);
    let reach = (last - first).min(period);
    let (early, late) = (
        (trend[first + reach] - trend[first]) / reach as f64,
        (trend[last] - trend[last - reach]) / reach as f64,
    );
    for step in 1..=half {
        trend[first - step] = trend[first] - early * step as f64;
        trend[last + step] = trend[last] + late * step as f64;
    }
    trend
}

/// Each value's departure from the trend; NaN where it is missing.
pub fn departures(y: &[f64], period: usize, relative: bool, has_gaps: bool) -> Vec<f64> {
    let mut result = if has_gaps {
        let mut filled = y.to_vec();
        interpolate(&mut filled);
        trend(&filled, period)
    } else {
        trend(y, period)
    };
    // A continued trend may cross zero, though a positive series does not.
    let floor = stats::range(y).0;
    for (slot, value) in result.iter_mut().zip(y) {
        *slot = if relative { value / slot.max(floor) - 1.0 } else { value - *slot };
    }
    result
}

/// The centred, weighted mean at each phase. `weight` takes a cycle's age, from 0.
pub fn phase_means(departures: &[f64], period: usize, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let (mut sums, mut weights) = (vec![0.0; period], vec![0.0; period]);
    for (age, cycle) in departures.rchunks(period).enumerate() {
        let (weight, skip) = (weight(age), period - cycle.len());
        for ((sum, total), value) in sums[skip..].iter_mut().zip(&mut weights[skip..]).zip(cycle) {
            *sum += if value.is_nan() { 0.0 } else { weight * value };
            *total += if value.is_nan() { 0.0 } else { weight };
        }
    }
    sums.iter_mut().zip(&weights).for_each(|(sum, total)| *sum /= total.max(f64::MIN_POSITIVE));
    let centre = mean(sums.iter().copied());
    sums.iter_mut().for_each(|sum| *sum -= centre);
    sums
}

/// Subtracts from each value the entry of `cycle` at its phase. The cycle ends with the last value.
pub fn subtract_cycle(values: &mut [f64], cycle: &[f64]) {
    values.iter_mut().rev().zip(cycle.iter().rev().cycle()).for_each(|(value, index)| *value -= index);
}

/// The indices and the share of variance that they explain, if the cycles agree more than chance would.
fn indices(departures: &[f64], period: usize, smooth: bool, caution: f64) -> Option<(Vec<f64>, f64)> {
    let plain = phase_means(departures, period, |_| 1.0);
    let (mut count, mut total, mut within) = (0.0, 0.0, 0.0);
    for cycle in departures.rchunks(period) {
        for (value, index) in
            cycle.iter().zip(&plain[period - cycle.len()..]).filter(|(value, _)| !value.is_nan())
        {
            count += 1.0;
            total += value * value;
            within += (value - index).powi(2);
        }
    }
    let freedom = (period - 1) as f64;
    // Departures at the level of rounding are no season, however regular.
    (count > 1.5 * period as f64 && total > 1e-28 * count).then_some(())?;
    let strength = 1.0 - within / total;
    let mut cycle = phase_means(departures, period, |age| CYCLE_DECAY.powi(age as i32));
    let shrink = if smooth {
        let (width, shrink) = smoothing(departures, &plain);
        cycle = smoothed(&cycle, width);
        if shrink > 1.0 - 0.6 / caution { shrink } else { 0.0 }
    } else {
        let ratio = ((total - within) / freedom) / (within / (count - period as f64));
        let chance = (2.0 / freedom + 2.0 / (count - period as f64)).sqrt();
        if ratio > 1.0 + caution * 2.0 * chance { 1.0 - 1.0 / ratio } else { 0.0 }
    };
    cycle.iter_mut().for_each(|index| *index *= shrink);
    (shrink > 0.0).then_some((cycle, strength))
}

/// The mean over `reach` phases on each side, around the cycle.
fn smoothed(cycle: &[f64], reach: usize) -> Vec<f64> {
    let period = cycle.len();
    let mut sum: f64 = cycle[period - reach..].iter().chain(&cycle[..reach]).sum();
    let wrapped = |phase: usize| cycle[if phase >= period { phase - period } else { phase }];
    let window = |phase: usize| {
        let whole = sum + wrapped(phase + reach);
        sum = whole - wrapped(phase + period - reach);
        whole / (2 * reach + 1) as f64
    };
    (0..period).map(window).collect()
}

/// The reach and the shrinkage with the least estimated error. Half the difference between odd and
/// even cycles is a sample of the noise in their mean.
fn smoothing(departures: &[f64], plain: &[f64]) -> (usize, f64) {
    let period = plain.len();
    let [even, odd] =
        [0, 1].map(|parity| phase_means(departures, period, |age| f64::from(age % 2 == parity)));
    let noise: Vec<f64> = even.iter().zip(odd).map(|(even, odd)| (even - odd) / 2.0).collect();
    let reaches =
        std::iter::successors(Some(0), |reach| Some(2 * reach + 1)).take_while(|reach| *reach <= period / 12);
    let candidates = reaches.map(|reach| {
        let (signal, blurred) = (smoothed(plain, reach), smoothed(&noise, reach));
        let (shared, size) = (dot(&signal, plain) - dot(&blurred, &noise), dot(&signal, &signal));
        let shrink = (shared / size.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        (shrink * (2.0 * shared - shrink * size), reach, shrink)
    });
    candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map_or((0, 0.0), |(_, reach, shrink)| (reach, shrink))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_season_is_taken_out_and_put_back() {
        let y: Vec<f64> = (0..30).map(|t| [8.0, 12.0, 10.0][t % 3]).collect();
        let (season, adjusted) = Season::estimate(&y, &[3], 1.0);
        assert!(adjusted.iter().all(|value| (value - 10.0).abs() < 1e-9));
        assert!((season.at(1).restore(10.0) - 12.0).abs() < 1e-9);
    }
}
