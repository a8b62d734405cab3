//! The named parts that a model's effects are told in.

use super::design::Design;
use super::terms::{Basis, Cycle};
use crate::forecaster::input::Frequency;
use crate::forecaster::settings::Settings;

/// One thing that moves a series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// The course of the day.
    Day,
    /// That of the week.
    Week,
    /// That of the month.
    Month,
    /// That of the year.
    Year,
    /// A season of this many steps, which is none of those.
    Steps(usize),
    /// A period that a series has found for itself.
    OwnSeason,
    /// How many of each kind of day a month has.
    TradingDays,
    /// Holidays, and the days around them.
    Holidays,
    /// Events, and what follows them.
    Events,
    /// The regressor with this index.
    Regressor(usize),
}

impl Part {
    pub(super) fn of_cycle(cycle: Cycle, frequency: Frequency) -> Self {
        match cycle {
            Cycle::Steps(period) => {
                let days = period as f64 * frequency.days();
                let named = [(1.0, Self::Day), (7.0, Self::Week), (365.25, Self::Year)];
                let found = named.into_iter().find(|(length, _)| (days / length - 1.0).abs() < 0.005);
                found.map_or(Self::Steps(period), |found| found.1)
            }
            Cycle::Day => Self::Day,
            Cycle::Month => Self::Month,
            Cycle::Year => Self::Year,
        }
    }

    /// `None` for a term that is no effect.
    pub(super) fn of_term(basis: Basis, frequency: Frequency) -> Option<Self> {
        Some(match basis {
            Basis::Drift => return None,
            Basis::Harmonics(cycle) | Basis::Knots(cycle, _) => Self::of_cycle(cycle, frequency),
            Basis::Weekday | Basis::DayOffShape(_) => Self::Week,
            Basis::WeekendByYear => Self::Year,
            Basis::TradingDays => Self::TradingDays,
            Basis::Events(_) | Basis::AfterEvents(_) => Self::Events,
            _ => basis.regressor().map_or(Self::Holidays, Self::Regressor),
        })
    }

    /// Those of a model: its seasons, holidays and events, and every regressor.
    pub(super) fn all(design: &Design, settings: &Settings) -> Vec<Self> {
        let of_terms = design.terms.iter().filter_map(|term| Self::of_term(term.basis, settings.frequency));
        let own = settings.detect_seasons.then_some(Self::OwnSeason);
        let mut parts = Vec::new();
        for part in of_terms.chain(own).chain((0..settings.regressors.len()).map(Self::Regressor)) {
            parts.extend((!parts.contains(&part)).then_some(part));
        }
        parts.sort_by_key(|part| match part {
            Self::Holidays | Self::Events => 1,
            Self::Regressor(index) => 2 + index,
            _ => 0,
        });
        parts
    }

    /// Its column in results.
    pub fn name(self) -> String {
        match self {
            Self::Day => "season_day".into(),
            Self::Week => "season_week".into(),
            Self::Month => "season_month".into(),
            Self::Year => "season_year".into(),
            Self::Steps(period) => format!("season_{period}"),
            Self::OwnSeason => "season_own".into(),
            Self::TradingDays => "trading_days".into(),
            Self::Holidays => "holidays".into(),
            Self::Events => "events".into(),
            Self::Regressor(index) => format!("regressor.{index}"),
        }
    }
}
