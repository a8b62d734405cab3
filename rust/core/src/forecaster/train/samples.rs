//! The training set: the backbone's errors at many past origins.

use super::cutoffs::{self, Cutoff, Split};
use crate::Result;
use crate::forecaster::adjust::Adjuster;
use crate::forecaster::distribution::ErrorGrowth;
use crate::forecaster::features::trained::{Inputs, Layout};
use crate::forecaster::input::Prepared;
use crate::forecaster::origin::{Approach, Origin};
use crate::threads::Workers;

/// The largest target, in units of the scale at its step.
pub const MAX_TARGET: f64 = 200.0;
/// The most that an error may weigh, relative to a typical one.
const MAX_WEIGHT: f32 = 6.0;
/// A row whose targets' root mean square is above this, in units of the scale, weighs less in proportion. Demand
/// that seems intermittent just before a launch is missed by hundreds of scales, and under squared error one such
/// row would outweigh all the others.
const MAX_INFLUENCE: f32 = 3.0;
/// The least and the greatest weight of an error in MASE, relative to its size in units of the scale.
const MASE_WEIGHTS: (f64, f64) = (0.02, 4.0);
/// The typical error is measured on about this many rows, each counted up to this size, and is at least this.
const TYPICAL_ROWS: usize = 4096;
const TYPICAL_RANGE: (f32, f32) = (0.05, 20.0);

/// What training keeps of an origin's backbone.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub intermittent: bool,
    pub error_growth: ErrorGrowth,
    /// Whether it has a corrected backbone and a target.
    usable: bool,
}

pub struct Samples {
    pub layout: Layout,
    pub inputs: Inputs,
    pub cutoffs: Vec<Cutoff>,
    pub traits: Vec<Traits>,
    /// For each row, the backbone's error at each step, then the weight of each; zero where unknown.
    outcomes: Vec<f32>,
}

impl Samples {
    /// Refits the backbone at each cutoff.
    pub fn build(
        adjuster: &Adjuster,
        layout: Layout,
        pool: &[Prepared],
        cutoffs: Vec<Cutoff>,
        progress: (f64, &Workers),
    ) -> Result<Self> {
        let (count, steps) = (cutoffs.len(), layout.steps);
        let mut traits = vec![Traits::default(); count];
        let mut inputs = Inputs::zeros(&layout, count);
        let mut outcomes = vec![0.0; count * 2 * steps];
        let mut relative = vec![0.0; count * steps];
        let targets = outcomes.chunks_mut(2 * steps).zip(relative.chunks_mut(steps));
        let mut rows: Vec<_> =
            cutoffs.iter().zip(traits.iter_mut().zip(inputs.rows_mut()).zip(targets)).collect();
        cutoffs::visit_origins(adjuster, pool, &mut rows, progress, |slots, cutoff, origin| {
            let ((traits, (features, directions)), (outcome, relative)) = slots;
            if origin.approach.is_corrected() {
                let path = origin.path(layout.horizon);
                layout.describe(origin, &path, features, directions);
                traits.record(
                    &layout,
                    origin,
                    &path,
                    &pool[cutoff.series].values[origin.length()..],
                    outcome,
                    relative,
                );
            }
        })?;
        let mut samples = Self { layout, inputs, cutoffs, traits, outcomes };
        samples.balance(&relative);
        Ok(samples)
    }

    /// Weights errors so that their sum approximates OWA: half sMAPE and half MASE, each over the backbone's.
    fn balance(&mut self, relative: &[f32]) {
        let (steps, rows) = (self.layout.steps, self.rows(Split::All));
        let typical = |weights: &dyn Fn(usize) -> Vec<f32>| {
            let (mut sum, mut count) = (1e-9, 1e-9);
            for &row in rows.iter().step_by(rows.len() / TYPICAL_ROWS + 1) {
                for (target, weight) in
                    self.targets(row).iter().zip(weights(row)).filter(|(_, weight)| *weight > 0.0)
                {
                    sum += self.cutoffs[row].importance
                        * f64::from((target.abs() * weight).min(TYPICAL_RANGE.1));
                    count += self.cutoffs[row].importance;
                }
            }
            (sum / count) as f32
        };
        let mase = typical(&|row| self.weights(row).to_vec()).max(TYPICAL_RANGE.0);
        let smape = typical(&|row| relative[row * steps..][..steps].to_vec()).max(1e-12);
        for (outcome, relative) in self.outcomes.chunks_mut(2 * steps).zip(relative.chunks(steps)) {
            for ((weight, &relative), growth) in
                outcome[steps..].iter_mut().zip(relative).zip(&self.layout.growth)
            {
                let scaled = *weight / mase;
                let both = if relative > 0.0 { 0.5 * (scaled + relative / smape) } else { scaled };
                *weight = both.min(MAX_WEIGHT * *growth as f32);
            }
        }
    }

    /// The rows that have a target in `split`.
    pub fn rows(&self, split: Split) -> Vec<usize> {
        (0..self.cutoffs.len())
            .filter(|&row| self.traits[row].usable && split.reach(&self.cutoffs[row]) > 0)
            .collect()
    }

    #[inline(always)]
    pub fn targets(&self, row: usize) -> &[f32] {
        &self.outcomes[2 * row * self.layout.steps..][..self.layout.steps]
    }

    #[inline(always)]
    pub fn weights(&self, row: usize) -> &[f32] {
        &self.outcomes[(2 * row + 1) * self.layout.steps..][..self.layout.steps]
    }

    /// The weighted error of a row's `correction`: absolute, or squared for intermittent demand.
    /// A step whose correction is NaN is left out.
    pub fn loss(&self, row: usize, correction: impl Iterator<Item = f32>) -> f64 {
        let errors = self
            .targets(row)
            .iter()
            .zip(correction)
            .map(|(target, correction)| if correction.is_nan() { 0.0 } else { target - correction });
        let penalty = |error: f32, growth: &f64| {
            if self.traits[row].intermittent { 0.5 * error * error * *growth as f32 } else { error.abs() }
        };
        f64::from(
            errors
                .zip(self.weights(row))
                .zip(&self.layout.growth)
                .map(|((error, weight), growth)| weight * penalty(error, growth))
                .sum::<f32>(),
        )
    }
}

impl Traits {
    /// Writes the backbone's errors, and their weights in MASE and in sMAPE.
    fn record(
        &mut self,
        layout: &Layout,
        origin: &Origin,
        path: &[f64],
        future: &[f64],
        outcome: &mut [f32],
        relative: &mut [f32],
    ) {
        self.intermittent = origin.approach == Approach::Intermittent;
        self.error_growth = ErrorGrowth::new(origin);
        let scaled_weight =
            (origin.scale / origin.naive_error().max(origin.scale / MASE_WEIGHTS.1)).max(MASE_WEIGHTS.0);
        let (targets, weights) = outcome.split_at_mut(layout.steps);
        for (step, (actual, backbone)) in
            future.iter().zip(path).enumerate().filter(|(_, pair)| !pair.0.is_nan())
        {
            let (actual, t) = (*actual, origin.length() + step);
            let (forecast, unit) = (
                origin.adjustment.restore(*backbone, t),
                origin.adjustment.gain(*backbone, t) * layout.growth[step],
            );
            targets[step] =
                ((actual - forecast) / (unit * origin.scale)).clamp(-MAX_TARGET, MAX_TARGET) as f32;
            weights[step] = (unit * scaled_weight) as f32;
            if origin.range.0 > 0.0 && actual > 0.0 {
                // The slope of |y − f| / (y + f) in f.
                let slope = 2.0 * actual / (actual + forecast.max(0.2 * actual)).powi(2);
                relative[step] = (unit * origin.scale * slope.min(2.0 / forecast.abs())) as f32;
            }
            self.usable = true;
        }
        if self.intermittent {
            let squares =
                targets.iter().zip(&layout.growth).map(|(target, growth)| (target * *growth as f32).powi(2));
            let size = (squares.sum::<f32>() / layout.horizon as f32).sqrt();
            weights.iter_mut().for_each(|weight| *weight *= (MAX_INFLUENCE / size).min(1.0).powi(2));
        }
    }
}
