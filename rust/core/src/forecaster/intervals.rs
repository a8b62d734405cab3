//! Prediction intervals.
//!
//! A *spread* for each side and step starts from the backbone's own fit, and a small network refines
//! it where there is data enough. Out-of-sample errors over that spread then give the quantiles.

use serde::{Deserialize, Serialize};

use super::correctors::network::{Network, Reader, Shape};
use super::correctors::{Objective, TRAINING_BATCH, Trainer, by_importance};
use super::features::Layout;
use super::origin::Origin;
use super::samples::{Inputs, Part, Samples};
use crate::Result;
use crate::random::Rng;
use crate::stats::{self, mean};
use crate::threads::Workers;

/// Quantiles are tabled at log-odds −6, −5.75 … 6, and are straight lines between and beyond.
const KNOTS: usize = 49;
const KNOT_SPACING: f64 = 0.25;
/// Without evidence, errors are logistic, and somewhat larger than in sample.
const PRIOR_SLOPE: f64 = 0.9;
/// How much smaller errors are taken to be in use, when the backbone and the corrector have seen more.
const FINAL_GAIN: f64 = 0.02;
/// The network's outputs: a polynomial of this many terms in the log of the step, for each side.
const TERMS: usize = 3;
const OUTPUTS: usize = 16;
/// The network's spread is that of the 95% interval over this, in line with the prior.
const TAIL: f32 = 3.3;

/// What a fit says of its own uncertainty.
#[derive(Clone, Copy, Default)]
pub struct Doubt {
    /// The share of each error that stays in the level.
    persistence: f32,
    /// One over the number of values.
    novelty: f32,
}

impl Doubt {
    pub fn new(origin: &Origin) -> Self {
        let persistence = mean(origin.used_fits().iter().map(|fit| fit.alpha)) as f32;
        Self { persistence, novelty: 1.0 / origin.fitted_length as f32 }
    }

    /// In units of the scale, `step` steps after the first.
    fn spread(self, step: usize) -> f32 {
        let (step, persistence) = (step as f32, self.persistence.powi(2));
        ((1.0 + step * (persistence + 0.01)) * (1.0 + (step + 4.0) * self.novelty)).sqrt()
    }
}

/// The distribution of errors over their spread, for one class of series.
#[derive(Clone, Serialize, Deserialize)]
struct Calibration {
    /// The log of how much more than the spread errors grow over the horizon.
    tilt: f64,
    quantiles: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Intervals {
    pub network: Option<Network>,
    /// For ordinary series, and for intermittent ones.
    calibrations: [Calibration; 2],
}

/// Each step's log, from −½ to ½ over the horizon.
fn positions(horizon: usize) -> Vec<f32> {
    (1..=horizon).map(|step| (step as f32).ln() / (horizon.max(2) as f32).ln() - 0.5).collect()
}

fn basis(position: f32) -> [f32; TERMS] {
    [1.0, position, 2.0 * position * position - 0.2]
}

/// The spread below and above.
fn sides(doubt: Doubt, outputs: &[f32], step: usize, position: f32) -> [f32; 2] {
    let (basis, spread) = (basis(position), doubt.spread(step));
    [0, TERMS].map(|side| {
        spread * (0..TERMS).map(|term| outputs[side + term] * basis[term]).sum::<f32>().clamp(-6.0, 4.0).exp()
    })
}

/// Errors that are left after correction, in units of the scale.
pub struct Errors<'a> {
    samples: &'a Samples,
    part: Part,
    rows: &'a [usize],
    corrections: Vec<f32>,
    positions: Vec<f32>,
}

impl<'a> Errors<'a> {
    /// `rows` are in rising order, and `corrections` has a row for each.
    pub fn new(samples: &'a Samples, part: Part, rows: &'a [usize], corrections: Vec<f32>) -> Self {
        Self { samples, part, rows, corrections, positions: positions(samples.layout.horizon) }
    }

    /// The steps of `row` that are known, at most about 16 of them, and the error at each.
    fn of(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let (samples, layout) = (self.samples, &self.samples.layout);
        let corrections = &self.corrections[self.rows.partition_point(|&other| other < row) * layout.steps..];
        let stride = layout.horizon.div_ceil(16);
        let steps = (row % stride..self.part.reach(&samples.places[row]).min(layout.horizon)).step_by(stride);
        let known = steps.filter(move |&step| samples.weights(row)[step] > 0.0);
        known.map(move |step| {
            (step, (samples.targets(row)[step] - corrections[step]) * layout.growth[step] as f32)
        })
    }
}

/// The pinball loss at the ends of the 95% and 80% intervals.
impl Objective for Errors<'_> {
    fn slopes(&mut self, rows: &[usize], weight: f32, outputs: &[f32], slopes: &mut [f32]) {
        slopes.fill(0.0);
        for ((&row, outputs), slopes) in
            rows.iter().zip(outputs.chunks(OUTPUTS)).zip(slopes.chunks_mut(OUTPUTS))
        {
            let doubt = self.samples.places[row].doubt;
            for (step, error) in self.of(row) {
                let spreads = sides(doubt, outputs, step, self.positions[step]);
                for (side, beyond) in [-error, error].into_iter().enumerate() {
                    // A soft count of misses keeps training from turning on the rounding of one error.
                    let missed = |reach: f32| (2.5 * beyond / (reach * spreads[side]) - 2.0).clamp(0.0, 1.0);
                    let slope = (0.025 - missed(TAIL)) + (0.1 - missed(0.55 * TAIL));
                    let slope = slope * spreads[side] / doubt.spread(step);
                    for (term, basis) in basis(self.positions[step]).into_iter().enumerate() {
                        slopes[side * TERMS + term] += weight * slope * basis;
                    }
                }
            }
        }
    }
}

impl Intervals {
    pub fn shape(layout: &Layout) -> Shape {
        Shape {
            features: layout.features,
            reader: Reader::None,
            first_feature: layout.window - 4,
            hidden: vec![32],
            outputs: OUTPUTS,
        }
    }

    /// Learns the spread from `training`, if any, and calibrates it mainly on `unseen`.
    pub fn fit(
        mut training: Option<Errors>,
        unseen: &Errors,
        mut rng: Rng,
        workers: &Workers,
    ) -> Result<Self> {
        let samples = unseen.samples;
        let mut network = None;
        if let Some(errors) = &mut training {
            let mut trainer =
                Trainer::new(Network::new(Self::shape(&samples.layout), &mut rng), samples, errors.rows);
            let steps = (6 * errors.rows.len() / TRAINING_BATCH).min(600);
            trainer.run(errors, steps, (5e-3, 1e-3), &mut rng, workers)?;
            network = Some(trainer.average);
        }
        // One held-back period may be calm or wild for every series at once, so earlier errors steady it.
        let recent = training
            .as_ref()
            .map_or(Vec::new(), |errors| by_importance(samples, errors.rows, unseen.rows.len() * 7 / 10));
        let sources = [(unseen, unseen.rows), (training.as_ref().unwrap_or(unseen), &recent)];
        let sources =
            sources.map(|(errors, rows)| (errors, rows, outputs(network.as_ref(), &samples.inputs, rows)));
        let calibrations = [false, true].map(|intermittent| {
            let mut scores = Vec::new();
            let rows = sources.iter().flat_map(|(errors, rows, outputs)| {
                rows.iter().zip(outputs).map(move |(&row, outputs)| (errors, row, outputs))
            });
            for (errors, row, outputs) in
                rows.filter(|(_, row, _)| samples.places[*row].intermittent == intermittent)
            {
                for (step, error) in errors.of(row) {
                    let spreads = sides(samples.places[row].doubt, outputs, step, unseen.positions[step]);
                    scores.push((
                        f64::from(unseen.positions[step]),
                        f64::from(error / spreads[usize::from(error > 0.0)]),
                    ));
                }
            }
            // Errors from neighbouring origins overlap, and count for less.
            let independent = scores.len() as f64
                / (samples.layout.horizon.min(16) * samples.layout.horizon).isqrt() as f64;
            Calibration::new(&scores, independent, intermittent)
        });
        Ok(Self { network, calibrations })
    }

    pub fn is_valid(&self) -> bool {
        self.calibrations
            .iter()
            .all(|calibration| calibration.quantiles.len() == KNOTS && calibration.quantiles.is_sorted())
    }

    /// The spread below and above at each step, never narrowing, for each of these rows.
    pub fn spreads(
        &self,
        layout: &Layout,
        inputs: &Inputs,
        rows: &[usize],
        describe: impl Fn(usize) -> (Doubt, bool, bool),
    ) -> Vec<[f64; 2]> {
        let positions = positions(layout.horizon);
        let tilts = self
            .calibrations
            .each_ref()
            .map(|class| positions.iter().map(|&at| (class.tilt * f64::from(at)).exp()).collect::<Vec<_>>());
        let mut spreads = Vec::with_capacity(rows.len() * layout.horizon);
        for (&row, outputs) in rows.iter().zip(outputs(self.network.as_ref(), inputs, rows)) {
            let (doubt, intermittent, described) = describe(row);
            let (outputs, mut widest) = (if described { outputs } else { [0.0; OUTPUTS] }, [0.0_f64; 2]);
            for (step, tilt) in tilts[usize::from(intermittent)].iter().enumerate() {
                let sides = sides(doubt, &outputs, step, positions[step]);
                widest = [0, 1].map(|side| widest[side].max(f64::from(sides[side]) * tilt));
                spreads.push(widest);
            }
        }
        spreads
    }

    /// The quantile of errors over their spread. Its sign tells which side's spread it multiplies.
    pub fn multiplier(&self, probability: f64, intermittent: bool) -> f64 {
        let quantiles = &self.calibrations[usize::from(intermittent)].quantiles;
        let at = (probability / (1.0 - probability)).ln() / KNOT_SPACING + (KNOTS / 2) as f64;
        let below = (at as usize).min(KNOTS - 2);
        quantiles[below] + (at - below as f64) * (quantiles[below + 1] - quantiles[below])
    }
}

fn outputs(network: Option<&Network>, inputs: &Inputs, rows: &[usize]) -> Vec<[f32; OUTPUTS]> {
    let Some(network) = network else { return vec![[0.0; OUTPUTS]; rows.len()] };
    let mut all = Vec::with_capacity(rows.len());
    network.for_each_output(inputs, rows, |_, outputs| all.extend_from_slice(outputs.as_chunks().0));
    all
}

impl Calibration {
    /// `scores` are pairs of a step's position and an error over its spread.
    fn new(scores: &[(f64, f64)], independent: f64, intermittent: bool) -> Self {
        let half = |late: bool| {
            let half = scores.iter().filter(|score| (score.0 > 0.1) == late);
            (mean(half.clone().map(|score| score.0)), mean(half.map(|score| score.1.abs().min(10.0))))
        };
        let (early, late) = (half(false), half(true));
        let measured =
            if early.1 > 0.0 && late.1 > 0.0 { (late.1 / early.1).ln() / (late.0 - early.0) } else { 0.0 };
        let tilt = measured.clamp(-2.0, 2.0) * independent / (independent + 30.0);
        let mut sorted: Vec<f64> =
            scores.iter().map(|(position, score)| score * (-tilt * position).exp()).collect();
        sorted.sort_unstable_by(f64::total_cmp);

        let size = mean(sorted.iter().map(|score| score.abs().min(10.0))) / (2.0 * std::f64::consts::LN_2);
        let slope = (independent * size + 4.0 * PRIOR_SLOPE) / (independent + 4.0)
            * (1.0 + 1.0 / (independent + 4.0));
        let mut quantiles: Vec<f64> = (0..KNOTS)
            .map(|knot| {
                let log_odds = (knot as f64 - (KNOTS / 2) as f64) * KNOT_SPACING;
                let probability = 1.0 / (1.0 + (-log_odds).exp());
                let seen =
                    sorted.get((probability * sorted.len() as f64) as usize).copied().unwrap_or_default();
                // A far quantile is believed only once a few errors lie beyond it.
                let beyond = independent * probability.min(1.0 - probability);
                (beyond * seen + slope * log_odds) / (beyond + 1.0)
            })
            .collect();
        // The point forecast is the median, except for intermittent demand.
        let middle = if intermittent { stats::range(&quantiles[..=KNOTS / 2]).1.min(0.0) } else { 0.0 };
        quantiles[KNOTS / 2] = middle;
        let narrowing = 1.0 - FINAL_GAIN * independent / (independent + 100.0);
        for step in 1..=KNOTS / 2 {
            quantiles[KNOTS / 2 + step] =
                (narrowing * quantiles[KNOTS / 2 + step]).max(quantiles[KNOTS / 2 + step - 1]);
            quantiles[KNOTS / 2 - step] =
                (narrowing * quantiles[KNOTS / 2 - step]).min(quantiles[KNOTS / 2 - step + 1]);
        }
        Self { tilt, quantiles }
    }
}
