//! The building blocks of a residual corrector. Bad data is refused by value: `None` or zero.

mod arithmetic;
mod regression;

pub use arithmetic::{apply_bias, apply_correction, bias_mean, residual, scaled_window, window_scale};
pub use regression::{MAX_COLUMNS, Matrix, Regression, predict, ridge_regression};
