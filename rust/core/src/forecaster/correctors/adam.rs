//! AdamW on batches drawn by importance, with a running average of the weights.

use super::network::{Network, Pass};
use crate::Result;
use crate::forecaster::samples::Samples;
use crate::random::Rng;
use crate::simd::{Aligned, dispatch};
use crate::threads::Workers;

pub const TRAINING_BATCH: usize = 128;
const WEIGHT_DECAY: f32 = 0.4;
/// The average covers about the last fifth of the steps so far.
const AVERAGED_PART: f32 = 5.0;
const MOMENTUM: f32 = 0.9;
const SQUARES_MEMORY: f32 = 0.99;
const WARM_UP: f32 = 20.0;

/// A loss over a network's outputs.
pub trait Objective {
    /// Writes `weight` times the slope of each row's loss in each of its outputs.
    fn slopes(&mut self, rows: &[usize], weight: f32, outputs: &[f32], slopes: &mut [f32]);
}

/// `count` rows, each as often as its importance asks, in their order.
pub fn by_importance(samples: &Samples, rows: &[usize], count: usize) -> Vec<usize> {
    let stride = rows.iter().map(|&row| samples.places[row].importance).sum::<f64>() / count as f64;
    let (mut drawn, mut credit) = (Vec::with_capacity(count), 0.5);
    for &row in rows {
        credit += samples.places[row].importance / stride;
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
    moments: [Aligned<f32>; 2],
    steps: i32,
}

impl<'a> Trainer<'a> {
    pub fn new(network: Network, samples: &'a Samples, rows: &[usize]) -> Self {
        let zeros = Aligned::zeros(network.parameters.len());
        let (urn, pass) =
            (by_importance(samples, rows, 4 * rows.len()), Pass::new(&network.shape, TRAINING_BATCH));
        Self {
            samples,
            urn,
            average: network.clone(),
            network,
            pass,
            moments: [zeros.clone(), zeros],
            steps: 0,
        }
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
                self.pass.forward(&self.network, &self.samples.inputs, &rows),
                &mut slopes,
            );
            gradient.fill(0.0);
            self.pass.backward(&self.network, &slopes, &mut gradient);
            let rate = rates.0 + (rates.1 - rates.0) * step as f32 / steps as f32;
            dispatch!(_simd => self.update(&gradient, rate));
        }
        Ok(())
    }

    #[inline(always)]
    fn update(&mut self, gradient: &[f32], rate: f32) {
        self.steps += 1;
        let rate = rate * (self.steps as f32 / WARM_UP).min(1.0);
        let stride =
            rate * (1.0 - SQUARES_MEMORY.powi(self.steps)).sqrt() / (1.0 - MOMENTUM.powi(self.steps));
        let kept = 1.0 - rate * WEIGHT_DECAY;
        let recency = (AVERAGED_PART / self.steps as f32).min(1.0);
        let [means, squares] = &mut self.moments;
        let weights = self.network.parameters.iter_mut().zip(self.average.parameters.iter_mut());
        for (((weight, average), (mean, square)), slope) in
            weights.zip(means.iter_mut().zip(squares.iter_mut())).zip(gradient)
        {
            // The tiny terms keep idle moments from decaying into subnormal numbers, which are slow.
            *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * slope + 1e-25;
            *square = SQUARES_MEMORY * *square + (1.0 - SQUARES_MEMORY) * slope * slope + 1e-16;
            *weight = kept * *weight - stride * *mean / square.sqrt();
            *average += recency * (*weight - *average);
        }
    }
}
