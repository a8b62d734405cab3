//! What the forecaster is given.

mod series;

pub use series::{Prepared, Series};
