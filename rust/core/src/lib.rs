//! The numerics of esrnn, free of Python.
//!
//! | module | job |
//! |---|---|
//! | [`backbone`] | the frozen Holt, Damped and Theta drivers, one fit or millions |
//! | [`residual`] | residual arithmetic and ridge regression |
//!
//! The other modules are foundations that these share.
//!
//! ```
//! use esrnn_core::backbone::{Method, forecast};
//!
//! let result = forecast(Method::Holt, &[3.0, 5.0, 7.0, 9.0], 2).unwrap();
//! assert!((result.values[1] - 13.0).abs() < 1e-3);
//! ```

pub mod backbone;
pub mod error;
pub mod linalg;
pub mod residual;
pub mod simd;
pub mod stats;
pub mod status;
pub mod threads;

pub use error::{Error, Result};
pub use status::Status;
