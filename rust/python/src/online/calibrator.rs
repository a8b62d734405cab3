//! The window and the working level of `ScoreCalibrator`.

use esrnn_core::online::{self, Stored};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::OrRaise;

#[pyclass(module = "esrnn._core")]
pub struct Calibrator(online::Calibrator);

#[pymethods]
impl Calibrator {
    #[new]
    fn new(alpha: f64, window: usize, gamma: f64) -> PyResult<Self> {
        online::Calibrator::new(alpha, window, gamma).map(Self).or_raise()
    }

    #[getter]
    fn settings(&self) -> (f64, usize, f64) {
        self.0.settings()
    }

    fn threshold(&self) -> f64 {
        self.0.threshold()
    }

    fn update(&mut self, score: f64, issued: Option<f64>) {
        self.0.update(score, issued);
    }

    fn p_value(&self, score: f64) -> f64 {
        self.0.p_value(score)
    }

    fn thresholds<'py>(
        &mut self,
        py: Python<'py>,
        scores: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, self.0.thresholds(scores.as_slice()?)))
    }

    fn dump(&self) -> PyResult<String> {
        self.0.to_text().or_raise()
    }

    #[staticmethod]
    fn restore(state: &str) -> PyResult<Self> {
        Stored::from_text(state).map(Self).or_raise()
    }
}
