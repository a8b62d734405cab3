//! The effect of regressors on one series, drawn toward what they do across all series.
//!
//! The series and its regressors are whitened by one filter and freed of their season, so a shared
//! trend is not taken for an effect. Effects are relative to the series' level, which lets series of
//! any size inform each other.

use serde::{Deserialize, Serialize};

use super::Affine;
use super::season::{phase_means, subtract_cycle};
use crate::linalg::Moments;
use crate::stats::{self, dot, mean};
use crate::threads::Workers;

/// The most that regressors may multiply or divide a forecast by is e to this power.
const MAX_LOG_LIFT: f64 = 6.0;

/// The distribution of one regressor's effect over series. Both are zero if it showed none.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Prior {
    mean: f64,
    variance: f64,
}

impl Prior {
    /// Pools each series' estimates and their variances, as a random-effects meta-analysis does.
    pub fn pool(estimates: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let weighted = |spread: f64| {
            let precision: f64 = estimates.clone().map(|(_, variance)| 1.0 / (variance + spread)).sum();
            (
                estimates.clone().map(|(effect, variance)| effect / (variance + spread)).sum::<f64>()
                    / precision,
                precision,
            )
        };
        let (count, (common, precision)) = (estimates.clone().count() as f64, weighted(0.0));
        let scatter: f64 =
            estimates.clone().map(|(effect, variance)| (effect - common).powi(2) / variance).sum();
        // The margins keep chance scatter, and a chance mean, from passing for an effect.
        let excess = scatter - 1.15 * (count - 1.0) - 3.0 * (2.0 * (count - 1.0)).sqrt();
        let concentration = estimates.clone().map(|(_, variance)| variance.powi(-2)).sum::<f64>() / precision;
        let spread = if count > 1.0 && excess > 0.0 {
            excess / (precision - concentration).max(1e-9 * precision)
        } else {
            0.0
        };
        let (average, precision) = weighted(spread);
        let mean = average * (1.0 - (6.0 / (average * average * precision)).powi(2)).max(0.0);
        let prior = Self { mean, variance: spread + mean * mean * (0.003 + 0.25 / count) };
        if prior.variance.is_finite() { prior } else { Self::default() }
    }

    pub fn is_active(&self) -> bool {
        self.variance > 0.0
    }
}

/// What the regressors do to one series.
#[derive(Clone, Default)]
pub struct Effect {
    /// Each column's usual value, and the effect of one unit more.
    terms: Vec<(f64, f64)>,
    /// The size of the series if effects add; `None` if they multiply.
    size: Option<f64>,
}

impl Effect {
    /// The factor and the addend that put the effect of row `t` into a value.
    pub fn at(&self, regressors: &[f64], t: usize) -> Affine {
        let Some(row) = regressors.get(t * self.terms.len()..).filter(|_| !self.terms.is_empty()) else {
            return Affine { factor: 1.0, addend: 0.0 };
        };
        let terms = row.iter().zip(&self.terms).filter(|(x, _)| x.is_finite());
        let lift: f64 = terms.map(|(x, (usual, effect))| (x - usual) * effect).sum();
        match self.size {
            None => Affine { factor: lift.clamp(-MAX_LOG_LIFT, MAX_LOG_LIFT).exp(), addend: 0.0 },
            Some(size) => Affine { factor: 1.0, addend: lift * size },
        }
    }

    /// The posterior effect on `y`, whose rows of `regressors` start with it.
    pub fn estimate(y: &[f64], regressors: &[f64], priors: &[Prior], period: usize) -> Self {
        if !priors.iter().any(Prior::is_active) {
            return Self::default();
        }
        let design = Design::new(y, regressors, priors.len());
        let mut effects: Vec<f64> = priors.iter().map(|prior| prior.mean).collect();
        let mut multiplies = design.targets.len() > 1;
        if let Some(fit) = design.whiten(period) {
            multiplies = fit.target == 1;
            let (moments, columns) = (&fit.moments, priors.len());
            let explained = |i| (0..columns).map(|j| moments.product(i, j) * priors[j].mean).sum::<f64>();
            let mut update: Vec<f64> =
                (0..columns).map(|i| moments.product(i, columns + fit.target) - explained(i)).collect();
            let penalty = |j: usize| fit.noise / priors[j].variance.max(1e-100);
            if let Some(ridge) = moments.factor(penalty, &Workers::new(Some(1))) {
                ridge.solve(&mut update);
                effects.iter_mut().zip(update).for_each(|(effect, update)| *effect += update);
            }
        }
        let terms = design.scales.iter().zip(effects).map(|((usual, unit), effect)| (*usual, effect / unit));
        Self { terms: terms.collect(), size: (!multiplies).then_some(design.size) }
    }
}

/// Each regressor's least-squares effect on `y` and its variance; `None` for one that this series cannot tell.
pub fn least_squares(
    y: &[f64],
    regressors: &[f64],
    columns: usize,
    period: usize,
) -> Vec<Option<(f64, f64)>> {
    let fit = Design::new(y, regressors, columns).whiten(period);
    let ridge = fit
        .as_ref()
        .and_then(|fit| fit.moments.factor(|j| light_penalty(&fit.moments, j), &Workers::new(Some(1))));
    let (Some(fit), Some(ridge)) = (fit, ridge) else { return vec![None; columns] };
    let effects = fit.moments.fit(&ridge).weights;
    let estimate = |j: usize| {
        let mut column = vec![0.0; columns];
        column[j] = 1.0;
        ridge.solve(&mut column);
        (fit.moments.product(j, j) > 1e-18)
            .then(|| (effects[fit.target * columns + j], fit.noise * column[j]))
    };
    (0..columns).map(estimate).collect()
}

/// Enough to share an effect between columns that copy each other, and too little to shrink it.
fn light_penalty(moments: &Moments, column: usize) -> f64 {
    1e-3 * moments.product(column, column) + 1e-18
}

struct Design {
    /// Centred regressors in their units, a column each; NaN where the series is missing.
    columns: Vec<Vec<f64>>,
    /// Each regressor's mean and unit. A positive one, such as a price, is in units of its mean.
    scales: Vec<(f64, f64)>,
    /// The series over its size and, if it is positive, its logarithm.
    targets: Vec<Vec<f64>>,
    size: f64,
}

struct Whitened {
    moments: Moments,
    target: usize,
    noise: f64,
}

impl Design {
    fn new(y: &[f64], regressors: &[f64], count: usize) -> Self {
        let size =
            mean(y.iter().filter(|value| !value.is_nan()).map(|value| value.abs())).max(f64::MIN_POSITIVE);
        let mut targets = vec![y.iter().map(|value| value / size).collect::<Vec<_>>()];
        if stats::range(y).0 > 0.0 {
            targets.push(targets[0].iter().map(|value| value.ln()).collect());
        }
        let (mut columns, mut scales) = (Vec::new(), Vec::new());
        for j in 0..count {
            let raw = || regressors[j..].iter().step_by(count).take(y.len()).copied();
            let usual = mean(raw().filter(|x| x.is_finite()));
            let unit = if usual > 0.0 && raw().all(|x| x > 0.0 || x.is_nan()) { usual } else { 1.0 };
            let centred =
                |(x, y): (f64, &f64)| if x.is_finite() { (x - usual) / unit } else { 0.0 } + 0.0 * y;
            columns.push(raw().zip(y).map(centred).collect());
            scales.push((usual, unit));
        }
        Self { columns, scales, targets, size }
    }

    /// The filter and the form of the effect that leave the least error.
    fn whiten(&self, period: usize) -> Option<Whitened> {
        let (n, count, serial) = (self.targets[0].len(), self.columns.len(), Workers::new(Some(1)));
        let period = if n >= 3 * period { period } else { 1 };
        let known: Vec<usize> = (0..n).filter(|&t| !self.targets[0][t].is_nan()).collect();
        let freedom = known.len().checked_sub(period + count + 2)? + 1;
        // Errors of the logarithm are comparable with plain ones once scaled by the geometric mean.
        let log_weight =
            self.targets.get(1).map_or(0.0, |logs| (2.0 * mean(known.iter().map(|&t| logs[t]))).exp());
        let width = count + self.targets.len();
        let mut rows = vec![0.0; n * width];
        let mut best: Option<(f64, Whitened)> = None;
        for alpha in [0.05, 0.3, 1.0] {
            for (j, column) in self.columns.iter().chain(&self.targets).enumerate() {
                let surprises = surprises(column, &known, alpha, period);
                rows.chunks_mut(width).zip(surprises).for_each(|(row, value)| row[j] = value);
            }
            let mut moments = Moments::new(count, self.targets.len(), Some(vec![0.0; width]));
            let row = |&t: &usize| (&rows[t * width..][..count], &rows[t * width..][count..width], 1.0);
            moments.add(known.iter().map(row), &serial);
            let fitted = moments.fit(&moments.factor(|j| light_penalty(&moments, j), &serial)?);
            for (target, effects) in fitted.weights.chunks(count).enumerate() {
                let products: Vec<f64> = (0..count).map(|j| moments.product(j, count + target)).collect();
                let error =
                    (moments.product(count + target, count + target) - dot(effects, &products)).max(1e-30);
                let score = if target == 1 { error * log_weight } else { error };
                if best.as_ref().is_none_or(|best| score < best.0) {
                    best = Some((
                        score,
                        Whitened { moments: moments.clone(), target, noise: error / freedom as f64 },
                    ));
                }
            }
        }
        best.map(|best| best.1)
    }
}

/// The one-step errors of simple smoothing, less their mean at each phase.
fn surprises(column: &[f64], known: &[usize], alpha: f64, period: usize) -> Vec<f64> {
    let mut errors = column.to_vec();
    let mut level = mean(known.iter().take((1.0 / alpha) as usize).map(|&t| column[t]));
    for &t in known {
        errors[t] -= level;
        level += alpha * errors[t];
    }
    if period > 1 {
        let cycle = phase_means(&errors, period, |_| 1.0);
        subtract_cycle(&mut errors, &cycle);
    }
    errors
}
