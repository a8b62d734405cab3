//! What a block is, what it reads, and the row that it writes.

use crate::forecaster::origin::Origin;
use crate::stats::{dot, sum_pairs};

/// The largest value of a direction.
const MAX_DIRECTION: f64 = 12.0;

/// A named group of features and directions.
pub struct Block {
    pub name: &'static str,
    pub size: fn(&Sizes) -> Count,
    pub write: fn(&View, &mut Row),
}

/// How much a block writes. Each direction also adds one feature, its mean or its size.
#[derive(Default)]
pub struct Count {
    pub values: usize,
    pub directions: usize,
}

/// What the size of a block may depend on.
#[derive(Clone)]
pub struct Sizes {
    pub horizon: usize,
    /// The model's two shortest periods.
    pub periods: Vec<usize>,
    /// How many recent values a recurrent corrector reads.
    pub window: usize,
}

/// An origin, as blocks read it.
pub struct View<'a> {
    pub sizes: &'a Sizes,
    pub origin: &'a Origin<'a>,
    /// The backbone's forecast of the adjusted series.
    pub path: &'a [f64],
    pub level: f64,
    /// The recent adjusted values less the level, over the scale.
    pub z: &'a [f64],
}

pub struct Row<'a> {
    /// How errors grow with each step of the horizon. Directions are divided by it.
    pub growth: &'a [f64],
    pub features: std::slice::IterMut<'a, f32>,
    pub directions: std::slice::ChunksMut<'a, f32>,
}

impl Row<'_> {
    pub fn values(&mut self, values: impl IntoIterator<Item = f64>) {
        for value in values {
            *self.features.next().expect("a block counts every feature") = value as f32;
        }
    }

    /// Adds a direction, and returns its mean and its mean size.
    fn fill(&mut self, mut at_step: impl FnMut(usize) -> f64) -> (f64, f64) {
        let slots = self.directions.next().expect("a block counts every direction");
        let (mut sum, mut size, horizon) = (0.0, 0.0, self.growth.len() as f64);
        for (step, (slot, growth)) in slots.iter_mut().zip(self.growth).enumerate() {
            let value = (at_step(step) / growth).clamp(-MAX_DIRECTION, MAX_DIRECTION);
            (*slot, sum, size) = (value as f32, sum + value, size + value.abs());
        }
        (sum / horizon, size / horizon)
    }

    /// A direction that mostly keeps one sign, with its mean as a feature.
    pub fn direction(&mut self, at_step: impl FnMut(usize) -> f64) {
        let mean = self.fill(at_step).0;
        self.values([2.0 * mean]);
    }

    /// A direction that repeats a pattern, with its size as a feature.
    pub fn pattern(&mut self, pattern: &[f64]) {
        let mut values = pattern.iter().cycle();
        let size = self.fill(|_| values.next().copied().unwrap_or_default()).1;
        self.values([log_ratio(3.0 * size)]);
    }
}

/// The logarithm of a ratio that may be zero.
pub fn log_ratio(value: f64) -> f64 {
    (value + 0.02).ln()
}

pub fn average(values: &[f64]) -> f64 {
    sum_pairs(values, values, |value, _| value) / values.len().max(1) as f64
}

pub fn autocorrelation(values: &[f64], lag: usize) -> f64 {
    dot(values.get(lag..).unwrap_or_default(), values) / (dot(values, values) + 1e-9)
}

impl View<'_> {
    /// The values that describe the level's recent course, whatever the periods.
    pub fn recent(&self) -> &[f64] {
        crate::stats::tail(self.z, 256)
    }

    /// Their changes, with jumps cut down.
    pub fn changes(&self) -> Vec<f64> {
        self.recent().windows(2).map(|pair| (pair[1] - pair[0]).clamp(-4.0, 4.0)).collect()
    }

    /// How far the level is above zero, if the series stays there.
    pub fn height(&self) -> f64 {
        if self.origin.range.0 >= 0.0 { (self.level / self.origin.scale).max(0.0) } else { 0.0 }
    }
}
