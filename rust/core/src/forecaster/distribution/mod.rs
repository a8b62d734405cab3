//! The uncertainty of a forecast: the pretrained network's [quantiles] or, in a model without one, [intervals].

mod calibration;
mod growth;
pub mod intervals;
pub mod quantiles;

pub use calibration::Calibration;
pub use growth::ErrorGrowth;
pub use intervals::Intervals;
