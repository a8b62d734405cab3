//! What the series of a panel have in common, overall and within each static category.

use std::collections::BTreeMap;

use crate::Result;
use crate::forecaster::adjust::panel::{Borrowed, Panel};
use crate::forecaster::adjust::{Adjuster, Setup};
use crate::forecaster::input::Prepared;
use crate::forecaster::settings::Settings;
use crate::stats::quantile;
use crate::threads::Workers;

/// The fewest series that make a panel, or a category, to borrow from.
const LEAST_SERIES: usize = 3;
/// The most series that are looked at: without and with static columns or events, which need more.
const MAX_SERIES: (usize, usize) = (128, 2048);
/// A level counts if this many values tell it.
const LEAST_LEVEL_VALUES: usize = 8;

/// One series' posterior for some coefficients, less what has been borrowed for it so far.
struct Evidence<'a> {
    values: Vec<f32>,
    /// How far its own data decided each. A column that it has no entry in says nothing.
    determined: Vec<f32>,
    weight: f32,
    noise: f32,
    statics: &'a [u32],
}

fn square(values: &[f32]) -> f32 {
    values.iter().map(|value| value * value).sum()
}

/// The weighted mean of the posteriors, and the sum of its entries' variances.
///
/// Posteriors are shrunk, so each round of pooling gets only part of the way. Undoing that column by column would
/// count an effect again for each column that resembles another.
fn common(members: &[&Evidence]) -> (Vec<f32>, f32) {
    let (mut mean, mut variance) = (Vec::new(), 0.0);
    for column in 0..members[0].values.len() {
        let told = || {
            members
                .iter()
                .filter(|one| one.determined[column] > 0.0)
                .map(|one| (one.weight, one.values[column]))
        };
        let (count, total) = (told().count() as f32, told().map(|one| one.0).sum::<f32>());
        // With one series that tells a column, nothing shows that others would agree.
        let value =
            if count > 1.0 { told().map(|(weight, value)| weight * value).sum::<f32>() / total } else { 0.0 };
        let scatter: f32 = told().map(|(weight, own)| (weight * (own - value) / total).powi(2)).sum();
        variance += if count > 1.0 { scatter * count / (count - 1.0) } else { 0.0 };
        mean.push(value);
    }
    (mean, variance)
}

fn take_out(one: &mut Evidence, expected: &[f32]) {
    let columns = one.values.iter_mut().zip(&one.determined).zip(expected);
    columns.for_each(|((value, determined), expected)| {
        *value = if *determined > 0.0 { *value - expected } else { 0.0 }
    });
}

/// Shrinks the mean, and then each category's departure from it, by how much of it chance explains.
fn borrow(mut all: Vec<Evidence>, statics: usize) -> Option<Borrowed> {
    (all.len() >= LEAST_SERIES).then_some(())?;
    let (mut mean, variance) = common(&all.iter().collect::<Vec<_>>());
    let reliability =
        (1.0 - (1.0 + 2.0 / (mean.len() as f32).sqrt()) * variance / (square(&mean) + 1e-30)).max(0.0);
    mean.iter_mut().for_each(|value| *value *= reliability);
    all.iter_mut().for_each(|one| take_out(one, &mean));

    let groups = |all: &[Evidence], column: usize| {
        let mut groups: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        all.iter()
            .enumerate()
            .for_each(|(index, one)| groups.entry(one.statics[column]).or_default().push(index));
        groups.retain(|&category, members| category != u32::MAX && members.len() >= LEAST_SERIES);
        groups
    };
    // Broad columns go first, so that a narrow one nested in them gets only what is left.
    let mut order: Vec<usize> = (0..statics).collect();
    order.sort_by_key(|&column| groups(&all, column).len());
    let mut offsets = vec![BTreeMap::new(); statics];
    for column in order {
        let groups = groups(&all, column);
        let means: Vec<_> = groups
            .values()
            .map(|members| common(&members.iter().map(|&index| &all[index]).collect::<Vec<_>>()))
            .collect();
        let sizes = || groups.values().map(|members| members.len() as f32);
        let within = means.iter().zip(sizes()).map(|(mean, size)| mean.1 * size * size).sum::<f32>()
            / sizes().sum::<f32>();
        let between =
            means.iter().zip(sizes()).map(|(mean, size)| size * square(&mean.0) - 1.3 * within).sum::<f32>()
                / sizes().sum::<f32>();
        for (((&category, members), (mut offset, _)), size) in
            groups.iter().zip(means).zip(sizes()).filter(|_| between > 0.0)
        {
            offset.iter_mut().for_each(|value| *value *= between / (between + 1.5 * within / size));
            members.iter().for_each(|&index| take_out(&mut all[index], &offset));
            offsets[column].insert(category, offset);
        }
    }
    let left: f32 = all.iter().map(|one| (square(&one.values) / one.noise).min(1e3)).sum();
    let variance = left / all.iter().flat_map(|one| &one.determined).sum::<f32>().max(1e-3);
    Some(Borrowed { mean, offsets, variance: Some(variance) })
}

/// One more round of pooling: each series is regressed from what `setup` expects, on the first `lengths` of its
/// values. The first round, from an empty panel, doubts no outlier, for the peak that every series has seen
/// once is one in each.
pub fn pool(
    settings: &Settings,
    setup: &Setup,
    series: &[Prepared],
    lengths: &[usize],
    workers: &Workers,
) -> Result<Panel> {
    let (adjuster, statics) =
        (Adjuster::new(settings, setup), series.iter().map(|series| series.statics.len()).min().unwrap_or(0));
    let most = if statics + settings.event_names > 0 { MAX_SERIES.1 } else { MAX_SERIES.0 };
    if series.len() < LEAST_SERIES || adjuster.design.width == 0 && statics == 0 {
        return Ok(Panel::default());
    }
    let estimates = workers.map(series.iter().zip(lengths).take(most), |(series, &length)| {
        let mut estimate = adjuster.estimate(series, length, length..length, setup.panel.noise.is_some());
        let level = adjuster.log_level(series, &estimate);
        let noise = estimate.noise.or_else(|| adjuster.plain_noise(series, &estimate));
        estimate
            .regressors
            .iter_mut()
            .for_each(|scaled| (scaled.values, scaled.carryover) = Default::default());
        estimate.posterior = None;
        (series.statics, estimate, level, noise)
    })?;
    let mut noises: Vec<f32> = estimates.iter().filter_map(|found| found.3).collect();
    let mut panel = Panel {
        noise: (noises.len() >= LEAST_SERIES).then(|| quantile(&mut noises, 0.5).sqrt().min(10.0)),
        ..Panel::default()
    };
    for (index, term) in
        adjuster.design.terms.iter().enumerate().filter(|(_, term)| term.basis.component().is_some())
    {
        let told: Vec<_> = estimates.iter().filter(|found| found.1.variances[index] > 0.0).collect();
        let variance = |estimate: &crate::forecaster::adjust::Estimate| {
            estimate.variances[index] / estimate.unit(term).powi(2)
        };
        let typical = quantile(&mut told.iter().map(|found| variance(&found.1)).collect::<Vec<_>>(), 0.5);
        let evidence = told.iter().map(|&&(statics, ref estimate, ..)| {
            let (unit, determined) =
                (estimate.unit(term), estimate.determined[term.columns.clone()].to_vec());
            let own = |column: usize| estimate.coefficients[column] / unit;
            let (weight, noise) =
                (typical / (typical + variance(estimate)), estimate.noise.unwrap_or(1.0).max(1e-30));
            Evidence { values: term.columns.clone().map(own).collect(), determined, weight, noise, statics }
        });
        let borrowed = borrow(evidence.collect(), statics).map(|borrowed| (term.basis.name(), borrowed));
        panel.terms.extend(borrowed.filter(|(_, borrowed)| borrowed.is_valid()));
    }
    let levels = estimates.iter().filter_map(|&(statics, _, level, _)| {
        let (level, _) = level.filter(|level| level.1 >= LEAST_LEVEL_VALUES)?;
        Some(Evidence { values: vec![level], determined: vec![1.0], weight: 1.0, noise: 1.0, statics })
    });
    panel.level = borrow(levels.collect(), statics).filter(|level| statics > 0 && level.is_valid());
    Ok(panel)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Rng;

    #[test]
    fn a_category_that_matters_is_borrowed_and_one_that_does_not_is_not() {
        let (statics, mut rng) =
            ((0..120).map(|index| [index % 2, index / 20]).collect::<Vec<_>>(), Rng::new(2, 0));
        let evidence = statics.iter().map(|statics| {
            let values = vec![1.0 + statics[0] as f32 + 0.3 * rng.signed() as f32, 0.3 * rng.signed() as f32];
            Evidence { values, determined: vec![1.0; 2], weight: 1.0, noise: 1.0, statics }
        });
        let borrowed = borrow(evidence.collect(), 2).unwrap();
        for (statics, expected) in [([0, 0], 1.0), ([1, 4], 2.0), ([u32::MAX, 9], 1.5)] {
            assert!((borrowed.expected(&statics)[0] - expected).abs() < 0.06);
        }
        assert!((borrowed.variance.unwrap() - 0.03).abs() < 0.01);
    }
}
