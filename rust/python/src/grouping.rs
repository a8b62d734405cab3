//! Sorting the rows of a long table into series.

use esrnn_core::grouping::{self, Ranked};
use esrnn_core::random::stable_hash;
use esrnn_core::threads::Workers;
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::call::Call;

type Codes<'py> = PyReadonlyArray1<'py, u32>;

pub fn call(rows: usize, threads: Option<usize>) -> Call<'static> {
    Call { size: rows / 100, threads, progress: None }
}

/// An array that `work` fills. NumPy allocates it, because it asks for huge pages, which fault far less.
pub fn filled<'py, T: Element + Send, R: Send>(
    py: Python<'py>,
    rows: usize,
    threads: Option<usize>,
    work: impl FnOnce(&mut [T], &Workers) -> esrnn_core::Result<R> + Send,
) -> PyResult<(Bound<'py, PyArray1<T>>, R)> {
    let array = PyArray1::zeros(py, rows, false);
    let mut writer = array.try_readwrite()?;
    let slots = writer.as_slice_mut()?;
    let result = call(rows, threads).run(py, |workers| work(slots, workers))?;
    Ok((array, result))
}

#[pyfunction]
fn factorize<'py>(
    py: Python<'py>,
    keys: PyReadonlyArray1<i64>,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyTuple>> {
    let keys = keys.as_slice()?;
    let (codes, firsts) =
        filled(py, keys.len(), threads, |codes, workers| grouping::factorize(keys, codes, workers))?;
    (codes, PyArray1::from_vec(py, firsts)).into_pyobject(py)
}

/// Text `row` of a column in Arrow's layout.
pub fn text_at<'a>(letters: &'a [u8], ends: &[i64], row: usize) -> &'a [u8] {
    letters.get(ends[row] as usize..ends[row + 1] as usize).unwrap_or_default()
}

#[pyfunction]
fn factorize_texts<'py>(
    py: Python<'py>,
    letters: PyReadonlyArray1<u8>,
    ends: PyReadonlyArray1<i64>,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyTuple>> {
    let (letters, ends) = (letters.as_slice()?, ends.as_slice()?);
    let (codes, firsts) = filled(py, ends.len().saturating_sub(1), threads, |codes, workers| {
        grouping::factorize_by(|row| text_at(letters, ends, row), codes, workers)
    })?;
    (codes, PyArray1::from_vec(py, firsts)).into_pyobject(py)
}

#[pyfunction]
fn sort_rows<'py>(
    py: Python<'py>,
    series: (Codes, Codes),
    times: (Codes, Codes),
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyTuple>> {
    let series = Ranked { codes: series.0.as_slice()?, ranks: series.1.as_slice()? };
    let times = Ranked { codes: times.0.as_slice()?, ranks: times.1.as_slice()? };
    let sorted =
        call(series.codes.len(), threads).run(py, |workers| grouping::sort_rows(series, times, workers))?;
    let order = sorted.order.map(|order| PyArray1::from_vec(py, order));
    (order, PyArray1::from_vec(py, sorted.offsets), PyArray1::from_vec(py, sorted.times), sorted.repeat)
        .into_pyobject(py)
}

#[pyfunction]
fn gather<'py>(
    py: Python<'py>,
    values: PyReadonlyArray1<f64>,
    order: Codes,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (values, order) = (values.as_slice()?, order.as_slice()?);
    Ok(filled(py, order.len(), threads, |slots, workers| grouping::gather(values, order, slots, workers))?.0)
}

/// Four numbers for each series, end to end.
#[pyfunction]
fn spacings<'py>(
    py: Python<'py>,
    times: Codes,
    offsets: PyReadonlyArray1<i64>,
    positions: PyReadonlyArray1<i64>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (times, offsets, positions) = (times.as_slice()?, offsets.as_slice()?, positions.as_slice()?);
    let all = Call::default().run(py, |_| Ok(grouping::spacings(times, offsets, positions)))?;
    Ok(PyArray1::from_vec(py, all.into_flattened()))
}

/// A hash of each value's text, the same in every process.
#[pyfunction]
fn stable_hashes<'py>(values: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let hashes = values.iter().map(|value| Ok(stable_hash(value.str()?.to_string_lossy().as_bytes())));
    Ok(PyArray1::from_vec(values.py(), hashes.collect::<PyResult<_>>()?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: factorize, factorize_texts, sort_rows, gather, spacings, stable_hashes);
    Ok(())
}
