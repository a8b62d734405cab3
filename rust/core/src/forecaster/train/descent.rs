//! Trains the pretrained network by pinball loss: from nothing on generated series, or further on a user's.

use std::sync::Arc;

use crate::Result;
use crate::forecaster::correctors::pretrained::{Pretrained, Reader};
use crate::forecaster::distribution::quantiles::{KNOTS, MEDIAN, PROBABILITIES};
use crate::forecaster::features::pretrained::Example;
use crate::nn::{AdamW, BATCH, ConditionedPass, Transposed};
use crate::simd::Aligned;
use crate::threads::Workers;

/// The weight of each quantile's loss, from the tails in. A far one's loss is small, but it must be learned too.
const QUANTILE_WEIGHTS: [f32; MEDIAN + 1] = [3.0, 1.2, 0.8, 0.7, 1.0, 1.0, 1.0, 1.0, 1.0];
/// The least width, in scales, that an example is weighed by.
const LEAST_WIDTH: f32 = 0.2;

/// Fewer examples than this are not worth a thread.
const LEAST_SHARE: usize = 2;

/// A network that is being trained.
pub struct Descent {
    network: Pretrained,
    average: Aligned<f32>,
    optimiser: AdamW,
    transposed: Transposed,
    /// Kept, because fresh pages cost as much as a step's arithmetic.
    passes: Vec<ConditionedPass>,
}

/// Takes examples with at most [`BATCH`] steps in all forward and back, and returns the sum of the logarithms of
/// their losses.
///
/// An error counts as it would in the series' own units, over the example's predicted width in those units. So
/// every example weighs alike, and since the weights do not depend on the outcome, the quantiles stay true.
fn pass_through(
    reader: &Reader,
    transposed: &Transposed,
    examples: &[&Example],
    pass: &mut ConditionedPass,
) -> f64 {
    let (shape, head, parameters) = (&reader.network.shape, &reader.head, &reader.network.parameters[..]);
    if pass.groups() != examples.len() {
        *pass = ConditionedPass::new(shape, examples.len(), BATCH);
    }
    pass.start(parameters, examples.iter().map(|example| &example.context[..]));
    let most_steps = examples.iter().map(|example| example.steps()).max().unwrap_or(1);
    let mut scratches: Vec<_> = (0..most_steps).map(|_| head.scratch()).collect();
    let (mut slopes, mut loss) = (vec![0.0; BATCH * shape.outputs], 0.0);
    let rows = examples
        .iter()
        .enumerate()
        .flat_map(|(owner, example)| example.features.chunks(shape.inputs).map(move |row| (owner, row)));
    let outputs = pass.forward(parameters, rows);
    let (size, mut outputs, mut slots) =
        (outputs.len(), outputs.chunks(shape.outputs), slopes.chunks_mut(shape.outputs));
    for example in examples {
        let steps = scratches.iter_mut().zip(outputs.by_ref().take(example.steps())).enumerate();
        let quantiles: Vec<_> =
            steps.map(|(step, (scratch, outputs))| head.quantiles(example, step, outputs, scratch)).collect();
        let stretch = |(step, knots): (usize, &[f32; KNOTS])| {
            example.transform.slope(example.transformed(step, knots[MEDIAN + 2]))
        };
        let stretches: Vec<f32> = quantiles.iter().enumerate().map(stretch).collect();
        let width = |knots: &[f32; KNOTS]| {
            0.6 * (knots[MEDIAN + 4] - knots[MEDIAN - 4]) + 0.1 * (knots[KNOTS - 2] - knots[1]) + LEAST_WIDTH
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
    pass.backward(transposed, &slopes[..size]);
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
            passes: Vec::new(),
        }
    }

    /// One step on examples with targets. The threads share first the examples and then the parameters, and the
    /// result does not depend on their number. Returns the mean logarithm of an example's loss before the step.
    pub fn step(&mut self, examples: &[&Example], rate: f32, workers: &Workers) -> Result<f64> {
        let most_steps = examples.iter().map(|example| example.steps()).max().unwrap_or(1).max(1);
        let count = examples.len().div_ceil(BATCH / most_steps).next_multiple_of(workers.threads());
        let shares =
            examples.chunks(examples.len().div_ceil(count.max(1)).max(LEAST_SHARE).min(BATCH / most_steps));
        let (reader, shape) = (self.network.reader()?, &self.network.shape);
        shape.transpose(&self.network.parameters, &mut self.transposed);
        self.passes.resize_with(shares.len(), || ConditionedPass::new(shape, 0, 0));
        let losses = workers.map(shares.zip(&mut self.passes), |(examples, pass)| {
            pass_through(&reader, &self.transposed, examples, pass)
        })?;
        let (loss, blocks) = (losses.iter().sum::<f64>(), shape.blocks());
        if loss.is_finite() {
            let mut step = self.optimiser.begin(
                &mut Arc::make_mut(&mut self.network.parameters)[..],
                &mut self.average,
                rate,
            );
            workers.map(
                blocks.iter().map(|block| (block, step.split_off(block.size))),
                |(block, step)| {
                    let mut gradient = Aligned::zeros(block.size);
                    self.passes.iter().for_each(|pass| pass.add_gradient(block, &mut gradient));
                    step.take(&gradient);
                },
            )?;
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
