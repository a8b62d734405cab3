//! Recursive least squares with forgetting. The covariance is held as U·diag(D)·Uᵀ, and D is capped so
//! that it cannot wind up along directions that the data stop exploring.

use serde::{Deserialize, Serialize};

use super::{Forecast, Spread, Stored};
use crate::stats::all_finite;
use crate::{Error, Result, ensure};

const MAX_COVARIATES: usize = 4096;

/// What an event changes. An update is built in a second copy, and the two are swapped if it is finite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Factors {
    weights: Vec<f64>,
    diagonal: Vec<f64>,
    /// U above its diagonal, column by column.
    upper: Vec<f64>,
}

/// A linear regression that is updated one event at a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rls {
    forgetting: f64,
    delta: f64,
    fit_intercept: bool,
    spread: Spread,
    /// Sorted; empty until the first event.
    names: Vec<String>,
    seen: u64,
    error: f64,
    factors: Factors,
    #[serde(skip)]
    spare: Factors,
    #[serde(skip)]
    gains: Vec<f64>,
}

impl Rls {
    /// A model that has seen nothing.
    pub fn new(forgetting: f64, delta: f64, fit_intercept: bool, spread: Spread) -> Result<Self> {
        let (names, factors, spare, gains) = Default::default();
        let model = Self {
            forgetting,
            delta,
            fit_intercept,
            spread,
            names,
            seen: 0,
            error: 0.0,
            factors,
            spare,
            gains,
        };
        model.check().map(|()| model)
    }

    /// The forgetting, the delta, whether there is an intercept, and the spread that it was made with.
    pub fn settings(&self) -> (f64, f64, bool, Spread) {
        (self.forgetting, self.delta, self.fit_intercept, self.spread)
    }

    /// The covariates, in the order that rows give them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// One for each covariate, then the intercept.
    pub fn weights(&self) -> &[f64] {
        &self.factors.weights
    }

    /// The number of events learned.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// Whether it has seen more events than it has weights.
    pub fn is_ready(&self) -> bool {
        self.seen > self.factors.weights.len() as u64
    }

    /// Fails unless an event may have these covariates, given in sorted order.
    pub fn check_names(&self, names: &[String]) -> Result<()> {
        ensure!(
            (1..=MAX_COVARIATES).contains(&names.len()),
            "x must have from 1 to {MAX_COVARIATES} covariates, got {}",
            names.len()
        );
        ensure!(
            !(self.fit_intercept && names.iter().any(|name| name == "intercept")),
            "x has a covariate named 'intercept'; rename it or pass fit_intercept=False"
        );
        ensure!(
            self.names.is_empty() || self.names == names,
            "x must have the covariates {:?}, got {names:?}",
            self.names
        );
        Ok(())
    }

    /// A copy to learn events with these sorted covariates, which the first event fixes.
    pub fn with_names(&self, names: Vec<String>) -> Result<Self> {
        self.check_names(&names)?;
        if !self.names.is_empty() {
            return Ok(self.clone());
        }
        let size = names.len() + usize::from(self.fit_intercept);
        let factors = Factors {
            weights: vec![0.0; size],
            diagonal: vec![self.delta; size],
            upper: vec![0.0; size * (size - 1) / 2],
        };
        Ok(Self { names, factors, ..self.clone() })
    }

    #[inline]
    fn value(&self, x: &[f64]) -> f64 {
        let weights = &self.factors.weights;
        weights.iter().zip(x).fold(0.0, |sum, (w, x)| sum + w * x) + weights.get(x.len()).unwrap_or(&0.0)
    }

    /// Learns one event, whose finite values are in the order of [`names`](Self::names).
    pub fn learn(&mut self, x: &[f64], y: f64) -> Result<()> {
        ensure!(!x.is_empty() && x.len() == self.names.len(), "x must have the covariates {:?}", self.names);
        let (size, miss) = (self.factors.weights.len(), y - self.value(x));
        if self.gains.len() != size {
            (self.spare, self.gains) = (self.factors.clone(), vec![0.0; size]);
        }
        let (old, new, gains) = (&self.factors, &mut self.spare, &mut self.gains);
        let cap = (1e6 * self.delta.max(1.0)).min(f64::MAX);
        let (mut total, mut start) = (self.forgetting, 0);
        for j in 0..size {
            let (column, new_column) = (&old.upper[start..start + j], &mut new.upper[start..start + j]);
            let projected =
                column.iter().zip(x).fold(x.get(j).copied().unwrap_or(1.0), |sum, (u, x)| sum + u * x);
            let (gain, before) = (old.diagonal[j] * projected, total);
            total += projected * gain;
            new.diagonal[j] = (old.diagonal[j] * (before / total) / self.forgetting).min(cap);
            let pull = projected / before;
            for ((new, old), earlier) in new_column.iter_mut().zip(column).zip(&mut gains[..j]) {
                *new = old - *earlier * pull;
                *earlier += old * gain;
            }
            (gains[j], start) = (gain, start + j);
        }
        for ((new, old), gain) in new.weights.iter_mut().zip(&old.weights).zip(gains.iter()) {
            *new = old + gain / total * miss;
        }
        let error = match self.seen.cmp(&(size as u64)) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => miss.abs(),
            std::cmp::Ordering::Greater => self.spread.updated(self.error, miss),
        };
        if !(all_finite(&[miss, total, error]) && all_finite(&new.weights) && all_finite(&new.upper)) {
            return Err(Error::Overflow("learning this event"));
        }
        std::mem::swap(&mut self.factors, &mut self.spare);
        (self.error, self.seen) = (error, self.seen + 1);
        Ok(())
    }

    /// The mean and the spread for one event, once it is ready.
    #[inline]
    pub(super) fn estimate(&self, x: &[f64]) -> Result<Option<(f64, f64)>> {
        match self.is_ready().then(|| self.value(x)) {
            Some(mean) if !mean.is_finite() => Err(Error::Overflow("the prediction")),
            mean => Ok(mean.map(|mean| (mean, self.spread.floored(self.error)))),
        }
    }

    /// The prediction for one event, at lead 0, once it is ready.
    pub fn predict(&self, x: &[f64]) -> Result<Option<Forecast>> {
        Ok(self.estimate(x)?.map(|(mean, scale)| Forecast::issue(self.seen, 0, &[mean], [scale].into_iter())))
    }
}

impl Stored for Rls {
    fn check(&self) -> Result<()> {
        let Self { forgetting, delta, names, factors, .. } = self;
        ensure!(*forgetting > 0.0 && *forgetting <= 1.0, "forgetting must be in (0, 1], got {forgetting}");
        ensure!(*delta > 0.0 && delta.is_finite(), "delta must be above 0, got {delta}");
        let size = if names.is_empty() { 0 } else { names.len() + usize::from(self.fit_intercept) };
        let sized = (factors.weights.len(), factors.diagonal.len(), factors.upper.len())
            == (size, size, size * size.saturating_sub(1) / 2);
        ensure!(
            sized && names.is_sorted_by(|a, b| a < b),
            "the stored state is damaged: its sizes do not agree"
        );
        self.spread.check()
    }
}
