//! Dense linear algebra: one product kernel, and the one ridge solver built on it.

mod cholesky;
mod dots;
mod gemm;
mod ridge;

pub(crate) use cholesky::{Cholesky, Upper};
pub use dots::{add_dots, lagged_products};
pub use gemm::{Strided, multiply, multiply_add, multiply_further};
pub use ridge::{Linear, Moments, Ridge};
