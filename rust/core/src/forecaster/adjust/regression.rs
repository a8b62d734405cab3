//! Robust Bayesian regression on sparse columns, under a level that wanders.
//!
//! A Kalman filter for the level whitens both sides, so a shared trend is not taken for an effect. Each term's
//! prior variance is estimated by MacKay's updates, old rows count less, and outliers are weighted down.

use super::design::TimeScales;
use super::filter::{Filter, Sparse};
use super::outliers::Screen;
use super::terms::Term;
use crate::linalg::{Cholesky, Upper};
use crate::simd::Real;
use crate::threads::Workers;

/// For each pass, the distance from the level, in deviations, beyond which a row loses weight, and how often the
/// prior variances are updated. The first is lenient, because its residuals still hold every effect.
const PASSES: [(f32, usize); 7] = [(6.0, 2), (2.2, 1), (2.2, 1), (2.2, 1), (2.2, 1), (2.2, 1), (2.2, 1)];
/// After this many passes, the next is made only if the last moved some row by more than this many deviations.
const SETTLED: (usize, f64) = (2, 1.0);
/// A pass over more rows times columns than this is not repeated: one outlier moves little among so many.
const MAX_REPEATED: usize = 50_000;
const MARKED_LENIENCE: f32 = 20.0;
/// A change of the running median by this many deviations is a step, across which the level is free.
const STEP: f32 = 3.0;
/// A term's prior variance over the noise's: where it starts, and where it goes without evidence.
const FIRST_VARIANCE: f64 = 0.5;
const USUAL_VARIANCE: f64 = 0.15;
/// How many well-determined coefficients that belief is worth, and the panel's.
const PRIOR_COEFFICIENTS: (f64, f64) = (0.3, 1.5);
/// How many rows the panel's noise is worth.
const PRIOR_ROWS: f64 = 3.0;
/// Errors that follow each other tell less. They are not taken to be more correlated than this.
const MAX_CORRELATION: f64 = 0.6;

/// What is regressed on what.
pub struct Problem<'a> {
    pub columns: &'a Sparse,
    /// Their ranges cover the columns.
    pub terms: &'a [Term],
    pub targets: &'a [f32],
    /// The value behind each target, and its step.
    pub raw: &'a [f64],
    pub times: &'a [usize],
    /// Whether each row is a holiday, an event or flagged. The first pass expects such a row to be unusual.
    pub marked: &'a [bool],
    /// For each term, what the panel says of its prior variance over the noise's.
    pub panel_variances: &'a [Option<f64>],
    pub panel_noise: Option<f32>,
    pub scales: TimeScales,
}

pub struct Solution {
    pub coefficients: Vec<f64>,
    /// How far the data, and not the prior, decided each coefficient: from 0 to 1.
    pub determined: Vec<f64>,
    /// For each term.
    pub variances: Vec<f64>,
    /// The variance of the noise.
    pub noise: f64,
}

/// The covariance of the coefficients.
pub struct Posterior {
    precision: Cholesky,
    scale: f64,
}

impl Posterior {
    /// That of the coefficients' sum with these weights.
    pub fn variance(&self, weights: &[f64]) -> f64 {
        let mut solved = weights.to_vec();
        self.precision.solve(&mut solved);
        self.scale * crate::stats::dot(weights, &solved)
    }
}

impl Problem<'_> {
    /// The filter under which outliers among `residuals` count little, and steps in them are free.
    fn filter(&self, residuals: &[f32], recency: &[f32], threshold: f32, is_first: bool) -> Filter {
        let screen = Screen::new(residuals, self.raw);
        let alpha = self.scales.alpha;
        // Variances are in units of the noise's. The first value sets the level alone.
        let (wander, mut uncertainty) = (alpha * alpha / (1.0 - alpha), 1e9_f32);
        let (mut gains, mut weights) =
            (Vec::with_capacity(residuals.len()), Vec::with_capacity(residuals.len()));
        for row in 0..residuals.len() {
            let before = row.saturating_sub(1);
            let step = ((screen.level[row] - screen.level[before]) / screen.noise).abs().min(1e4);
            let freedom = if step > STEP && !is_first { step * step } else { 0.0 };
            uncertainty += wander * (self.times[row] - self.times[before]) as f32 + freedom;
            let threshold =
                if is_first && self.marked[row] { MARKED_LENIENCE * threshold } else { threshold };
            let distance = ((residuals[row] - screen.level[row]) / (threshold * screen.noise)).abs().min(1e6);
            let variance = (distance * distance * distance).max(1.0);
            let precision = 1.0 / (uncertainty + variance);
            gains.push(uncertainty * precision);
            weights.push(recency[row] * precision);
            uncertainty *= variance * precision;
        }
        (gains[0], weights[0]) = (gains[0].max(1.0 - 1e-6), 0.0);
        Filter { gains, weights }
    }

    fn residuals(&self, coefficients: &[f64]) -> Vec<f32> {
        let coefficients: Vec<f32> = coefficients.iter().map(|&value| value as f32).collect();
        let fitted = |row: usize| {
            self.columns.row(row).iter().map(|&(column, x)| coefficients[column as usize] * x).sum::<f32>()
        };
        self.targets.iter().enumerate().map(|(row, target)| target - fitted(row)).collect()
    }

    /// The variance of the noise, and by how much the correlation of errors inflates that of an estimate.
    fn noise(&self, filter: &Filter, residuals: &[f32], recency: &[f32], parameters: f64) -> (f64, f64) {
        let (mut squares, mut lagged, mut before) = (0.0, 0.0, 0.0);
        for (innovation, &weight) in filter.innovations(residuals).into_iter().zip(&filter.weights) {
            let scaled = innovation * f64::from(weight.sqrt());
            (squares, lagged, before) = (squares + scaled * scaled, lagged + scaled * before, scaled);
        }
        let total = f64::from(recency[1..].iter().sum::<f32>());
        let freedom = (total * (1.0 - parameters / recency.len() as f64)).max(0.15 * total);
        let noise = match self.panel_noise.filter(|_| freedom < 4.0 * PRIOR_ROWS) {
            Some(noise) => (squares + PRIOR_ROWS * f64::from(noise).powi(2)) / (freedom + PRIOR_ROWS),
            None => squares / freedom,
        };
        let correlation = (lagged / (squares + 1e-300) - 2.0 / total.sqrt()).clamp(0.0, MAX_CORRELATION);
        (noise.max(1e-40), (1.0 + correlation) / (1.0 - correlation))
    }

    /// Needs two rows. Without `all_passes`, only the first is made. `None` if the equations cannot be solved.
    pub fn solve(&self, all_passes: bool) -> Option<(Solution, Posterior)> {
        let (width, end) = (self.terms.last()?.columns.end, *self.times.last()?);
        let (stride, serial) = (f32::padded(width), Workers::new(Some(1)));
        // Close to halving with each half-life, without a power for each row.
        let recent = |&t: &usize| {
            (1.0 + 0.18 * (end - t) as f32 / self.scales.half_life).powi(-4).max(self.scales.old_weight)
        };
        let recency: Vec<f32> = self.times.iter().map(recent).collect();
        let mut residuals = self.targets.to_vec();
        let mut solution =
            Solution { coefficients: vec![], determined: vec![0.0; width], variances: vec![], noise: 0.0 };
        let mut posterior = None;
        let passes = &PASSES[..if all_passes { PASSES.len() } else { 1 }];
        for (pass, &(threshold, updates)) in passes.iter().enumerate() {
            let before = residuals.clone();
            let filter = self.filter(&residuals, &recency, threshold, pass == 0);
            let (gram, products) =
                (filter.gram(self.columns, stride), filter.products(self.columns, self.targets));
            for _ in 0..updates {
                let (noise, inflation) =
                    self.noise(&filter, &residuals, &recency, solution.determined.iter().sum());
                solution.noise = noise;
                solution.variances = self.variances(&solution);
                let mut penalties = vec![0.0; width];
                for (term, variance) in self.terms.iter().zip(&solution.variances) {
                    penalties[term.columns.clone()].fill(inflation * noise / variance);
                }
                // The sums are float32, so a penalty must outweigh their rounding.
                let factor = [1e-5, 1e-3, 0.1].into_iter().find_map(|least| {
                    let mut system = Upper::zeros(width);
                    for i in 0..width {
                        let row = system.row_mut(i);
                        row.iter_mut()
                            .zip(&gram[i * stride + i..])
                            .for_each(|(slot, &sum)| *slot = sum.into());
                        penalties[i] = penalties[i].max(least * (row[0] + 0.1));
                        row[0] += penalties[i];
                    }
                    Cholesky::new(system, 1e-12, &serial)
                })?;
                solution.coefficients.clone_from(&products);
                factor.solve(&mut solution.coefficients);
                let inverse = factor.inverse_diagonal();
                solution.determined = penalties
                    .iter()
                    .zip(inverse)
                    .map(|(penalty, inverse)| (1.0 - penalty * inverse).max(0.0))
                    .collect();
                residuals = self.residuals(&solution.coefficients);
                posterior = Some(Posterior { precision: factor, scale: inflation * noise });
            }
            let changes = || residuals.iter().zip(&before).map(|(now, before)| now - before);
            let moved =
                changes().zip(changes().skip(1)).fold(0.0_f32, |most, (a, b)| most.max((a - b).abs()));
            if pass + 1 >= SETTLED.0
                && (f64::from(moved) < SETTLED.1 * solution.noise.sqrt()
                    || width * residuals.len() > MAX_REPEATED)
            {
                break;
            }
        }
        residuals.iter().all(|residual| residual.is_finite()).then_some((solution, posterior?))
    }

    /// MacKay's update of each term's prior variance.
    fn variances(&self, solution: &Solution) -> Vec<f64> {
        let variance = |(term, panel): (&Term, &Option<f64>)| {
            let (usual, worth) = panel.map_or((USUAL_VARIANCE, PRIOR_COEFFICIENTS.0), |panel| {
                (panel.max(1e-6), PRIOR_COEFFICIENTS.1)
            });
            let Some(coefficients) = solution.coefficients.get(term.columns.clone()) else {
                return solution.noise * panel.map_or(FIRST_VARIANCE, |_| usual);
            };
            let determined: f64 = solution.determined[term.columns.clone()].iter().sum();
            (crate::stats::dot(coefficients, coefficients) + worth * usual * solution.noise)
                / (determined + worth)
        };
        self.terms.iter().zip(self.panel_variances).map(variance).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::adjust::terms::Basis;
    use crate::random::Rng;

    #[test]
    fn an_effect_is_found_under_a_walk_a_step_and_a_spike_and_noise_gets_none() {
        let (mut rng, mut level) = (Rng::new(1, 0), 0.0);
        let (mut triplets, mut targets) = (Vec::new(), Vec::new());
        for row in 0..300 {
            let (promotion, noise) = (f32::from(rng.unit() < 0.2), rng.signed() as f32);
            triplets.extend([(row, 0, promotion), (row, 1, noise)]);
            level += 0.05 * rng.signed() as f32 + if row == 200 { 5.0 } else { 0.0 };
            targets.push(
                level + 0.5 * promotion + 0.1 * rng.signed() as f32 + if row == 250 { 40.0 } else { 0.0 },
            );
        }
        let problem = Problem {
            columns: &Sparse::new(300, 2, &triplets),
            terms: &[0, 1].map(|index| Term { basis: Basis::Flag(index), columns: index..index + 1 }),
            targets: &targets,
            raw: &targets.iter().map(|&value| value.into()).collect::<Vec<_>>(),
            times: &(0..300).collect::<Vec<_>>(),
            marked: &[false; 300],
            panel_variances: &[None; 2],
            panel_noise: None,
            scales: TimeScales { half_life: 1000.0, old_weight: 0.1, alpha: 0.3 },
        };
        let coefficients = problem.solve(true).unwrap().0.coefficients;
        assert!((coefficients[0] - 0.5).abs() < 0.03 && coefficients[1].abs() < 0.01, "{coefficients:?}");
    }
}
