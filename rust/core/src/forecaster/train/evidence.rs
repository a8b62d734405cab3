//! How much of each corrector to use, judged on held-back origins.

use super::candidate::Candidate;
use super::samples::Samples;
use crate::forecaster::correctors::Kind;
use crate::stats::mean;

/// Before any evidence, the linear corrector's weight relative to a neural one's.
const LINEAR_SHARE: f64 = 0.4;
/// The shrinkage that usually serves, and the most that it counts against what one period shows.
const USUAL_SHRINK: f64 = 0.85;
const MAX_CREDIT: f64 = 0.6;
/// The held-back windows that earn half of that credit.
const CREDIT_WINDOWS: f64 = 100.0;
/// How far each move of the search takes the mix toward one kind.
const SEARCH_STEPS: [f64; 3] = [0.5, 0.5, 0.25];
/// Shrinkages are tried at this many multiples of this spacing.
const SHRINK_GRID: (i32, f64) = (7, 0.15);
/// A gain of this many standard errors is half trusted.
const HALF_TRUST_ERRORS: f64 = 2.0;
/// So is any gain on this many windows.
const HALF_TRUST_WINDOWS: f64 = 2.0;

/// The held-back rows, and what each kind of corrector made of them.
pub struct Evidence<'a> {
    samples: &'a Samples,
    rows: &'a [usize],
    pub kinds: Vec<Kind>,
    corrections: Vec<Vec<f32>>,
}

impl<'a> Evidence<'a> {
    /// `corrections` holds each candidate's for `rows`. Candidates of one kind are averaged.
    pub fn new(samples: &'a Samples, rows: &'a [usize], candidates: &[(Candidate, Vec<f32>)]) -> Self {
        let mut evidence = Self { samples, rows, kinds: Vec::new(), corrections: Vec::new() };
        for alike in candidates.chunk_by(|a, b| a.0.kind == b.0.kind) {
            let average =
                |i: usize| alike.iter().map(|candidate| candidate.1[i]).sum::<f32>() / alike.len() as f32;
            evidence.kinds.push(alike[0].0.kind);
            evidence.corrections.push((0..alike[0].1.len()).map(average).collect());
        }
        evidence
    }

    /// The loss of each window of one class, with a weight for each kind.
    pub fn losses(&self, intermittent: bool, weights: &[f64]) -> Vec<f64> {
        let steps = self.samples.layout.steps;
        let (mut losses, mut current, mut blended) = (Vec::new(), None, vec![0.0; steps]);
        for (index, &row) in self
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| self.samples.traits[**row].intermittent == intermittent)
        {
            if current.replace(self.samples.window(row)) != current {
                losses.push(0.0);
            }
            blended.fill(0.0);
            for (corrections, &weight) in self.corrections.iter().zip(weights) {
                blended
                    .iter_mut()
                    .zip(&corrections[index * steps..])
                    .for_each(|(sum, value)| *sum += weight as f32 * value);
            }
            let last = losses.len() - 1;
            losses[last] += self.samples.loss(row, blended.iter().copied());
        }
        losses
    }

    /// The weight of each kind for one class.
    ///
    /// A kind that loses to the backbone gets none. The loss is convex, so a blend of the others cannot lose either.
    /// One held-back period is a noisy judge, so its favourite only moves the weights halfway
    /// from an even split. The whole is then shrunk as far as the gain over the backbone is in doubt.
    pub fn weigh(&self, intermittent: bool) -> Vec<f64> {
        let count = self.kinds.len();
        let total = |weights: &[f64]| self.losses(intermittent, weights).iter().sum::<f64>();
        let best = |options: Vec<Vec<f64>>| {
            crate::backbone::lowest_error(
                options.into_iter().map(|weights| (total(&weights), weights)),
                |option| option.0,
            )
            .unwrap_or_default()
            .1
        };
        let backbone = total(&[]);
        let prior_weight = |(index, kind): (usize, &Kind)| {
            let alone: Vec<f64> = (0..count).map(|other| f64::from(other == index)).collect();
            let share = if *kind == Kind::Linear { LINEAR_SHARE } else { 1.0 };
            if total(&alone) < backbone { share } else { 0.0 }
        };
        let prior: Vec<f64> = self.kinds.iter().enumerate().map(prior_weight).collect();
        if prior.iter().all(|weight| *weight == 0.0) {
            return prior;
        }
        let even: Vec<f64> = prior.iter().map(|weight| weight / prior.iter().sum::<f64>()).collect();
        let mut favourite = even.clone();
        for step in SEARCH_STEPS.into_iter().filter(|_| count > 1) {
            let toward = |kind: usize| {
                (0..count).map(|i| (1.0 - step) * favourite[i] + step * f64::from(i == kind)).collect()
            };
            favourite = best(
                (0..count).filter(|&kind| prior[kind] > 0.0).map(toward).chain([favourite.clone()]).collect(),
            );
        }
        let mix: Vec<f64> =
            even.iter().zip(favourite).map(|(even, favourite)| even.midpoint(favourite)).collect();
        let scaled = |factor: f64| mix.iter().map(|weight| weight * factor).collect::<Vec<_>>();
        let shrink: f64 =
            best((0..=SHRINK_GRID.0).map(|step| scaled(SHRINK_GRID.1 * f64::from(step))).collect())
                .iter()
                .sum();

        let (plain, corrected) =
            (self.losses(intermittent, &[]), self.losses(intermittent, &scaled(shrink.max(SHRINK_GRID.1))));
        let gains: Vec<f64> =
            plain.iter().zip(corrected).map(|(plain, corrected)| plain - corrected).collect();
        let (windows, gain) = (gains.len() as f64, mean(gains.iter().copied()));
        let noise = mean(gains.iter().map(|each| (each - gain).powi(2))) / (windows - 1.0).max(1e-9);
        let trust = gain.max(0.0).powi(2)
            / (gain * gain + HALF_TRUST_ERRORS.powi(2) * noise + f64::MIN_POSITIVE)
            * windows
            / (windows + HALF_TRUST_WINDOWS);
        // Many series make a corrector likely to help, even if one period shows little.
        let credit = MAX_CREDIT * windows / (windows + CREDIT_WINDOWS);
        let weights = scaled(credit * shrink.max(USUAL_SHRINK) + (1.0 - credit) * trust * shrink);
        // Only weights that sum to over 1 escape that argument.
        if total(&weights) < backbone { weights } else { mix }
    }
}
