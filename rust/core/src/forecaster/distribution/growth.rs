//! How the errors of exponential smoothing grow with the step.

use crate::forecaster::origin::Origin;
use crate::stats::mean;

/// Even a level that seems fixed drifts by this share of the variance each step.
const LEAST_DRIFT: f32 = 0.01;
/// The error of the estimates adds this many steps' worth of variance, over the number of values.
const ESTIMATED_PARAMETERS: f32 = 4.0;

/// What a fit says of its own uncertainty.
#[derive(Clone, Copy, Default)]
pub struct ErrorGrowth {
    /// The smoothing weight: the share of each error that stays in the level.
    alpha: f32,
    /// One over the number of values.
    inverse_length: f32,
    /// The missing values before the origin.
    gap: f32,
}

impl ErrorGrowth {
    pub fn new(origin: &Origin) -> Self {
        let alpha = mean(origin.used_fits().iter().map(|fit| fit.alpha)) as f32;
        Self { alpha, inverse_length: 1.0 / origin.fitted.len() as f32, gap: origin.gap() as f32 }
    }

    /// In units of the scale, `step` steps after the first.
    pub fn spread(self, step: usize) -> f32 {
        let (step, drift) = (step as f32 + self.gap, self.alpha.powi(2));
        ((1.0 + step * (drift + LEAST_DRIFT)) * (1.0 + (step + ESTIMATED_PARAMETERS) * self.inverse_length))
            .sqrt()
    }
}
