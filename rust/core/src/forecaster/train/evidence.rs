//! How much of each trained corrector to use, judged on held-back origins.
//!
//! Weight is taken from a *reference*: the pretrained network's forecast or, without one, the backbone's.

use super::samples::Samples;
use crate::backbone::lowest_error;
use crate::forecaster::correctors::Kind;
use crate::stats::mean;

/// Before any evidence, the weight of the linear corrector, and of the backbone, relative to a neural one's.
const PLAIN_SHARE: f64 = 0.4;
/// The total weight that usually serves, against the backbone and against the pretrained network.
const USUAL_WEIGHT: (f64, f64) = (0.85, 0.5);
/// The most that this counts against what one period shows, and the windows that earn half of that.
const MAX_CREDIT: f64 = 0.6;
const CREDIT_WINDOWS: f64 = 100.0;
/// How far each move of the search takes the mix toward one kind.
const SEARCH_STEPS: [f64; 3] = [0.5, 0.5, 0.25];
/// Total weights are tried at this many multiples of this spacing.
const WEIGHT_GRID: (i32, f64) = (7, 0.15);
/// A gain of this many standard errors is half trusted, and so is any gain on this many windows.
const HALF_TRUST: (f64, f64) = (2.0, 2.0);
/// A smaller weight is not worth its time.
const LEAST_WEIGHT: f64 = 0.04;

/// The held-back rows, and what each kind of corrector made of them: `layout.steps` values a row.
pub struct Evidence<'a> {
    pub samples: &'a Samples,
    pub rows: &'a [usize],
    /// `None`, which comes last, is the backbone. It has no corrections.
    pub kinds: Vec<Option<Kind>>,
    pub corrections: Vec<Vec<f32>>,
    /// The pretrained network's forecast as a correction; NaN at the steps that it was not asked for.
    pub reference: Option<&'a [f32]>,
}

/// How far a gain, measured in each of some windows, can be told from luck: from 0 to 1.
fn trust(gains: &[f64]) -> f64 {
    let (windows, gain) = (gains.len() as f64, mean(gains.iter().copied()));
    let noise = mean(gains.iter().map(|each| (each - gain).powi(2))) / (windows - 1.0).max(1e-9);
    gain.max(0.0).powi(2) / (gain * gain + HALF_TRUST.0.powi(2) * noise + f64::MIN_POSITIVE) * windows
        / (windows + HALF_TRUST.1)
}

impl Evidence<'_> {
    /// The loss in each window of one class, with this weight on the reference and these on the kinds.
    pub fn losses(&self, intermittent: bool, of_reference: f64, weights: &[f64]) -> Vec<f64> {
        let (samples, steps) = (self.samples, self.samples.layout.steps);
        let (mut losses, mut current, mut blended) = (Vec::new(), None, vec![0.0; steps]);
        for (index, &row) in
            self.rows.iter().enumerate().filter(|(_, row)| samples.traits[**row].intermittent == intermittent)
        {
            if current.replace(samples.cutoffs[row].window(samples.layout.horizon)) != current {
                losses.push(0.0);
            }
            blended.fill(0.0);
            for (corrections, weight) in self
                .corrections
                .iter()
                .map(Vec::as_slice)
                .zip(weights.iter().copied())
                .chain(self.reference.zip(Some(of_reference)))
            {
                blended
                    .iter_mut()
                    .zip(&corrections[index * steps..])
                    .for_each(|(sum, value)| *sum += weight as f32 * value);
            }
            let last = losses.len() - 1;
            losses[last] += samples.loss(row, blended.iter().copied());
        }
        losses
    }

    /// The losses of a blend, in which the reference has the weight that the kinds leave.
    pub fn blend_losses(&self, intermittent: bool, weights: &[f64]) -> Vec<f64> {
        self.losses(intermittent, 1.0 - weights.iter().sum::<f64>(), weights)
    }

    pub fn alone(&self, kind: usize) -> Vec<f64> {
        (0..self.kinds.len()).map(|other| f64::from(other == kind)).collect()
    }

    /// The weight of each kind for one class.
    ///
    /// A kind that loses to the backbone gets none, and so does a blend that loses to the reference. One held-back
    /// period is a noisy judge, so its favourite only moves the weights halfway from an even split. The whole is
    /// then shrunk as far as the gain is in doubt.
    pub fn weigh(&self, intermittent: bool) -> Vec<f64> {
        let (count, usual) =
            (self.kinds.len(), if self.reference.is_some() { USUAL_WEIGHT.1 } else { USUAL_WEIGHT.0 });
        let total = |weights: &[f64]| self.blend_losses(intermittent, weights).iter().sum::<f64>();
        let best = |options: Vec<Vec<f64>>| {
            lowest_error(options.into_iter().map(|weights| (total(&weights), weights)), |option| option.0)
                .unwrap_or_default()
                .1
        };
        let most = if self.reference.is_some() { 1.0 } else { f64::INFINITY };
        let backbone: f64 = self.losses(intermittent, 0.0, &[]).iter().sum();
        let prior = |(index, kind): (usize, &Option<Kind>)| match kind {
            None => PLAIN_SHARE,
            _ if total(&self.alone(index)) >= backbone => 0.0,
            Some(Kind::Linear) => PLAIN_SHARE,
            _ => 1.0,
        };
        let prior: Vec<f64> = self.kinds.iter().enumerate().map(prior).collect();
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
        let best_weight: f64 = best(
            (0..=WEIGHT_GRID.0).map(|step| scaled((WEIGHT_GRID.1 * f64::from(step)).min(most))).collect(),
        )
        .iter()
        .sum();

        let (plain, corrected) =
            (self.blend_losses(intermittent, &[]), self.blend_losses(intermittent, &scaled(best_weight)));
        let gains: Vec<f64> =
            plain.iter().zip(corrected).map(|(plain, corrected)| plain - corrected).collect();
        // Many series make a corrector likely to help, even if one period shows little.
        let credit = MAX_CREDIT * gains.len() as f64 / (gains.len() as f64 + CREDIT_WINDOWS);
        let trusted = (1.0 - credit) * trust(&gains) * best_weight;
        let options = [credit * best_weight.max(usual) + trusted, credit * best_weight + trusted];
        let wins = |weight: &f64| *weight >= LEAST_WEIGHT && total(&scaled(*weight)) < plain.iter().sum();
        scaled(options.into_iter().find(wins).unwrap_or(0.0))
    }
}
