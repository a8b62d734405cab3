//! `AnomalyDetector`'s state, and many series at once.

use esrnn_core::online::{self, DetectionColumns, Stored};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::{not_initialised, number, wrong};
use crate::call::{Call, OrRaise};
use crate::convert::Rows;

/// What a detector makes of one event. Its numbers are NaN until it has seen enough.
///
/// Example:
///     >>> from esrnn.online import AnomalyDetector
///     >>> AnomalyDetector().detect_one(1.0).anomaly
///     False
#[pyclass(frozen, get_all, module = "esrnn.online")]
pub struct Detection {
    /// How far the event lies beyond what is usual: 0 at its edge, and below 0 within it.
    score: f64,
    /// The score above which an event belongs to an incident.
    threshold: f64,
    /// Whether the event begins an incident.
    anomaly: bool,
    /// The forecast for the event.
    expected: f64,
    /// The least value that is an ordinary miss.
    lower: f64,
    /// The greatest.
    upper: f64,
}

#[pymethods]
impl Detection {
    fn __repr__(&self) -> String {
        let Self { score, threshold, expected, lower, upper, .. } = self;
        let anomaly = if self.anomaly { "True" } else { "False" };
        format!(
            "Detection(score={score:.3}, threshold={threshold:.3}, anomaly={anomaly}, expected={expected}, \
             lower={lower}, upper={upper})"
        )
    }
}

/// A finite number, or NaN for a missing one.
#[inline]
fn value(y: &Bound<'_, PyAny>) -> PyResult<f64> {
    let given = if y.is_none() { Some(f64::NAN) } else { number(y) };
    given.filter(|y| !y.is_infinite()).ok_or_else(|| wrong("y", "a finite real number, NaN or None", y))
}

/// The five rows of numbers and the flags that `work` fills, and what it returns.
fn detections<'py, R: Send + IntoPyObject<'py>>(
    py: Python<'py>,
    rows: usize,
    threads: Option<usize>,
    work: impl FnOnce(DetectionColumns, &esrnn_core::threads::Workers) -> esrnn_core::Result<R> + Send,
) -> PyResult<Bound<'py, PyTuple>> {
    let (numbers, flags) =
        (PyArray2::<f64>::zeros(py, [5, rows], false), PyArray1::<bool>::zeros(py, rows, false));
    let (mut number_slots, mut flag_slots) = (numbers.try_readwrite()?, flags.try_readwrite()?);
    let mut rest = number_slots.as_slice_mut()?;
    let own = std::array::from_fn(|_| rest.split_off_mut(..rows).unwrap_or_default());
    let columns = DetectionColumns { numbers: own, flags: flag_slots.as_slice_mut()? };
    let result =
        Call { size: rows / 4, threads, progress: None }.run(py, |workers| work(columns, workers))?;
    (&numbers, &flags, result).into_pyobject(py)
}

#[pyclass(subclass, module = "esrnn._core")]
pub struct Detector(Option<online::AnomalyDetector>);

impl Detector {
    #[inline]
    fn native(&self) -> PyResult<&online::AnomalyDetector> {
        self.0.as_ref().ok_or_else(not_initialised)
    }

    #[inline]
    fn native_mut(&mut self) -> PyResult<&mut online::AnomalyDetector> {
        self.0.as_mut().ok_or_else(not_initialised)
    }
}

#[pymethods]
impl Detector {
    #[new]
    #[pyo3(signature = (*_args, **_options))]
    fn new(_args: &Bound<'_, PyTuple>, _options: Option<&Bound<'_, PyDict>>) -> Self {
        Self(None)
    }

    fn _configure(&mut self, alpha: f64, season_length: Option<usize>, window: Option<u64>) -> PyResult<()> {
        self.0 = Some(online::AnomalyDetector::new(alpha, season_length, window).or_raise()?);
        Ok(())
    }

    #[getter]
    fn _settings(&self) -> PyResult<(f64, Option<usize>, u64)> {
        Ok(self.native()?.settings())
    }

    /// The number of values learned.
    #[getter]
    fn n_samples_seen(&self) -> PyResult<u64> {
        Ok(self.native()?.seen())
    }

    /// The season in use; 1 is none.
    #[getter]
    fn season_length_(&self) -> PyResult<usize> {
        Ok(self.native()?.period())
    }

    /// Scores the next step's value `y`, then learns it, and returns a `Detection`. NaN or `None` is a missing value.
    fn detect_one(&mut self, y: &Bound<'_, PyAny>) -> PyResult<Detection> {
        let found = self.native_mut()?.detect(value(y)?);
        let [expected, lower, upper] = found.expected;
        Ok(Detection {
            score: found.score,
            threshold: found.threshold,
            anomaly: found.is_anomaly,
            expected,
            lower,
            upper,
        })
    }

    /// The score that `detect_one(y)` would give. Nothing is learned.
    fn score_one(&self, y: &Bound<'_, PyAny>) -> PyResult<f64> {
        Ok(self.native()?.assess(value(y)?).score)
    }

    /// `detect_one(y)`, without its result.
    fn learn_one(&mut self, y: &Bound<'_, PyAny>) -> PyResult<()> {
        self.native_mut()?.detect(value(y)?);
        Ok(())
    }

    fn _skip(&mut self, steps: u64) -> PyResult<()> {
        self.native_mut().map(|detector| detector.skip(steps))
    }

    fn _detect_many<'py>(
        &mut self,
        py: Python<'py>,
        values: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (values, mut copy) = (values.as_slice()?, self.native()?.clone());
        let found = detections(py, values.len(), Some(1), |mut columns, workers| {
            copy.detect_many(values, None, &mut columns, workers)
        })?;
        self.0 = Some(copy);
        Ok(found)
    }

    /// Runs a copy over each series.
    fn _detect_all<'py>(
        &self,
        py: Python<'py>,
        series: Rows,
        steps: Option<PyReadonlyArray1<i64>>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (fresh, series) = (self.native()?, series.slices());
        let steps = steps.as_ref().map(|steps| steps.as_slice()).transpose()?;
        let rows = series.iter().map(|values| values.len()).sum();
        detections(py, rows, threads, |columns, workers| {
            online::detect_all(fresh, &series, steps, columns, workers)
        })
    }

    fn _dump(&self) -> PyResult<String> {
        self.native()?.to_text().or_raise()
    }

    fn _restore(&mut self, state: &str) -> PyResult<()> {
        self.0 = Some(Stored::from_text(state).or_raise()?);
        Ok(())
    }
}
