//! What a corrector sees of an origin, in units of that origin's scale.
//!
//! A row has *features*, which the corrector reads, and *directions*: paths over the horizon, such
//! as the trend or last cycle's shape, along which it can move the forecast with one number each.

use super::origin::{Approach, Origin};
use crate::simd::Real;
use crate::stats::{dot, mean, mean_abs_change, median, sum_pairs};

/// Steps are stored in groups of this many.
pub const STEP_LANES: usize = 8;
/// Each direction has a gate for the whole horizon, and one that fades with the step.
pub const GATES: usize = 2;
const PLAIN_DIRECTIONS: usize = 9;
const DIRECTIONS_PER_PERIOD: usize = 7;
const PLAIN_SUMMARY: usize = 18;
const SUMMARY_PER_PERIOD: usize = 6;
const MAX_WINDOW: usize = 192;
const MAX_DIRECTION: f64 = 12.0;

/// The sizes of a row, which follow from the horizon and the periods.
#[derive(Clone)]
pub struct Layout {
    pub horizon: usize,
    /// The horizon in whole groups.
    pub steps: usize,
    /// The recent values, oldest first, lead the features.
    pub window: usize,
    /// The values that a recurrent corrector reads at once.
    pub chunk: usize,
    /// Window and summary; the last is the constant 1.
    pub features: usize,
    pub directions: usize,
    /// How errors grow with the step. Targets and directions are divided by it.
    pub growth: Vec<f64>,
    /// The weight of the second gate at each step.
    pub fade: Vec<f32>,
    periods: Vec<usize>,
    shape_points: usize,
}

impl Layout {
    pub fn new(horizon: usize, periods: &[usize]) -> Self {
        let (first, last) = (periods.first().copied().unwrap_or(1), periods.last().copied().unwrap_or(1));
        let chunk = if first < 4 { 4 } else { first.min(48) };
        let window = chunk * ((4 * first).max(last + first).min(MAX_WINDOW) / chunk).clamp(4, 8);
        let periods = periods[..periods.len().min(2)].to_vec();
        let directions = PLAIN_DIRECTIONS + DIRECTIONS_PER_PERIOD * periods.len();
        let shape_points = if periods.is_empty() { 0 } else { horizon.min(first).min(24) };
        let features =
            window + PLAIN_SUMMARY + SUMMARY_PER_PERIOD * periods.len() + directions + shape_points + 1;
        let steps = horizon.next_multiple_of(STEP_LANES);
        let growth = (1..=steps).map(|step| (step as f64).sqrt()).collect();
        let fade = (0..steps).map(|step| (-3.0 * step as f64 / horizon as f64).exp() as f32).collect();
        Self { horizon, steps, window, chunk, features, directions, growth, fade, periods, shape_points }
    }

    /// A corrector's outputs: one for each step, then the gates.
    pub fn outputs(&self) -> usize {
        f32::padded(self.steps + GATES * self.directions)
    }

    /// Writes the features and the directions of an origin whose backbone forecasts `path`.
    pub fn describe(&self, origin: &Origin, path: &[f64], features: &mut [f32], directions: &mut [f32]) {
        let level = mean(origin.used_fits().iter().map(|fit| fit.level));
        let recent = &origin.adjusted[origin.adjusted.len().saturating_sub(self.lookback())..];
        let z: Vec<f64> = recent.iter().map(|value| (value - level) / origin.scale).collect();
        let (window, summary) = features.split_at_mut(self.window);
        window.iter_mut().rev().zip(z.iter().rev()).for_each(|(slot, value)| *slot = (value * 0.5) as f32);
        let mut row =
            Row { layout: self, summary: summary.iter_mut(), directions: directions.chunks_mut(self.steps) };
        row.plain(origin, path, level, &z);
        for &period in &self.periods {
            row.seasonal(&z, period);
        }
        let swing = |step: usize| {
            let (factor, addend) = origin.season.at(step as isize);
            ((factor - 1.0) * path[step] + addend) / origin.scale
        };
        let span = self.horizon.min(self.periods.first().copied().unwrap_or(1));
        (0..self.shape_points).for_each(|point| row.value(0.3 * swing(point * span / self.shape_points)));
        row.direction(|step| 0.3 * swing(step) / origin.season.at(step as isize).0.max(0.3));
        debug_assert!(row.summary.len() == 1 && row.directions.len() == 0);
        features.iter_mut().for_each(|value| *value = squash(*value));
        features[self.features - 1] = 1.0;
    }

    fn lookback(&self) -> usize {
        (8 * self.periods.last().unwrap_or(&0)).max(256)
    }
}

/// Close to asinh, from square roots alone so that it vectorises. NaN becomes the lower limit.
fn squash(value: f32) -> f32 {
    let size = value.abs().min(300.0);
    (8.0 * ((size + (1.0 + size * size).sqrt()).sqrt().sqrt().sqrt() - 1.0)).copysign(value)
}

/// The logarithm of a ratio that may be zero.
fn log_ratio(value: f64) -> f64 {
    (value + 0.02).ln()
}

fn tail(values: &[f64], count: usize) -> &[f64] {
    &values[values.len().saturating_sub(count)..]
}

fn average(values: &[f64]) -> f64 {
    sum_pairs(values, values, |value, _| value) / values.len().max(1) as f64
}

fn correlation(values: &[f64], lag: usize) -> f64 {
    dot(values.get(lag..).unwrap_or_default(), values) / (dot(values, values) + 1e-9)
}

struct Row<'a> {
    layout: &'a Layout,
    summary: std::slice::IterMut<'a, f32>,
    directions: std::slice::ChunksMut<'a, f32>,
}

impl Row<'_> {
    fn value(&mut self, value: f64) {
        *self.summary.next().expect("the layout counts every feature") = value as f32;
    }

    /// Adds a direction, and returns its mean and its mean size.
    fn fill(&mut self, mut at_step: impl FnMut(usize) -> f64) -> (f64, f64) {
        let slots = self.directions.next().expect("the layout counts every direction");
        let (mut sum, mut size, horizon) = (0.0, 0.0, self.layout.horizon);
        for (step, (slot, growth)) in slots[..horizon].iter_mut().zip(&self.layout.growth).enumerate() {
            let value = (at_step(step) / growth).clamp(-MAX_DIRECTION, MAX_DIRECTION);
            (*slot, sum, size) = (value as f32, sum + value, size + value.abs());
        }
        (sum / horizon as f64, size / horizon as f64)
    }

    /// A direction that mostly keeps one sign, with its mean as a feature.
    fn direction(&mut self, at_step: impl FnMut(usize) -> f64) {
        let mean = self.fill(at_step).0;
        self.value(2.0 * mean);
    }

    /// A direction that repeats a pattern, with its size as a feature.
    fn pattern(&mut self, pattern: &[f64]) {
        let mut values = pattern.iter().cycle();
        let size = self.fill(|_| values.next().copied().unwrap_or_default()).1;
        self.value(log_ratio(3.0 * size));
    }

    fn plain(&mut self, origin: &Origin, path: &[f64], level: f64, z: &[f64]) {
        let (scale, [holt, damped, theta]) = (origin.scale, origin.fits);
        let z = tail(z, 256);
        let changes: Vec<f64> = z.windows(2).map(|pair| (pair[1] - pair[0]).clamp(-4.0, 4.0)).collect();
        let (drift, last) = (average(&changes), z[z.len() - 1]);
        let height = if origin.range.0 >= 0.0 { (level / scale).max(0.0) } else { 0.0 };
        let centred: Vec<f64> = changes.iter().map(|change| change - drift).collect();
        let summary: [f64; PLAIN_SUMMARY] = [
            2.0 * holt.alpha - 1.0,
            8.0 * holt.beta,
            2.0 * damped.alpha - 1.0,
            8.0 * damped.beta,
            10.0 * (damped.phi - 0.9).min(0.1),
            2.0 * theta.alpha - 1.0,
            3.0 * log_ratio(holt.mae / scale),
            3.0 * log_ratio(theta.mae / scale),
            (height + 0.5).min(500.0).ln() - 2.5,
            (origin.adjusted.len() as f64).ln() - 4.0,
            2.0 * origin.season.strength,
            if origin.approach == Approach::Intermittent { 2.0 } else { 0.0 },
            3.0 * correlation(&centred, 1),
            3.0 * correlation(&centred, 2),
            log_ratio(mean_abs_change(tail(z, 7), 1)),
            2.0 * log_ratio(mean_abs_change(tail(z, 25), 1)),
            2.0 * log_ratio(
                mean_abs_change(z, self.layout.horizon.min(z.len() / 2).max(1))
                    / (self.layout.horizon as f64).sqrt(),
            ),
            3.0 * mean(tail(&changes, 32).iter().map(|change| (8.0 * change).clamp(-1.0, 1.0))),
        ];
        summary.into_iter().for_each(|value| self.value(value));

        for fit in [holt, theta] {
            let mut own = fit.path();
            self.direction(|step| (own.next().unwrap_or_default() - path[step]) / scale);
        }
        self.direction(|step| (path[step] - level) / scale);
        self.direction(|step| drift * (step + 1) as f64);
        // Growth in proportion to the level, which fades out for a series far from zero.
        let growth = 0.1 * height / (1.0 + (height / 200.0).powi(2)) / self.layout.horizon as f64;
        self.direction(|step| growth * (step + 1) as f64);
        self.direction(|_| last);
        let (near, far) = (average(tail(z, 6)), average(tail(z, 64)));
        self.direction(|_| near);
        let growth = &self.layout.growth;
        self.direction(|step| 0.2 * far * growth[step]);
    }

    /// What the seasonal indices left of the last cycles, and how those cycles moved.
    fn seasonal(&mut self, z: &[f64], period: usize) {
        let cycles: Vec<&[f64]> = z.rchunks_exact(period).take(8).collect();
        let means: Vec<f64> = cycles.iter().map(|cycle| average(cycle)).collect();
        let slope = if let [newer, older, ..] = means[..] { (newer - older) / period as f64 } else { 0.0 };
        let phases = period.min(self.layout.horizon);
        let shapes: Vec<Vec<f64>> = (0..cycles.len())
            .map(|age| {
                let (newer, older) = (age.saturating_sub(1), (age + 1).min(cycles.len() - 1));
                let slope = (means[newer] - means[older]) / ((older - newer).max(1) * period) as f64;
                let line = |phase: usize| means[age] + slope * (phase as f64 - (period - 1) as f64 / 2.0);
                (0..phases).map(|phase| cycles[age][phase] - line(phase)).collect()
            })
            .collect();
        for count in [1, 3, 8] {
            let shapes = &shapes[..count.min(shapes.len())];
            self.pattern(
                &(0..phases).map(|phase| mean(shapes.iter().map(|shape| shape[phase]))).collect::<Vec<_>>(),
            );
        }
        let mut column = [0.0; 5];
        let typical = |phase: usize| {
            column.iter_mut().zip(&shapes).for_each(|(slot, shape)| *slot = shape[phase]);
            // An odd count, so that the median leans neither way.
            median(&mut column[..if shapes.is_empty() { 0 } else { (shapes.len().min(5) - 1) | 1 }])
        };
        self.pattern(&(0..phases).map(typical).collect::<Vec<_>>());

        let level = means.first().map_or(0.0, |mean| mean + slope * (period - 1) as f64 / 2.0);
        self.direction(|_| level);
        self.direction(|step| slope * (step + 1) as f64);
        let yearly: Vec<f64> = z.iter().skip(period).zip(z).map(|(now, before)| now - before).collect();
        let surprise = yearly.last().map_or(0.0, |change| change - slope * period as f64);
        self.direction(|_| surprise);

        let changes: Vec<f64> = z.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let summary: [f64; SUMMARY_PER_PERIOD] = [
            log_ratio(mean_abs_change(z, period) / 2.0),
            log_ratio(mean_abs_change(tail(z, 2 * period), period) / 2.0),
            2.0 * log_ratio(mean_abs_change(&yearly, 1)),
            log_ratio(mean_abs_change(&yearly, period) / 2.0),
            4.0 * correlation(&changes, period),
            4.0 * correlation(tail(&changes, 3 * period), period),
        ];
        summary.into_iter().for_each(|value| self.value(value));
    }
}
