//! The forecaster: a seasonal backbone for each series, and one corrector for them all.
//!
//! [`Model::fit`] refits the backbone at many past origins, trains correctors on what it got wrong
//! there, and blends them on origins that were held back. [`Model::predict`] runs the same steps at
//! each series' end.
//!
//! ```
//! use esrnn_core::forecaster::{Model, Request, Series, Settings};
//! use esrnn_core::threads::Workers;
//!
//! let values: Vec<f64> = (0..40).map(|t| 10.0 + f64::from(t % 4)).collect();
//! let (series, workers) = ([Series::new(&values)], Workers::new(None));
//! let model = Model::fit(Settings { seasons: vec![4], ..Settings::new(4) }, &series, &workers).unwrap();
//! let prediction = model.predict(&series, &Request::default(), &workers).unwrap();
//! assert!((prediction.tables.point[3] - 13.0).abs() < 0.05);
//! ```

mod adjust;
mod components;
mod correctors;
mod distribution;
mod effects;
mod features;
mod fitted;
mod format;
mod input;
mod model;
mod origin;
mod outlook;
mod predict;
mod request;
mod settings;
mod train;

pub use adjust::Part;
pub use adjust::contrasts::Cause;
pub use components::Breakdown;
pub use correctors::pretrained::Pretrained;
pub use effects::{Effect, Effects};
pub use features::pretrained::Example;
pub use fitted::Fitted;
pub use format::{FORMAT_VERSION, Stored};
pub use input::{Axis, Event, Frequency, Holidays, Moment, Series, Time, Unit};
pub use model::{Model, Score};
pub use origin::Approach;
pub use request::{MAX_SAMPLED, PointForecast, Prediction, Report, Request, Tables};
pub use settings::{Backbone, CorrectorChoice, MAX_HORIZON, MAX_NAMES, MAX_REGRESSORS, MAX_SEASON, Settings};

pub use train::{Descent, Lesson, POOL_SERIES};
