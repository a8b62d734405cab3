//! Windows, residuals and biases.

use crate::stats::{all_finite, mean};

/// A sum, difference or quotient with a non-finite term is itself non-finite, so checking the
/// output refuses bad input and overflow alike.
pub(super) fn finite(values: impl Iterator<Item = f64>) -> Option<Vec<f64>> {
    Some(values.collect::<Vec<_>>()).filter(|values| all_finite(values))
}

fn pairwise(a: &[f64], b: &[f64], operation: impl Fn(f64, f64) -> f64) -> Option<Vec<f64>> {
    (a.len() == b.len()).then_some(())?;
    finite(a.iter().zip(b).map(|(&a, &b)| operation(a, b)))
}

/// The mean absolute value: zero if the window is empty or the sum overflows, non-finite if the window is.
pub fn window_scale(window: &[f64]) -> f64 {
    let scale = mean(window.iter().map(|value| value.abs()));
    if scale.is_finite() || !all_finite(window) { scale } else { 0.0 }
}

/// Each value over `scale`, then `step_frac`.
pub fn scaled_window(window: &[f64], scale: f64, step_frac: f64) -> Option<Vec<f64>> {
    (scale > 0.0 && scale.is_finite()).then_some(())?;
    finite(window.iter().map(|value| value / scale).chain([step_frac]))
}

/// `actual − forecast`.
pub fn residual(actual: &[f64], forecast: &[f64]) -> Option<Vec<f64>> {
    pairwise(actual, forecast, |actual, forecast| actual - forecast)
}

/// `backbone + residual_hat`.
pub fn apply_correction(backbone: &[f64], residual_hat: &[f64]) -> Option<Vec<f64>> {
    pairwise(backbone, residual_hat, |backbone, residual| backbone + residual)
}

/// The mean residual, or zero, the neutral correction, if there is no finite one.
pub fn bias_mean(residuals: &[f64]) -> f64 {
    Some(mean(residuals.iter().copied())).filter(|bias| bias.is_finite()).unwrap_or(0.0)
}

/// `backbone + bias`.
pub fn apply_bias(backbone: &[f64], bias: f64) -> Option<Vec<f64>> {
    finite(backbone.iter().map(|value| value + bias))
}
