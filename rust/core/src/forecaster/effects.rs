//! What each holiday, event and regressor does: to each series, and on average over them all.

use rustc_hash::FxHashMap;

use super::adjust::contrasts::{Belief, Cause, Contrast};
use super::input::{Prepared, Series};
use super::model::Model;
use crate::Result;
use crate::stats::mean;
use crate::threads::Workers;

/// An effect is believed from this many standard errors: by chance, one time in a hundred.
const CONVINCING_SCORE: f64 = 2.576;
/// And only if a usual change of its cause moves the series by this share.
const NEGLIGIBLE: f64 = 0.002;
/// A series whose values took less than this share of the prior's variance tells nothing.
const LEAST_LEARNED: f64 = 0.005;
/// How far series move together is measured on this many of them.
const COMPARED_SERIES: usize = 256;
const TASK_SERIES: usize = 8;

/// The logarithm of the ratio by which a cause multiplies a series. NaN where nothing tells it.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    /// The estimate.
    pub mean: f64,
    /// Its standard error.
    pub error: f64,
    /// 1 or −1 if it surely raises or lowers the series, and else 0.
    pub sign: i8,
}

/// Every cause's effect.
pub struct Effects {
    /// What the model knows of.
    pub causes: Vec<Cause>,
    /// The average over the series, for each cause.
    pub pooled: Vec<Effect>,
    /// A row of causes for each series.
    pub by_series: Vec<Effect>,
}

impl Effect {
    const UNKNOWN: Self = Self { mean: f64::NAN, error: f64::NAN, sign: 0 };

    fn new(belief: Belief, usual_change: f64) -> Self {
        let (mean, error) = (belief.mean, belief.variance.sqrt());
        let is_sure = mean.abs() > CONVINCING_SCORE * error && mean.abs() * usual_change > NEGLIGIBLE;
        Self { mean, error, sign: if is_sure { mean.signum() as i8 } else { 0 } }
    }
}

/// What a series' own values say, without the prior that it shares with the others.
fn likelihood(Contrast { prior, posterior, .. }: &Contrast) -> Option<Belief> {
    let learned = Some(1.0 - posterior.variance / prior.variance).filter(|share| *share > LEAST_LEARNED)?;
    Some(Belief {
        mean: prior.mean + (posterior.mean - prior.mean) / learned,
        variance: posterior.variance / learned,
    })
}

/// The mean correlation of two of these sequences, each of which gives the step and the value of its entries.
fn mean_correlation<'a>(sequences: impl Iterator<Item = (&'a [u64], &'a [f32])>) -> f64 {
    let mut steps: FxHashMap<u64, [f64; 3]> = FxHashMap::default();
    let mut count = 0.0;
    for (indices, values) in sequences {
        let size = mean(values.iter().map(|&value| f64::from(value).powi(2))).sqrt();
        count += f64::from(size > 0.0);
        for (&index, &value) in indices.iter().zip(values).filter(|_| size > 0.0) {
            let (sums, value) = (steps.entry(index).or_default(), f64::from(value) / size);
            *sums = [sums[0] + value, sums[1] + value * value, sums[2] + 1.0];
        }
    }
    let (products, squares) = steps.values().fold((0.0, 0.0), |(products, squares), [sum, square, _]| {
        (products + sum * sum - square, squares + square * (count - 1.0))
    });
    if squares > 0.0 { (products / squares).clamp(0.0, 1.0) } else { 0.0 }
}

/// The random-effects mean of DerSimonian and Laird, for errors with this correlation between any two series.
fn pool(own: &[Belief], correlation: f64) -> Belief {
    let weighted = |spread: f64| {
        let total: f64 = own.iter().map(|one| 1.0 / (one.variance + spread)).sum();
        (own.iter().map(|one| one.mean / (one.variance + spread)).sum::<f64>() / total, total)
    };
    let (fixed, total) = weighted(0.0);
    let scatter: f64 = own.iter().map(|one| (one.mean - fixed).powi(2) / one.variance).sum();
    let freedom = total - own.iter().map(|one| one.variance.powi(-2)).sum::<f64>() / total;
    let spread = if own.len() > 1 { ((scatter - (own.len() - 1) as f64) / freedom).max(0.0) } else { 0.0 };
    let (mean, total) = weighted(spread);
    let shared: f64 = own.iter().map(|one| one.variance.sqrt() / (one.variance + spread) / total).sum();
    Belief { mean, variance: 1.0 / total + correlation * shared * shared }
}

impl Model {
    /// What the histories of these series tell of each cause.
    pub fn effects(&self, series: &[Series], workers: &Workers) -> Result<Effects> {
        let model = self.for_series(series);
        let (adjuster, columns) = (model.adjuster(), self.settings.regressors.len());
        Series::check(series, columns, 0)?;
        let causes = adjuster.causes();
        let tell = |index: usize| {
            let prepared = Prepared::new(series[index], columns, model.settings.frequency).ok()?;
            let mut told = adjuster.contrasts(&prepared, &causes);
            if !index.is_multiple_of(series.len().div_ceil(COMPARED_SERIES)) {
                (told.indices, told.changes) = Default::default();
                told.each.iter_mut().flatten().for_each(|contrast| contrast.changes = Vec::new());
            }
            Some(told)
        };
        let tasks = (0..series.len()).step_by(TASK_SERIES);
        let told = workers
            .map(tasks, |first| (first..series.len()).take(TASK_SERIES).map(tell).collect::<Vec<_>>())?;
        let told: Vec<_> = told.into_iter().flatten().collect();
        let noise_correlation =
            mean_correlation(told.iter().flatten().map(|one| (&one.indices[..], &one.changes[..])));

        let (mut pooled, mut by_series) = (Vec::new(), vec![Effect::UNKNOWN; series.len() * causes.len()]);
        for cause in 0..causes.len() {
            let contrasts = || {
                told.iter().enumerate().filter_map(|(index, one)| {
                    Some((index, one.as_ref()?, one.as_ref()?.each[cause].as_ref()?))
                })
            };
            let own: Vec<Belief> = contrasts().filter_map(|found| likelihood(found.2)).collect();
            if own.is_empty() {
                pooled.push(Effect::UNKNOWN);
                continue;
            }
            // Series err together as far as they share both their noise and the times of the cause.
            let exposures = contrasts().map(|(_, one, contrast)| (&one.indices[..], &contrast.changes[..]));
            let average = pool(&own, noise_correlation * mean_correlation(exposures));
            pooled.push(Effect::new(average, mean(contrasts().map(|found| found.2.usual_change))));
            for (index, _, Contrast { prior, posterior, usual_change, .. }) in contrasts() {
                // What it borrowed from the others is uncertain too.
                let borrowed =
                    if own.len() > 1 { (posterior.variance / prior.variance).min(1.0) } else { 0.0 };
                let variance = posterior.variance + borrowed * borrowed * average.variance;
                by_series[index * causes.len() + cause] =
                    Effect::new(Belief { variance, ..*posterior }, *usual_change);
            }
        }
        Ok(Effects { causes, pooled, by_series })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_that_disagree_or_err_together_widen_the_average() {
        let beliefs = |gap: f64| [1.0 - gap, 1.0, 1.0 + gap, 1.0].map(|mean| Belief { mean, variance: 0.04 });
        let plain = pool(&beliefs(0.0), 0.0);
        assert!((plain.mean - 1.0).abs() < 1e-12 && (plain.variance - 0.01).abs() < 1e-12);
        assert!(pool(&beliefs(1.0), 0.0).variance > 0.1 && pool(&beliefs(0.0), 1.0).variance >= 0.04);
    }
}
