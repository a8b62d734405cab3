//! One origin and some of its steps, as the network takes them.

use super::BLOCKS;
use super::past::{Past, Step, ZERO_MARGIN};
use super::row::{Block, Count, Writer};
use crate::Result;
use crate::forecaster::adjust::transform::Transform;
use crate::forecaster::features::{find_blocks, squash};
use crate::forecaster::origin::Origin;

/// Brings squashed features to about unit variance.
const FEATURE_SIZE: f32 = 0.6;

/// Some blocks, and what they write in all.
pub struct Layout {
    blocks: Vec<&'static Block>,
    pub count: Count,
}

impl Layout {
    /// The name of every block.
    pub fn all_blocks() -> Vec<String> {
        BLOCKS.iter().map(|block| block.name.into()).collect()
    }

    pub fn new(names: &[String]) -> Result<Self> {
        let blocks = find_blocks(names, BLOCKS, |block| block.name)?;
        // The first level and the first shape are always zero.
        let count = blocks
            .iter()
            .fold(Count { levels: 1, shapes: 1, ..Count::NONE }, |sum, block| sum.plus(block.count));
        Ok(Self { blocks, count })
    }

    /// `steps` count from 0 at the origin, and rise.
    pub fn describe(&self, origin: &Origin, steps: &[usize]) -> Example {
        let (past, adjustment) = (Past::new(origin), &origin.adjustment);
        let step = |&step: &usize| {
            let (t, effects) = (origin.length() + step, adjustment.at(origin.length() + step));
            Step { t, ahead: t + 1 - origin.recent.end, effects, effect: effects.total() / past.scale }
        };
        let steps: Vec<Step> = steps.iter().map(step).collect();
        let mut example = Example {
            context: vec![0.0; self.count.context],
            features: vec![0.0; steps.len() * self.count.features],
            candidates: vec![0.0; steps.len() * self.count.candidates()],
            bases: steps.iter().map(|step| past.level + step.effects.total()).collect(),
            spreads: steps.iter().map(|step| 0.5 + 0.5 * past.change_over(step.ahead)).collect(),
            targets: Vec::new(),
            scale: past.scale,
            highest: adjustment.transform.apply(origin.range.1) as f32,
            transform: adjustment.transform,
        };
        let Example { context, features, candidates, .. } = &mut example;
        let mut writer = Writer {
            context,
            features,
            candidates,
            whole: self.count,
            before: Count { levels: 1, shapes: 1, ..Count::NONE },
        };
        for block in &self.blocks {
            let after = writer.before.plus(block.count);
            (block.write)(&past, &steps, &mut writer);
            debug_assert_eq!(writer.before.context, after.context, "{}", block.name);
            writer.before = after;
        }
        squash(context);
        squash(features);
        context.iter_mut().chain(features.iter_mut()).for_each(|value| *value *= FEATURE_SIZE);
        candidates.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value });
        example
    }
}

/// An origin's context, and a row of each other field for some of its steps.
pub struct Example {
    pub(crate) context: Vec<f32>,
    pub(crate) features: Vec<f32>,
    pub(crate) candidates: Vec<f32>,
    /// The level plus the effects, on the transformed scale.
    pub(crate) bases: Vec<f32>,
    /// A first guess at the size of the error, in scales.
    pub(crate) spreads: Vec<f32>,
    /// What happened, in scales from the base. Empty unless it is known.
    pub(crate) targets: Vec<f32>,
    pub(crate) scale: f32,
    /// The greatest recent value, transformed.
    pub(crate) highest: f32,
    pub(crate) transform: Transform,
}

impl Example {
    pub(crate) fn steps(&self) -> usize {
        self.bases.len()
    }

    /// Sets the targets, from a value for each step.
    pub(crate) fn with_outcomes(mut self, values: impl Iterator<Item = f64>) -> Self {
        let target = |(value, base): (f64, &f32)| {
            let margin = if value == 0.0 && self.transform.has_floor { ZERO_MARGIN } else { 0.0 };
            ((self.transform.apply(value) as f32 - margin - base) / self.scale).clamp(-1e6, 1e6)
        };
        self.targets = values.zip(&self.bases).map(target).collect();
        self
    }

    /// The transformed value that lies `z` scales from a step's base.
    #[inline]
    pub(crate) fn transformed(&self, step: usize, z: f32) -> f64 {
        f64::from(self.bases[step]) + f64::from(z) * f64::from(self.scale)
    }
}
