//! What a user chooses, and its limits.

use serde::{Deserialize, Serialize};

use super::input::Frequency;
use crate::{Result, ensure};

/// The most steps in a forecast.
pub const MAX_HORIZON: usize = 20_000;
/// The longest seasonal period: a week of seconds fits.
pub const MAX_SEASON: usize = 1_000_000;
/// The most regressor columns, with each category counted as one.
pub const MAX_REGRESSORS: usize = 256;
/// The most names of events, and of holidays.
pub const MAX_NAMES: usize = 128;
const MAX_PERIODS: usize = 4;
const MAX_EFFORT: f64 = 100.0;

/// How the three drivers become one path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backbone {
    /// Their mean.
    Mean,
    /// The one with the lowest in-sample error.
    Select,
    /// Holt alone.
    Holt,
    /// Damped alone.
    Damped,
    /// Theta alone.
    Theta,
}

/// What learns the backbone's errors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CorrectorChoice {
    /// The pretrained network, tuned and blended with trained ones as far as held-back origins favour.
    Auto,
    /// The network in the wheel, with no training.
    Pretrained,
    /// Nothing.
    None,
    /// One number for each step.
    Bias,
    /// Ridge regression, reweighted toward absolute error.
    Linear,
    /// Recurrent networks.
    Lstm,
    /// A fixed reservoir with a ridge readout.
    Esn,
}

/// The settings of a fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// Steps to forecast.
    pub horizon: usize,
    /// The step between values.
    pub frequency: Frequency,
    /// Seasonal periods, given or the calendar's. `[1]` is no season; none at all means that they are detected.
    pub seasons: Vec<usize>,
    /// Whether each series may add a period of its own. Without it, a single period may still gain a multiple.
    pub detect_seasons: bool,
    /// How many holidays have an effect of their own; `None` if there are no holidays.
    pub holiday_names: Option<usize>,
    /// How many kinds of event there are.
    pub event_names: usize,
    /// How the drivers are combined.
    pub backbone: Backbone,
    /// What corrects them.
    pub corrector: CorrectorChoice,
    /// For each regressor, its number of categories, or 0 if it is numeric.
    pub regressors: Vec<usize>,
    /// Scales the training budget.
    pub effort: f64,
    /// Whether to clip at zero; `None` clips the series that were never negative.
    pub nonnegative: Option<bool>,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Settings {
    /// The defaults.
    pub fn new(horizon: usize) -> Self {
        let (backbone, corrector) = (Backbone::Mean, CorrectorChoice::Auto);
        Self {
            horizon,
            seasons: Vec::new(),
            backbone,
            corrector,
            frequency: Frequency::default(),
            detect_seasons: true,
            holiday_names: None,
            event_names: 0,
            regressors: Vec::new(),
            effort: 1.0,
            nonnegative: None,
            seed: 0,
        }
    }

    /// Fails on a setting that is out of range.
    pub fn check(&self) -> Result<()> {
        let Self { horizon, seasons, effort, event_names, .. } = self;
        let regressors = &self
            .regressors
            .iter()
            .fold(0_usize, |sum, categories| sum.saturating_add(categories.saturating_sub(1).max(1)));
        ensure!(self.frequency.step > 0, "freq must be a step of at least 1");
        ensure!(*event_names <= MAX_NAMES, "events has {event_names} names; the limit is {MAX_NAMES}");
        ensure!(
            self.holiday_names.unwrap_or(0) <= MAX_NAMES,
            "at most {MAX_NAMES} holidays can have their own effect"
        );
        ensure!((1..=MAX_HORIZON).contains(horizon), "h must be from 1 to {MAX_HORIZON}, got {horizon}");
        check_periods(seasons)?;
        ensure!(
            *regressors <= MAX_REGRESSORS,
            "the regressors make {regressors} columns, one for each category; the limit is {MAX_REGRESSORS}"
        );
        ensure!(
            *effort > 0.0 && *effort <= MAX_EFFORT,
            "effort must be above 0 and at most {MAX_EFFORT}, got {effort}"
        );
        Ok(())
    }
}

pub(super) fn check_periods(periods: &[usize]) -> Result<()> {
    ensure!(
        periods.len() <= MAX_PERIODS && periods.iter().all(|period| (1..=MAX_SEASON).contains(period)),
        "season_length must be at most {MAX_PERIODS} periods, each from 1 to {MAX_SEASON}, got {periods:?}"
    );
    Ok(())
}
