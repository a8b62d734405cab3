//! An origin's past, as the blocks read it.

use crate::forecaster::adjust::Effects;
use crate::forecaster::adjust::levels::Levels;
use crate::forecaster::adjust::profile::moving_mean;
use crate::forecaster::input::Resolution;
use crate::forecaster::origin::{Approach, Origin};
use crate::stats::{self, tail};

/// The variogram is measured at lags 1, 2, 4 … on this many of the last values.
pub const LAGS: usize = 11;
const MEASURED: usize = 2048;
/// The level and the scale are judged on this many.
const JUDGED: usize = 512;
/// The scale is at least this share of the transformed values' mean deviation, so that features stay bounded.
const LEAST_SCALE: f32 = 0.004;
/// The scale of a series with too few values to show its own, and no panel to tell it.
const UNKNOWN_SCALE: f32 = 0.15;
/// Zero is put this far under its transform, so that a quantile can rest on it exactly.
pub const ZERO_MARGIN: f32 = 0.15;

/// One step ahead.
pub struct Step<'a> {
    /// From the series' first known value.
    pub t: usize,
    /// From its last, so at least 1.
    pub ahead: usize,
    pub effects: &'a Effects,
    /// Their total, over the scale.
    pub effect: f32,
}

/// A period, and each known value's departure from the mean of the cycle around it.
pub struct Cycle {
    pub period: usize,
    pub departures: Vec<f32>,
}

pub struct Past<'a> {
    pub origin: &'a Origin<'a>,
    /// The smoothed level of the residuals, and their typical one-step error.
    pub level: f32,
    pub scale: f32,
    /// The known residuals less the level, over the scale: as they are, and without outliers.
    pub z: Vec<f32>,
    pub clean: Vec<f32>,
    /// The same with their effects: the values themselves.
    pub values: Vec<f32>,
    pub levels: Levels,
    /// The mean absolute change of `clean` over 1, 2, 4 … values.
    pub variogram: [f32; LAGS],
    pub cycles: [Option<Cycle>; 2],
    /// For each recent step, its place among the known ones.
    places: Vec<u32>,
    sums: Vec<f64>,
}

pub fn mean(values: &[f32]) -> f32 {
    stats::sum_lanes(values, values, |value, _| value) / values.len().max(1) as f32
}

pub fn mean_abs_change(values: &[f32], lag: usize) -> f32 {
    let later = values.get(lag..).unwrap_or_default();
    stats::sum_lanes(later, values, |now, before| (now - before).abs()) / later.len().max(1) as f32
}

/// The middle of a few sorted values; zero if there are none.
pub fn middle(sorted: &[f32]) -> f32 {
    if sorted.is_empty() { 0.0 } else { 0.5 * (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) }
}

pub fn sorted(values: &[f32]) -> Vec<f32> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f32::total_cmp);
    values
}

/// How much a slope that was measured over `run` values says of a step this far ahead. Beyond its reach it is noise,
/// and would make a forecast jump from one day to the next.
pub fn reach(run: usize, ahead: usize) -> f32 {
    1.0 / (1.0 + (ahead as f32 / (6 * run) as f32).powi(3))
}

/// The logarithm of a size, in scales, that may be zero.
pub fn log_size(size: f32) -> f32 {
    (size + 0.05).ln()
}

impl<'a> Past<'a> {
    pub fn new(origin: &'a Origin<'a>) -> Self {
        let (known, adjustment) = (&origin.known, &origin.adjustment);
        let mut levels = Levels::new(tail(&known.clean, JUDGED));
        let level = levels.likely(levels.levels);
        let (count, recent) = (known.clean.len(), tail(&known.transformed, JUDGED));
        let centre = mean(recent);
        let deviation =
            stats::sum_lanes(recent, recent, |value, _| (value - centre).abs().min(1e3 * known.noise))
                / recent.len() as f32;
        let own = levels
            .likely(levels.errors)
            .max(if origin.approach == Approach::Intermittent { 0.4 } else { 0.1 } * known.noise)
            .max(LEAST_SCALE * deviation)
            .max(1e-15);
        let scale = match (adjustment.panel_noise, count) {
            (Some(noise), ..8) => own + (noise - own) / count as f32,
            (None, 1) => UNKNOWN_SCALE,
            _ => own,
        };
        let scale = scale.max(1e-15);
        let scaled = |values: &[f32]| {
            values.iter().map(|value| ((value - level) / scale).clamp(-1e6, 1e6)).collect::<Vec<_>>()
        };
        let (z, clean, values) = (scaled(&known.residuals), scaled(&known.clean), scaled(&known.transformed));
        levels.levels = levels.levels.map(|own| (own - level) / scale);

        let (measured, mut change) = (tail(&clean, MEASURED), 1.0);
        let variogram = std::array::from_fn(|power| {
            // Past half of the values, changes are taken to grow slowly.
            change = if 2 << power <= measured.len() {
                mean_abs_change(measured, 1 << power)
            } else {
                1.15 * change
            };
            change
        });
        let year = origin
            .frequency
            .year_lag()
            .filter(|&lag| origin.frequency.resolution() == Resolution::Weekly && origin.recent.len() >= lag);
        let mut periods = adjustment.periods.iter().copied().chain(year);
        let departures = |period: usize| {
            z.iter()
                .zip(moving_mean(&clean, period * count / origin.recent.len() / 2 + 1))
                .map(|(z, level)| z - level)
                .collect()
        };
        let cycles =
            [(); 2].map(|()| periods.next().map(|period| Cycle { period, departures: departures(period) }));
        let mut places = vec![u32::MAX; origin.recent.len()];
        known.times.iter().enumerate().for_each(|(place, t)| places[t - origin.recent.start] = place as u32);
        let running = clean.iter().scan(0.0, |sum, &value| {
            *sum += f64::from(value);
            Some(*sum)
        });
        let sums = std::iter::once(0.0).chain(running).collect();
        Self { origin, level, scale, z, clean, values, levels, variogram, cycles, places, sums }
    }

    /// Where step `t` is among the known values.
    #[inline]
    pub fn place(&self, t: usize) -> Option<usize> {
        self.places
            .get(t.wrapping_sub(self.origin.recent.start))
            .filter(|place| **place != u32::MAX)
            .map(|&place| place as usize)
    }

    /// The mean of the clean values from this many before the last to that many, or of the first if there are none.
    pub fn mean_at_ages(&self, youngest: usize, oldest: usize) -> f32 {
        let count = self.clean.len();
        self.mean_between(count.saturating_sub(oldest), count.saturating_sub(youngest).max(1))
    }

    /// The mean of the clean values in a range of places that is not empty.
    pub fn mean_between(&self, first: usize, end: usize) -> f32 {
        (self.sums[end] - self.sums[first]) as f32 / (end - first) as f32
    }

    /// The typical change over this many steps.
    pub fn change_over(&self, steps: usize) -> f32 {
        let power = (steps.ilog2() as usize).min(LAGS - 2);
        let share = (steps as f32 / (1 << power) as f32 - 1.0).min(1.0);
        self.variogram[power] + share * (self.variogram[power + 1] - self.variogram[power])
    }

    /// A value of the series, on the scale of `values`.
    pub fn scaled(&self, value: f64) -> f32 {
        (self.origin.adjustment.transform.apply(value) as f32 - self.level) / self.scale
    }

    /// Zero, with its margin, on that scale.
    pub fn floor(&self) -> f32 {
        self.scaled(0.0) - ZERO_MARGIN / self.scale
    }
}
