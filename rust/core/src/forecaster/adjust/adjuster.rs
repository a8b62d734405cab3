//! Makes the adjustment of one series.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::columns::{Columns, Shared};
use super::design::Design;
use super::outliers::Screen;
use super::panel::{Borrowed, Panel, amplitude};
use super::profile::Profile;
use super::regression::{Posterior, Problem};
use super::remainder::Remainder;
use super::terms::{Basis, Component, Cycle, Steps, Term};
use super::transform::Transform;
use super::{Adjustment, Effects, Part, rows};
use crate::forecaster::input::{Moment, Prepared, Regressor, Resolution, Scaled};
use crate::forecaster::settings::Settings;
use crate::stats::mean;

/// With fewer known values a series only borrows.
const LEAST_ROWS: usize = 5;
/// Curves and carryover need this many.
const LEAST_ROWS_FOR_CURVES: usize = 30;
/// The share of a cycle that a series must span for terms of its own.
const LEAST_CYCLES: f64 = 0.95;
/// A longer series with under this share of the panel's noise in all its variation is not like the others.
const UNLIKE: f32 = 0.05;
/// A series with fewer values than this borrows some of its level.
const SHORT: usize = 24;

/// What a fit settles about the adjustment of every series.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    /// The seasonal periods, shortest first: those given and those detected.
    pub periods: Vec<usize>,
    pub regressors: Vec<Regressor>,
    pub panel: Panel,
}

pub struct Adjuster<'a> {
    pub settings: &'a Settings,
    pub setup: &'a Setup,
    pub design: Design,
    /// The parts that adjustments tell their effects in; none unless they are [wanted](Self::with_detail).
    pub parts: Vec<Part>,
    /// For each term.
    borrowed: Vec<Option<&'a Borrowed>>,
    shared: Shared,
}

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

impl<'a> Adjuster<'a> {
    pub fn new(settings: &'a Settings, setup: &'a Setup) -> Self {
        let design = Design::new(settings, &setup.periods, &setup.regressors);
        let find = |term: &Term| {
            setup
                .panel
                .terms
                .get(&term.basis.name())
                .filter(|borrowed| borrowed.mean.len() == term.columns.len())
        };
        let borrowed = design.terms.iter().map(find).collect();
        Self { settings, setup, design, parts: Vec::new(), borrowed, shared: Shared::new() }
    }

    pub fn with_detail(self) -> Self {
        Self { parts: Part::all(&self.design, self.settings), ..self }
    }

    pub fn first_period(&self) -> usize {
        self.setup.periods.first().copied().unwrap_or(1)
    }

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

    /// The effects of the terms at each moment.
    pub(super) fn effects(&self, series: &Prepared, estimate: &Estimate, moments: &[Moment]) -> Vec<Effects> {
        let (steps, is_dated) =
            (estimate.steps(series, moments), self.settings.frequency.resolution() != Resolution::Undated);
        let blank = |moment: &Moment| Effects {
            is_weekend: is_dated && moment.days == 1 && moment.is_weekend(),
            is_holiday: moment.days <= 7
                && series.holidays.is_some_and(|holidays| {
                    (0..moment.days).any(|day| holidays.name(i64::from(moment.day) + i64::from(day)) > 0)
                }),
            ..Effects::default()
        };
        let mut effects: Vec<Effects> = moments.iter().map(blank).collect();
        for (term, &variance) in self.design.terms.iter().zip(&estimate.variances) {
            let (coefficients, determined) =
                (&estimate.coefficients[term.columns.clone()], &estimate.determined[term.columns.clone()]);
            match term.basis.component().filter(|_| coefficients.iter().any(|value| *value != 0.0)) {
                None => {}
                Some(part @ (Component::Cycles | Component::Calendar)) => {
                    term.basis.visit(&steps, |row, column, x| {
                        effects[row].parts[part as usize] += coefficients[column] * x
                    });
                }
                Some(part) => term.basis.visit(&steps, |row, column, x| {
                    effects[row].parts[part as usize] += coefficients[column] * x;
                    effects[row].uncertainty += variance * (1.0 - determined[column]) * x * x;
                }),
            }
        }
        effects
    }

    /// The effects of the terms and the profiles at each moment, for each part.
    fn detail(&self, steps: &Steps, estimate: &Estimate, profiles: &[Profile]) -> Vec<(Part, Vec<f32>)> {
        let frequency = self.settings.frequency;
        let of_profile = |profile: &Profile| match profile.cycle {
            Cycle::Steps(period) if !self.design.cycles.contains(&period) => Part::OwnSeason,
            cycle => Part::of_cycle(cycle, frequency),
        };
        let effects = |&part: &Part| {
            let mut sums = vec![0.0; steps.moments.len()];
            for term in
                self.design.terms.iter().filter(|term| Part::of_term(term.basis, frequency) == Some(part))
            {
                let coefficients = &estimate.coefficients[term.columns.clone()];
                term.basis.visit(steps, |row, column, x| sums[row] += coefficients[column] * x);
            }
            for profile in profiles.iter().filter(|profile| of_profile(profile) == part) {
                sums.iter_mut().zip(steps.moments).for_each(|(sum, moment)| *sum += profile.at(moment));
            }
            (part, sums)
        };
        self.parts.iter().map(effects).collect()
    }

    /// The logarithm of a series' recent level, with its regressors at the panel's usual values; and how many
    /// values tell it. `None` unless the level is well above zero.
    pub fn log_level(&self, series: &Prepared, estimate: &Estimate) -> Option<(f32, usize)> {
        let steps = estimate.recent.end.saturating_sub(SHORT).max(estimate.recent.start)..estimate.recent.end;
        let effects = self.effects(series, estimate, &series.axis.moments(steps.clone()));
        let known = series.values[steps].iter().zip(effects).filter(|(value, _)| !value.is_nan());
        let residuals: Vec<f64> = known
            .map(|(&value, effects)| estimate.transform.apply(value) - f64::from(effects.total()))
            .collect();
        let level = mean(residuals.iter().copied());
        (estimate.transform.has_floor && level - estimate.transform.floor() > 1.0).then_some(())?;
        let offset = |(term, borrowed): (&Term, &Option<&Borrowed>)| match term.basis {
            Basis::Linear(index) => {
                borrowed.map(|borrowed| Basis::slope(borrowed.mean[0]) * estimate.regressors[index].offset)
            }
            _ => None,
        };
        let offsets: f32 = self.design.terms.iter().zip(&self.borrowed).filter_map(offset).sum();
        let log_level = (estimate.transform.invert(level).ln() + series.unit.ln()) as f32 - offsets;
        log_level.is_finite().then_some((log_level, residuals.len()))
    }

    /// The variance of the noise of a series that has no terms.
    pub fn plain_noise(&self, series: &Prepared, estimate: &Estimate) -> Option<f32> {
        let raw: Vec<f64> =
            series.values[estimate.recent.clone()].iter().copied().filter(|value| !value.is_nan()).collect();
        (self.design.width == 0 && raw.len() >= LEAST_ROWS)
            .then(|| Screen::new(&estimate.transform.apply_all(&raw), &raw).noise.powi(2))
    }

    /// How far the level of a short series moves toward that of its like.
    fn level_shift(&self, series: &Prepared, estimate: &Estimate) -> Option<f32> {
        let (panel, noise) = (
            self.setup
                .panel
                .level
                .as_ref()
                .filter(|_| estimate.recent.len() < SHORT && !series.statics.is_empty())?,
            self.setup.panel.noise?,
        );
        let (own, count) = self.log_level(series, estimate)?;
        let (error, gap) = (noise * noise / count as f32, panel.expected(series.statics).first()? - own);
        // A series far from its like is of another kind.
        let variance = panel.variance?.max(gap * gap / 4.0);
        Some(gap * error / (error + variance) * (1.0 - count as f32 / SHORT as f32))
            .filter(|shift| shift.is_finite())
    }

    /// Adjusts by the first `length` values. The effects cover the recent ones of those, and the steps `wanted`.
    pub fn adjust(&self, series: &Prepared, length: usize, wanted: Range<usize>) -> Adjustment {
        let estimate = self.estimate(series, length, wanted.clone(), true);
        let (recent, first) = (estimate.recent.clone(), estimate.recent.start.min(wanted.start));
        let moments = series.axis.moments(first..wanted.end.max(length));
        let mut effects = self.effects(series, &estimate, &moments);

        let known: Vec<Moment> = moments[recent.start - first..recent.end - first]
            .iter()
            .copied()
            .filter(|moment| !series.values[moment.t].is_nan())
            .collect();
        let raw: Vec<f64> = known.iter().map(|moment| series.values[moment.t]).collect();
        let transformed = estimate.transform.apply_all(&raw);
        let residuals = known
            .iter()
            .zip(&transformed)
            .map(|(moment, value)| value - effects[moment.t - first].total())
            .collect();
        let mut remainder = Remainder::new(known, raw, residuals);
        let mut periods: Vec<usize> =
            self.design.cycles.iter().copied().filter(|&period| recent.len() >= period).collect();
        let cycles = periods.iter().map(|&period| Cycle::Steps(period));
        let dated =
            [Cycle::Month, Cycle::Year].into_iter().filter(|_| self.design.calendar == Resolution::Daily);
        let mut profiles: Vec<Profile> =
            cycles.chain(dated).filter_map(|cycle| remainder.take_profile(cycle)).collect();
        let own = self
            .settings
            .detect_seasons
            .then(|| remainder.period(1))
            .flatten()
            .filter(|period| !periods.contains(period));
        if let Some((period, profile)) =
            own.and_then(|period| Some((period, remainder.take_profile(Cycle::Steps(period))?)))
        {
            periods.insert(periods.partition_point(|&other| other < period), period);
            profiles.push(profile);
        }
        for profile in &profiles {
            let part = profile.component() as usize;
            effects
                .iter_mut()
                .zip(&moments)
                .for_each(|(effects, moment)| effects.parts[part] += profile.at(moment));
        }

        let size = |values: &mut dyn Iterator<Item = f32>| values.map(|value| value * value).sum::<f32>();
        let explained =
            size(&mut transformed.iter().zip(&remainder.residuals).map(|(value, residual)| value - residual));
        let left = remainder.screen.noise.powi(2) * transformed.len() as f32;
        let (expected, own) = (
            size(&mut estimate.expected.iter().copied()),
            size(&mut estimate.coefficients.iter().zip(&estimate.expected).map(|(a, b)| a - b)),
        );
        Adjustment {
            transform: estimate.transform,
            start: recent.start,
            first,
            effects,
            detail: self.detail(&estimate.steps(series, &moments), &estimate, &profiles),
            periods,
            strength: explained / (explained + left + 1e-37),
            borrowed: expected / (expected + own + 1e-37),
            panel_noise: self.setup.panel.noise,
            level_shift: self.level_shift(series, &estimate).unwrap_or(0.0),
        }
    }

    /// A further period, a multiple of `base`, that a series shows.
    pub fn further_period(&self, series: &Prepared, base: usize) -> Option<usize> {
        /// Long enough for two cycles of the longest period that can be found.
        const SEARCHED: usize = 4096;
        let (length, recent) = (series.values.len(), series.recent(series.values.len(), SEARCHED));
        let estimate = self.estimate(series, length, recent.clone(), true);
        let known = series.axis.moments(recent.filter(|&t| !series.values[t].is_nan()));
        let raw: Vec<f64> = known.iter().map(|moment| series.values[moment.t]).collect();
        let pairs =
            estimate.transform.apply_all(&raw).into_iter().zip(self.effects(series, &estimate, &known));
        let residuals = pairs.map(|(value, effects)| value - effects.total()).collect();
        Remainder::new(known, raw, residuals).period(base)
    }
}
