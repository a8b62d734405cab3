//! The seasonal naive forecast of many histories.

use esrnn_core::baseline::{naive_scale, seasonal_naive};
use esrnn_core::ensure;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::Call;
use crate::convert::Sequence;

const TASK_HISTORIES: usize = 256;

/// For each history `values[start:end]`: its scale, then its forecast.
#[pyfunction]
fn naive_forecasts<'py>(
    py: Python<'py>,
    values: Sequence,
    starts: PyReadonlyArray1<i64>,
    ends: PyReadonlyArray1<i64>,
    period: usize,
    horizon: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (values, starts, ends) = (&*values, starts.as_slice()?, ends.as_slice()?);
    let table = Call { size: values.len() / 100, ..Call::default() }.run(py, |workers| {
        ensure!(period > 0, "season_length must be at least 1");
        let mut table = esrnn_core::error::zeros(&[starts.len(), horizon.saturating_add(1)])?;
        let tasks = table
            .chunks_mut(TASK_HISTORIES * (1 + horizon))
            .zip(starts.chunks(TASK_HISTORIES))
            .zip(ends.chunks(TASK_HISTORIES));
        workers.map(tasks, |((rows, starts), ends)| {
            for ((row, &start), &end) in rows.chunks_mut(1 + horizon).zip(starts).zip(ends) {
                let history = values.get(start as usize..end as usize).unwrap_or_default();
                row[0] = naive_scale(history, period);
                seasonal_naive(history, period, &mut row[1..]);
            }
        })?;
        Ok(table)
    })?;
    Ok(PyArray1::from_vec(py, table))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: naive_forecasts);
    Ok(())
}
