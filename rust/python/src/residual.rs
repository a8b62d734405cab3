//! Residual arithmetic and ridge. The small functions are public as they are: a wrapper would double their time.
#![allow(non_snake_case)] // The matrix is `X` in Python.

use esrnn_core::residual;
use pyo3::prelude::*;

use crate::call::Call;
use crate::convert::{Number, Sequence, Table, sequence_result};

type Values<'py> = PyResult<Bound<'py, PyAny>>;

/// The mean of the absolute values; 0.0 if there are none.
///
/// Args:
///     window: Recent values.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.global_residual import esrnn_window_scale
///     >>> esrnn_window_scale([2, -4])
///     3.0
#[pyfunction]
fn esrnn_window_scale(window: Sequence) -> f64 {
    residual::window_scale(&window)
}

/// Each value over `scale`, then `step_frac`. Empty if `scale <= 0` or anything is non-finite.
///
/// Args:
///     window: Recent values.
///     scale: What divides them.
///     step_frac: The step over the horizon.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.global_residual import esrnn_scaled_window
///     >>> esrnn_scaled_window([2, 4], 2, 0.5)
///     [1.0, 2.0, 0.5]
#[pyfunction]
fn esrnn_scaled_window<'py>(
    py: Python<'py>,
    window: Sequence,
    scale: Number,
    step_frac: Number,
) -> Values<'py> {
    sequence_result(py, window.is_listed(), residual::scaled_window(&window, scale.0, step_frac.0))
}

/// `actual - forecast`. Empty on unequal lengths or a non-finite value.
///
/// Args:
///     actual: What happened.
///     forecast: What was forecast.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.global_residual import esrnn_residual
///     >>> esrnn_residual([5, 7], [4, 8])
///     [1.0, -1.0]
#[pyfunction]
fn esrnn_residual<'py>(py: Python<'py>, actual: Sequence, forecast: Sequence) -> Values<'py> {
    sequence_result(py, actual.is_listed(), residual::residual(&actual, &forecast))
}

/// `backbone + residual_hat`. Empty on unequal lengths or a non-finite value.
///
/// Args:
///     backbone: A driver's forecast.
///     residual_hat: The predicted residuals.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.global_residual import esrnn_apply_correction
///     >>> esrnn_apply_correction([4, 8], [1, -1])
///     [5.0, 7.0]
#[pyfunction]
fn esrnn_apply_correction<'py>(py: Python<'py>, backbone: Sequence, residual_hat: Sequence) -> Values<'py> {
    sequence_result(py, backbone.is_listed(), residual::apply_correction(&backbone, &residual_hat))
}

/// The mean residual; 0.0 if there are none or one is non-finite.
///
/// Args:
///     residuals: Actual values less their forecasts.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.bias_correction import esrnn_bias_mean
///     >>> esrnn_bias_mean([2, 7])
///     4.5
#[pyfunction]
fn esrnn_bias_mean(residuals: Sequence) -> f64 {
    residual::bias_mean(&residuals)
}

/// `backbone + bias`. Empty if anything is non-finite.
///
/// Args:
///     backbone: A driver's forecast.
///     bias: What is added to each step.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.bias_correction import esrnn_apply_bias
///     >>> esrnn_apply_bias([4, 8], 0.5)
///     [4.5, 8.5]
#[pyfunction]
fn esrnn_apply_bias<'py>(py: Python<'py>, backbone: Sequence, bias: Number) -> Values<'py> {
    sequence_result(py, backbone.is_listed(), residual::apply_bias(&backbone, bias.0))
}

/// Coefficients, intercept, R² and residuals.
#[pyfunction]
fn ridge<'py>(
    py: Python<'py>,
    X: Table,
    y: Sequence,
    alpha: Number,
) -> PyResult<(Bound<'py, PyAny>, f64, f64, Bound<'py, PyAny>)> {
    let mut joined = Vec::new();
    let (matrix, y) = (X.0.matrix(&mut joined), &*y);
    let size = matrix.map_or(0, |x| x.values.len() * x.columns / 20_000);
    let fit = Call { size, ..Call::default() }
        .run(py, |workers| Ok(matrix.and_then(|x| residual::ridge_regression(x, y, alpha.0, workers))))?
        .unwrap_or_default();
    let coefficients = sequence_result(py, X.1, Some(fit.coefficients))?;
    Ok((coefficients, fit.intercept, fit.r_squared, sequence_result(py, X.1, Some(fit.residuals))?))
}

fn linear(x: &Table, coefficients: &[f64], intercept: f64) -> Option<Vec<f64>> {
    residual::predict(x.0.matrix(&mut Vec::new())?, coefficients, intercept)
}

/// `X @ coefficients + intercept`. Empty on a width mismatch, ragged rows or a non-finite value.
///
/// Args:
///     X: A row of features for each value.
///     coefficients: One for each feature.
///     intercept: The constant.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.regression import predict
///     >>> predict([[1, 2]], [10, 1], 0.5)
///     [12.5]
#[pyfunction]
fn predict<'py>(py: Python<'py>, X: Table, coefficients: Sequence, intercept: Number) -> Values<'py> {
    sequence_result(py, X.1, linear(&X, &coefficients, intercept.0))
}

/// `backbone + predict(X, coefficients, intercept)`. Empty if either step refuses.
///
/// Args:
///     backbone: A driver's forecast.
///     X: A row of features for each value.
///     coefficients: One for each feature.
///     intercept: The constant.
///
/// Raises:
///     TypeError: If an argument has the wrong type. Bad values are refused in the result.
///
/// Example:
///     >>> from esrnn.per_frequency import esrnn_apply_linear_correction
///     >>> esrnn_apply_linear_correction([100], [[1, 2]], [10, 1], 0.5)
///     [112.5]
#[pyfunction]
fn esrnn_apply_linear_correction<'py>(
    py: Python<'py>,
    backbone: Sequence,
    X: Table,
    coefficients: Sequence,
    intercept: Number,
) -> Values<'py> {
    let predicted = linear(&X, &coefficients, intercept.0);
    sequence_result(
        py,
        backbone.is_listed(),
        predicted.and_then(|hat| residual::apply_correction(&backbone, &hat)),
    )
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: esrnn_window_scale, esrnn_scaled_window, esrnn_residual, esrnn_apply_correction);
    crate::add_functions!(module: esrnn_bias_mean, esrnn_apply_bias, ridge, predict, esrnn_apply_linear_correction);
    Ok(())
}
