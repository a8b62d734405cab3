//! How misses become a forecast's spread.

use serde::{Deserialize, Serialize};

use crate::{Result, ensure};

/// An exponentially weighted mean absolute error, with a floor on output.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Spread {
    /// The weight of the latest miss.
    pub residual_alpha: f64,
    /// The least spread that is reported.
    pub min_scale: f64,
}

impl Spread {
    pub(super) fn check(self) -> Result<()> {
        let Self { residual_alpha, min_scale } = self;
        ensure!(
            residual_alpha > 0.0 && residual_alpha <= 1.0,
            "residual_alpha must be in (0, 1], got {residual_alpha}"
        );
        ensure!(min_scale > 0.0 && min_scale.is_finite(), "min_scale must be above 0, got {min_scale}");
        Ok(())
    }

    #[inline]
    pub(super) fn updated(self, error: f64, miss: f64) -> f64 {
        (1.0 - self.residual_alpha) * error + self.residual_alpha * miss.abs()
    }

    #[inline]
    pub(super) fn floored(self, error: f64) -> f64 {
        if error > self.min_scale { error } else { self.min_scale }
    }
}
