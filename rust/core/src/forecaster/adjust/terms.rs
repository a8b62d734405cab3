//! The groups of columns that a series is regressed on. A row has few entries that are not zero.

use std::ops::Range;
use std::sync::LazyLock;

use crate::forecaster::input::{EventSteps, Holidays, Moment, Scaled};

/// Where hinges bend, in standard deviations. Those from 0 up rise to the right, and the others to the left.
const HINGES: [f32; 6] = [-1.4, -0.6, 0.0, 0.7, 1.4, 2.1];
const CARRYOVER_HINGES: [f32; 2] = [-0.5, 0.7];
/// Numbers enter at this many times their deviations, so that one prior suits them and the columns of 0 or 1.
const NUMBER_SIZE: f32 = 0.5;
/// The steps over which the drift column rises by 1.
const DRIFT_STEPS: f32 = 32.0;
const TABLED_ANGLES: usize = 2048;

/// The parts of a forecast that the terms add up to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Component {
    /// The seasons of a fixed number of steps.
    Cycles,
    /// The time of the year and of the month.
    Calendar,
    /// Holidays and events.
    Holidays,
    Regressors,
}

/// Something that comes round again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cycle {
    Steps(usize),
    Day,
    Month,
    Year,
}

impl Cycle {
    /// How much of it has passed, in `parts` of it.
    #[inline(always)]
    fn position(self, moment: &Moment, parts: usize) -> f32 {
        match self {
            Self::Steps(period) if period == parts => (moment.index % period as u64) as f32,
            Self::Steps(period) => (moment.index % period as u64) as f32 * (parts as f32 / period as f32),
            Self::Day => moment.time_of_day * parts as f32,
            Self::Month => f32::from(moment.day_of_month) / f32::from(moment.month_length) * parts as f32,
            Self::Year => f32::from(moment.day_of_year) * (parts as f32 / 366.0),
        }
    }

    /// The two knots around a moment, and the weight of each in a straight line between them.
    #[inline(always)]
    fn knots(self, moment: &Moment, count: usize) -> [(usize, f32); 2] {
        let position = self.position(moment, count);
        let before = (position as usize).min(count - 1);
        let share = position - before as f32;
        // A step that lies on a knot but for rounding gets one entry.
        let share = if share < 1e-4 { 0.0 } else { share };
        [(before, 1.0 - share), (if before + 1 == count { 0 } else { before + 1 }, share)]
    }

    /// The sine and cosine of the first two harmonics.
    #[inline(always)]
    fn harmonics(self, moment: &Moment) -> [f32; 4] {
        static TABLE: LazyLock<Vec<[f32; 4]>> = LazyLock::new(|| {
            let angles = (0..TABLED_ANGLES).map(|i| std::f64::consts::TAU * i as f64 / TABLED_ANGLES as f64);
            angles
                .map(|x| {
                    [x.sin(), x.cos(), 0.6 * (2.0 * x).sin(), 0.6 * (2.0 * x).cos()].map(|value| value as f32)
                })
                .collect()
        });
        TABLE[self.position(moment, TABLED_ANGLES) as usize % TABLED_ANGLES]
    }

    pub fn name(self) -> String {
        match self {
            Self::Steps(period) => period.to_string(),
            Self::Day => "day".into(),
            Self::Month => "month".into(),
            Self::Year => "year".into(),
        }
    }
}

/// What the columns of a term hold. A regressor is named by its index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// A straight line. It keeps a trend out of the other terms, and is not an effect itself.
    Drift,
    Harmonics(Cycle),
    /// Straight lines between this many knots; one for each phase if the cycle has no more.
    Knots(Cycle, usize),
    Weekday,
    /// How the weekend's effect changes over the year.
    WeekendByYear,
    /// The course of a weekend day or holiday, at this many knots.
    DayOffShape(usize),
    /// How many of each kind of day a month has.
    TradingDays,
    /// Any holiday, the days around it, and bridge days.
    NearHoliday,
    HolidayShape(usize),
    /// Each of this many names.
    NamedHolidays(usize),
    /// The same, before and after the holiday.
    AroundNamedHolidays(usize),
    Events(usize),
    AfterEvents(usize),
    Flag(usize),
    Linear(usize),
    Hinges(usize),
    Carryover(usize),
    ByTimeOfDay(usize, usize),
    Categories(usize, usize),
}

/// One group of columns, which share a prior variance.
#[derive(Clone)]
pub struct Term {
    pub basis: Basis,
    pub columns: Range<usize>,
}

/// Some steps of one series, in rising order, and all that is known of them beforehand.
pub struct Steps<'a> {
    pub moments: &'a [Moment],
    pub holidays: Option<&'a Holidays>,
    /// Sorted, with no two of one name overlapping.
    pub events: &'a [EventSteps],
    pub regressors: &'a [Scaled],
    /// Where the drift is zero.
    pub origin: usize,
}

impl Basis {
    pub fn width(self) -> usize {
        match self {
            Self::Drift | Self::Flag(_) | Self::Linear(_) => 1,
            Self::Harmonics(_) | Self::WeekendByYear => 4,
            Self::Weekday => 7,
            Self::TradingDays => 3,
            Self::NearHoliday => 9,
            Self::Hinges(_) => HINGES.len(),
            Self::Carryover(_) => 1 + CARRYOVER_HINGES.len(),
            Self::AroundNamedHolidays(names) => 2 * names,
            Self::Categories(_, count) => count - 1,
            Self::Knots(_, count)
            | Self::DayOffShape(count)
            | Self::HolidayShape(count)
            | Self::NamedHolidays(count)
            | Self::Events(count)
            | Self::AfterEvents(count)
            | Self::ByTimeOfDay(_, count) => count,
        }
    }

    /// Its key in a stored model.
    pub fn name(self) -> String {
        match self {
            Self::Drift => "drift".into(),
            Self::Harmonics(cycle) => format!("harmonics.{}", cycle.name()),
            Self::Knots(cycle, count) => format!("knots.{}.{count}", cycle.name()),
            Self::Weekday => "weekday".into(),
            Self::WeekendByYear => "weekend_by_year".into(),
            Self::DayOffShape(_) => "day_off_shape".into(),
            Self::TradingDays => "trading_days".into(),
            Self::NearHoliday => "near_holiday".into(),
            Self::HolidayShape(_) => "holiday_shape".into(),
            Self::NamedHolidays(_) => "named_holidays".into(),
            Self::AroundNamedHolidays(_) => "around_named_holidays".into(),
            Self::Events(_) => "events".into(),
            Self::AfterEvents(_) => "after_events".into(),
            Self::Flag(index) => format!("flag.{index}"),
            Self::Linear(index) => format!("linear.{index}"),
            Self::Hinges(index) => format!("hinges.{index}"),
            Self::Carryover(index) => format!("carryover.{index}"),
            Self::ByTimeOfDay(index, _) => format!("by_time_of_day.{index}"),
            Self::Categories(index, _) => format!("categories.{index}"),
        }
    }

    pub fn regressor(self) -> Option<usize> {
        match self {
            Self::Flag(index)
            | Self::Linear(index)
            | Self::Hinges(index)
            | Self::Carryover(index)
            | Self::ByTimeOfDay(index, _)
            | Self::Categories(index, _) => Some(index),
            _ => None,
        }
    }

    pub fn component(self) -> Option<Component> {
        Some(match self {
            Self::Drift => return None,
            Self::Harmonics(Cycle::Steps(_))
            | Self::Knots(Cycle::Steps(_), _)
            | Self::Weekday
            | Self::DayOffShape(_) => Component::Cycles,
            Self::Harmonics(_) | Self::Knots(..) | Self::WeekendByYear | Self::TradingDays => {
                Component::Calendar
            }
            _ if self.regressor().is_some() => Component::Regressors,
            _ => Component::Holidays,
        })
    }

    /// Whether its entries pick out some rows as special.
    pub fn marks_rows(self) -> bool {
        matches!(self, Self::Flag(_) | Self::Categories(..)) || self.component() == Some(Component::Holidays)
    }

    pub fn is_seasonal(self) -> bool {
        matches!(self.component(), Some(Component::Cycles | Component::Calendar))
    }

    /// Calls `entry` with the row, the column within the term, and the value of each entry that is not zero.
    #[inline(always)]
    pub fn visit(self, steps: &Steps, mut entry: impl FnMut(usize, usize, f32)) {
        let mut entry = |row: usize, column: usize, value: f32| {
            if value != 0.0 {
                entry(row, column, value);
            }
        };
        let rows = steps.moments.iter().enumerate();
        let holiday = |day: i32| steps.holidays.map_or(0, |holidays| holidays.name(day.into()));
        let value = |index: usize, moment: &Moment| {
            steps.regressors[index].values[moment.t - steps.regressors[index].first]
        };
        let hinge = |x: f32, at: f32| NUMBER_SIZE * (if at < 0.0 { at - x } else { x - at }).max(0.0);
        match self {
            Self::Drift => rows.for_each(|(row, moment)| {
                entry(
                    row,
                    0,
                    (moment.t as f32 - steps.origin as f32) / DRIFT_STEPS.max(steps.origin as f32 / 8.0),
                )
            }),
            Self::Harmonics(cycle) => {
                for (row, moment) in rows {
                    cycle
                        .harmonics(moment)
                        .into_iter()
                        .enumerate()
                        .for_each(|(column, x)| entry(row, column, x));
                }
            }
            Self::Knots(cycle, count) => {
                for (row, moment) in rows {
                    cycle.knots(moment, count).into_iter().for_each(|(column, x)| entry(row, column, x));
                }
            }
            Self::Weekday => rows.for_each(|(row, moment)| entry(row, moment.weekday.into(), 1.0)),
            Self::WeekendByYear => {
                for (row, moment) in rows.filter(|(_, moment)| moment.is_weekend()) {
                    Cycle::Year
                        .harmonics(moment)
                        .into_iter()
                        .enumerate()
                        .for_each(|(column, x)| entry(row, column, x));
                }
            }
            Self::DayOffShape(count) | Self::HolidayShape(count) => {
                let weekends = matches!(self, Self::DayOffShape(_));
                for (row, moment) in
                    rows.filter(|(_, moment)| holiday(moment.day) > 0 || weekends && moment.is_weekend())
                {
                    Cycle::Day.knots(moment, count).into_iter().for_each(|(column, x)| entry(row, column, x));
                }
            }
            Self::TradingDays => {
                for (row, moment) in rows {
                    trading_days(moment)
                        .into_iter()
                        .enumerate()
                        .for_each(|(column, x)| entry(row, column, x));
                }
            }
            Self::NearHoliday => {
                rows.for_each(|(row, moment)| near_holiday(moment, holiday, |column| entry(row, column, 1.0)))
            }
            Self::NamedHolidays(names) | Self::AroundNamedHolidays(names) => {
                for (row, moment) in rows {
                    let reach = i32::from(moment.days.min(7));
                    let shifts: &[i32] =
                        if matches!(self, Self::NamedHolidays(_)) { &[0] } else { &[reach, -reach] };
                    for (side, shift) in shifts.iter().enumerate() {
                        let found = (0..moment.days).map(|day| holiday(moment.day + i32::from(day) + shift));
                        found
                            .filter(|name| (1..=names).contains(name))
                            .for_each(|name| entry(row, side * names + name - 1, 1.0));
                    }
                }
            }
            Self::Events(names) | Self::AfterEvents(names) => {
                for event in steps.events.iter().filter(|event| event.name < names) {
                    let span = if matches!(self, Self::Events(_)) {
                        [event.first, event.end]
                    } else {
                        [event.end, event.end.saturating_add(1)]
                    };
                    let [first, end] = span.map(|t| steps.moments.partition_point(|moment| moment.t < t));
                    (first..end).for_each(|row| entry(row, event.name, 1.0));
                }
            }
            Self::Flag(index) => rows.for_each(|(row, moment)| entry(row, 0, value(index, moment))),
            Self::Linear(index) => {
                rows.for_each(|(row, moment)| entry(row, 0, NUMBER_SIZE * value(index, moment)))
            }
            Self::Hinges(index) => {
                for (row, moment) in rows {
                    let x = value(index, moment);
                    HINGES.iter().enumerate().for_each(|(column, &at)| entry(row, column, hinge(x, at)));
                }
            }
            Self::Carryover(index) => {
                for (row, moment) in rows {
                    let x = steps.regressors[index].carryover[moment.t - steps.regressors[index].first];
                    entry(row, 0, NUMBER_SIZE * x);
                    CARRYOVER_HINGES
                        .iter()
                        .enumerate()
                        .for_each(|(column, &at)| entry(row, 1 + column, hinge(x, at)));
                }
            }
            Self::ByTimeOfDay(index, count) => {
                for (row, moment) in rows {
                    let x = NUMBER_SIZE * value(index, moment);
                    Cycle::Day
                        .knots(moment, count)
                        .into_iter()
                        .for_each(|(column, share)| entry(row, column, share * x));
                }
            }
            Self::Categories(index, count) => {
                let codes = rows.map(|(row, moment)| (row, value(index, moment) as usize));
                codes
                    .filter(|(_, code)| (1..count).contains(code))
                    .for_each(|(row, code)| entry(row, code - 1, 1.0));
            }
        }
    }

    /// The effect of one unit of a regressor whose linear column has this coefficient.
    pub fn slope(coefficient: f32) -> f32 {
        NUMBER_SIZE * coefficient
    }
}

/// The excess of working days, that of Fridays and Saturdays, and the leap day.
fn trading_days(moment: &Moment) -> [f32; 3] {
    let extra = (0..moment.days % 7).map(|day| (u16::from(moment.weekday) + day) % 7);
    let excess = |days: Range<u16>| {
        extra.clone().map(|day| f32::from(days.contains(&day)) - days.len() as f32 / 7.0).sum::<f32>()
    };
    let leap_day = match moment.days {
        28 => -0.25,
        29 => 0.75,
        _ => 0.0,
    };
    [excess(0..5), excess(4..6), leap_day]
}

/// Calls `column` for each way in which a step is near a holiday.
#[inline(always)]
fn near_holiday(moment: &Moment, holiday: impl Fn(i32) -> usize, mut column: impl FnMut(usize)) {
    let days = i32::from(moment.days);
    let has = |steps: i32| (0..days).any(|day| holiday(moment.day + steps * days + day) > 0);
    let weekend = usize::from(days == 1 && moment.is_weekend());
    if has(0) {
        return column(weekend);
    }
    let (eve, morrow) = (has(1), has(-1));
    let bridge = days == 1 && (eve && moment.weekday == 0 || morrow && moment.weekday == 4);
    let ways = [
        (eve, 2 + weekend),
        (morrow, 4 + weekend),
        (bridge, 6),
        (!eve && has(2), 7),
        (!morrow && has(-2), 8),
    ];
    ways.into_iter().filter(|way| way.0).for_each(|way| column(way.1));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::input::{Axis, Frequency, Time, Unit};

    fn entries(basis: Basis, holidays: &Holidays) -> Vec<(usize, usize, f32)> {
        // Day 4 is a Monday.
        let moments = Axis::new(Frequency { kind: Unit::Day, step: 1 }, Time { day: 4, nanosecond: 0 }, 0)
            .moments(0..7);
        let steps =
            Steps { moments: &moments, holidays: Some(holidays), events: &[], regressors: &[], origin: 7 };
        let mut entries = Vec::new();
        basis.visit(&steps, |row, column, value| entries.push((row, column, value)));
        entries
    }

    #[test]
    fn a_thursday_holiday_has_an_eve_and_a_bridge_day() {
        let holidays = Holidays { first_day: 7, names: vec![2] };
        let near: Vec<_> =
            entries(Basis::NearHoliday, &holidays).iter().map(|entry| (entry.0, entry.1)).collect();
        assert_eq!(near, [(1, 7), (2, 2), (3, 0), (4, 4), (4, 6), (5, 8)]);
        assert_eq!(entries(Basis::AroundNamedHolidays(2), &holidays), [(2, 1, 1.0), (4, 3, 1.0)]);
        assert_eq!(entries(Basis::NamedHolidays(1), &holidays), []);
    }

    #[test]
    fn the_knots_of_a_row_add_up_to_one() {
        let sum: f32 =
            entries(Basis::Knots(Cycle::Year, 52), &Holidays::default()).iter().map(|entry| entry.2).sum();
        assert!((sum - 7.0).abs() < 1e-5);
    }
}
