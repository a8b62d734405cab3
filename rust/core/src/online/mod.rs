//! Models that learn one event at a time, and the scores and thresholds that turn their misses into alerts.
//!
//! A call that fails changes nothing: everything is computed first and committed last.

mod anomaly;
mod calibrator;
mod forecast;
mod rls;
mod score;
mod seasonal;
mod spread;
mod state;
mod stream;

pub use anomaly::{AnomalyDetector, Detection, DetectionColumns, detect_all};
pub use calibrator::Calibrator;
pub use forecast::{Forecast, Lookup};
pub use rls::Rls;
pub use score::Score;
pub use seasonal::{SeasonalModel, Smoothing};
pub use spread::Spread;
pub use state::Stored;
pub use stream::{learn_rows, learn_values, score_rows, score_values};
