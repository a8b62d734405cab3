//! The model file, as bytes.

use esrnn_core::storage::{self, Array};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::call::{Call, OrRaise};

/// An array's name, dtype, shape and contents.
type Stored<Bytes> = (String, String, Vec<usize>, Bytes);
/// A file's version, description and arrays.
type Decoded<'py> = (u32, String, Vec<Stored<Bound<'py, PyBytes>>>);

#[pyfunction]
fn encode_model<'py>(
    py: Python<'py>,
    kind: &str,
    version: u32,
    model: &str,
    arrays: Vec<Stored<PyBackedBytes>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let borrowed = arrays.iter().map(|(name, dtype, shape, bytes)| Array {
        name: name.clone(),
        dtype: dtype.clone(),
        shape: shape.clone(),
        bytes,
    });
    let arrays: Vec<Array> = borrowed.collect();
    Ok(PyBytes::new(py, &Call::default().run(py, |_| storage::encode(kind, version, model, &arrays))?))
}

#[pyfunction]
fn decode_model<'py>(py: Python<'py>, kind: &str, newest: u32, file: &[u8]) -> PyResult<Decoded<'py>> {
    let (version, model, arrays) = py.detach(|| storage::decode(kind, newest, file)).or_raise()?;
    let stored = |array: Array| (array.name, array.dtype, array.shape, PyBytes::new(py, array.bytes));
    Ok((version, model, arrays.into_iter().map(stored).collect()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: encode_model, decode_model);
    Ok(())
}
