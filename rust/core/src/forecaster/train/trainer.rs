//! Gradient descent on batches drawn by importance.

use super::samples::Samples;
use crate::Result;
use crate::nn::{AdamW, Network, Pass};
use crate::random::Rng;
use crate::simd::Aligned;
use crate::threads::Workers;

pub const TRAINING_BATCH: usize = 128;
/// Strong, because training is short and the targets are mostly noise.
const WEIGHT_DECAY: f32 = 0.4;
/// Batches are drawn from an urn this many times the rows, which is fine enough for their importances.
const URN_SIZE: usize = 4;

/// A loss over a network's outputs.
pub trait Objective {
    /// Writes `weight` times the slope of each row's loss in each of its outputs.
    fn slopes(&mut self, rows: &[usize], weight: f32, outputs: &[f32], slopes: &mut [f32]);
}

/// `count` rows, each as often as its importance asks, in their order.
pub fn by_importance(rows: &[usize], importance: impl Fn(usize) -> f64, count: usize) -> Vec<usize> {
    let stride = rows.iter().map(|&row| importance(row)).sum::<f64>() / count as f64;
    let (mut drawn, mut credit) = (Vec::with_capacity(count), 0.5);
    for &row in rows {
        credit += importance(row) / stride;
        drawn.extend(std::iter::repeat_n(row, credit as usize));
        credit = credit.fract();
    }
    drawn
}

pub struct Trainer<'a> {
    samples: &'a Samples,
    urn: Vec<usize>,
    network: Network,
    /// The running average, which is steadier than the last weights and is the result.
    pub average: Network,
    pass: Pass,
    optimiser: AdamW,
}

impl<'a> Trainer<'a> {
    pub fn new(network: Network, samples: &'a Samples, rows: &[usize]) -> Self {
        let optimiser = AdamW::new(network.parameters.len(), WEIGHT_DECAY);
        let (urn, pass) = (
            by_importance(rows, |row| samples.cutoffs[row].importance, URN_SIZE * rows.len()),
            Pass::new(&network.shape, TRAINING_BATCH),
        );
        Self { samples, urn, average: network.clone(), network, pass, optimiser }
    }

    /// Takes `steps` steps, with the learning rate moving in a straight line between `rates`.
    pub fn run(
        &mut self,
        objective: &mut impl Objective,
        steps: usize,
        rates: (f32, f32),
        rng: &mut Rng,
        workers: &Workers,
    ) -> Result<()> {
        if self.urn.is_empty() {
            return Ok(());
        }
        let mut rows = [0; TRAINING_BATCH];
        let mut slopes = Aligned::zeros(rows.len() * self.network.shape.outputs);
        let mut gradient = Aligned::zeros(self.network.parameters.len());
        let weight = 1.0 / (rows.len() * self.samples.layout.horizon) as f32;
        for step in 0..steps {
            workers.check()?;
            rows.fill_with(|| self.urn[rng.below(self.urn.len())]);
            objective.slopes(
                &rows,
                weight,
                self.pass.forward(&self.network, &self.samples.inputs.features, &rows),
                &mut slopes,
            );
            gradient.fill(0.0);
            self.pass.backward(&self.network, &slopes, &mut gradient);
            let rate = rates.0 + (rates.1 - rates.0) * step as f32 / steps as f32;
            self.optimiser.step(&mut self.network.parameters, &mut self.average.parameters, &gradient, rate);
        }
        Ok(())
    }
}
