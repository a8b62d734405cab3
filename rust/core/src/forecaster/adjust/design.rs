//! Which terms a model has, and how far back it looks. Both follow from its settings and periods alone.

use super::terms::{Basis, Cycle, Term};
use crate::forecaster::input::{Frequency, Regressor, Resolution};
use crate::forecaster::settings::Settings;

/// A period up to this long has a column for each phase. A longer one has this many knots.
const MAX_PHASES: usize = 56;
/// From this length on, a season also has a smooth part, which is known sooner than its phases.
const SMOOTH_FROM: usize = 8;
/// The knots of the year: about three weeks and one week apart.
const YEAR_KNOTS: [usize; 2] = [18, 52];
/// The knots of a day off, of a holiday's own departure from that, and of a regressor's effect.
const DAY_KNOTS: (usize, usize, usize) = (24, 8, 6);
/// With more numeric regressors than this, each is only a straight line.
const MAX_CURVED: usize = 16;

/// How the regression sees time.
#[derive(Clone, Copy)]
pub struct TimeScales {
    /// The age at which a row counts half, and the least that it counts: it may be the only one to show a holiday.
    pub half_life: f32,
    pub old_weight: f32,
    /// How far the level follows each value. It is far less than would forecast best, because a level that is free
    /// to follow everything leaves nothing to tell slow effects by.
    pub alpha: f32,
}

pub struct Design {
    pub terms: Vec<Term>,
    pub width: usize,
    /// The periods that are not a year, which the calendar counts better than steps do.
    pub cycles: Vec<usize>,
    /// `Undated` if the calendar is not to be used.
    pub calendar: Resolution,
    /// How many recent steps are read in full.
    pub memory: usize,
    pub scales: TimeScales,
    /// The weight of the newest value in a regressor's carryover.
    pub carry: f32,
}

fn is_year(period: usize, frequency: Frequency) -> bool {
    matches!(frequency.resolution(), Resolution::Daily | Resolution::Weekly)
        && (period as f64 - frequency.steps_a_year()).abs() < 1.5
}

fn calendar_terms(resolution: Resolution, steps_a_day: usize) -> Vec<Basis> {
    let year = [
        Basis::Harmonics(Cycle::Year),
        Basis::Knots(Cycle::Year, YEAR_KNOTS[0]),
        Basis::Knots(Cycle::Year, YEAR_KNOTS[1]),
    ];
    match resolution {
        Resolution::Intraday => vec![Basis::Weekday, Basis::DayOffShape(DAY_KNOTS.0.min(steps_a_day))],
        Resolution::Daily => [&year[..], &[Basis::WeekendByYear, Basis::Harmonics(Cycle::Month)]].concat(),
        Resolution::Weekly => [&year[..], &[Basis::Harmonics(Cycle::Month)]].concat(),
        Resolution::Monthly => vec![Basis::TradingDays],
        Resolution::Undated | Resolution::Yearly => vec![],
    }
}

fn holiday_terms(resolution: Resolution, names: usize) -> Vec<Basis> {
    let (named, around) = (Basis::NamedHolidays(names), Basis::AroundNamedHolidays(names));
    match resolution {
        Resolution::Intraday => vec![Basis::NearHoliday, Basis::HolidayShape(DAY_KNOTS.1), named],
        Resolution::Daily | Resolution::Weekly => vec![Basis::NearHoliday, named, around],
        Resolution::Monthly => vec![named, around],
        Resolution::Undated | Resolution::Yearly => vec![],
    }
}

fn regressor_terms(regressors: &[Regressor], intraday: bool) -> Vec<Basis> {
    let is_rich =
        regressors.iter().filter(|kind| !matches!(kind, Regressor::Category(_))).count() <= MAX_CURVED;
    let mut bases = Vec::new();
    for (index, kind) in regressors.iter().enumerate() {
        match *kind {
            Regressor::Category(count) => bases.push(Basis::Categories(index, count)),
            Regressor::Flag => bases.push(Basis::Flag(index)),
            Regressor::Number { .. } if is_rich => bases.extend([Basis::Linear(index), Basis::Hinges(index)]),
            Regressor::Number { .. } => bases.push(Basis::Linear(index)),
        }
        if is_rich && !matches!(kind, Regressor::Category(_)) {
            bases.push(Basis::Carryover(index));
            bases.extend(intraday.then_some(Basis::ByTimeOfDay(index, DAY_KNOTS.2)));
        }
    }
    bases
}

/// The memory, and the scales within it.
fn time_scales(frequency: Frequency, cycles: &[usize]) -> (usize, TimeScales) {
    /// No memory is shorter, and only three cycles of the longest period make one longer.
    const MEMORY: (usize, usize) = (256, 16_384);
    let (first, last) = (cycles.first().copied().unwrap_or(1) as f64, cycles.last().copied().unwrap_or(1));
    let (year, week) = (frequency.steps_a_year(), 7.0 / frequency.days());
    let (memory, half_life, old_weight, alpha) = match frequency.resolution() {
        Resolution::Intraday => (16.0 * week, 7.0 * week, 0.25, 3.5 / week),
        Resolution::Daily => (6.0 * year, 2.0 * year, 0.25, 0.05),
        Resolution::Weekly => (8.0 * year, 3.0 * year, 0.25, 0.06),
        _ if first > 12.0 => (16.0 * last as f64, 5.0 * last as f64, 0.1, 0.6 / first),
        _ if last > 1 => (20.0 * last as f64, (4.0 * last as f64).max(24.0), 0.1, 0.13),
        _ => (1024.0, 200.0, 0.1, 0.2),
    };
    let memory = (memory as usize).max(8 * last).clamp(MEMORY.0, MEMORY.1).max(3 * last);
    (
        memory,
        TimeScales {
            half_life: half_life.min(memory as f64) as f32,
            old_weight,
            alpha: alpha.clamp(0.004, 0.2) as f32,
        },
    )
}

impl Design {
    pub fn new(settings: &Settings, periods: &[usize], regressors: &[Regressor]) -> Self {
        let (frequency, resolution) = (settings.frequency, settings.frequency.resolution());
        let calendar = if settings.seasons == [1] && !settings.detect_seasons {
            Resolution::Undated
        } else {
            resolution
        };
        let cycles: Vec<usize> =
            periods.iter().copied().filter(|&period| !is_year(period, frequency)).collect();
        let steps_a_day = (1.0 / frequency.days()).round().clamp(1.0, 1e9) as usize;
        let mut bases = Vec::new();
        for &period in &cycles {
            bases.extend((period >= SMOOTH_FROM).then_some(Basis::Harmonics(Cycle::Steps(period))));
            bases.push(Basis::Knots(Cycle::Steps(period), period.min(MAX_PHASES)));
        }
        bases.extend(calendar_terms(calendar, steps_a_day));
        bases.extend(settings.holiday_names.map_or(vec![], |names| holiday_terms(resolution, names)));
        bases.extend([Basis::Events(settings.event_names), Basis::AfterEvents(settings.event_names)]);
        bases.extend(regressor_terms(regressors, resolution == Resolution::Intraday));
        bases.retain(|basis| basis.width() > 0);
        bases.extend((!bases.is_empty()).then_some(Basis::Drift));
        let mut width = 0;
        let term = |basis: Basis| {
            width += basis.width();
            Term { basis, columns: width - basis.width()..width }
        };
        let terms = bases.into_iter().map(term).collect();
        let (memory, scales) = time_scales(frequency, &cycles);
        // Within a day, what a regressor did lingers for about six hours.
        let carry =
            if resolution == Resolution::Intraday { (4.0 / steps_a_day as f32).min(1.0) } else { 1.0 };
        Self { terms, width, cycles, calendar, memory, scales, carry }
    }
}
