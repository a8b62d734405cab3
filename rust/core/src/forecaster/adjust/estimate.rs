//! Regresses one series on the design, from what its panel leads it to expect.

use super::adjuster::Adjuster;
use std::ops::Range;

use super::columns::Columns;
use super::panel::amplitude;
use super::regression::{Posterior, Problem};
use super::rows;
use super::terms::{Basis, Cycle, Steps, Term};
use super::transform::Transform;
use crate::forecaster::input::{Moment, Prepared, Regressor, Scaled};

/// With fewer known values a series only borrows.
pub(super) const LEAST_ROWS: usize = 5;
/// Curves and carryover need this many.
const LEAST_ROWS_FOR_CURVES: usize = 30;
/// The share of a cycle that a series must span for terms of its own.
const LEAST_CYCLES: f64 = 0.95;
/// A longer series with under this share of the panel's noise in all its variation is not like the others.
const UNLIKE: f32 = 0.05;
/// A series with fewer values than this borrows some of its level.
pub(super) const SHORT: usize = 24;

/// The regression of one series.
pub struct Estimate {
    pub transform: Transform,
    /// The recent steps that it read. The last is known.
    pub recent: Range<usize>,
    pub regressors: Vec<Scaled>,
    /// For each column: what the panel expects, the posterior, and how far the data decided it.
    pub expected: Vec<f32>,
    pub coefficients: Vec<f32>,
    pub determined: Vec<f32>,
    /// For each term, its prior variance.
    pub variances: Vec<f32>,
    /// The variance of the noise; `None` if there was no regression.
    pub noise: Option<f32>,
    /// The columns that were solved for, and their covariance.
    pub posterior: Option<(Vec<usize>, Posterior)>,
}

impl Estimate {
    /// What 1 of a term's columns is, in the unit that series share.
    pub fn unit(&self, term: &Term) -> f32 {
        term.basis.regressor().map_or(1.0, |index| self.regressors[index].unit)
    }

    pub(super) fn steps<'a>(&'a self, series: &'a Prepared, moments: &'a [Moment]) -> Steps<'a> {
        Steps {
            moments,
            holidays: series.holidays,
            events: &series.events,
            regressors: &self.regressors,
            origin: self.recent.end,
        }
    }
}

impl Adjuster<'_> {
    /// Whether a history of these steps and this many values can tell a term.
    fn can_tell(&self, basis: Basis, span: usize, count: usize) -> bool {
        let (year, days) = (self.settings.frequency.steps_a_year(), self.settings.frequency.days());
        let cycle = match basis {
            Basis::Harmonics(Cycle::Steps(period)) | Basis::Knots(Cycle::Steps(period), _) => period as f64,
            Basis::Harmonics(Cycle::Year)
            | Basis::Knots(Cycle::Year, _)
            | Basis::WeekendByYear
            | Basis::TradingDays => year,
            Basis::Harmonics(Cycle::Month) => year / 4.0,
            Basis::Weekday | Basis::DayOffShape(_) => 7.0 / days,
            Basis::Hinges(_) | Basis::Carryover(_) | Basis::ByTimeOfDay(..) => {
                return count >= LEAST_ROWS_FOR_CURVES;
            }
            _ => 0.0,
        };
        count >= LEAST_ROWS && span as f64 >= LEAST_CYCLES * cycle
    }

    /// Regresses the first `length` values. The regressors are scaled over `wanted` too.
    pub fn estimate(
        &self,
        series: &Prepared,
        length: usize,
        wanted: Range<usize>,
        all_passes: bool,
    ) -> Estimate {
        let (design, recent) = (&self.design, series.recent(length, self.design.memory));
        let has_rare_effects =
            series.holidays.is_some() || !series.events.is_empty() || !self.setup.regressors.is_empty();
        let is_cut = recent.end - recent.start + 1 >= design.memory && has_rare_effects;
        let oldest =
            if is_cut { recent.end.saturating_sub(rows::MAX_AGE).min(recent.start) } else { recent.start };
        let scale = |(column, &kind): (usize, &Regressor)| {
            Scaled::new(
                kind,
                series,
                column,
                oldest.min(wanted.start)..wanted.end.max(length),
                oldest..recent.end,
                design.carry,
            )
        };
        let may_have_floor = self.settings.nonnegative != Some(false);
        let mut estimate = Estimate {
            transform: Transform::new(&series.values[recent.clone()], self.first_period(), may_have_floor),
            recent: recent.clone(),
            regressors: self.setup.regressors.iter().enumerate().map(scale).collect(),
            expected: vec![0.0; design.width],
            coefficients: vec![0.0; design.width],
            determined: vec![0.0; design.width],
            variances: vec![0.0; design.terms.len()],
            noise: None,
            posterior: None,
        };
        if design.width > 0 {
            let times = rows::choose(
                series,
                &self.setup.regressors,
                &estimate.regressors,
                oldest..recent.start,
                recent,
            );
            self.regress(series, &times, &mut estimate, all_passes);
        }
        estimate
    }

    /// Sets what the panel expects of a series, and takes that out of its `targets`.
    fn borrow(&self, series: &Prepared, moments: &[Moment], estimate: &mut Estimate, targets: &mut [f32]) {
        let design = &self.design;
        for (term, borrowed) in design.terms.iter().zip(&self.borrowed) {
            let (expected, unit) =
                (borrowed.map(|borrowed| borrowed.expected(series.statics)), estimate.unit(term));
            let slots = estimate.expected[term.columns.clone()].iter_mut();
            slots.zip(expected.unwrap_or_default()).for_each(|(slot, value)| *slot = value * unit);
        }
        let steps = estimate.steps(series, moments);
        let mut season = vec![0.0; targets.len()];
        for term in design
            .terms
            .iter()
            .filter(|term| estimate.expected[term.columns.clone()].iter().any(|value| *value != 0.0))
        {
            let (expected, sums) = (
                &estimate.expected[term.columns.clone()],
                if term.basis.is_seasonal() { &mut season[..] } else { &mut *targets },
            );
            term.basis.visit(&steps, |row, column, x| sums[row] -= expected[column] * x);
        }
        let amplitude = amplitude(&season, targets, self.setup.panel.noise.unwrap_or(0.0));
        targets.iter_mut().zip(season).for_each(|(target, season)| *target += amplitude * season);
        for term in design.terms.iter().filter(|term| term.basis.is_seasonal()) {
            estimate.expected[term.columns.clone()].iter_mut().for_each(|value| *value *= amplitude);
        }
        estimate.coefficients.clone_from(&estimate.expected);
    }

    fn regress(&self, series: &Prepared, times: &[usize], estimate: &mut Estimate, all_passes: bool) {
        let (design, raw) = (&self.design, times.iter().map(|&t| series.values[t]).collect::<Vec<_>>());
        let mut targets = estimate.transform.apply_all(&raw);
        let make = || {
            let can_tell = |basis| self.can_tell(basis, estimate.recent.len(), times.len());
            Columns::new(
                &design.terms,
                &estimate.steps(series, &series.axis.moments(times.iter().copied())),
                can_tell,
            )
        };
        let columns = match estimate.regressors.len() {
            0 => self.shared.get(series, estimate.recent.clone(), times, make),
            _ => make().into(),
        };
        let Columns { moments, entries, places, terms, told, marked } = &*columns;
        let variation = targets.iter().map(|value| value.abs()).sum::<f32>() / targets.len() as f32;
        let panel_noise = self.setup.panel.noise;
        let is_alike =
            variation > 0.0 && (times.len() < SHORT || variation > UNLIKE * panel_noise.unwrap_or(0.0));
        if is_alike {
            self.borrow(series, moments, estimate, &mut targets);
        }

        let panel_variance = |&index: &usize| {
            let variance = self.borrowed[index].filter(|_| is_alike)?.variance?;
            Some(f64::from(variance) * f64::from(estimate.unit(&design.terms[index])).powi(2))
        };
        let problem = Problem {
            columns: entries,
            terms,
            targets: &targets,
            raw: &raw,
            times,
            panel_variances: &told.iter().map(panel_variance).collect::<Vec<_>>(),
            panel_noise,
            marked,
            scales: design.scales,
        };
        let Some((solution, posterior)) = (variation > 0.0).then(|| problem.solve(all_passes)).flatten()
        else {
            return;
        };
        for (place, &column) in places.iter().enumerate() {
            estimate.coefficients[column] += solution.coefficients[place] as f32;
            estimate.determined[column] = solution.determined[place] as f32;
        }
        told.iter()
            .zip(solution.variances)
            .for_each(|(&index, variance)| estimate.variances[index] = variance as f32);
        estimate.noise = Some(solution.noise as f32);
        estimate.posterior = Some((places.clone(), posterior));
    }
}
