//! Trains the spread of the intervals, and calibrates it.

use super::budget::thinned;
use super::cutoffs::Split;
use super::samples::Samples;
use super::trainer::{Objective, TRAINING_BATCH, Trainer, by_importance};
use crate::Result;
use crate::forecaster::correctors::blend::Blend;
use crate::forecaster::distribution::intervals::{OUTPUTS, TERMS, basis, outputs, positions, sides};
use crate::forecaster::distribution::{Calibration, Intervals};
use crate::nn::Network;
use crate::random::Rng;
use crate::threads::Workers;

/// The ends of the 95% and 80% intervals: the share of errors beyond each, and its distance in spreads.
const ENDS: [(f32, f32); 2] = [(0.025, 3.3), (0.1, 0.55 * 3.3)];
/// The most steps of one row that are used.
const SAMPLED_STEPS: usize = 16;
const EPOCHS: usize = 6;
const MAX_STEPS: usize = 600;
const RATES: (f32, f32) = (5e-3, 1e-3);
/// One held-back period may be calm or wild for every series at once, so this many earlier errors for each
/// hundred of its own steady it.
const EARLIER_PERCENT: usize = 70;
const MAX_ROWS: usize = 16_000;
/// The held-back windows that the network needs.
const MIN_WINDOWS: usize = 48;

/// Errors that are left after correction, in units of the scale.
pub struct Errors<'a> {
    samples: &'a Samples,
    split: Split,
    rows: &'a [usize],
    corrections: Vec<f32>,
    positions: Vec<f32>,
}

impl<'a> Errors<'a> {
    /// `rows` are in rising order, and `corrections` has a row for each.
    pub fn new(samples: &'a Samples, split: Split, rows: &'a [usize], corrections: Vec<f32>) -> Self {
        Self { samples, split, rows, corrections, positions: positions(samples.layout.horizon) }
    }

    /// The steps of `row` that are known, or a sample of them, and the error at each.
    fn of(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let (samples, layout) = (self.samples, &self.samples.layout);
        let corrections = &self.corrections[self.rows.partition_point(|&other| other < row) * layout.steps..];
        let stride = layout.horizon.div_ceil(SAMPLED_STEPS);
        let steps =
            (row % stride..self.split.reach(&samples.cutoffs[row]).min(layout.horizon)).step_by(stride);
        let known = steps.filter(move |&step| samples.weights(row)[step] > 0.0);
        known.map(move |step| {
            (step, (samples.targets(row)[step] - corrections[step]) * layout.growth[step] as f32)
        })
    }
}

/// The pinball loss at the ends of the 95% and 80% intervals.
impl Objective for &Errors<'_> {
    fn slopes(&mut self, rows: &[usize], weight: f32, outputs: &[f32], slopes: &mut [f32]) {
        slopes.fill(0.0);
        for ((&row, outputs), slopes) in
            rows.iter().zip(outputs.chunks(OUTPUTS)).zip(slopes.chunks_mut(OUTPUTS))
        {
            let error_growth = self.samples.traits[row].error_growth;
            for (step, error) in self.of(row) {
                let spreads = sides(error_growth, outputs, step, self.positions[step]);
                for (side, beyond) in [-error, error].into_iter().enumerate() {
                    // A soft count of misses keeps training from turning on the rounding of one error.
                    let missed = |reach: f32| (2.5 * beyond / (reach * spreads[side]) - 2.0).clamp(0.0, 1.0);
                    let slope = ENDS.iter().map(|&(share, reach)| share - missed(reach)).sum::<f32>();
                    let slope = slope * spreads[side] / error_growth.spread(step);
                    for (term, basis) in basis(self.positions[step]).into_iter().enumerate() {
                        slopes[side * TERMS + term] += weight * slope * basis;
                    }
                }
            }
        }
    }
}

/// Learns the spread from `training`, if any, and calibrates it mainly on `unseen`.
fn fit(training: Option<Errors>, unseen: &Errors, mut rng: Rng, workers: &Workers) -> Result<Intervals> {
    let samples = unseen.samples;
    let mut network = None;
    if let Some(errors) = &training {
        let mut trainer =
            Trainer::new(Network::new(Intervals::shape(&samples.layout), &mut rng), samples, errors.rows);
        let steps = (EPOCHS * errors.rows.len() / TRAINING_BATCH).min(MAX_STEPS);
        trainer.run(|| errors, steps, RATES, &mut rng, workers)?;
        network = Some(trainer.average);
    }
    let recent = training.as_ref().map_or(Vec::new(), |errors| {
        by_importance(
            errors.rows,
            |row| samples.cutoffs[row].importance,
            unseen.rows.len() * EARLIER_PERCENT / 100,
        )
    });
    let sources = [(unseen, unseen.rows), (training.as_ref().unwrap_or(unseen), &recent)];
    let sources =
        sources.map(|(errors, rows)| (errors, rows, outputs(network.as_ref(), &samples.inputs, rows)));
    let calibrations = [false, true].map(|intermittent| {
        let mut scores = Vec::new();
        let rows = sources.iter().flat_map(|(errors, rows, outputs)| {
            rows.iter().zip(outputs).map(move |(&row, outputs)| (errors, row, outputs))
        });
        for (errors, row, outputs) in
            rows.filter(|(_, row, _)| samples.traits[*row].intermittent == intermittent)
        {
            for (step, error) in errors.of(row) {
                let spreads = sides(samples.traits[row].error_growth, outputs, step, unseen.positions[step]);
                scores.push((
                    f64::from(unseen.positions[step]),
                    f64::from(error / spreads[usize::from(error > 0.0)]),
                ));
            }
        }
        // Errors from neighbouring origins overlap, and count for less.
        let independent = scores.len() as f64
            / (samples.layout.horizon.min(SAMPLED_STEPS) * samples.layout.horizon).isqrt() as f64;
        Calibration::new(&scores, independent, intermittent)
    });
    Ok(Intervals { network, calibrations })
}

/// The intervals around the backbone with `blend`, which has not seen the targets of the rows `held_back`.
pub fn calibrate(
    samples: &Samples,
    blend: &Blend,
    held_back: &[usize],
    seed: u64,
    workers: &Workers,
) -> Result<Intervals> {
    let errors = |split, rows| {
        let intermittent = |row: usize| samples.traits[row].intermittent;
        let blended = blend.correct(&samples.layout, &samples.inputs, rows, intermittent);
        Errors::new(samples, split, rows, blended.corrections)
    };
    let (rng, window) = (Rng::new(seed, 0), |row: usize| samples.cutoffs[row].window(samples.layout.horizon));
    if held_back.chunk_by(|&a, &b| window(a) == window(b)).count() < MIN_WINDOWS {
        // So little data earns little correction, and the backbone's errors are out of sample at every origin.
        let rows = thinned(samples.rows(Split::All), MAX_ROWS);
        return fit(None, &errors(Split::All, &rows), rng, workers);
    }
    let early = thinned(samples.rows(Split::Training), MAX_ROWS);
    fit(Some(errors(Split::Training, &early)), &errors(Split::Validation, held_back), rng, workers)
}
