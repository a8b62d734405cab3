//! What one holiday, event or regressor does to one series: a weighted sum of its regression's coefficients.

use super::terms::{Basis, Steps};
use super::{Adjuster, Estimate, Part};
use crate::forecaster::input::{Moment, Prepared, Regressor};
use crate::stats::{self, mean, tail};

/// How far back holidays and events are looked for: as far as the regression reads.
const SEARCHED: usize = super::rows::MAX_AGE;
/// An effect becomes a ratio at this many of the last values.
const TYPICAL_VALUES: usize = 512;
/// A price of zero is taken for this share of the usual one, since it has no logarithm.
const LEAST_RATIO: f32 = 0.05;

/// Something that has an effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The holiday whose name has this index, on its day.
    Holiday(usize),
    /// The event whose name has this index, while it lasts.
    Event(usize),
    /// A regressor of 0 or 1, when it is 1.
    Flag(usize),
    /// A regressor and one of its categories, against its first.
    Category(usize, usize),
    /// A numeric regressor, for each 1 of its logarithm.
    Elasticity(usize),
    /// A numeric regressor, for each 1 of it.
    Slope(usize),
}

/// A normal belief in the logarithm of a ratio.
#[derive(Clone, Copy, Debug)]
pub struct Belief {
    pub mean: f64,
    pub variance: f64,
}

pub struct Contrast {
    /// Before and after the series' own values.
    pub prior: Belief,
    pub posterior: Belief,
    /// The standard deviation of a numeric cause, and 1 for others.
    pub usual_change: f64,
    /// How the cause changed at each of the last steps.
    pub changes: Vec<f32>,
}

/// What one series tells.
pub struct Contrasts {
    /// For each cause; `None` if its history never had it.
    pub each: Vec<Option<Contrast>>,
    /// The index of each of the last steps, which series share, and how the residual changed at it.
    pub indices: Vec<u64>,
    pub changes: Vec<f32>,
}

fn last_changes(values: &[f32]) -> Vec<f32> {
    tail(values, TYPICAL_VALUES).windows(2).map(|pair| pair[1] - pair[0]).collect()
}

impl Adjuster<'_> {
    pub fn causes(&self) -> Vec<Cause> {
        let mut causes = Vec::new();
        for term in &self.design.terms {
            match term.basis {
                Basis::NamedHolidays(names) => causes.extend((0..names).map(Cause::Holiday)),
                Basis::Events(names) => causes.extend((0..names).map(Cause::Event)),
                Basis::Flag(index) => causes.push(Cause::Flag(index)),
                Basis::Categories(index, count) => {
                    causes.extend((1..count).map(|code| Cause::Category(index, code)))
                }
                Basis::Linear(index) => causes.push(match self.setup.regressors[index] {
                    Regressor::Number { relative: Some(true), .. } => Cause::Elasticity(index),
                    _ => Cause::Slope(index),
                }),
                _ => {}
            }
        }
        causes
    }

    /// How much of a cause each step has.
    fn exposure(&self, cause: Cause, steps: &Steps) -> Vec<f32> {
        let mut exposure = vec![0.0; steps.moments.len()];
        let (basis, own) = match cause {
            Cause::Holiday(name) => (Basis::NamedHolidays(name + 1), name),
            Cause::Event(name) => (Basis::Events(name + 1), name),
            Cause::Flag(index) | Cause::Elasticity(index) | Cause::Slope(index) => (Basis::Flag(index), 0),
            Cause::Category(index, code) => (Basis::Categories(index, code + 1), code - 1),
        };
        basis.visit(steps, |row, column, x| exposure[row] += if column == own { x } else { 0.0 });
        if let Cause::Elasticity(index) | Cause::Slope(index) = cause {
            let unit = steps.regressors[index].unit;
            let is_relative = matches!(cause, Cause::Elasticity(_));
            for x in &mut exposure {
                *x = if is_relative { (1.0 + *x * unit).max(LEAST_RATIO).ln() } else { *x * unit };
            }
        }
        exposure
    }

    /// The weight of each column in the effect of 1 of `exposure`, by least squares over the steps.
    fn weights(&self, cause: Cause, exposure: &[f32], steps: &Steps) -> Option<Vec<f64>> {
        let is_own = |basis: Basis| match cause {
            Cause::Holiday(_) => {
                Part::of_term(basis, self.settings.frequency) == Some(Part::Holidays)
                    && !matches!(basis, Basis::AroundNamedHolidays(_))
            }
            Cause::Event(_) => matches!(basis, Basis::Events(_)),
            Cause::Flag(index)
            | Cause::Category(index, _)
            | Cause::Elasticity(index)
            | Cause::Slope(index) => basis.regressor() == Some(index),
        };
        let is_centred = matches!(cause, Cause::Flag(_) | Cause::Elasticity(_) | Cause::Slope(_));
        let centre = if is_centred { mean(exposure.iter().map(|&x| x.into())) } else { 0.0 };
        let size: f64 = exposure.iter().map(|&x| (f64::from(x) - centre).powi(2)).sum();
        (exposure.iter().any(|&x| x != exposure[0]) && size > 0.0).then_some(())?;
        let mut weights = vec![0.0; self.design.width];
        for term in self.design.terms.iter().filter(|term| is_own(term.basis)) {
            term.basis.visit(steps, |row, column, x| {
                // Another event at the same time has its own effect.
                if !matches!(cause, Cause::Event(name) if name != column) {
                    weights[term.columns.start + column] +=
                        (f64::from(exposure[row]) - centre) * f64::from(x) / size;
                }
            });
        }
        Some(weights)
    }

    /// The prior and the posterior of the coefficients' weighted sum, on the transformed scale.
    fn beliefs(&self, estimate: &Estimate, weights: &[f64]) -> Option<[Belief; 2]> {
        let (columns, posterior) = estimate.posterior.as_ref()?;
        let sum = |values: &[f32]| {
            weights.iter().zip(values).map(|(weight, &value)| weight * f64::from(value)).sum()
        };
        let variances = self.design.terms.iter().zip(&estimate.variances).map(|(term, &variance)| {
            f64::from(variance) * stats::dot(&weights[term.columns.clone()], &weights[term.columns.clone()])
        });
        let solved: Vec<f64> = columns.iter().map(|&column| weights[column]).collect();
        let prior = Belief { mean: sum(&estimate.expected), variance: variances.sum() };
        let posterior = Belief { mean: sum(&estimate.coefficients), variance: posterior.variance(&solved) };
        (posterior.variance > 0.0).then_some([prior, posterior])
    }

    pub fn contrasts(&self, series: &Prepared, causes: &[Cause]) -> Contrasts {
        let length = series.values.len();
        let estimate = self.estimate(series, length, length.saturating_sub(SEARCHED)..length, true);
        let (transform, recent) = (&estimate.transform, &estimate.recent);
        let first = if recent.len() + 1 >= self.design.memory {
            length.saturating_sub(SEARCHED)
        } else {
            recent.start
        };
        let known =
            series.axis.moments((first.min(recent.start)..length).filter(|&t| !series.values[t].is_nan()));
        let (steps, last) = (estimate.steps(series, &known), tail(&known, TYPICAL_VALUES));
        let effects = self.effects(series, &estimate, last);
        let without =
            |moment: &Moment, effect: f32| transform.shift(series.values[moment.t], -f64::from(effect));
        let plain: Vec<f64> = last
            .iter()
            .zip(&effects)
            .map(|(moment, own)| without(moment, own.total() - own.season()))
            .collect();
        let residuals: Vec<f32> = last
            .iter()
            .zip(&effects)
            .map(|(moment, own)| transform.apply(series.values[moment.t]) as f32 - own.total())
            .collect();
        // The change that an effect makes to the usual values, over their size.
        let size = mean(plain.iter().map(|value| value.abs()));
        let log_ratio = |effect: f64| {
            let change = mean(plain.iter().map(|&value| transform.shift(value, effect) - value));
            (1.0 + change / size).max(1e-3).ln()
        };
        let contrast = |&cause: &Cause| {
            let exposure = self.exposure(cause, &steps);
            let [prior, posterior] = self.beliefs(&estimate, &self.weights(cause, &exposure, &steps)?)?;
            let is_number = matches!(cause, Cause::Elasticity(_) | Cause::Slope(_));
            // A slope is that of small changes.
            let at = if is_number || posterior.mean.abs() < 1e-3 { 1e-3 } else { posterior.mean };
            let gain = Some(log_ratio(at) / at).filter(|gain| *gain > 0.0 && gain.is_finite())?;
            let scaled =
                |belief: Belief| Belief { mean: gain * belief.mean, variance: gain * gain * belief.variance };
            let usual_change =
                if is_number { mean(exposure.iter().map(|&x| f64::from(x).powi(2))).sqrt() } else { 1.0 };
            Some(Contrast {
                prior: scaled(prior),
                posterior: scaled(posterior),
                usual_change,
                changes: last_changes(&exposure),
            })
        };
        Contrasts {
            each: causes.iter().map(contrast).collect(),
            indices: last.iter().skip(1).map(|moment| moment.index).collect(),
            changes: last_changes(&residuals),
        }
    }
}
