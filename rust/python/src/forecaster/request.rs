//! What a forecast is asked for, read from a dict.

use esrnn_core::forecaster::{self, Breakdown, PointForecast};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    pub horizon: usize,
    point: String,
    quantiles: Vec<f64>,
    breakdown: Option<String>,
    moments: bool,
    total: bool,
    paths: usize,
    seed: u64,
}

pub fn breakdown(name: Option<String>) -> PyResult<Option<Breakdown>> {
    Ok(Some(match name.as_deref() {
        None => return Ok(None),
        Some("summary") => Breakdown::Summary,
        Some("detail") => Breakdown::Detail,
        Some("plain") => Breakdown::Plain { shares_holidays: false },
        Some("plain but holidays") => Breakdown::Plain { shares_holidays: true },
        Some(other) => return Err(PyValueError::new_err(format!("there is no breakdown {other:?}"))),
    }))
}

impl Request {
    pub fn for_core(self) -> PyResult<forecaster::Request> {
        let Self { quantiles, moments, total, paths, seed, .. } = self;
        let point = match &*self.point {
            "median" => PointForecast::Median,
            "mean" => PointForecast::Mean,
            _ => PointForecast::Auto,
        };
        let (horizon, breakdown) = (Some(self.horizon), breakdown(self.breakdown)?);
        Ok(forecaster::Request { horizon, point, quantiles, breakdown, moments, total, paths, seed })
    }
}
