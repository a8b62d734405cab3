//! The uncertainty of a forecast.

mod calibration;
mod growth;
pub mod intervals;

pub use calibration::Calibration;
pub use growth::ErrorGrowth;
pub use intervals::Intervals;
