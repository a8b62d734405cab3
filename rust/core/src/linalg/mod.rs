//! Dense linear algebra: one product kernel, and the one ridge solver built on it.

mod cholesky;
mod gemm;
mod ridge;

pub use gemm::{Strided, multiply, multiply_add};
pub use ridge::{Linear, Moments, Ridge};
