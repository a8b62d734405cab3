//! Sorting the rows of a long table into series.

use esrnn_core::grouping::{self, Ranked};
use esrnn_core::random::stable_hash;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::call::Call;

type Codes<'py> = PyReadonlyArray1<'py, u32>;

fn call(rows: usize) -> Call<'static> {
    Call { size: rows / 100, ..Call::default() }
}

#[pyfunction]
fn factorize<'py>(py: Python<'py>, keys: PyReadonlyArray1<i64>) -> PyResult<Bound<'py, PyTuple>> {
    let keys = keys.as_slice()?;
    let (codes, firsts) = call(keys.len()).run(py, |workers| grouping::factorize(keys, workers))?;
    (PyArray1::from_vec(py, codes), PyArray1::from_vec(py, firsts)).into_pyobject(py)
}

#[pyfunction]
fn sort_rows<'py>(
    py: Python<'py>,
    series: (Codes, Codes),
    times: (Codes, Codes),
) -> PyResult<Bound<'py, PyTuple>> {
    let series = Ranked { codes: series.0.as_slice()?, ranks: series.1.as_slice()? };
    let times = Ranked { codes: times.0.as_slice()?, ranks: times.1.as_slice()? };
    let sorted = call(series.codes.len()).run(py, |workers| grouping::sort_rows(series, times, workers))?;
    let order = sorted.order.map(|order| PyArray1::from_vec(py, order));
    (order, PyArray1::from_vec(py, sorted.offsets), PyArray1::from_vec(py, sorted.times), sorted.repeat)
        .into_pyobject(py)
}

#[pyfunction]
fn gather<'py>(
    py: Python<'py>,
    values: PyReadonlyArray1<f64>,
    order: Codes,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (values, order) = (values.as_slice()?, order.as_slice()?);
    Ok(PyArray1::from_vec(py, call(order.len()).run(py, |workers| grouping::gather(values, order, workers))?))
}

/// Four numbers for each series, end to end.
#[pyfunction]
fn spacing<'py>(
    py: Python<'py>,
    times: Codes,
    offsets: PyReadonlyArray1<i64>,
    positions: PyReadonlyArray1<i64>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (times, offsets, positions) = (times.as_slice()?, offsets.as_slice()?, positions.as_slice()?);
    let one = |ends: &[i64]| grouping::spacing(&times[ends[0] as usize..ends[1] as usize], positions);
    Ok(PyArray1::from_vec(py, call(0).run(py, |_| Ok(offsets.windows(2).flat_map(one).collect()))?))
}

/// A hash of each value's text, the same in every process.
#[pyfunction]
fn stable_hashes<'py>(values: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let hashes = values.iter().map(|value| Ok(stable_hash(value.str()?.to_string_lossy().as_bytes())));
    Ok(PyArray1::from_vec(values.py(), hashes.collect::<PyResult<_>>()?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: factorize, sort_rows, gather, spacing, stable_hashes);
    Ok(())
}
