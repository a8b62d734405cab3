//! The sizes of a row, and the rows of many origins.

use serde::{Deserialize, Serialize};

use super::BLOCKS;
use super::row::{Block, Count, Row, Sizes, View};
use crate::forecaster::features::{find_blocks, squash};
use crate::forecaster::origin::Origin;
use crate::nn::Table;
use crate::simd::Real;
use crate::{Result, ensure};

/// Steps are stored in groups of this many.
pub const STEP_LANES: usize = 8;
/// Each direction has a gate for the whole horizon, and one that fades with the step.
pub const GATES: usize = 2;
/// The second gate falls to e to this power over the horizon.
const FADE: f64 = -3.0;
/// A recurrent corrector reads a season at once, within these bounds, and takes four to eight such steps.
const CHUNK: (usize, usize) = (4, 48);
const CHUNKS: (usize, usize) = (4, 8);
const MAX_WINDOW: usize = 192;
const MAX_STORED_WINDOW: usize = 4096;
/// Blocks read this many cycles of the longest period, and at least this many values.
const LOOKBACK: (usize, usize) = (8, 256);

/// The sizes of a row, which follow from the horizon, the periods and the blocks.
#[derive(Clone)]
pub struct Layout {
    pub horizon: usize,
    /// The horizon in whole groups.
    pub steps: usize,
    /// The values that a recurrent corrector reads at once.
    pub chunk: usize,
    /// The last feature is the constant 1.
    pub features: usize,
    pub directions: usize,
    /// How errors grow with the step. Targets and directions are divided by it.
    pub growth: Vec<f64>,
    /// The weight of the second gate at each step.
    pub fade: Vec<f32>,
    sizes: Sizes,
    blocks: Vec<&'static Block>,
}

/// The part of a layout that a stored model lists.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// The blocks, by name and in order.
    pub blocks: Vec<String>,
    pub window: usize,
}

impl Recipe {
    /// For a new model.
    pub fn new(periods: &[usize]) -> Self {
        let (first, last) = (periods.first().copied().unwrap_or(1), periods.last().copied().unwrap_or(1));
        let wanted = (CHUNKS.0 * first).max(last + first).min(MAX_WINDOW);
        let window = chunk(periods) * (wanted / chunk(periods)).clamp(CHUNKS.0, CHUNKS.1);
        Self { blocks: BLOCKS.iter().map(|block| block.name.into()).collect(), window }
    }
}

fn chunk(periods: &[usize]) -> usize {
    periods.first().copied().unwrap_or(1).clamp(CHUNK.0, CHUNK.1)
}

impl Layout {
    pub fn new(horizon: usize, periods: &[usize], recipe: &Recipe) -> Result<Self> {
        let (blocks, window, chunk) =
            (find_blocks(&recipe.blocks, BLOCKS, |block| block.name)?, recipe.window, chunk(periods));
        ensure!(window <= MAX_STORED_WINDOW, "the stored model is damaged: its window is {window} values");
        let sizes = Sizes { horizon, periods: periods[..periods.len().min(2)].to_vec(), window };
        let counts: Vec<Count> = blocks.iter().map(|block| (block.size)(&sizes)).collect();
        let directions = counts.iter().map(|count| count.directions).sum();
        let features = counts.iter().map(|count| count.values).sum::<usize>() + directions + 1;
        let steps = horizon.next_multiple_of(STEP_LANES);
        let growth = (1..=steps).map(|step| (step as f64).sqrt()).collect();
        let fade = (0..steps).map(|step| (FADE * step as f64 / horizon as f64).exp() as f32).collect();
        Ok(Self { horizon, steps, chunk, features, directions, growth, fade, sizes, blocks })
    }

    /// How many recent values, oldest first, lead the features.
    pub fn window(&self) -> usize {
        self.sizes.window
    }

    /// A corrector's outputs: one for each step, then the gates.
    pub fn outputs(&self) -> usize {
        f32::padded(self.steps + GATES * self.directions)
    }

    /// Writes the features and the directions of an origin whose backbone forecasts `path`.
    pub fn describe(&self, origin: &Origin, path: &[f64], features: &mut [f32], directions: &mut [f32]) {
        let level = origin.level();
        let lookback = (LOOKBACK.0 * self.sizes.periods.last().unwrap_or(&0)).max(LOOKBACK.1);
        let z: Vec<f64> =
            origin.adjusted(lookback).iter().map(|value| (value - level) / origin.scale).collect();
        let view = View { sizes: &self.sizes, origin, path, level, z: &z };
        let growth = &self.growth[..self.horizon];
        let mut row =
            Row { growth, features: features.iter_mut(), directions: directions.chunks_mut(self.steps) };
        self.blocks.iter().for_each(|block| (block.write)(&view, &mut row));
        debug_assert!(row.features.len() == 1 && row.directions.len() == 0);
        squash(features);
        features[self.features - 1] = 1.0;
    }
}

/// What a corrector reads, a row for each origin.
pub struct Inputs {
    pub features: Table,
    pub directions: Table,
}

impl Inputs {
    pub fn zeros(layout: &Layout, rows: usize) -> Self {
        Self {
            features: Table::zeros(rows, layout.features),
            directions: Table::zeros(rows, layout.directions * layout.steps),
        }
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = (&mut [f32], &mut [f32])> {
        self.features.rows_mut().zip(self.directions.rows_mut())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_whole_seasons() {
        let windows = [&[][..], &[12], &[24, 168], &[288]].map(|periods| Recipe::new(periods).window);
        assert_eq!(windows, [16, 48, 192, 192]);
    }
}
