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
//! let forecasts = model.predict(&series, &Request::default(), &workers).unwrap();
//! assert!((forecasts.mean[3] - 13.0).abs() < 0.01);
//! ```

mod blend;
mod correctors;
mod detect;
mod features;
mod fit;
mod intervals;
mod origin;
mod predict;
mod regressors;
mod samples;
mod season;
mod series;
mod settings;
mod store;

use serde::{Deserialize, Serialize};

pub use fit::{POOL_SERIES, Score};
pub use origin::Approach;
pub use predict::{Forecasts, Report, Request};
pub use series::Series;
pub use settings::{Backbone, CorrectorChoice, MAX_HORIZON, MAX_REGRESSORS, MAX_SEASON, Settings};

/// A trained forecaster. It holds no series.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    settings: Settings,
    /// The cycles in use, shortest first: those given and those detected.
    periods: Vec<usize>,
    effects: Vec<regressors::Prior>,
    members: Vec<blend::Member>,
    intervals: intervals::Intervals,
    scores: Vec<Score>,
}

impl Model {
    /// What it was fitted with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The seasonal periods in use, shortest first.
    pub fn periods(&self) -> &[usize] {
        &self.periods
    }

    /// How the backbone, each corrector and their blend did on held-back origins.
    pub fn scores(&self) -> &[Score] {
        &self.scores
    }
}
