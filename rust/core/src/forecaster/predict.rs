//! Forecasts from a trained model. A series' numbers do not depend on the others in the call.

use super::adjust::Adjuster;
use super::components::Breakdown;
use super::correctors::pretrained::Reader;
use super::distribution::paths::{Process, SharedShocks};
use super::distribution::quantiles::Place;
use super::distribution::{Bounds, Dependence, ErrorGrowth, Marginal, marginal};
use super::features::trained::{Inputs, Layout};
use super::input::{Prepared, Series};
use super::model::Model;
use super::origin::{self, Approach, Cut, Origin};
use super::outlook::{Outlook, Spread, StepForecast};
use super::request::{PointForecast, Prediction, Report, Request, Tables};
use crate::Result;
use crate::random::Rng;
use crate::stats::{self, mean};
use crate::threads::Workers;

/// The most steps, of all its series, that one task holds, and the most values that it samples.
const TASK_STEPS: usize = 1 << 13;
const TASK_DRAWS: usize = 1 << 22;

impl Model {
    /// Forecasts every series, seen in training or not.
    pub fn predict(&self, series: &[Series], request: &Request, workers: &Workers) -> Result<Prediction> {
        let horizon = request.horizon.unwrap_or(self.settings.horizon);
        request.check(series.len(), horizon)?;
        Series::check(series, self.settings.regressors.len(), horizon)?;
        let model = &*self.for_series(series);
        let (adjuster, layout) = (model.adjuster_for(request.breakdown), model.layout()?);
        let names = request.breakdown.map_or(vec![], |breakdown| breakdown.names(&adjuster));
        let mut tables = Tables::zeros(request, names.len(), series.len(), horizon)?;
        let longest =
            series.iter().map(|series| series.values.len()).max().unwrap_or(0).min(adjuster.design.memory);
        let size = origin::task_size(longest, series.len(), workers)
            .min(TASK_STEPS / horizon.max(layout.horizon))
            .min(TASK_DRAWS / horizon / request.paths.max(1))
            .max(1);
        let stages = Stages {
            model,
            adjuster,
            layout,
            reader: self.pretrained.as_ref().map(|network| network.reader()).transpose()?,
            horizon,
            request,
            asked: Quantiles::new(model, &request.quantiles),
            tabled: Quantiles::new(model, &marginal::probabilities()),
            median: Quantiles::new(model, &[0.5]),
            shocks: request.total.then(|| SharedShocks::new(horizon)),
        };
        let tasks = series.chunks(size).zip(tables.blocks(series.len(), size));
        let reports = workers.try_map(tasks, |(block, mut tables)| {
            workers.advance(block.len() as f64 / series.len() as f64);
            stages.predict(block, &mut tables, workers)
        })?;
        Ok(Prediction { tables, component_names: names, reports: reports.concat() })
    }
}

/// Probabilities, made ready for either kind of spread: their places among knots, and their multipliers for ordinary
/// and for intermittent series.
struct Quantiles(Vec<(Place, [f64; 2])>);

impl Quantiles {
    fn new(model: &Model, probabilities: &[f64]) -> Self {
        let multiplier =
            |p, class| model.intervals.as_ref().map_or(0.0, |intervals| intervals.multiplier(p, class));
        Self(
            probabilities
                .iter()
                .map(|&p| (Place::of(p), [false, true].map(|class| multiplier(p, class))))
                .collect(),
        )
    }

    fn of(&self, index: usize, forecast: &StepForecast, is_intermittent: bool) -> f64 {
        forecast.quantile(self.0[index].0, self.0[index].1[usize::from(is_intermittent)])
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
    asked: Quantiles,
    tabled: Quantiles,
    median: Quantiles,
    shocks: Option<SharedShocks>,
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
        let intervals = model.intervals.as_ref().filter(|_| self.request.needs_spread());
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

    fn predict(
        &self,
        block: &[Series],
        tables: &mut Tables<&mut [f64]>,
        workers: &Workers,
    ) -> Result<Vec<Report>> {
        let settings = &self.model.settings;
        let prepared: Vec<_> = block
            .iter()
            .map(|&series| Prepared::new(series, settings.regressors.len(), settings.frequency))
            .collect();
        let cuts: Vec<_> = prepared.iter().flatten().map(Cut::whole).collect();
        let origins =
            origin::fit_origins(&self.adjuster, &cuts, self.horizon.max(self.layout.horizon), workers)?;
        let outlooks = self.outlooks(&origins);
        let (mut outlooks, mut reports) = (outlooks.iter(), Vec::with_capacity(block.len()));
        for ((given, series), mut rows) in block.iter().zip(&prepared).zip(tables.blocks(block.len(), 1)) {
            match series {
                Ok(series) => reports
                    .extend(outlooks.next().map(|outlook| self.write(given, series, outlook, &mut rows))),
                Err(status) => {
                    rows.each().for_each(|row| row.fill(f64::NAN));
                    reports.push(Report::refused(*status));
                }
            }
        }
        Ok(reports)
    }

    /// Fills one series' row of each table.
    fn write(
        &self,
        given: &Series,
        series: &Prepared,
        outlook: &Outlook,
        rows: &mut Tables<&mut [f64]>,
    ) -> Report {
        let (request, origin, unit) = (self.request, outlook.origin, series.unit);
        let is_intermittent = origin.approach == Approach::Intermittent;
        let nonnegative =
            self.model.settings.nonnegative.unwrap_or_else(|| stats::range(&series.values).0 >= 0.0);
        let floor = if nonnegative { 0.0 } else { f64::MIN };
        let limits = [given.bounds[0].max(floor).min(given.bounds[1]), given.bounds[1].min(f64::MAX)];
        let bounds = Bounds { limits: given.bounds.map(|limit| limit / unit), seen: origin.range };
        let within = |value: f64| (value * unit).clamp(limits[0], limits[1]);
        let (mut clipped, mut marginals) = (false, Vec::new());
        for (step, forecast) in outlook.steps(nonnegative).take(self.horizon).enumerate() {
            clipped |= forecast.clipped;
            let quantile = |set: &Quantiles, index| bounds.bend(set.of(index, &forecast, is_intermittent));
            let marginal =
                request.needs_marginals().then(|| Marginal::new(|index| quantile(&self.tabled, index)));
            let moments = marginal.as_ref().map(Marginal::moments);
            let point = match (request.point, moments) {
                (PointForecast::Median, _) if is_intermittent => quantile(&self.median, 0),
                (PointForecast::Mean, Some((mean, _))) if !is_intermittent => mean,
                _ => bounds.bend(forecast.point),
            };
            rows.point[step] = within(point);
            for (index, row) in rows.quantiles.iter_mut().enumerate() {
                row[step] = within(quantile(&self.asked, index));
            }
            for (row, moment) in rows.moments.iter_mut().zip(moments.into_iter().flat_map(<[f64; 2]>::from)) {
                row[step] = (moment * unit).clamp(f64::MIN, f64::MAX);
            }
            let mut components = rows.components.iter_mut();
            let take = |value: f64| {
                components
                    .next()
                    .into_iter()
                    .for_each(|row| row[step] = (value * unit).clamp(f64::MIN, f64::MAX))
            };
            let split = |breakdown: &Breakdown| {
                breakdown.split(&origin.adjustment, origin.length() + step, outlook.path[step], point, take)
            };
            request.breakdown.inspect(split);
            marginals.extend(marginal);
        }
        let is_sampled = request.total || request.paths > 0;
        let is_count = is_sampled && given.values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        if is_sampled {
            let is_whole = is_count && !request.moments;
            let process = Process { marginals, dependence: Dependence::new(origin), unit, limits, is_whole };
            self.sample(&process, given.key, is_intermittent, rows);
        }
        let periods = self.model.setup.periods.iter().filter(|&&period| period <= origin.recent.len());
        Report {
            approach: Some(origin.approach),
            period: periods.chain(&origin.adjustment.periods).copied().max().unwrap_or(1),
            mae: unit * mean(origin.used_fits().iter().map(|fit| fit.mae)),
            clipped,
            limits,
            is_count,
            status: crate::Status::Ok,
        }
    }

    fn sample(&self, process: &Process, key: u64, is_intermittent: bool, rows: &mut Tables<&mut [f64]>) {
        let request = self.request;
        rows.paths.iter_mut().for_each(|row| process.sample(&mut Rng::new(request.seed, key), row));
        if let Some(shocks) = &self.shocks {
            let mut totals = process.total_quantiles(shocks, &[&[0.5], &request.quantiles[..]].concat());
            if request.point == PointForecast::Mean || request.point == PointForecast::Auto && is_intermittent
            {
                totals[0] = rows.point.iter().sum::<f64>().clamp(f64::MIN, f64::MAX);
            }
            rows.totals.iter_mut().zip(totals).for_each(|(row, total)| row[0] = total);
        }
    }
}
