//! Whole arrays, with the bits of the loop that each call replaces. They stop at the first error, so a
//! caller that must change nothing passes a copy of the model.

use std::collections::VecDeque;

use super::{Forecast, Rls, Score, SeasonalModel};
use crate::threads::Workers;
use crate::{Result, ensure};

/// Learns every value.
pub fn learn_values(model: &mut SeasonalModel, values: &[f64], workers: &Workers) -> Result<()> {
    values.iter().try_for_each(|&y| workers.check().and_then(|()| model.learn(y)))
}

/// Scores each value against the forecast made `lead` steps before it, then learns it. `kept` holds the latest
/// `lead` forecasts, oldest first, and is brought up to date.
pub fn score_values(
    model: &mut SeasonalModel,
    kept: &mut VecDeque<Option<Forecast>>,
    (lead, score): (usize, Score),
    values: &[f64],
    workers: &Workers,
) -> Result<Vec<f64>> {
    ensure!(
        (1..=model.settings().1).contains(&lead) && kept.len() <= lead,
        "lead must be from 1 to the model's horizon, got {lead}"
    );
    let at_lead =
        |forecast: &Forecast| Some((*forecast.mean().get(lead - 1)?, *forecast.scale()?.get(lead - 1)?));
    let mut pending = vec![None; lead - kept.len()];
    pending.extend(kept.iter().map(|forecast| at_lead(forecast.as_ref()?)));
    let (mut scores, mut oldest) = (Vec::with_capacity(values.len()), 0);
    for (index, &y) in values.iter().enumerate() {
        workers.check()?;
        scores.push(pending[oldest].map_or(0.0, |forecast| score.of_miss(y, forecast)));
        model.learn(y)?;
        pending[oldest] = model.at_lead(lead);
        oldest = if oldest + 1 == lead { 0 } else { oldest + 1 };
        if index + lead >= values.len() {
            kept.push_back(model.forecast());
        }
    }
    kept.drain(..kept.len().saturating_sub(lead));
    Ok(scores)
}

/// Visits each row of `columns`, which are in the order of the model's names, and then learns it.
fn each_row(
    model: &mut Rls,
    columns: &[&[f64]],
    targets: &[f64],
    workers: &Workers,
    mut visit: impl FnMut(&Rls, &[f64], f64) -> Result<()>,
) -> Result<()> {
    ensure!(
        columns.iter().all(|column| column.len() == targets.len()),
        "every column must have the target's {} rows",
        targets.len()
    );
    let mut x = vec![0.0; columns.len()];
    for (row, &y) in targets.iter().enumerate() {
        workers.check()?;
        x.iter_mut().zip(columns).for_each(|(slot, column)| *slot = column[row]);
        visit(model, &x, y)?;
        model.learn(&x, y)?;
    }
    Ok(())
}

/// Learns every row.
pub fn learn_rows(model: &mut Rls, columns: &[&[f64]], targets: &[f64], workers: &Workers) -> Result<()> {
    each_row(model, columns, targets, workers, |_, _, _| Ok(()))
}

/// Scores each row against its prediction, then learns it.
pub fn score_rows(
    model: &mut Rls,
    score: Score,
    columns: &[&[f64]],
    targets: &[f64],
    workers: &Workers,
) -> Result<Vec<f64>> {
    let mut scores = Vec::with_capacity(targets.len());
    each_row(model, columns, targets, workers, |model, x, y| {
        scores.push(model.estimate(x)?.map_or(0.0, |forecast| score.of_miss(y, forecast)));
        Ok(())
    })?;
    Ok(scores)
}
