//! The backbone's one-step value for each value of a history.

use std::rc::Rc;

use super::input::{Prepared, Series};
use super::model::Model;
use super::origin::{self, Origin};
use crate::Result;
use crate::backbone::Fit;
use crate::stats::interpolate;
use crate::threads::Workers;

impl Model {
    /// The seasonal backbone's one-step value for every value of every series, end to end. NaN before a
    /// series' first known value, and in refused series.
    pub fn fitted_values(&self, series: &[Series], workers: &Workers) -> Result<Vec<f64>> {
        let model = self.for_series(series);
        let (adjuster, columns) = (model.adjuster(), self.settings.regressors.len());
        Series::check(series, columns, 0)?;
        let longest = series.iter().map(|series| series.values.len()).max().unwrap_or(0);
        let blocks =
            workers.try_map(series.chunks(origin::task_size(longest, series.len(), workers)), |block| {
                let prepared: Vec<_> = block
                    .iter()
                    .map(|&series| Prepared::new(series, columns, model.settings.frequency).ok())
                    .collect();
                let whole = prepared.iter().flatten().map(|series| {
                    let length = series.values.len();
                    Origin::new(
                        &adjuster,
                        Rc::new(adjuster.adjust(series, length, 0..length)),
                        &series.values,
                    )
                });
                let mut origins: Vec<_> = whole.collect();
                origin::fit_drivers(&mut origins, workers)?;
                let (mut origins, mut values) = (origins.iter(), Vec::new());
                for (given, series) in block.iter().zip(&prepared) {
                    let fitted = series
                        .as_ref()
                        .and_then(|series| Some(one_step_values(origins.next()?, series.unit)))
                        .unwrap_or_default();
                    values.extend(
                        std::iter::repeat_n(f64::NAN, given.values.len() - fitted.len()).chain(fitted),
                    );
                }
                Ok(values)
            })?;
        Ok(blocks.concat())
    }
}

fn one_step_values(origin: &Origin, unit: f64) -> Vec<f64> {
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
    sums.iter().enumerate().map(|(t, &sum)| adjustment.restore(sum, t) * unit).collect()
}
