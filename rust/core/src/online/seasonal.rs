//! The seasonal naive and the additive Holt–Winters forecasters.

use serde::{Deserialize, Serialize};

use super::{Forecast, Spread, Stored};
use crate::stats::{all_finite, mean};
use crate::{Error, Result, ensure};

const MAX_SEASON: usize = 10_000_000;
/// The last forecasts are kept whole, so memory grows with the square of this.
const MAX_HORIZON: usize = 10_000;

/// Holt–Winters' weights.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Smoothing {
    /// Of the level.
    pub alpha: f64,
    /// Of the trend, as a share of `alpha`.
    pub beta: f64,
    /// Of the seasonal values.
    pub gamma: f64,
}

impl Smoothing {
    /// The `beta` from which these `alpha` and `gamma` make misses grow without end.
    ///
    /// There a root of the recursion lies on the unit circle, at the first angle θ for which
    /// α·cot(θ/2) + γ·cot(mθ/2) = 0, and αβ = (4 − 2α − 2γ)·sin²(θ/2).
    pub fn unstable_beta(alpha: f64, gamma: f64, season_length: usize) -> f64 {
        if alpha <= 0.0 || gamma <= 0.0 {
            return f64::INFINITY;
        }
        let m = season_length as f64;
        let (mut low, mut high) = (std::f64::consts::FRAC_PI_2 / m, std::f64::consts::PI / m);
        for _ in 0..f64::MANTISSA_DIGITS {
            let half = low.midpoint(high);
            *(if alpha / half.tan() + gamma / (m * half).tan() > 0.0 { &mut low } else { &mut high }) = half;
        }
        (4.0 - 2.0 * (alpha + gamma)) * low.sin().powi(2) / alpha
    }
}

/// A forecaster of the form level + lead · trend + season. Seasonal naive is the one whose level and
/// trend stay zero, and whose season is the last cycle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeasonalModel {
    season_length: usize,
    horizon: usize,
    smoothing: Option<Smoothing>,
    spread: Spread,
    seen: u64,
    /// The values so far during warm-up, then the seasonal values.
    season: Vec<f64>,
    /// The place in the season of the next value.
    phase: usize,
    level: f64,
    trend: f64,
    errors: Vec<f64>,
    /// A ring of the last `horizon` forecasts, and the row of the latest.
    issued: Vec<f64>,
    latest: usize,
}

impl SeasonalModel {
    /// Holt–Winters with `smoothing`, and seasonal naive without.
    pub fn new(
        season_length: usize,
        horizon: usize,
        smoothing: Option<Smoothing>,
        spread: Spread,
    ) -> Result<Self> {
        let (season, errors, issued) = Default::default();
        let model = Self {
            season_length,
            horizon,
            smoothing,
            spread,
            seen: 0,
            season,
            phase: 0,
            level: 0.0,
            trend: 0.0,
            errors,
            issued,
            latest: 0,
        };
        model.check().map(|()| model)
    }

    /// The season length, the horizon, the smoothing and the spread that it was made with.
    pub fn settings(&self) -> (usize, usize, Option<Smoothing>, Spread) {
        (self.season_length, self.horizon, self.smoothing, self.spread)
    }

    /// The number of values learned.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// Whether it has learned two seasons.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.seen >= 2 * self.season_length as u64
    }

    /// Learns the next value, which must be finite.
    #[inline]
    pub fn learn(&mut self, y: f64) -> Result<()> {
        if self.is_ready() { self.update(y) } else { self.warm_up(y) }
    }

    #[cold]
    fn warm_up(&mut self, y: f64) -> Result<()> {
        self.season.push(y);
        if self.season.len() < 2 * self.season_length {
            self.seen += 1;
            return Ok(());
        }
        let started = self.started();
        self.season.pop();
        *self = started?;
        Ok(())
    }

    /// The model that two buffered seasons make.
    fn started(&self) -> Result<Self> {
        let (m, horizon) = (self.season_length as f64, self.horizon);
        let (first, second) = self.season.split_at(self.season_length);
        let pairs = first.iter().zip(second);
        let (level, trend, season, error) = if self.smoothing.is_none() {
            (0.0, 0.0, second.to_vec(), mean(pairs.map(|(u, v)| (v - u).abs())))
        } else {
            let (a, b, centre) = (mean(first.iter().copied()), mean(second.iter().copied()), (m - 1.0) / 2.0);
            let trend = (b - a) / m;
            let season = pairs
                .clone()
                .enumerate()
                .map(|(j, (u, v))| u.midpoint(*v) - a.midpoint(b) - (j as f64 - centre) * trend);
            (
                b + centre * trend,
                trend,
                season.collect(),
                mean(pairs.map(|(u, v)| (v - u - (b - a)).abs())) / 2.0,
            )
        };
        let mut issued = crate::error::zeros(&[horizon, horizon])?;
        issued
            .iter_mut()
            .zip(path(level, trend, &season, 0, None, horizon))
            .for_each(|(slot, value)| *slot = value);
        if !(all_finite(&season) && all_finite(&issued[..horizon]) && error.is_finite()) {
            return Err(Error::Overflow("the initial state"));
        }
        Ok(Self {
            seen: self.seen + 1,
            season,
            level,
            trend,
            errors: vec![error; horizon],
            issued,
            phase: 0,
            latest: 0,
            ..*self
        })
    }

    #[inline]
    fn update(&mut self, y: f64) -> Result<()> {
        let (horizon, old) = (self.horizon, self.season[self.phase]);
        let (level, trend, seasonal) = match self.smoothing {
            None => (0.0, 0.0, y),
            Some(Smoothing { alpha, beta, gamma }) => {
                let miss = y - (self.level + self.trend + old);
                (self.level + self.trend + alpha * miss, self.trend + alpha * beta * miss, old + gamma * miss)
            }
        };
        let phase = if self.phase + 1 == self.season_length { 0 } else { self.phase + 1 };
        let scored =
            horizon.min((self.seen + 1 - 2 * self.season_length as u64).min(MAX_HORIZON as u64) as usize);
        // The forecast for this value at each lead lies one row further back in the ring.
        let (issued, latest, spread) = (&self.issued, self.latest, self.spread);
        let new_error = |lead: usize, error: f64| {
            let row = if lead <= latest { latest - lead } else { latest + horizon - lead };
            spread.updated(error, y - issued[row * horizon + lead])
        };
        let finite = seasonal.is_finite()
            && self.errors[..scored]
                .iter()
                .enumerate()
                .all(|(lead, error)| new_error(lead, *error).is_finite())
            && path(level, trend, &self.season, phase, Some(seasonal), horizon).all(f64::is_finite);
        if !finite {
            return Err(Error::Overflow("learning this value"));
        }
        self.errors[..scored]
            .iter_mut()
            .enumerate()
            .for_each(|(lead, error)| *error = new_error(lead, *error));
        self.season[self.phase] = seasonal;
        self.latest = if latest + 1 == horizon { 0 } else { latest + 1 };
        let row = &mut self.issued[self.latest * horizon..][..horizon];
        row.iter_mut()
            .zip(path(level, trend, &self.season, phase, None, horizon))
            .for_each(|(slot, value)| *slot = value);
        (self.level, self.trend, self.phase, self.seen) = (level, trend, phase, self.seen + 1);
        Ok(())
    }

    /// The mean and the spread at one lead, from 1.
    #[inline]
    pub(super) fn at_lead(&self, lead: usize) -> Option<(f64, f64)> {
        self.is_ready().then(|| {
            (self.issued[self.latest * self.horizon + lead - 1], self.spread.floored(self.errors[lead - 1]))
        })
    }

    /// The forecast for leads 1 to the horizon, once it is ready.
    #[inline]
    pub fn forecast(&self) -> Option<Forecast> {
        let mean = self.issued.get(self.latest * self.horizon..(self.latest + 1) * self.horizon)?;
        Some(Forecast::issue(self.seen, 1, mean, self.errors.iter().map(|error| self.spread.floored(*error))))
    }
}

/// The forecasts that start at `phase`, with any `newest` in place of the seasonal value just before it.
#[inline]
fn path(
    level: f64,
    trend: f64,
    season: &[f64],
    phase: usize,
    newest: Option<f64>,
    horizon: usize,
) -> impl Iterator<Item = f64> {
    let (mut at, mut lead) = (phase, 0.0);
    (0..horizon).map(move |_| {
        let stored = season[at];
        (at, lead) = (if at + 1 == season.len() { 0 } else { at + 1 }, lead + 1.0);
        level + lead * trend + newest.filter(|_| at == phase).unwrap_or(stored)
    })
}

impl Stored for SeasonalModel {
    fn check(&self) -> Result<()> {
        let (m, horizon, least) =
            (self.season_length, self.horizon, 1 + usize::from(self.smoothing.is_some()));
        ensure!(
            (least..=MAX_SEASON).contains(&m),
            "season_length must be from {least} to {MAX_SEASON}, got {m}"
        );
        ensure!(
            (1..=MAX_HORIZON).contains(&horizon),
            "horizon must be from 1 to {MAX_HORIZON}, got {horizon}"
        );
        if let Some(Smoothing { alpha, beta, gamma }) = self.smoothing {
            for (name, weight) in [("alpha", alpha), ("beta", beta), ("gamma", gamma)] {
                ensure!((0.0..=1.0).contains(&weight), "{name} must be in [0, 1], got {weight}");
            }
            ensure!(alpha + gamma <= 1.0 + 1e-12, "alpha + gamma must be at most 1, got {alpha} + {gamma}");
        }
        let expected =
            if self.is_ready() { (m, horizon, horizon * horizon) } else { (self.seen as usize, 0, 0) };
        let sized = (self.season.len(), self.errors.len(), self.issued.len()) == expected;
        ensure!(
            sized && self.phase < m && self.latest < horizon,
            "the stored state is damaged: its sizes do not agree"
        );
        self.spread.check()
    }
}
