//! Trains the pretrained network by pinball loss: from nothing on generated series, or further on a user's.

use std::sync::Arc;

use crate::Result;
use crate::forecaster::correctors::pretrained::{Pretrained, Reader};
use crate::forecaster::distribution::quantiles::{KNOTS, MEDIAN, PROBABILITIES};
use crate::forecaster::features::pretrained::Example;
use crate::nn::{AdamW, BATCH, ConditionedPass, Transposed};
use crate::simd::Aligned;
use crate::simd::math::add_into;
use crate::threads::Workers;

/// The weight of each quantile's loss, from the tails in. A far one's loss is small, but it must be learned too.
const QUANTILE_WEIGHTS: [f32; MEDIAN + 1] = [3.0, 1.2, 0.8, 0.7, 1.0, 1.0, 1.0, 1.0, 1.0];
/// The least width, in scales, that an example is weighed by.
const LEAST_WIDTH: f32 = 0.2;

/// A network that is being trained.
pub struct Descent {
    network: Pretrained,
    average: Aligned<f32>,
    optimiser: AdamW,
    transposed: Transposed,
    /// Each shard's pass and gradient, kept because fresh pages cost as much as a step's arithmetic.
    shards: Vec<(ConditionedPass, Aligned<f32>)>,
}

/// Adds the gradient of at most [`BATCH`] examples, each of at most that many steps, and returns the sum of
/// the logarithms of their losses.
///
/// An error counts as it would in the series' own units, over the example's predicted width in those units. So
/// every example weighs alike, and since the weights do not depend on the outcome, the quantiles stay true.
fn add_gradient(
    reader: &Reader,
    transposed: &Transposed,
    examples: &[&Example],
    pass: &mut ConditionedPass,
    gradient: &mut [f32],
) -> f64 {
    let (shape, head, parameters) = (&reader.network.shape, &reader.head, &reader.network.parameters[..]);
    if pass.groups() != examples.len() {
        *pass = ConditionedPass::new(shape, examples.len(), BATCH);
    }
    pass.start(parameters, examples.iter().map(|example| &example.context[..]));
    let most_steps = examples.iter().map(|example| example.steps()).max().unwrap_or(1);
    let mut scratches: Vec<_> = (0..most_steps).map(|_| head.scratch()).collect();
    let (mut slopes, mut first, mut loss) = (vec![0.0; BATCH * shape.outputs], 0, 0.0);
    while first < examples.len() {
        let mut rows = 0;
        let fits = |example: &&&Example| {
            rows += example.steps();
            rows <= BATCH
        };
        let batch = &examples[first..][..examples[first..].iter().take_while(fits).count()];
        let rows = batch
            .iter()
            .zip(first..)
            .flat_map(|(example, owner)| example.features.chunks(shape.inputs).map(move |row| (owner, row)));
        let outputs = pass.forward(parameters, rows);
        let (size, mut outputs, mut slots) =
            (outputs.len(), outputs.chunks(shape.outputs), slopes.chunks_mut(shape.outputs));
        for example in batch {
            let steps = scratches.iter_mut().zip(outputs.by_ref().take(example.steps())).enumerate();
            let quantiles: Vec<_> = steps
                .map(|(step, (scratch, outputs))| head.quantiles(example, step, outputs, scratch))
                .collect();
            let stretch = |(step, knots): (usize, &[f32; KNOTS])| {
                example.transform.slope(example.transformed(step, knots[MEDIAN + 2]))
            };
            let stretches: Vec<f32> = quantiles.iter().enumerate().map(stretch).collect();
            let width = |knots: &[f32; KNOTS]| {
                0.6 * (knots[MEDIAN + 4] - knots[MEDIAN - 4])
                    + 0.1 * (knots[KNOTS - 2] - knots[1])
                    + LEAST_WIDTH
            };
            let total: f32 =
                quantiles.iter().zip(&stretches).map(|(knots, stretch)| stretch * width(knots)).sum();
            let mut own_loss = 0.0;
            for (step, (knots, slots)) in quantiles.iter().zip(slots.by_ref()).enumerate() {
                let (target, weight) = (example.targets[step], stretches[step] / total);
                let quantile_slopes = std::array::from_fn(|knot| {
                    let slope = weight
                        * QUANTILE_WEIGHTS[knot.min(KNOTS - 1 - knot)]
                        * (f32::from(target < knots[knot]) - PROBABILITIES[knot]);
                    own_loss += slope * (knots[knot] - target);
                    slope
                });
                head.pass_back(example, step, &scratches[step], &quantile_slopes, slots);
            }
            loss += f64::from((own_loss * total / stretches.iter().sum::<f32>() + LEAST_WIDTH).ln());
        }
        pass.backward(transposed, &slopes[..size], gradient);
        first += batch.len();
    }
    pass.finish(transposed, gradient);
    loss
}

impl Descent {
    /// Starts from `network`.
    pub fn new(network: &Pretrained, weight_decay: f32) -> Self {
        let optimiser = AdamW::new(network.parameters.len(), weight_decay);
        Self {
            network: network.clone(),
            average: (*network.parameters).clone(),
            optimiser,
            transposed: Transposed::default(),
            shards: Vec::new(),
        }
    }

    /// One step on examples with targets, in shards of `shard` of them, which the threads share. The result depends
    /// on the shards and not on the threads. Returns the mean logarithm of an example's loss before the step.
    pub fn step(&mut self, examples: &[&Example], shard: usize, rate: f32, workers: &Workers) -> Result<f64> {
        let (reader, batches) = (self.network.reader()?, examples.chunks(shard.min(BATCH)));
        let (shape, size) = (&self.network.shape, self.average.len());
        shape.transpose(&self.network.parameters, &mut self.transposed);
        self.shards.resize_with(batches.len(), || (ConditionedPass::new(shape, 0, 0), Aligned::zeros(size)));
        let losses = workers.map(batches.zip(&mut self.shards), |(examples, (pass, gradient))| {
            gradient.fill(0.0);
            add_gradient(&reader, &self.transposed, examples, pass, gradient)
        })?;
        let (loss, Some(((_, gradient), others))) =
            (losses.iter().sum::<f64>(), self.shards.split_last_mut())
        else {
            return Ok(0.0);
        };
        others.iter().for_each(|(_, more)| add_into(gradient, more));
        if loss.is_finite() {
            self.optimiser.step(
                &mut Arc::make_mut(&mut self.network.parameters)[..],
                &mut self.average,
                gradient,
                rate,
            );
        }
        Ok(loss / examples.len() as f64)
    }

    /// The network as it is now.
    pub fn latest(&self) -> &Pretrained {
        &self.network
    }

    /// The network with its weights averaged over the last steps, which is steadier.
    pub fn averaged(&self) -> Pretrained {
        Pretrained { parameters: Arc::new(self.average.clone()), ..self.network.clone() }
    }
}
