//! The uncertainty of a forecast: the pretrained network's [quantiles] or, in a model without one, [intervals].
//! A [`Marginal`] tables either for one step, and a [`Dependence`] joins the steps into [paths].

mod bounds;
mod calibration;
mod dependence;
mod growth;
pub mod intervals;
pub mod marginal;
pub mod paths;
pub mod quantiles;

pub use bounds::Bounds;
pub use calibration::Calibration;
pub use dependence::Dependence;
pub use growth::ErrorGrowth;
pub use intervals::Intervals;
pub use marginal::Marginal;
