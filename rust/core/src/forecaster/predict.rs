//! Forecasts from a trained model. A series' numbers do not depend on the others in the call.

use super::adjust::Adjuster;
use super::correctors::pretrained::Reader;
use super::distribution::ErrorGrowth;
use super::distribution::quantiles::Place;
use super::features::trained::{Inputs, Layout};
use super::input::{Prepared, Series};
use super::model::Model;
use super::origin::{self, Approach, Cut, Origin};
use super::outlook::{Outlook, Spread};
use super::settings::MAX_HORIZON;
use crate::error::room;
use crate::stats::{self, mean};
use crate::threads::Workers;
use crate::{Result, Status, ensure};

/// The most steps, of all its series, that one task holds.
const TASK_STEPS: usize = 1 << 13;

/// What to compute beside the point forecast.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The steps to forecast; by default, those that the model was trained for.
    pub horizon: Option<usize>,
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
        let horizon = request.horizon.unwrap_or(self.settings.horizon);
        ensure!((1..=MAX_HORIZON).contains(&horizon), "h must be from 1 to {MAX_HORIZON}, got {horizon}");
        Series::check(series, self.settings.regressors.len(), horizon)?;
        ensure!(request.quantiles.iter().all(|p| *p > 0.0 && *p < 1.0), "quantiles must lie between 0 and 1");
        let count = 1 + request.quantiles.len() + 4 * usize::from(request.components);
        room::<f64>(&[count, series.len(), horizon])?;
        let model = &*self.for_series(series);
        let (adjuster, layout) = (model.adjuster(), model.layout()?);
        let reader = self.pretrained.as_ref().map(|network| network.reader()).transpose()?;
        let longest =
            series.iter().map(|series| series.values.len()).max().unwrap_or(0).min(adjuster.design.memory);
        let size = origin::task_size(longest, series.len(), workers)
            .min(TASK_STEPS / horizon.max(layout.horizon))
            .max(1);
        let stages = Stages { model, adjuster, layout, reader, horizon, request };
        let mut tables: Vec<Vec<f64>> = (0..count).map(|_| vec![0.0; series.len() * horizon]).collect();
        let mut parts: Vec<_> = tables.iter_mut().map(|table| table.chunks_mut(size * horizon)).collect();
        let tasks = series
            .chunks(size)
            .map(|block| (block, parts.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>()));
        let reports = workers.try_map(tasks, |(block, mut tables)| {
            workers.advance(block.len() as f64 / series.len() as f64);
            stages.predict(block, &mut tables, workers)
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
}

/// What every task of one call shares.
struct Stages<'a> {
    model: &'a Model,
    adjuster: Adjuster<'a>,
    layout: Layout,
    reader: Option<Reader<'a>>,
    horizon: usize,
    request: &'a Request,
}

impl Stages<'_> {
    /// What the backbone and every corrector make of each origin.
    fn outlooks<'a>(&self, origins: &'a [Origin<'a>]) -> Vec<Outlook<'a>> {
        let (model, layout) = (self.model, &self.layout);
        let mut outlooks: Vec<Outlook> =
            origins.iter().map(|origin| Outlook::new(origin, self.horizon.max(layout.horizon))).collect();
        if let Some(reader) = &self.reader {
            let steps: Vec<usize> = (0..self.horizon).collect();
            let varying = || (0..origins.len()).filter(|&row| origins[row].approach != Approach::Constant);
            let examples: Vec<_> =
                varying().map(|row| reader.layout.describe(&origins[row], &steps)).collect();
            varying()
                .zip(reader.quantiles(&examples.iter().collect::<Vec<_>>()))
                .for_each(|(row, knots)| outlooks[row].spread = Spread::Knots(knots));
        }
        let intervals = model.intervals.as_ref().filter(|_| !self.request.quantiles.is_empty());
        let is_described = !model.blend.members.is_empty() || intervals.is_some();
        if !is_described && model.blend.backbone == [0.0; 2] {
            return outlooks;
        }
        let mut inputs = Inputs::zeros(layout, origins.len());
        for (outlook, (features, directions)) in outlooks
            .iter()
            .zip(inputs.rows_mut())
            .filter(|row| is_described && row.0.origin.approach.is_corrected())
        {
            layout.describe(outlook.origin, &outlook.path, features, directions);
        }
        let rows: Vec<usize> = (0..origins.len()).collect();
        let intermittent = |row: usize| origins[row].approach == Approach::Intermittent;
        let blended = model.blend.correct(layout, &inputs, &rows, intermittent);
        for ((outlook, corrections), weight) in
            outlooks.iter_mut().zip(blended.corrections.chunks(layout.steps)).zip(blended.weights)
        {
            outlook.correct(
                corrections
                    .iter()
                    .zip(&layout.growth[..layout.horizon])
                    .map(|(&correction, growth)| f64::from(correction) * growth),
                weight,
            );
        }
        if let Some(intervals) = intervals {
            let describe = |row: usize| {
                (ErrorGrowth::new(&origins[row]), intermittent(row), origins[row].approach.is_corrected())
            };
            let spreads = intervals.spreads(layout, &inputs, &rows, self.horizon, describe);
            outlooks
                .iter_mut()
                .zip(spreads.chunks(self.horizon))
                .for_each(|(outlook, sides)| outlook.spread = Spread::Sides(sides.to_vec()));
        }
        outlooks
    }

    fn predict(&self, block: &[Series], tables: &mut [&mut [f64]], workers: &Workers) -> Result<Vec<Report>> {
        let (settings, horizon, quantiles) = (&self.model.settings, self.horizon, &self.request.quantiles);
        let prepared: Vec<_> = block
            .iter()
            .map(|&series| Prepared::new(series, settings.regressors.len(), settings.frequency))
            .collect();
        let cuts: Vec<_> = prepared.iter().flatten().map(Cut::whole).collect();
        let origins = origin::fit_origins(&self.adjuster, &cuts, horizon.max(self.layout.horizon), workers)?;
        let mut outlooks = self.outlooks(&origins).into_iter();
        let multipliers = |class| {
            quantiles
                .iter()
                .map(|&p| {
                    self.model.intervals.as_ref().map_or(0.0, |intervals| intervals.multiplier(p, class))
                })
                .collect::<Vec<_>>()
        };
        let (places, multipliers) =
            (quantiles.iter().map(|&p| Place::of(p)).collect::<Vec<_>>(), [false, true].map(multipliers));

        let mut reports = Vec::with_capacity(block.len());
        for (index, series) in prepared.iter().enumerate() {
            let refusal = series.as_ref().err().copied();
            let mut report = Report {
                status: refusal.unwrap_or(Status::Ok),
                approach: None,
                period: 1,
                mae: f64::NAN,
                clipped: false,
            };
            let Some((series, outlook)) =
                series.as_ref().ok().and_then(|series| Some((series, outlooks.next()?)))
            else {
                tables.iter_mut().for_each(|table| table[index * horizon..][..horizon].fill(f64::NAN));
                reports.push(report);
                continue;
            };
            let origin = outlook.origin;
            let nonnegative = settings.nonnegative.unwrap_or_else(|| stats::range(&series.values).0 >= 0.0);
            let multipliers = &multipliers[usize::from(origin.approach == Approach::Intermittent)];
            for (step, forecast) in outlook.steps(nonnegative).take(horizon).enumerate() {
                report.clipped |= forecast.clipped;
                let quantiles = places
                    .iter()
                    .zip(multipliers)
                    .map(|(&place, &multiplier)| forecast.quantile(place, multiplier));
                let components = self.request.components.then(|| forecast.components());
                let values =
                    std::iter::once(forecast.point).chain(quantiles).chain(components.into_iter().flatten());
                for (table, value) in tables.iter_mut().zip(values) {
                    table[index * horizon + step] = (value * series.unit).clamp(f64::MIN, f64::MAX);
                }
            }
            report.approach = Some(origin.approach);
            report.period = self
                .model
                .setup
                .periods
                .iter()
                .filter(|&&period| period <= origin.recent.len())
                .chain(&origin.adjustment.periods)
                .copied()
                .max()
                .unwrap_or(1);
            report.mae = series.unit * mean(origin.used_fits().iter().map(|fit| fit.mae));
            reports.push(report);
        }
        Ok(reports)
    }
}
