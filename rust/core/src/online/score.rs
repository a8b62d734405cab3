//! How far a value is from a forecast, and the values that are no further than a threshold.

use super::forecast::{Forecast, Lookup};
use crate::{Error, Result, ensure};

/// A nonconformity score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    /// The distance from the point forecast.
    Absolute,
    /// That distance over the spread.
    Scaled,
    /// The distance outside the central interval that misses this share; negative inside it.
    Cqr(f64),
}

impl Score {
    /// The score with this name. Only `"cqr"` reads `alpha`.
    pub fn parse(name: &str, alpha: Option<f64>) -> Result<Self> {
        match (name, alpha) {
            ("absolute", _) => Ok(Self::Absolute),
            ("scaled", _) => Ok(Self::Scaled),
            ("cqr", Some(alpha)) if alpha > 0.0 && alpha < 1.0 => Ok(Self::Cqr(alpha)),
            ("cqr", _) => Err(Error::Invalid("score 'cqr' needs alpha, a real number in (0, 1)".into())),
            _ => Err(Error::Invalid(format!("score must be 'absolute', 'scaled' or 'cqr', got {name:?}"))),
        }
    }

    /// The range that scores zero or less, and the size of one unit of score.
    fn band(self, forecast: &Forecast, lead: Option<u64>) -> std::result::Result<(f64, f64, f64), Lookup> {
        if let Self::Cqr(alpha) = self {
            return Ok((
                forecast.quantile(lead, alpha / 2.0)?,
                forecast.quantile(lead, 1.0 - alpha / 2.0)?,
                1.0,
            ));
        }
        let point = forecast.point(lead)?;
        let unit = if self == Self::Scaled { forecast.spread(lead)? } else { Some(1.0) };
        Ok((
            point,
            point,
            unit.ok_or_else(|| Error::Invalid("score 'scaled' needs a forecast with a scale".into()))?,
        ))
    }

    /// The score of `y` against a point forecast and its spread.
    #[inline]
    pub(super) fn of_miss(self, y: f64, (point, spread): (f64, f64)) -> f64 {
        (y - point).abs() / if self == Self::Scaled { spread } else { 1.0 }
    }

    /// The score of `y` at a lead.
    pub fn nonconformity(
        self,
        forecast: &Forecast,
        lead: Option<u64>,
        y: f64,
    ) -> std::result::Result<f64, Lookup> {
        let (low, high, unit) = self.band(forecast, lead)?;
        Ok(if let Self::Cqr(_) = self { (low - y).max(y - high) } else { self.of_miss(y, (low, unit)) })
    }

    /// The values that score at most `threshold`. An infinite one needs no forecast.
    pub fn interval(
        self,
        forecast: Option<&Forecast>,
        lead: Option<u64>,
        threshold: f64,
    ) -> std::result::Result<(f64, f64), Lookup> {
        ensure!(!threshold.is_nan(), "threshold must not be NaN");
        if threshold == f64::INFINITY {
            return Ok((f64::NEG_INFINITY, f64::INFINITY));
        }
        let (low, high, unit) =
            self.band(forecast.ok_or_else(|| Error::Invalid("forecast must be a Forecast".into()))?, lead)?;
        let (lower, upper) = (low - threshold * unit, high + threshold * unit);
        Ok(if lower <= upper { (lower, upper) } else { (low.midpoint(high), low.midpoint(high)) })
    }
}
