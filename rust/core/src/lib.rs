//! The numerics of esrnn, free of Python.
//!
//! | module | job |
//! |---|---|
//! | [`backbone`] | the frozen Holt, Damped and Theta drivers, one fit or millions |
//! | [`residual`] | residual arithmetic and ridge regression |
//! | [`forecaster`] | the seasonal backbone with its shared corrector and intervals |
//! | [`hierarchy`] | sums of series, and forecasts and paths that add up |
//! | [`baseline`] | the seasonal naive forecast, which others are judged by |
//! | [`online`] | models that learn one event at a time, scores and calibration |
//! | [`esn`] | echo state networks |
//!
//! The other modules are foundations that these share.
//!
//! ```
//! use esrnn_core::backbone::{Method, forecast};
//!
//! let result = forecast(Method::Holt, &[3.0, 5.0, 7.0, 9.0], 2).unwrap();
//! assert!((result.values[1] - 13.0).abs() < 1e-3);
//! ```

#![warn(missing_docs)]

pub mod backbone;
pub mod baseline;
pub mod error;
pub mod esn;
pub mod forecaster;
pub mod grouping;
pub mod hierarchy;
pub mod linalg;
mod nn;
pub mod online;
pub mod random;
pub mod residual;
pub mod simd;
pub mod stats;
pub mod status;
pub mod storage;
pub mod threads;

pub use error::{Error, Result};
pub use status::Status;
