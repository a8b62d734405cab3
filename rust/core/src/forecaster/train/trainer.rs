//! Gradient descent on batches drawn by importance.

use super::samples::Samples;
use crate::Result;
use crate::nn::{AdamW, Network, Pass, Transposed};
use crate::random::Rng;
use crate::simd::math::add_into;
use crate::simd::{Aligned, dispatch};
use crate::threads::Workers;

pub const TRAINING_BATCH: usize = 128;
/// A batch is cut into this many parts, whatever the threads, which then share them.
const SHARDS: usize = 4;
/// The most networks that are trained at once.
const NETWORKS: usize = 2;
/// Strong, because training is short and the targets are mostly noise.
const WEIGHT_DECAY: f32 = 0.4;
/// Batches are drawn from an urn this many times the rows, which is fine enough for their importances.
const URN_SIZE: usize = 4;

/// A loss over a network's outputs.
pub trait Objective: Send {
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
    optimiser: AdamW,
}

/// What one part of each batch works with.
struct Shard<O> {
    objective: O,
    rows: Vec<usize>,
    pass: Pass,
    slopes: Aligned<f32>,
    gradient: Aligned<f32>,
}

impl<'a> Trainer<'a> {
    pub fn new(network: Network, samples: &'a Samples, rows: &[usize]) -> Self {
        let optimiser = AdamW::new(network.parameters.len(), WEIGHT_DECAY);
        let urn = by_importance(rows, |row| samples.cutoffs[row].importance, URN_SIZE * rows.len());
        Self { samples, urn, average: network.clone(), network, optimiser }
    }

    /// Takes `steps` steps, with the learning rate moving in a straight line between `rates`.
    pub fn run<O: Objective>(
        &mut self,
        objective: impl Fn() -> O,
        steps: usize,
        rates: (f32, f32),
        rng: &mut Rng,
        workers: &Workers,
    ) -> Result<()> {
        if self.urn.is_empty() {
            return Ok(());
        }
        let (shape, size) = (&self.network.shape, TRAINING_BATCH / SHARDS);
        let shard = |_| Shard {
            objective: objective(),
            rows: vec![0; size],
            pass: Pass::new(shape, size),
            slopes: Aligned::zeros(size * shape.outputs),
            gradient: Aligned::zeros(self.network.parameters.len()),
        };
        let (mut shards, mut transposed): (Vec<_>, _) =
            ((0..SHARDS).map(shard).collect(), Transposed::default());
        let weight = 1.0 / (TRAINING_BATCH * self.samples.layout.horizon) as f32;
        for step in 0..steps {
            workers.check()?;
            shards.iter_mut().for_each(|shard| shard.rows.fill_with(|| self.urn[rng.below(self.urn.len())]));
            self.network.transpose(&mut transposed);
            workers.for_each_in_share(
                NETWORKS,
                &mut shards,
                |Shard { objective, rows, pass, slopes, gradient }| {
                    objective.slopes(
                        rows,
                        weight,
                        pass.forward(&self.network, &self.samples.inputs.features, rows),
                        slopes,
                    );
                    gradient.fill(0.0);
                    pass.backward(&self.network, &transposed, slopes, gradient);
                },
            );
            let Some((Shard { gradient, .. }, others)) = shards.split_first_mut() else { break };
            dispatch!(_simd => for other in others.iter() {
                add_into(gradient, &other.gradient);
            });
            let rate = rates.0 + (rates.1 - rates.0) * step as f32 / steps as f32;
            self.optimiser.step(&mut self.network.parameters, &mut self.average.parameters, gradient, rate);
        }
        Ok(())
    }
}
