//! Python values as numbers and slices. Plain floats and arrays are read here; the rest goes
//! through `esrnn._arrays`.

use esrnn_core::residual::Matrix;
use numpy::{
    PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};

/// An integer. One beyond 64 bits becomes the nearest that fits, which every range check refuses.
pub struct Integer(pub i64);

impl FromPyObject<'_, '_> for Integer {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match value.extract() {
            Err(error) if PyErr::is_instance_of::<PyOverflowError>(&error, value.py()) => {
                Ok(Self(if value.lt(0)? { i64::MIN } else { i64::MAX }))
            }
            other => other.map(Self),
        }
    }
}

/// A real number. An integer beyond `f64` becomes infinite.
pub struct Number(pub f64);

#[inline]
fn plain_number(value: &Bound<'_, PyAny>) -> Option<f64> {
    match value.cast::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => value.is_instance_of::<PyInt>().then(|| value.extract().unwrap_or(f64::INFINITY)),
    }
}

impl FromPyObject<'_, '_> for Number {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        static AS_NUMBER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let unusual =
            || AS_NUMBER.import(value.py(), "esrnn._arrays", "as_number")?.call1((value,))?.extract();
        plain_number(&value).map_or_else(unusual, Ok).map(Self)
    }
}

/// A C-ordered float64 array of this rank; a copy only if `value` is not one.
fn as_array<'py>(value: &Bound<'py, PyAny>, rank: usize) -> PyResult<PyReadonlyArrayDyn<'py, f64>> {
    static AS_FLOATS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // A subclass may carry a mask.
    if value.get_type().is(NDARRAY.import(value.py(), "numpy", "ndarray")?)
        && let Ok(array) = value.cast::<PyArrayDyn<f64>>()
        && (array.ndim() == rank && array.is_c_contiguous() && array.is_aligned())
    {
        return Ok(array.try_readonly()?);
    }
    AS_FLOATS.import(value.py(), "esrnn._arrays", "as_floats")?.call1((value, rank))?.extract()
}

fn is_listed(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()
}

/// A sequence of numbers. Whether it was a list or tuple decides the type of results.
pub enum Sequence<'py> {
    Listed(Vec<f64>),
    Array(PyReadonlyArrayDyn<'py, f64>),
}

#[inline]
fn plain_numbers<'py>(items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>) -> Option<Vec<f64>> {
    let mut values = Vec::with_capacity(items.len());
    for item in items {
        values.push(plain_number(&item)?);
    }
    Some(values)
}

impl<'py> FromPyObject<'_, 'py> for Sequence<'py> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let plain = match (value.cast::<PyList>(), value.cast::<PyTuple>()) {
            (Ok(list), _) => plain_numbers(list.iter()),
            (_, Ok(tuple)) => plain_numbers(tuple.iter()),
            _ => return as_array(&value, 1).map(Self::Array),
        };
        Ok(Self::Listed(match plain {
            Some(values) => values,
            None => as_array(&value, 1)?.to_vec()?,
        }))
    }
}

impl std::ops::Deref for Sequence<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match self {
            Self::Listed(values) => values,
            Self::Array(array) => array.as_slice().unwrap_or_default(),
        }
    }
}

impl Sequence<'_> {
    pub fn is_listed(&self) -> bool {
        matches!(self, Self::Listed(_))
    }
}

/// A list or an array; empty for a refusal.
pub fn sequence_result(py: Python<'_>, listed: bool, values: Option<Vec<f64>>) -> PyResult<Bound<'_, PyAny>> {
    let values = values.unwrap_or_default();
    Ok(if listed { PyList::new(py, values)?.into_any() } else { PyArray1::from_vec(py, values).into_any() })
}

/// Rows of numbers, of any lengths.
pub enum Rows<'py> {
    Separate(Vec<Sequence<'py>>),
    Rectangular(PyReadonlyArrayDyn<'py, f64>),
    Ragged(Sequence<'py>, Vec<usize>),
}

impl<'py> FromPyObject<'_, 'py> for Rows<'py> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        static AS_ROWS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Ok(ragged) = value.cast::<Ragged>() {
            let (values, offsets) =
                (ragged.get().values.extract::<Sequence>(value.py())?, &ragged.get().offsets);
            check_offsets(offsets, values.len())?;
            return Ok(Self::Ragged(values, offsets.clone()));
        }
        let rows = match is_listed(&value) {
            true => value.to_owned(),
            false => AS_ROWS.import(value.py(), "esrnn._arrays", "as_rows")?.call1((value,))?,
        };
        if !is_listed(&rows) {
            return as_array(&rows, 2).map(Self::Rectangular);
        }
        rows.try_iter()?.map(|row| row?.extract()).collect::<PyResult<_>>().map(Self::Separate)
    }
}

impl Rows<'_> {
    pub fn slices(&self) -> Vec<&[f64]> {
        match self {
            Self::Separate(rows) => rows.iter().map(|row| &**row).collect(),
            Self::Rectangular(array) => {
                let (values, width) = (array.as_slice().unwrap_or_default(), array.shape()[1]);
                (0..array.shape()[0]).map(|row| &values[row * width..][..width]).collect()
            }
            Self::Ragged(values, offsets) => {
                offsets.windows(2).map(|ends| &values[ends[0]..ends[1]]).collect()
            }
        }
    }

    /// The rows as a matrix, joined in `joined` if need be; `None` if their lengths differ.
    pub fn matrix<'a>(&'a self, joined: &'a mut Vec<f64>) -> Option<Matrix<'a>> {
        if let Self::Rectangular(array) = self {
            return Some(Matrix {
                values: array.as_slice().ok()?,
                rows: array.shape()[0],
                columns: array.shape()[1],
            });
        }
        let rows = self.slices();
        let columns = rows.first().map_or(0, |row| row.len());
        rows.iter().all(|row| row.len() == columns).then_some(())?;
        *joined = rows.concat();
        Some(Matrix { values: joined, rows: rows.len(), columns })
    }
}

/// Rows, and whether they came as a list or tuple.
pub struct Table<'py>(pub Rows<'py>, pub bool);

impl<'py> FromPyObject<'_, 'py> for Table<'py> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(value.extract()?, is_listed(&value)))
    }
}

fn check_offsets(offsets: &[usize], values: usize) -> PyResult<()> {
    if offsets.first() == Some(&0) && offsets.last() == Some(&values) && offsets.is_sorted() {
        return Ok(());
    }
    Err(PyValueError::new_err(format!("offsets must start at 0, never fall, and end at the {values} values")))
}

/// Many series in one array: series `i` is `values[offsets[i]:offsets[i + 1]]`.
///
/// The offsets are copied and checked. Contiguous float64 values are read in place.
///
/// Args:
///     values: Every series, end to end.
///     offsets: Where each starts, then the number of values.
///
/// Raises:
///     ValueError: If the offsets fall, or do not span the values.
///
/// Example:
///     >>> from esrnn.batch import Ragged
///     >>> len(Ragged([1.0, 2.0, 3.0], [0, 1, 3]))
///     2
#[pyclass(frozen, module = "esrnn.batch")]
pub struct Ragged {
    #[pyo3(get)]
    values: Py<PyAny>,
    offsets: Vec<usize>,
}

#[pymethods]
impl Ragged {
    #[new]
    fn new(values: &Bound<'_, PyAny>, offsets: &Bound<'_, PyAny>) -> PyResult<Self> {
        let values = as_array(values, 1)?;
        let offsets = offsets.py().import("esrnn._arrays")?.call_method1("as_offsets", (offsets,))?;
        let offsets: PyReadonlyArray1<i64> = offsets.extract()?;
        // A negative offset wraps to one that is past the end.
        let offsets: Vec<usize> = offsets.as_slice()?.iter().map(|&offset| offset as usize).collect();
        check_offsets(&offsets, values.len())?;
        Ok(Self { values: values.as_any().clone().unbind(), offsets })
    }

    #[getter]
    fn offsets<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.offsets.iter().map(|&offset| offset as i64))
    }

    fn __len__(&self) -> usize {
        self.offsets.len() - 1
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Py<PyAny>, Bound<'py, PyArray1<i64>>) {
        (self.values.clone_ref(py), self.offsets(py))
    }
}
