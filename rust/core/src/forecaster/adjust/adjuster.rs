//! Makes the adjustment of one series.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::columns::Shared;
use super::design::Design;
use super::estimate::{Estimate, LEAST_ROWS, SHORT};
use super::outliers::Screen;
use super::panel::{Borrowed, Panel};
use super::profile::Profile;
use super::remainder::Remainder;
use super::terms::{Basis, Component, Cycle, Steps, Term};
use super::{Adjustment, Effects, Part};
use crate::forecaster::input::{Moment, Prepared, Regressor, Resolution};
use crate::forecaster::settings::Settings;
use crate::stats::mean;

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
    pub(super) borrowed: Vec<Option<&'a Borrowed>>,
    pub(super) shared: Shared,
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
