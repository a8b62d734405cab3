//! Forecasts from a trained model. A series' numbers do not depend on the others in the call.

use super::correctors::blend;
use super::distribution::ErrorGrowth;
use super::features::{Inputs, Layout};
use super::input::{Prepared, Series};
use super::model::Model;
use super::origin::{Approach, Origin, fit_origins};
use crate::backbone::Fit;
use crate::error::room;
use crate::stats::{self, interpolate, mean};
use crate::threads::Workers;
use crate::{Result, Status, ensure};

/// What to compute beside the point forecast.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Probabilities, each between 0 and 1, of the quantiles to give.
    pub quantiles: Vec<f64>,
    /// Whether to split the forecast into backbone, season, correction and regressors.
    pub components: bool,
}

/// What became of one series.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// Why it was refused, if it was.
    pub status: Status,
    /// Its method; `None` if it was refused.
    pub approach: Option<Approach>,
    /// The longest period that it was adjusted for, or 1.
    pub period: usize,
    /// The backbone's mean one-step error on the adjusted series.
    pub mae: f64,
    /// Whether the point forecast was raised to zero.
    pub clipped: bool,
}

/// Tables with a row for each series and a column for each step; NaN in refused rows.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The point forecast.
    pub point: Vec<f64>,
    /// A table for each requested quantile.
    pub quantiles: Vec<Vec<f64>>,
    /// The parts of the point forecast, if they were requested.
    pub components: Option<Components>,
    /// One for each series.
    pub reports: Vec<Report>,
}

/// Tables that add up to the point forecast.
#[derive(Clone, Debug)]
pub struct Components {
    /// The drivers' path.
    pub backbone: Vec<f64>,
    /// What the seasons and the calendar add.
    pub season: Vec<f64>,
    /// What the correctors add.
    pub correction: Vec<f64>,
    /// What the regressors add.
    pub regressors: Vec<f64>,
}

impl Model {
    /// Forecasts every series, seen in training or not.
    pub fn predict(&self, series: &[Series], request: &Request, workers: &Workers) -> Result<Prediction> {
        let horizon = self.settings.horizon;
        Series::check(series, self.settings.regressors, horizon)?;
        ensure!(request.quantiles.iter().all(|p| *p > 0.0 && *p < 1.0), "quantiles must lie between 0 and 1");
        let count = 1 + request.quantiles.len() + 4 * usize::from(request.components);
        room::<f64>(&[count, series.len(), horizon])?;
        let layout = self.layout()?;
        let size = self.context().task_size(series.len(), workers).min((1 << 17) / layout.steps);
        let mut tables: Vec<Vec<f64>> = (0..count).map(|_| vec![0.0; series.len() * horizon]).collect();
        let mut parts: Vec<_> = tables.iter_mut().map(|table| table.chunks_mut(size * horizon)).collect();
        let tasks = series
            .chunks(size)
            .map(|block| (block, parts.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
        let reports = workers.try_map(tasks, |(block, mut tables)| {
            workers.advance(block.len() as f64 / series.len() as f64);
            self.predict_block(&layout, block, request, &mut tables, workers)
        })?;
        let components = <[_; 4]>::try_from(tables.split_off(1 + request.quantiles.len())).ok();
        let components = components.map(|[backbone, season, correction, regressors]| Components {
            backbone,
            season,
            correction,
            regressors,
        });
        Ok(Prediction { point: tables.remove(0), quantiles: tables, components, reports: reports.concat() })
    }

    fn predict_block(
        &self,
        layout: &Layout,
        block: &[Series],
        request: &Request,
        tables: &mut [&mut [f64]],
        workers: &Workers,
    ) -> Result<Vec<Report>> {
        let prepared: Vec<_> =
            block.iter().map(|&series| Prepared::new(series, self.settings.regressors)).collect();
        let cuts: Vec<_> = prepared.iter().flatten().map(|series| (series, series.values.len())).collect();
        let origins = fit_origins(self.context(), &cuts, workers)?;
        let paths: Vec<_> = origins.iter().map(|origin| origin.path(layout.horizon)).collect();
        let mut inputs = Inputs::zeros(layout, origins.len());
        for ((origin, path), (features, directions)) in origins.iter().zip(&paths).zip(inputs.rows_mut()) {
            if origin.approach.is_corrected() {
                layout.describe(origin, path, features, directions);
            }
        }
        let rows: Vec<usize> = (0..origins.len()).collect();
        let intermittent = |row: usize| origins[row].approach == Approach::Intermittent;
        let corrections = blend::correct(&self.members, &self.support, layout, &inputs, &rows, intermittent);
        let describe = |row: usize| {
            (ErrorGrowth::new(&origins[row]), intermittent(row), origins[row].approach.is_corrected())
        };
        let spreads = self.intervals.spreads(
            layout,
            &inputs,
            if request.quantiles.is_empty() { &[] } else { &rows },
            describe,
        );
        let multipliers = [false, true].map(|class| {
            request.quantiles.iter().map(|&p| self.intervals.multiplier(p, class)).collect::<Vec<_>>()
        });

        let (mut row, mut reports) = (0, Vec::with_capacity(block.len()));
        for (index, series) in prepared.iter().enumerate() {
            let slots = index * layout.horizon..(index + 1) * layout.horizon;
            let mut report =
                Report { status: Status::Ok, approach: None, period: 1, mae: f64::NAN, clipped: false };
            match series {
                Err(status) => {
                    report.status = *status;
                    tables.iter_mut().for_each(|table| table[slots.clone()].fill(f64::NAN));
                }
                Ok(series) => {
                    let origin = &origins[row];
                    let ahead = Ahead {
                        series,
                        origin,
                        path: &paths[row],
                        corrections: &corrections[row * layout.steps..],
                        spreads: spreads.get(row * layout.horizon..).unwrap_or_default(),
                        multipliers: &multipliers[usize::from(intermittent(row))],
                        nonnegative: self
                            .settings
                            .nonnegative
                            .unwrap_or_else(|| stats::range(&series.values).0 >= 0.0),
                    };
                    report.clipped = ahead.write(layout, tables, slots.start);
                    report.approach = Some(origin.approach);
                    report.period = origin.adjustment.season.periods().last().unwrap_or(1);
                    report.mae = series.unit * mean(origin.used_fits().iter().map(|fit| fit.mae));
                    row += 1;
                }
            }
            reports.push(report);
        }
        Ok(reports)
    }

    /// The seasonal backbone's one-step value for every value of every series, end to end. NaN before a
    /// series' first known value, and in refused series.
    pub fn fitted_values(&self, series: &[Series], workers: &Workers) -> Result<Vec<f64>> {
        Series::check(series, self.settings.regressors, 0)?;
        let blocks =
            workers.try_map(series.chunks(self.context().task_size(series.len(), workers)), |block| {
                let prepared: Vec<_> = block
                    .iter()
                    .map(|&series| Prepared::new(series, self.settings.regressors).ok())
                    .collect();
                let cuts: Vec<_> =
                    prepared.iter().flatten().map(|series| (series, series.values.len())).collect();
                let mut origins = fit_origins(self.context(), &cuts, workers)?.into_iter();
                let mut values = Vec::new();
                for (given, series) in block.iter().zip(&prepared) {
                    let fitted = series
                        .as_ref()
                        .and_then(|series| Some(one_step_values(series, &origins.next()?)))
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

/// One series' future, before it is put back in its own units.
struct Ahead<'a> {
    series: &'a Prepared<'a>,
    origin: &'a Origin<'a>,
    path: &'a [f64],
    corrections: &'a [f32],
    spreads: &'a [[f64; 2]],
    multipliers: &'a [f64],
    nonnegative: bool,
}

impl Ahead<'_> {
    /// Writes its row of each table from `start`, and tells whether the point forecast was clipped.
    fn write(&self, layout: &Layout, tables: &mut [&mut [f64]], start: usize) -> bool {
        let Self { series, origin, .. } = self;
        let floor = if self.nonnegative { 0.0 } else { f64::NEG_INFINITY };
        let ceiling = if origin.approach == Approach::Intermittent { origin.range.1 } else { f64::INFINITY };
        let in_units = |value: f64| (value * series.unit).clamp(f64::MIN, f64::MAX);
        let mut clipped = false;
        for (step, &backbone) in self.path.iter().enumerate() {
            let effects = origin.adjustment.at(series.values.len() + step);
            let (factor, seasonal) = (effects.season.factor, effects.season.restore(backbone));
            let correction = origin.corrected_share() * f64::from(self.corrections[step]);
            let plain = (seasonal + correction * layout.growth[step] * origin.scale * factor).min(ceiling);
            let unclipped = effects.regressors.restore(plain);
            let point = unclipped.max(floor);
            clipped |= unclipped < floor;
            let width = origin.scale * factor * effects.regressors.factor;
            let quantile = |multiplier: &f64| {
                (point + multiplier * width * self.spreads[step][usize::from(*multiplier > 0.0)]).max(floor)
            };
            let components =
                [backbone, seasonal - backbone, point - seasonal - (unclipped - plain), unclipped - plain];
            let values =
                std::iter::once(point).chain(self.multipliers.iter().map(quantile)).chain(components);
            tables.iter_mut().zip(values).for_each(|(table, value)| table[start + step] = in_units(value));
        }
        clipped
    }
}

fn one_step_values(series: &Prepared, origin: &Origin) -> Vec<f64> {
    let n = series.values.len();
    let effects: Vec<_> = (0..n).map(|t| origin.adjustment.at(t).together()).collect();
    let mut adjusted: Vec<f64> =
        series.values.iter().zip(&effects).map(|(value, effect)| effect.remove(*value)).collect();
    interpolate(&mut adjusted);
    let (earlier, fitted) = adjusted.split_at(n - origin.fitted_length);
    let (mut sums, fits) = (vec![0.0; n], origin.used_fits());
    for fit in fits {
        // Values before those that the drivers saw are smoothed with the same weights, from a flat start.
        let values = Fit { l0: adjusted[0], b0: 0.0, ..*fit }
            .one_step_values(earlier)
            .chain(fit.one_step_values(fitted));
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / fits.len() as f64);
    }
    sums.iter().zip(effects).map(|(sum, effect)| effect.restore(*sum) * series.unit).collect()
}
