//! A series as it arrives, and in the units that the pipeline works in.

use crate::{Result, Status, ensure, stats};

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

    pub(super) fn check(all: &[Self], columns: usize, steps_ahead: usize) -> Result<()> {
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
        let dropped = (26.3 + variation.log2()).clamp(0.0, 26.0) as u32;
        let (half, kept) = ((1_u64 << dropped) / 2, u64::MAX << dropped);
        for value in &mut values {
            let rounded = f64::from_bits((*value / unit).to_bits().wrapping_add(half) & kept);
            *value = if value.is_nan() { f64::NAN } else { rounded };
        }
        Ok(Self { values, regressors: &series.regressors[first * columns..], unit })
    }
}

/// Fills NaN by straight lines, and level at both ends.
pub fn interpolate(values: &mut [f64]) {
    let mut previous: Option<usize> = None;
    for t in 0..values.len() {
        if values[t].is_nan() {
            continue;
        }
        let (from, start) = previous.map_or((0, values[t]), |p| (p + 1, values[p]));
        for gap in from..t {
            values[gap] = start + (values[t] - start) * (gap + 1 - from) as f64 / (t + 1 - from) as f64;
        }
        previous = Some(t);
    }
    let (from, last) = previous.map_or((0, 0.0), |p| (p + 1, values[p]));
    values[from..].fill(last);
}
