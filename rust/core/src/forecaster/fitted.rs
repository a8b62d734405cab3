//! The backbone's one-step value for each value of a history.

use std::rc::Rc;

use super::components::Breakdown;
use super::input::{Prepared, Series};
use super::model::Model;
use super::origin::{self, Origin};
use crate::Result;
use crate::backbone::Fit;
use crate::error::room;
use crate::stats::interpolate;
use crate::threads::Workers;

/// Tables with an entry for every value of every series, end to end. NaN before a series' first known value, and in
/// refused series.
pub struct Fitted {
    /// The seasonal backbone's one-step value.
    pub values: Vec<f64>,
    /// Its parts, by name. [`Breakdown::Plain`] is of the series' own value, where that is known.
    pub components: Vec<(String, Vec<f64>)>,
}

impl Model {
    /// What the backbone makes of each history.
    pub fn fitted(
        &self,
        series: &[Series],
        breakdown: Option<Breakdown>,
        workers: &Workers,
    ) -> Result<Fitted> {
        let model = self.for_series(series);
        let (adjuster, columns) = (model.adjuster_for(breakdown), self.settings.regressors.len());
        Series::check(series, columns, 0)?;
        let names = breakdown.map_or(vec![], |breakdown| breakdown.names(&adjuster));
        let lengths = || series.iter().map(|series| series.values.len());
        room::<f64>(&[1 + names.len(), lengths().sum()])?;
        let mut tables = vec![vec![f64::NAN; lengths().sum()]; 1 + names.len()];
        let mut rests: Vec<&mut [f64]> = tables.iter_mut().map(Vec::as_mut_slice).collect();
        let size = origin::task_size(lengths().max().unwrap_or(0), series.len(), workers);
        let tasks = series.chunks(size).map(|block| {
            let count = block.iter().map(|series| series.values.len()).sum();
            (block, rests.iter_mut().flat_map(|rest| rest.split_off_mut(..count)).collect::<Vec<_>>())
        });
        workers.try_map(tasks, |(block, mut tables)| {
            let prepared: Vec<_> = block
                .iter()
                .map(|&series| Prepared::new(series, columns, model.settings.frequency).ok())
                .collect();
            let whole = prepared.iter().flatten().map(|series| {
                let length = series.values.len();
                Origin::new(&adjuster, Rc::new(adjuster.adjust(series, length, 0..length)), &series.values)
            });
            let mut origins: Vec<_> = whole.collect();
            origin::fit_drivers(&mut origins, workers)?;
            let (mut origins, mut end) = (origins.iter(), 0);
            for (given, series) in block.iter().zip(&prepared) {
                end += given.values.len();
                let Some((series, origin)) =
                    series.as_ref().and_then(|series| Some((series, origins.next()?)))
                else {
                    continue;
                };
                for (t, level) in one_step_levels(origin).into_iter().enumerate() {
                    let (fitted, mut tables) = (origin.adjustment.restore(level, t), tables.iter_mut());
                    let mut take = |value: f64| {
                        tables
                            .next()
                            .into_iter()
                            .for_each(|table| table[end - origin.length() + t] = value * series.unit);
                    };
                    take(fitted);
                    let is_own =
                        matches!(breakdown, Some(Breakdown::Plain { .. })) && !series.values[t].is_nan();
                    let value = if is_own { series.values[t] } else { fitted };
                    breakdown.inspect(|breakdown| breakdown.split(&origin.adjustment, t, level, value, take));
                }
            }
            Ok(())
        })?;
        Ok(Fitted { values: tables.remove(0), components: names.into_iter().zip(tables).collect() })
    }
}

/// The drivers' one-step forecast of each adjusted value.
fn one_step_levels(origin: &Origin) -> Vec<f64> {
    let (adjustment, fits) = (&origin.adjustment, origin.used_fits());
    let first_fitted = origin.recent.end - origin.fitted.len();
    let mut earlier: Vec<f64> = (0..first_fitted).map(|t| adjustment.remove(origin.values[t], t)).collect();
    interpolate(&mut earlier);
    let mut sums = vec![0.0; origin.length()];
    for fit in fits {
        // Values before those that the drivers saw are smoothed with the same weights, from a flat start.
        let flat = Fit { l0: earlier.first().copied().unwrap_or_default(), b0: 0.0, ..*fit };
        let values =
            flat.one_step_values(&earlier).chain(fit.one_step_values(&origin.fitted)).chain(fit.path());
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / fits.len() as f64);
    }
    sums
}
