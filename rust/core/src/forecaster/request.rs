//! What a forecast is asked for, and what it answers.

use super::components::Breakdown;
use super::origin::Approach;
use super::settings::MAX_HORIZON;
use crate::error::room;
use crate::{Result, Status, ensure};

/// The most values in one sample: 2 GiB, and several times that as a frame.
pub const MAX_SAMPLED: usize = 1 << 28;

/// Which value of a distribution stands for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PointForecast {
    /// The median, but the mean of intermittent demand.
    #[default]
    Auto,
    /// As likely to be too high as too low.
    Median,
    /// The expected value, which adds up.
    Mean,
}

/// What to compute beside the point forecast.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The steps to forecast; by default, those that the model was trained for.
    pub horizon: Option<usize>,
    /// What the point forecast is.
    pub point: PointForecast,
    /// Probabilities, each between 0 and 1, of the quantiles to give.
    pub quantiles: Vec<f64>,
    /// How to split the point forecast, if at all.
    pub breakdown: Option<Breakdown>,
    /// Whether to give what reconciling needs. Paths are then not rounded, for they are yet to be moved.
    pub moments: bool,
    /// Whether to give the point and the quantiles of the sum over the horizon, instead of each step's quantiles.
    pub total: bool,
    /// How many paths to sample.
    pub paths: usize,
    /// With a series' key, decides its paths.
    pub seed: u64,
}

impl Request {
    pub(super) fn check(&self, series: usize, horizon: usize) -> Result<()> {
        ensure!((1..=MAX_HORIZON).contains(&horizon), "h must be from 1 to {MAX_HORIZON}, got {horizon}");
        ensure!(self.quantiles.iter().all(|p| *p > 0.0 && *p < 1.0), "quantiles must lie between 0 and 1");
        ensure!(
            self.paths.saturating_mul(series).saturating_mul(horizon) <= MAX_SAMPLED,
            "a sample of {} paths of {horizon} steps for {series} series is too large: the limit is {MAX_SAMPLED} values",
            self.paths
        );
        Ok(())
    }

    pub(super) fn needs_marginals(&self) -> bool {
        self.point == PointForecast::Mean || self.moments || self.total || self.paths > 0
    }

    pub(super) fn needs_spread(&self) -> bool {
        self.needs_marginals() || self.point == PointForecast::Median || !self.quantiles.is_empty()
    }
}

/// What became of one series.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// Why it was refused, if it was.
    pub status: Status,
    /// Its method; `None` if it was refused.
    pub approach: Option<Approach>,
    /// The longest period that it was adjusted for, or 1.
    pub period: usize,
    /// The backbone's mean one-step error on the adjusted series.
    pub mae: f64,
    /// Whether the point forecast was raised to zero.
    pub clipped: bool,
    /// The least and the greatest value that a forecast of it may have.
    pub limits: [f64; 2],
    /// Whether it was sampled, and has only whole numbers.
    pub is_count: bool,
}

impl Report {
    pub(super) fn refused(status: Status) -> Self {
        Self {
            status,
            approach: None,
            period: 1,
            mae: f64::NAN,
            clipped: false,
            limits: [0.0; 2],
            is_count: false,
        }
    }
}

/// Tables with a row for each series, NaN if it was refused. Those that were not asked for are absent.
#[derive(Clone, Debug)]
pub struct Tables<T = Vec<f64>> {
    /// The point forecast of each step.
    pub point: T,
    /// For each probability, each step's quantile.
    pub quantiles: Vec<T>,
    /// For each name of the breakdown, each step's share.
    pub components: Vec<T>,
    /// The mean and the standard deviation of each step's distribution.
    pub moments: Vec<T>,
    /// The point forecast of the sum, and its quantile for each probability.
    pub totals: Vec<T>,
    /// Steps × paths.
    pub paths: Option<T>,
}

/// The answer to a [`Request`].
#[derive(Clone, Debug)]
pub struct Prediction {
    /// The forecasts.
    pub tables: Tables,
    /// The name of each table of components.
    pub component_names: Vec<String>,
    /// One for each series.
    pub reports: Vec<Report>,
}

impl Tables {
    pub(super) fn zeros(request: &Request, components: usize, series: usize, horizon: usize) -> Result<Self> {
        let (moments, asked) = (2 * usize::from(request.moments), request.quantiles.len());
        let (quantiles, totals) = if request.total { (0, 1 + asked) } else { (asked, 0) };
        room::<f64>(&[1 + quantiles + components + moments + request.paths, series, horizon])?;
        let tables = |count: usize, width: usize| (0..count).map(|_| vec![0.0; series * width]).collect();
        Ok(Self {
            point: vec![0.0; series * horizon],
            quantiles: tables(quantiles, horizon),
            components: tables(components, horizon),
            moments: tables(moments, horizon),
            totals: tables(totals, 1),
            paths: (request.paths > 0).then(|| vec![0.0; series * horizon * request.paths]),
        })
    }
}

impl<T: AsMut<[f64]>> Tables<T> {
    pub(super) fn each(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let groups = [&mut self.quantiles, &mut self.components, &mut self.moments, &mut self.totals];
        [&mut self.point]
            .into_iter()
            .chain(groups.into_iter().flatten())
            .chain(&mut self.paths)
            .map(T::as_mut)
    }

    /// The tables of each `size` of their `series`.
    pub(super) fn blocks(&mut self, series: usize, size: usize) -> impl Iterator<Item = Tables<&mut [f64]>> {
        let counts = [&self.quantiles, &self.components, &self.moments, &self.totals].map(Vec::len);
        let mut chunks: Vec<_> =
            self.each().map(|table| table.chunks_mut((table.len() / series.max(1) * size).max(1))).collect();
        std::iter::from_fn(move || {
            let mut own = chunks.iter_mut().flat_map(Iterator::next);
            let point = own.next()?;
            let [quantiles, components, moments, totals] =
                counts.map(|count| own.by_ref().take(count).collect());
            Some(Tables { point, quantiles, components, moments, totals, paths: own.next() })
        })
    }
}
