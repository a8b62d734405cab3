//! A series as it arrives, and in the units that the pipeline works in.

use std::ops::Range;

use super::holidays::event_steps;
use super::{Axis, Event, EventSteps, Frequency, Holidays, Time};
use crate::{Result, Status, ensure, stats};

/// The bits of a value that are dropped: half of them, or fewer if the series varies little about its level.
const DROPPED_BITS: f64 = 26.0;
/// Keeps the count of dropped bits from turning on rounding when the variation is a power of two.
const BITS_MARGIN: f64 = 0.3;
/// The variation is this many times the median of this many changes, which no outlier moves.
const VARIATION_PER_CHANGE: f64 = 16.0;
const MEASURED_CHANGES: usize = 15;
/// Leading zeros are dropped if their chance is under this, once this many values follow them.
const LAUNCH_CHANCE: f64 = 1e-5;
const LEAST_SINCE_LAUNCH: usize = 6;

/// One series on a regular grid.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    /// NaN marks a missing value.
    pub values: &'a [f64],
    /// A row of regressors for each value and, to predict, for each step ahead. NaN, or no rows at all, is "as usual".
    pub regressors: &'a [f64],
    /// Its first time. Without one, a model that knows the calendar does without it.
    pub start: Option<Time>,
    /// Those of its country, past and future.
    pub holidays: Option<&'a Holidays>,
    /// Its events, past and future: those that all series have, and its own.
    pub events: [&'a [Event]; 2],
    /// The code of its category in each static column.
    pub statics: &'a [u32],
    /// The least and the greatest value that it can take.
    pub bounds: [f64; 2],
    /// Names its stream of random numbers, so that its paths are the same in any company.
    pub key: u64,
}

impl<'a> Series<'a> {
    /// A series of which nothing else is known.
    pub fn new(values: &'a [f64]) -> Self {
        Self {
            values,
            regressors: &[],
            start: None,
            holidays: None,
            events: [&[]; 2],
            statics: &[],
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
            key: 0,
        }
    }

    /// Whether it can be forecast: it needs a finite value, no infinity, and none beyond its bounds.
    pub fn status(&self) -> Status {
        match stats::range(self.values) {
            (low, high) if low > high => Status::EmptySeries,
            (low, high) if low.is_infinite() || high.is_infinite() => Status::NonFinite,
            (low, high) if low < self.bounds[0] || high > self.bounds[1] => Status::ParamRange,
            _ => Status::Ok,
        }
    }

    pub(crate) fn check(all: &[Self], columns: usize, steps_ahead: usize) -> Result<()> {
        let shaped = all
            .iter()
            .all(|one| [0, (one.values.len() + steps_ahead) * columns].contains(&one.regressors.len()));
        ensure!(
            shaped,
            "each series needs {columns} regressors for each value and for {steps_ahead} steps ahead"
        );
        Ok(())
    }
}

/// A series from its first known value on, in units of its largest.
///
/// Every origin takes its own scale from its own past, so the unit tells it nothing. It only keeps
/// huge and tiny series from overflowing.
pub struct Prepared<'a> {
    pub values: Vec<f64>,
    pub unit: f64,
    pub axis: Axis,
    pub holidays: Option<&'a Holidays>,
    pub events: Vec<EventSteps>,
    pub statics: &'a [u32],
    regressors: &'a [f64],
    columns: usize,
}

impl<'a> Prepared<'a> {
    pub fn new(
        series: Series<'a>,
        columns: usize,
        frequency: Frequency,
    ) -> std::result::Result<Self, Status> {
        let first = series.values.iter().position(|value| !value.is_nan()).ok_or(Status::EmptySeries)?;
        let mut values = series.values[first..].to_vec();
        // The copy is checked, since another thread may be writing to the original.
        match (Series { values: &values, ..series }).status() {
            Status::Ok => {}
            refusal => return Err(refusal),
        }
        let (low, high) = stats::range(&values);
        let unit = if low == 0.0 && high == 0.0 { 1.0 } else { high.max(-low) };
        // The searches and the training amplify rounding. Dropping the bits far below the series' own
        // variation makes the same series in other units the very same input.
        let variation = (VARIATION_PER_CHANGE * typical_change(&values, unit)).max(f64::EPSILON);
        let dropped = (DROPPED_BITS + BITS_MARGIN + variation.log2()).clamp(0.0, DROPPED_BITS) as u32;
        let (half, kept) = ((1_u64 << dropped) / 2, u64::MAX << dropped);
        for value in &mut values {
            let rounded = f64::from_bits((*value / unit).to_bits().wrapping_add(half) & kept);
            *value = if value.is_nan() { f64::NAN } else { rounded };
        }
        let Series { holidays, statics, .. } = series;
        let (axis, regressors) = (
            Axis::new(frequency, series.start.unwrap_or_default(), first),
            series.regressors.get(first * columns..).unwrap_or_default(),
        );
        Ok(Self {
            values,
            unit,
            axis,
            holidays,
            events: event_steps(series.events.into_iter().flatten(), &axis),
            statics,
            regressors,
            columns,
        })
    }

    /// Those of `series` that can be forecast.
    pub fn usable(series: &[Series<'a>], columns: usize, frequency: Frequency) -> Vec<Self> {
        series.iter().filter_map(|&one| Self::new(one, columns, frequency).ok()).collect()
    }

    /// One regressor at these steps; NaN past those that were given.
    pub fn regressor(&self, column: usize, steps: Range<usize>) -> impl Iterator<Item = f64> {
        steps.map(move |t| self.regressors.get(t * self.columns + column).copied().unwrap_or(f64::NAN))
    }

    /// Of the first `length` steps, at most `memory` that start and end with a known value and follow any launch.
    pub fn recent(&self, length: usize, memory: usize) -> Range<usize> {
        let end = self.values[..length].iter().rposition(|value| !value.is_nan()).map_or(1, |last| last + 1);
        let start = end.saturating_sub(memory);
        let start = start + self.values[start..].iter().position(|value| !value.is_nan()).unwrap_or(0);
        start + launch(&self.values[start..end])..end
    }
}

/// The median change among the first values that differ, in `unit`s. A later value may not decide an earlier one's bits.
fn typical_change(values: &[f64], unit: f64) -> f64 {
    let changes = values.windows(2).map(|pair| (pair[1] / unit - pair[0] / unit).abs());
    stats::median(&mut changes.filter(|change| *change > 0.0).take(MEASURED_CHANGES).collect::<Vec<_>>())
}

/// Where a series starts, if it opens with more zeros than its later rate of sales could explain.
fn launch(y: &[f64]) -> usize {
    let first = y.iter().position(|value| *value != 0.0 && !value.is_nan()).unwrap_or(0);
    if first == 0 || y.len() - first < LEAST_SINCE_LAUNCH {
        return 0;
    }
    // The chance that every sale would come after them, if all steps were alike.
    let (sales, since) = (y[first..].iter().filter(|value| **value != 0.0).count(), y.len() - first);
    let mut chance = 1.0;
    let is_unlikely = (0..sales).any(|drawn| {
        chance *= (since - drawn) as f64 / (y.len() - drawn) as f64;
        chance < LAUNCH_CHANCE
    });
    if is_unlikely { first } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prepared(values: &[f64]) -> std::result::Result<Vec<f64>, Status> {
        Prepared::new(Series::new(values), 0, Frequency::default()).map(|series| series.values)
    }

    #[test]
    fn a_series_starts_at_its_first_value_and_has_no_unit() {
        assert_eq!(prepared(&[f64::NAN, 3e-7, 1e-7, -7e-7]), prepared(&[3e11, 1e11, -7e11]));
        assert_eq!(prepared(&[f64::NAN]), Err(Status::EmptySeries));
        assert_eq!(prepared(&[1.0, f64::INFINITY]), Err(Status::NonFinite));
    }
}
