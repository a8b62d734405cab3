//! `esrnn.online`. The calls made once for each event are public as they are; Python adds the rest.

mod anomaly;
mod calibrator;
mod forecast;
mod regressor;
mod seasonal;

use esrnn_core::online::{Smoothing, Spread};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt};

/// The value of a Python or NumPy integer or float. One beyond `f64` is infinite.
#[inline]
fn number(value: &Bound<'_, PyAny>) -> Option<f64> {
    match value.cast_exact::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => unusual_number(value),
    }
}

fn unusual_number(value: &Bound<'_, PyAny>) -> Option<f64> {
    static NUMPY: [(PyOnceLock<Py<PyAny>>, &str); 3] =
        [(PyOnceLock::new(), "floating"), (PyOnceLock::new(), "integer"), (PyOnceLock::new(), "timedelta64")];
    let is = |kind: usize| {
        NUMPY[kind]
            .0
            .import(value.py(), "numpy", NUMPY[kind].1)
            .and_then(|class| value.is_instance(class))
            .unwrap_or(false)
    };
    let numeric =
        value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>() || is(0) || (is(1) && !is(2));
    numeric.then(|| {
        value
            .extract()
            .unwrap_or_else(|_| if value.lt(0).unwrap_or(false) { f64::NEG_INFINITY } else { f64::INFINITY })
    })
}

#[cold]
fn wrong(name: &str, expected: &str, value: &Bound<'_, PyAny>) -> PyErr {
    let shown = value.repr().map_or_else(|_| "a huge number".into(), |text| text.to_string());
    PyValueError::new_err(format!("{name} must be {expected}, got {shown:.60}"))
}

/// `value` as a float, or a `ValueError` that names it unless it is a finite number.
#[pyfunction]
#[inline]
fn real(name: &str, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    number(value)
        .filter(|number| number.is_finite())
        .ok_or_else(|| wrong(name, "a finite real number", value))
}

#[pyfunction]
fn unstable_beta(alpha: f64, gamma: f64, season_length: usize) -> f64 {
    Smoothing::unstable_beta(alpha, gamma, season_length)
}

fn spread((residual_alpha, min_scale): (f64, f64)) -> Spread {
    Spread { residual_alpha, min_scale }
}

#[cold]
fn not_initialised() -> PyErr {
    PyValueError::new_err("the model is not initialised; a subclass must call super().__init__()")
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    use forecast::{interval, nonconformity};
    crate::add_functions!(module: real, unstable_beta, nonconformity, interval);
    module.add_class::<anomaly::Detection>()?;
    module.add_class::<anomaly::Detector>()?;
    module.add_class::<calibrator::Calibrator>()?;
    module.add_class::<forecast::Forecast>()?;
    module.add_class::<regressor::Regressor>()?;
    module.add_class::<seasonal::SeasonalModel>()
}
