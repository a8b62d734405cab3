//! The frequency, the lengths and the calendar of a panel. Holidays are invented, by the rules that real ones follow.

use esrnn_core::forecaster::{Axis, Frequency, Holidays, Moment, Time, Unit};

use super::dice::Dice;

const SECOND: u64 = 1_000_000_000;
pub const HOLIDAY_NAMES: usize = 14;

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Yearly,
    Quarterly,
    Monthly,
    Weekly,
    Daily,
    Intraday,
}

pub struct Scene {
    pub pace: Pace,
    pub frequency: Frequency,
    pub start: Time,
    pub moments: Vec<Moment>,
    /// The periods that the calendar suggests.
    pub seasons: Vec<usize>,
    pub holidays: Holidays,
    /// The values before the first origin, and the steps that are forecast.
    pub history: usize,
    pub horizon: usize,
    /// How many values follow each origin, the earliest first.
    pub remaining: Vec<usize>,
    /// The steps in a year, and in a day or 1 if that is more.
    pub year: f64,
    pub day: f64,
}

impl Scene {
    pub fn draw(dice: &mut Dice) -> Self {
        use Pace::*;
        let pace = dice.pick(&[
            (Yearly, 9.0),
            (Quarterly, 8.0),
            (Monthly, 20.0),
            (Weekly, 14.0),
            (Daily, 26.0),
            (Intraday, 23.0),
        ]);
        let steps = [
            (10, 0.7),
            (30, 0.1),
            (60, 0.5),
            (300, 2.0),
            (600, 0.9),
            (900, 1.2),
            (1800, 1.6),
            (3600, 7.0),
            (10_800, 0.3),
            (21_600, 0.2),
        ];
        let (kind, step, seasons) = match pace {
            Yearly => (Unit::Month, 12, vec![1]),
            Quarterly => (Unit::Month, 3, vec![4]),
            Monthly => (Unit::Month, 1, vec![12]),
            Weekly => (Unit::Day, 7, vec![52]),
            Daily if dice.chance(0.07) => (Unit::Business, 1, vec![5]),
            Daily => (Unit::Day, 1, vec![7, 365]),
            Intraday => {
                let seconds: usize = dice.pick(&steps);
                (Unit::Time, seconds as u64 * SECOND, vec![86_400 / seconds, 7 * 86_400 / seconds])
            }
        };
        let frequency = Frequency { kind, step };
        let (year, day) = (frequency.steps_a_year(), (1.0 / frequency.days()).max(1.0));
        let (histories, horizons) = match pace {
            Yearly => ((10.0, 70.0), (4.0, 10.0)),
            Quarterly => ((12.0, 140.0), (4.0, 14.0)),
            Monthly => ((20.0, 330.0), (5.0, 26.0)),
            Weekly => ((50.0, 450.0), (6.0, 40.0)),
            Daily if dice.chance(0.14) => ((700.0, 2400.0), (150.0, 450.0)),
            Daily => ((if dice.chance(0.7) { 450.0 } else { 70.0 }, 2400.0), (10.0, 70.0)),
            Intraday if day <= 24.0 && dice.chance(0.15) => ((370.0 * day, 420.0 * day), (day, 30.0 * day)),
            Intraday => (
                ((14.0 * day).min(3000.0), (150.0 * day).min(9000.0)),
                (day.min(48.0), (30.0 * day).min(1000.0)),
            ),
        };
        let is_young = dice.chance(if pace == Monthly { 0.2 } else { 0.08 });
        let history = if is_young {
            dice.scale(if pace == Intraday { 12.0 } else { 3.0 }, 1.3 * histories.0)
        } else {
            dice.scale(histories.0, histories.1)
        };
        let horizon = if dice.chance(0.015) {
            dice.scale(horizons.1, 5.0 * horizons.1)
        } else {
            dice.scale(horizons.0, horizons.1)
        };
        let (history, horizon) = (history as usize, horizon as usize);
        // The origins of a long series share an adjustment, which costs more than all else.
        let (origins, spread) = match history {
            ..200 => (1, 0),
            200..450 => (2, history / 20),
            _ if pace == Intraday => (6, history / 8),
            _ => (3, history / 24),
        };
        let mut remaining: Vec<usize> = (0..origins)
            .map(|index| horizon + if index == 0 { spread } else { dice.count(0, spread) })
            .collect();
        remaining.sort_unstable_by(|a, b| b.cmp(a));

        let first_day = dice.count(0, 15_000) as i64;
        let start = match pace {
            Intraday => {
                Time { day: first_day, nanosecond: (dice.count(0, day as usize - 1) as u64 * step) as i64 }
            }
            Daily | Weekly => Time { day: first_day, nanosecond: 0 },
            // Early in a month, which names the start of its period.
            _ => Time { day: ((first_day / 92 * 3) as f64 * 30.4369) as i64 + 4, nanosecond: 0 },
        };
        let moments = Axis::new(frequency, start, 0).moments(0..history + remaining[0]);
        let days = if matches!(pace, Yearly | Quarterly) {
            0
        } else {
            (moments[moments.len() - 1].day - moments[0].day) as usize + 60
        };
        let holidays = invent_holidays(i64::from(moments[0].day) - 14, days, dice);
        Self { pace, frequency, start, moments, seasons, holidays, history, horizon, remaining, year, day }
    }

    pub fn len(&self) -> usize {
        self.moments.len()
    }

    /// The name of the holiday this many days after a step's first, or 0.
    pub fn holiday(&self, moment: &Moment, days: i32) -> usize {
        self.holidays.name((moment.day + days).into())
    }

    /// A step for something to happen at. Half are shortly before the first origin, where they matter most.
    pub fn some_step(&self, dice: &mut Dice) -> usize {
        let (near, anywhere) = (dice.own_scale(0.7, self.history as f64), dice.own_unit());
        if dice.own_unit() < 0.4 {
            self.history.saturating_sub(near.round() as usize)
        } else {
            (anywhere * self.len() as f64) as usize
        }
    }
}

pub fn time_of_year(moment: &Moment) -> f64 {
    (f64::from(moment.day_of_year) + f64::from(moment.time_of_day)) / 366.0
}

/// Some on fixed dates, most of those at the year's end; some on a weekday; and a cluster that moves as Easter does.
fn invent_holidays(first_day: i64, days: usize, dice: &mut Dice) -> Holidays {
    let mut dates = vec![(0, None), (359, None), (if dice.chance(0.5) { 360 } else { 358 }, None)];
    let on_weekdays = dice.uniform(0.0, 0.8);
    for _ in 0..dice.count(3, 8) {
        let weekday = dice.pick(&[(0, 5.0), (3, 1.0), (4, 1.0)]);
        dates.push((dice.count(10, 345) as u16, dice.chance(on_weekdays).then_some(weekday)));
    }
    let (has_moving, moves_off_weekends, salt) =
        (dice.chance(0.7), dice.chance(0.5), dice.count(0, 1 << 30) as u64);
    let calendar =
        Axis::new(Frequency { kind: Unit::Day, step: 1 }, Time { day: first_day, nanosecond: 0 }, 0)
            .moments(0..days);
    let mut names = vec![0; days + 60];
    for (index, moment) in calendar.iter().enumerate() {
        for (name, &(date, weekday)) in (4..).zip(&dates) {
            if weekday.map_or(moment.day_of_year == date, |weekday| {
                moment.weekday == weekday && (date..date + 7).contains(&moment.day_of_year)
            }) {
                names[index] = name;
                if moves_off_weekends && moment.is_weekend() {
                    names[index + 7 - usize::from(moment.weekday)] = name;
                }
            }
        }
        let earliest =
            || 80 + (esrnn_core::random::scramble(salt + (moment.day + 400) as u64 / 365) % 28) as u16;
        if has_moving && moment.weekday == 4 && (earliest()..earliest() + 7).contains(&moment.day_of_year) {
            (names[index], names[index + 3], names[index + 52]) = (1, 2, 3);
        }
    }
    Holidays { first_day, names }
}
