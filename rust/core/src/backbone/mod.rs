//! The Holt, Damped and Theta drivers. They are frozen: their numbers never change.

pub mod batch;
mod engine;
mod holt;
mod nelder_mead;
mod theta;
mod tile;

pub use engine::{fit_many, fit_one};
pub(crate) use {engine::fit_with, nelder_mead::Strategy};

use crate::{Status, stats};

/// The most values in a series.
pub const MAX_LENGTH: usize = 1 << 22;
/// The most steps in a forecast.
pub const MAX_HORIZON: usize = 65_536;
const WORK_BUDGET: u64 = 1 << 32;

/// A driver. Its discriminant is its public id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A linear trend.
    Holt,
    /// A trend that levels off.
    Damped,
    /// Simple smoothing, plus a share of the long-run slope.
    Theta,
}

impl Method {
    /// Every driver, in order of id.
    pub const ALL: [Self; 3] = [Self::Holt, Self::Damped, Self::Theta];

    /// The driver with this id.
    pub fn from_id(id: i64) -> Option<Self> {
        Self::ALL.get(usize::try_from(id).ok()?).copied()
    }

    /// `"holt"`, `"damped"` or `"theta"`.
    pub fn name(self) -> &'static str {
        ["holt", "damped", "theta"][self as usize]
    }

    /// The fewest values that it can fit.
    pub fn min_length(self) -> usize {
        if self == Self::Theta { 3 } else { 2 }
    }

    /// The first reason to refuse the input, if there is one.
    fn admit(self, y: &[f64], horizon: i64) -> Result<(), Status> {
        let passes = if self == Self::Theta { 3307 } else { 8000 };
        Err(match y.len() {
            0 => Status::EmptySeries,
            n if n > MAX_LENGTH => Status::DimensionTooLarge,
            _ if !stats::all_finite(y) => Status::NonFinite,
            _ if horizon <= 0 => Status::Horizon,
            _ if horizon > MAX_HORIZON as i64 => Status::DimensionTooLarge,
            n if horizon > n as i64 => Status::Horizon,
            n if n < self.min_length() => Status::InsufficientHistory,
            n if passes * n as u64 > WORK_BUDGET => Status::WorkBudget,
            _ => return Ok(()),
        })
    }
}

/// What a driver learned. Every driver's forecast is `level + trend·(φ + φ² + …)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The level's smoothing weight.
    pub alpha: f64,
    /// The trend's smoothing weight; 0 for Theta.
    pub beta: f64,
    /// The trend's damping; 1 unless Damped.
    pub phi: f64,
    /// Theta's θ; 0 for the others.
    pub theta: f64,
    /// The level before the first value; for Theta, the intercept of its line.
    pub l0: f64,
    /// The trend before the first value; for Theta, the slope of its line.
    pub b0: f64,
    /// The level after the last value.
    pub level: f64,
    /// The trend after the last value.
    pub trend: f64,
    /// The sum of squared one-step errors.
    pub sse: f64,
    /// The mean absolute one-step error, over all values but the first.
    pub mae: f64,
}

impl Fit {
    /// The forecast for step 1, 2, … without end.
    pub fn path(self) -> impl Iterator<Item = f64> {
        let (mut power, mut reach) = (1.0, 0.0);
        std::iter::repeat_with(move || {
            power *= self.phi;
            reach += power;
            self.level + self.trend * reach
        })
    }

    /// The forecast for one step, from 1. Unlike [`path`](Self::path), it costs the same at any distance.
    #[inline]
    pub fn forecast(self, step: usize) -> f64 {
        let is_damped = self.phi < 1.0 - 1e-9;
        let reach = if is_damped {
            self.phi * (1.0 - self.phi.powi(step.min(1 << 30) as i32)) / (1.0 - self.phi)
        } else {
            step as f64
        };
        self.level + self.trend * reach
    }

    /// The one-step forecast of each value of `y`, which starts where the fitted series did.
    pub fn one_step_values(self, y: &[f64]) -> impl Iterator<Item = f64> {
        let point = [self.alpha, self.beta, self.phi, self.l0, self.b0];
        let (mut level, mut trend) = (self.l0, self.b0);
        y.iter().enumerate().map(move |(t, &value)| {
            let error;
            if self.theta == 0.0 {
                (error, level, trend) = holt::step(&point, level, trend, value);
            } else if t == 0 {
                (error, level) = (0.0, theta::step(1.0, self.theta, 0.0, value, self.l0).1);
            } else {
                (error, level) =
                    theta::step(self.alpha, self.theta, level, value, self.l0 + self.b0 * t as f64);
            }
            value - error
        })
    }

    /// Refuses a fit that is missing, or is not finite over `horizon` steps.
    fn checked(fit: Option<Self>, horizon: usize) -> Result<Self, Status> {
        let fit = fit.ok_or(Status::AllUndefined)?;
        // Only a path that comes near overflow needs to be walked.
        let bounded = fit.level.abs() + fit.trend.abs() * (horizon as f64) < f64::MAX / 2.0;
        let finite = stats::all_finite(&[fit.l0, fit.b0, fit.theta, fit.sse, fit.mae])
            && (bounded || fit.path().take(horizon).all(f64::is_finite));
        if finite { Ok(fit) } else { Err(Status::NonFinite) }
    }
}

/// A driver's fit and forecast.
#[derive(Clone, Debug, PartialEq)]
pub struct DriverForecast {
    /// The driver.
    pub method: Method,
    /// What it learned.
    pub fit: Fit,
    /// One value for each step.
    pub values: Vec<f64>,
}

/// Fits `method` to `y` and forecasts `horizon` steps.
pub fn forecast(method: Method, y: &[f64], horizon: i64) -> Result<DriverForecast, Status> {
    method.admit(y, horizon)?;
    let fit = Fit::checked(fit_one(method, y), horizon as usize)?;
    Ok(DriverForecast { method, fit, values: fit.path().take(horizon as usize).collect() })
}

/// The candidate with the lowest error; of equals, the first.
pub fn lowest_error<T>(candidates: impl Iterator<Item = T>, error: impl Fn(&T) -> f64) -> Option<T> {
    candidates.reduce(|best, next| if error(&next) < error(&best) { next } else { best })
}

/// The forecast of the driver with the lowest in-sample MAE.
pub fn select(y: &[f64], horizon: i64) -> Result<DriverForecast, Status> {
    let fitted = Method::ALL.into_iter().filter_map(|method| forecast(method, y, horizon).ok());
    lowest_error(fitted, |forecast| forecast.fit.mae).ok_or(Status::AllUndefined)
}

/// The in-sample MAE that stands for "no driver ran": an unknown id, or nothing to select.
pub const NO_ERROR: f64 = -1.0;
