//! What a block is, and where it writes.

use super::past::{Past, Step};

/// A candidate further off than this, in scales, is no better for it.
const MAX_CANDIDATE: f32 = 1000.0;
/// Directions level off at this size, so that a small error in a weight is never a large one in the forecast.
const MAX_DIRECTION: f32 = 24.0;

/// A named group of features and candidates.
pub struct Block {
    pub name: &'static str,
    pub count: Count,
    pub write: fn(&Past, &[Step], &mut Writer),
}

/// How much a block writes of the context, and of each step.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub context: usize,
    pub features: usize,
    pub levels: usize,
    pub shapes: usize,
    pub directions: usize,
}

impl Count {
    pub const NONE: Self = Self { context: 0, features: 0, levels: 0, shapes: 0, directions: 0 };

    pub fn plus(self, other: Self) -> Self {
        Self {
            context: self.context + other.context,
            features: self.features + other.features,
            levels: self.levels + other.levels,
            shapes: self.shapes + other.shapes,
            directions: self.directions + other.directions,
        }
    }

    pub fn candidates(self) -> usize {
        self.levels + self.shapes + self.directions
    }
}

/// What is left unwritten is zero.
pub struct Writer<'a> {
    pub context: &'a mut [f32],
    pub features: &'a mut [f32],
    pub candidates: &'a mut [f32],
    /// The size of a whole row, and what comes before the block that is being written.
    pub whole: Count,
    pub before: Count,
}

impl Writer<'_> {
    pub fn context(&mut self, values: impl IntoIterator<Item = f32>) {
        for value in values {
            self.context[self.before.context] = value;
            self.before.context += 1;
        }
    }

    /// The block's part of one step.
    #[inline]
    pub fn step(
        &mut self,
        index: usize,
        features: &[f32],
        levels: &[f32],
        shapes: &[f32],
        directions: &[f32],
    ) {
        let (whole, before) = (self.whole, self.before);
        self.features[index * whole.features + before.features..][..features.len()].copy_from_slice(features);
        let row = &mut self.candidates[index * whole.candidates()..];
        for (start, values) in [(before.levels, levels), (whole.levels + before.shapes, shapes)] {
            row[start..]
                .iter_mut()
                .zip(values)
                .for_each(|(slot, value)| *slot = value.clamp(-MAX_CANDIDATE, MAX_CANDIDATE));
        }
        let slots = row[whole.levels + whole.shapes + before.directions..].iter_mut();
        slots.zip(directions).for_each(|(slot, value)| *slot = value / (1.0 + value.abs() / MAX_DIRECTION));
    }
}
