//! Where each step of a series lies in the calendar.

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

const NANOSECONDS_A_DAY: i64 = 86_400_000_000_000;
const DAYS_A_YEAR: f64 = 365.25;
/// Days and months are kept this near 1970, far beyond the years that times can have.
const MAX_DAY: i64 = 4_000_000;
const MAX_MONTH: i64 = 130_000;
const OPENING_HOUR: i64 = 9;
const OPEN_HOURS: i64 = 8;

/// What a step counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Nothing: the series has no dates.
    #[default]
    Integer,
    /// Nanoseconds.
    Time,
    /// Days.
    Day,
    /// Mondays to Fridays.
    Business,
    /// Their hours from nine to five.
    #[serde(rename = "business hour")]
    BusinessHour,
    /// Halves of months. The first ends with the 15th.
    #[serde(rename = "half month")]
    HalfMonth,
    /// Months.
    Month,
}

/// The step between values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frequency {
    /// Its unit.
    pub kind: Unit,
    /// How many of those.
    pub step: u64,
}

impl Default for Frequency {
    fn default() -> Self {
        Self { kind: Unit::Integer, step: 1 }
    }
}

/// The size of a step, which decides what the calendar can tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolution {
    Undated,
    Intraday,
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

impl Frequency {
    /// The mean length of a step; zero without dates.
    pub fn days(self) -> f64 {
        self.step as f64
            * match self.kind {
                Unit::Integer => 0.0,
                Unit::Time => 1.0 / NANOSECONDS_A_DAY as f64,
                Unit::Day => 1.0,
                Unit::Business => 7.0 / 5.0,
                Unit::BusinessHour => 7.0 / 5.0 / OPEN_HOURS as f64,
                Unit::HalfMonth => DAYS_A_YEAR / 24.0,
                Unit::Month => DAYS_A_YEAR / 12.0,
            }
    }

    pub(crate) fn resolution(self) -> Resolution {
        match self.days() {
            0.0 => Resolution::Undated,
            ..0.999 => Resolution::Intraday,
            ..5.0 => Resolution::Daily,
            ..30.0 => Resolution::Weekly,
            ..360.0 => Resolution::Monthly,
            _ => Resolution::Yearly,
        }
    }

    /// The steps in a year; infinite without dates.
    pub fn steps_a_year(self) -> f64 {
        DAYS_A_YEAR / self.days()
    }

    /// The lag to the like time a year before: 52 whole weeks, for steps of up to a week.
    pub(crate) fn year_lag(self) -> Option<usize> {
        let days = match self.resolution() {
            Resolution::Undated | Resolution::Yearly => return None,
            Resolution::Monthly => DAYS_A_YEAR,
            _ => 364.0,
        };
        Some((days / self.days()).round() as usize)
    }
}

/// A local time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    /// Days since 1970 or, without dates, the integer time.
    pub day: i64,
    /// Since that day's midnight.
    pub nanosecond: i64,
}

/// One step in the calendar. Without dates only `t` and `index` mean anything.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// Steps since the series' first known value.
    pub t: usize,
    /// Steps since a time that all dated series share, so that their phases agree.
    pub index: u64,
    /// The first day that the step covers, from 1970.
    pub day: i32,
    /// How many it covers, if it is a week or a month.
    pub days: u16,
    /// From 0, with 29 February counted in every year, so that a date always has one number.
    pub day_of_year: u16,
    /// From 0.
    pub day_of_month: u8,
    /// The number of days in that month.
    pub month_length: u8,
    /// Monday is 0.
    pub weekday: u8,
    /// The share of the day that has passed.
    pub time_of_day: f32,
}

impl Moment {
    /// Whether its first day is a Saturday or a Sunday.
    pub fn is_weekend(&self) -> bool {
        self.weekday >= 5
    }
}

fn weekday(day: i64) -> i64 {
    (day + 3).rem_euclid(7)
}

fn date(day: i64) -> NaiveDate {
    NaiveDate::from_epoch_days(day.clamp(-MAX_DAY, MAX_DAY) as i32).unwrap_or_default()
}

fn first_day_of(month: i64) -> i64 {
    let month = month.clamp(-MAX_MONTH, MAX_MONTH);
    let first =
        NaiveDate::from_ymd_opt(1970 + month.div_euclid(12) as i32, month.rem_euclid(12) as u32 + 1, 1);
    first.unwrap_or_default().to_epoch_days().into()
}

fn business_day(position: i64) -> i64 {
    position.div_euclid(5) * 7 + position.rem_euclid(5) - 3
}

/// The business hours of its day that have begun by a time.
fn hours_begun(time: Time) -> i64 {
    let is_weekend = weekday(time.day.clamp(-MAX_DAY, MAX_DAY)) > 4;
    if is_weekend { OPEN_HOURS + 1 } else { time.nanosecond / (NANOSECONDS_A_DAY / 24) - OPENING_HOUR + 1 }
}

/// A time, counted in the unit; in days for nanoseconds. A closed time counts as the last open one.
fn position(kind: Unit, time: Time) -> i64 {
    let day = time.day.clamp(-MAX_DAY, MAX_DAY);
    match kind {
        Unit::Integer => time.day,
        Unit::Time | Unit::Day => day,
        Unit::Business => (day + 3).div_euclid(7) * 5 + weekday(day).min(4),
        Unit::BusinessHour => {
            position(Unit::Business, time) * OPEN_HOURS + hours_begun(time).clamp(0, OPEN_HOURS) - 1
        }
        Unit::HalfMonth => 2 * position(Unit::Month, time) + i64::from(date(day).day() > 15),
        Unit::Month => i64::from(date(day).year() - 1970) * 12 + i64::from(date(day).month0()),
    }
}

/// The times of one series.
#[derive(Clone, Copy, PartialEq)]
pub struct Axis {
    frequency: Frequency,
    /// Where the first step begins: in days, business days or months.
    first: i64,
    nanosecond: i64,
    index: u64,
    /// The steps between the series' start and its first known value.
    skipped: usize,
}

impl Axis {
    /// A week's date is its first day if it is a Monday, and a quarter's if it is early in the month. Others
    /// name the end of their period, as pandas has it.
    pub fn new(frequency: Frequency, start: Time, skipped: usize) -> Self {
        let (day, step) = (start.day.clamp(-MAX_DAY, MAX_DAY), frequency.step.min(i64::MAX as u64) as i64);
        let position = position(frequency.kind, start);
        let first = match frequency.kind {
            Unit::Day if step >= 7 && weekday(day) != 0 => position + 1 - step.min(MAX_DAY),
            Unit::Month if date(day).day() > 15 => position + 1 - step.min(MAX_MONTH),
            _ => position,
        };
        let position = match frequency.kind {
            Unit::Integer => i128::from(first).rem_euclid(i128::from(step) << 40),
            Unit::Time => {
                i128::from(day + MAX_DAY) * i128::from(NANOSECONDS_A_DAY) + i128::from(start.nanosecond)
            }
            Unit::BusinessHour => i128::from(first + 2 * MAX_DAY * OPEN_HOURS),
            _ => i128::from(first + 2 * MAX_DAY),
        };
        let index = (position / i128::from(step)) as u64 % (1 << 62);
        Self { frequency, first, nanosecond: start.nanosecond, index, skipped }
    }

    /// The step that a time lies in. A weekend has none among business days: with `forward` it is the next one.
    pub(crate) fn step_at(&self, time: Time, forward: bool) -> i64 {
        let Frequency { kind, step } = self.frequency;
        let mut distance = i128::from(position(kind, time)) - i128::from(self.first);
        match kind {
            Unit::Time => {
                distance = distance * i128::from(NANOSECONDS_A_DAY) + i128::from(time.nanosecond)
                    - i128::from(self.nanosecond)
            }
            Unit::Business => {
                distance += i128::from(forward && weekday(time.day.clamp(-MAX_DAY, MAX_DAY)) > 4)
            }
            Unit::BusinessHour => {
                distance += i128::from(forward && !(1..=OPEN_HOURS).contains(&hours_begun(time)))
            }
            _ => {}
        }
        (distance.div_euclid(step.into()) - self.skipped as i128).clamp(-1 << 60, 1 << 60) as i64
    }

    /// The first day of step `t`, and the share of that day that has passed.
    #[inline]
    pub fn day(&self, t: usize) -> (i64, f32) {
        let steps = (t + self.skipped) as f64;
        let position = || self.first + (steps * self.frequency.step as f64).min(MAX_DAY as f64) as i64;
        match self.frequency.kind {
            Unit::Integer => (0, 0.0),
            Unit::Time => {
                // The margin keeps rounding from putting midnight into the day before.
                let days = (self.nanosecond as f64 / NANOSECONDS_A_DAY as f64
                    + steps * self.frequency.days()
                    + 1e-9)
                    .min(MAX_DAY as f64);
                (self.first + days as i64, (days - days as i64 as f64) as f32)
            }
            Unit::Day => (position(), 0.0),
            Unit::Business => (business_day(position()), 0.0),
            Unit::BusinessHour => (
                business_day(position().div_euclid(OPEN_HOURS)),
                position().rem_euclid(OPEN_HOURS) as f32 / OPEN_HOURS as f32,
            ),
            Unit::HalfMonth => (first_day_of(position().div_euclid(2)) + 15 * position().rem_euclid(2), 0.0),
            Unit::Month => (first_day_of(position()), 0.0),
        }
    }

    /// The moments of these steps. A date is worked out once for each day.
    pub fn moments(&self, times: impl Iterator<Item = usize>) -> Vec<Moment> {
        let (resolution, mut last) =
            (self.frequency.resolution(), Moment { day: i32::MIN, ..Moment::default() });
        let moment = |t: usize| {
            let (day, time_of_day) = self.day(t);
            if day != i64::from(last.day) {
                let days = match resolution {
                    Resolution::Weekly | Resolution::Monthly => (self.day(t + 1).0 - day).clamp(1, 366),
                    _ => 1,
                };
                let middle = date(day + days / 2);
                let after_leap_day = !middle.leap_year() && middle.month() > 2;
                (last.day, last.days, last.weekday) = (day as i32, days as u16, weekday(day) as u8);
                last.day_of_year = middle.ordinal0() as u16 + u16::from(after_leap_day);
                (last.day_of_month, last.month_length) = (middle.day0() as u8, middle.num_days_in_month());
            }
            Moment { t, index: self.index + (t + self.skipped) as u64, time_of_day, ..last }
        };
        times.map(moment).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(kind: Unit, step: u64, first: &str, nanosecond: i64, times: &[usize]) -> Vec<Moment> {
        let day = first.parse::<NaiveDate>().unwrap().to_epoch_days().into();
        Axis::new(Frequency { kind, step }, Time { day, nanosecond }, 0).moments(times.iter().copied())
    }

    #[test]
    fn christmas_has_one_number_in_leap_years_and_others() {
        let days = moments(Unit::Day, 1, "2023-12-25", 0, &[0, 366]);
        assert_eq!([days[0].day_of_year, days[1].day_of_year], [359, 359]);
        assert_eq!([days[0].weekday, days[1].weekday], [0, 2]);
    }

    #[test]
    fn each_unit_steps_through_the_calendar() {
        let hours = moments(Unit::Time, 3_600_000_000_000, "2024-02-28", 23 * 3_600_000_000_000, &[0, 1, 31]);
        assert_eq!(hours.iter().map(|moment| moment.day_of_month).collect::<Vec<_>>(), [27, 28, 0]);
        assert!((hours[2].time_of_day - 0.25).abs() < 1e-6);
        assert_eq!(moments(Unit::Business, 1, "2024-01-05", 0, &[1])[0].weekday, 0);
        let [by_start, by_end] =
            ["2024-01-01", "2024-03-31"].map(|label| moments(Unit::Month, 3, label, 0, &[0])[0]);
        assert_eq!((by_start.day, by_start.days, by_start.index), (by_end.day, 91, by_end.index));
        assert_eq!(moments(Unit::Day, 7, "2024-01-07", 0, &[0])[0].weekday, 0);
    }
}
