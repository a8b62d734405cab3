//! What the forecaster is given.

mod calendar;
mod holidays;
mod regressors;
mod series;

pub use calendar::{Axis, Frequency, Moment, Resolution, Time, Unit};
pub use holidays::{Event, EventSteps, Holidays};
pub use regressors::{Regressor, Scaled};
pub use series::{Prepared, Series};
