//! The drivers and statuses. Results are tuples, in the field order of the Python records.

use esrnn_core::backbone::{self, DriverForecast, Method, NO_ERROR, batch};
use esrnn_core::status::{STATUSES, Status, status_name};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::call::Call;
use crate::convert::{Integer, Ragged, Rows, Sequence, sequence_result};

/// The name of a status code, or "unknown".
///
/// Args:
///     status: A code, such as a result has.
///
/// Raises:
///     TypeError: If it is no integer.
///
/// Example:
///     >>> from esrnn.forecasting.contract import fc_status_name
///     >>> fc_status_name(301)
///     'empty_series'
#[pyfunction]
fn fc_status_name(status: Integer) -> &'static str {
    status_name(status.0)
}

/// "holt", "damped", "theta", or "unknown_method".
///
/// Args:
///     method_id: A driver's id.
///
/// Raises:
///     TypeError: If it is no integer.
///
/// Example:
///     >>> from esrnn.global_residual import esrnn_method_name
///     >>> esrnn_method_name(1)
///     'damped'
#[pyfunction]
fn esrnn_method_name(method_id: Integer) -> &'static str {
    Method::from_id(method_id.0).map_or(status_name(Status::Method as i64), Method::name)
}

/// Runs the driver with this id, or selects one. Returns the status, its name, whether there is a
/// forecast, the id, the length, the values, the MAE and the other fitted numbers.
#[pyfunction]
fn drive<'py>(
    py: Python<'py>,
    y: Sequence<'py>,
    method_id: Option<Integer>,
    horizon: Integer,
) -> PyResult<Bound<'py, PyTuple>> {
    let series: &[f64] = &y;
    let method = method_id.map(|id| Method::from_id(id.0).ok_or(Status::Method));
    let outcome = Call { size: series.len(), threads: Some(1), progress: None }.run(py, |_| {
        Ok(match method {
            Some(method) => method.and_then(|method| backbone::forecast(method, series, horizon.0)),
            None => backbone::select(series, horizon.0),
        })
    })?;
    let (status, id, fit, values) = match outcome {
        Ok(DriverForecast { method, fit, values }) => (Status::Ok, method as i64, fit, Some(values)),
        Err(status) => (status, -1, backbone::Fit::default(), None),
    };
    let mae = if values.is_some() || matches!(method, Some(Ok(_))) { fit.mae } else { NO_ERROR };
    let values = sequence_result(py, y.is_listed(), values)?;
    let numbers = (fit.alpha, fit.sse, fit.theta, fit.beta, fit.phi, fit.l0, fit.b0, fit.level, fit.trend);
    let name = status_name(status as i64);
    (status as i64, name, status == Status::Ok, id, series.len(), values, mae, numbers).into_pyobject(py)
}

/// `drive` for many series. Returns arrays of statuses, ids, MAEs and values.
#[pyfunction]
fn drive_many<'py>(
    py: Python<'py>,
    series: Rows<'py>,
    method_id: Option<Integer>,
    horizon: Integer,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyTuple>> {
    let series = series.slices();
    let size = series.iter().map(|y| y.len()).sum::<usize>() / 4;
    let batch = Call { size, threads, progress: None }.run(py, |workers| match method_id {
        Some(id) => batch::forecast(&series, id.0, horizon.0, workers),
        None => batch::select(&series, horizon.0, workers),
    })?;
    let (status, ids) = (PyArray1::from_vec(py, batch.status), PyArray1::from_vec(py, batch.method_id));
    let values = PyArray1::from_vec(py, batch.values).reshape([series.len(), batch.width])?;
    (status, ids, PyArray1::from_vec(py, batch.mae), values).into_pyobject(py)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: fc_status_name, esrnn_method_name, drive, drive_many);
    module.add("STATUS_CODES", STATUSES.iter().map(|status| (status.1, status.0)).collect::<Vec<_>>())?;
    module.add_class::<Ragged>()
}
