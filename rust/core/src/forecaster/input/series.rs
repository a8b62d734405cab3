//! A series as it arrives, and in the units that the pipeline works in.

use crate::{Result, Status, ensure, stats};

/// The bits of a value that are dropped: half of them, or fewer if the series varies little about its level.
const DROPPED_BITS: f64 = 26.0;
/// Keeps the count of dropped bits from turning on rounding when the variation is a power of two.
const BITS_MARGIN: f64 = 0.3;

/// One series on a regular grid.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    /// NaN marks a missing value.
    pub values: &'a [f64],
    /// A row of regressors for each value and, to predict, for each step ahead. NaN is "as usual".
    pub regressors: &'a [f64],
}

impl<'a> Series<'a> {
    /// A series with no regressors.
    pub fn new(values: &'a [f64]) -> Self {
        Self { values, regressors: &[] }
    }

    /// Whether it can be forecast: it needs a finite value, and no infinity.
    pub fn status(&self) -> Status {
        match stats::range(self.values) {
            (low, high) if low.is_finite() && high.is_finite() => Status::Ok,
            (low, high) if low > high => Status::EmptySeries,
            _ => Status::NonFinite,
        }
    }

    pub(crate) fn check(all: &[Self], columns: usize, steps_ahead: usize) -> Result<()> {
        let shaped = all.iter().all(|one| one.regressors.len() == (one.values.len() + steps_ahead) * columns);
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
    pub regressors: &'a [f64],
    pub unit: f64,
}

impl<'a> Prepared<'a> {
    pub fn new(series: Series<'a>, columns: usize) -> std::result::Result<Self, Status> {
        let first = series.values.iter().position(|value| !value.is_nan()).ok_or(Status::EmptySeries)?;
        let mut values = series.values[first..].to_vec();
        // The copy is checked, since another thread may be writing to the original.
        match Series::new(&values).status() {
            Status::Ok => {}
            refusal => return Err(refusal),
        }
        let (low, high) = stats::range(&values);
        let unit = if low == 0.0 && high == 0.0 { 1.0 } else { high.max(-low) };
        // The searches and the training amplify rounding. Dropping the bits far below the series' own
        // variation makes the same series in other units the very same input.
        let variation = (high / unit - low / unit).max(f64::EPSILON);
        let dropped = (DROPPED_BITS + BITS_MARGIN + variation.log2()).clamp(0.0, DROPPED_BITS) as u32;
        let (half, kept) = ((1_u64 << dropped) / 2, u64::MAX << dropped);
        for value in &mut values {
            let rounded = f64::from_bits((*value / unit).to_bits().wrapping_add(half) & kept);
            *value = if value.is_nan() { f64::NAN } else { rounded };
        }
        Ok(Self { values, regressors: &series.regressors[first * columns..], unit })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prepared(values: &[f64]) -> std::result::Result<Vec<f64>, Status> {
        Prepared::new(Series::new(values), 0).map(|series| series.values)
    }

    #[test]
    fn a_series_starts_at_its_first_value_and_has_no_unit() {
        assert_eq!(prepared(&[f64::NAN, 3e-7, 1e-7, -7e-7]), prepared(&[3e11, 1e11, -7e11]));
        assert_eq!(prepared(&[f64::NAN]), Err(Status::EmptySeries));
        assert_eq!(prepared(&[1.0, f64::INFINITY]), Err(Status::NonFinite));
    }
}
