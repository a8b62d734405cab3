//! The backbone at one forecast origin. It sees only what came before that origin, so its errors in
//! training are those that it will make in use.

use std::ops::Range;
use std::rc::Rc;

use super::adjust::outliers::Screen;
use super::adjust::{Adjuster, Adjustment};
use super::input::{Frequency, Prepared};
use super::settings::Backbone;
use crate::Result;
use crate::backbone::{Fit, Method, Strategy, fit_with, lowest_error};
use crate::stats::{self, interpolate, mean, mean_abs_change, median, tail};
use crate::threads::Workers;

/// The share of zeros from which demand is intermittent.
const INTERMITTENT: f64 = 0.25;
/// Unless the adjustment explains this share of the variation, as it does of nights and closed seasons.
const EXPLAINED_ZEROS: f32 = 0.6;
/// Zeros are counted among the last two cycles, and at least this many values.
const COUNTED_VALUES: usize = 64;
const FEW_SALES: f64 = 5.0;
const MIN_FOR_DRIVERS: usize = 4;
/// The values that the drivers see. More cost time and gain nothing.
const DRIVER_MEMORY: usize = 192;
/// A simplex as wide as the parameters vary needs half the rounds, and the data cannot tell closer deviances apart.
const DRIVER_SEARCH: Strategy = Strategy { first_steps: Some([0.3, 0.03, -0.08, 0.5, 0.1]), tolerance: 0.01 };
/// A change this many times the median one is a spike or a step.
const JUMP: f64 = 8.0;
/// The changes whose median is taken, and the last ones among which a jump may not set the trend.
const JUMP_CHANGES: (usize, usize) = (24, 8);
/// More jumps than this are growth.
const MAX_JUMPS: usize = 3;
/// The smoothing weights of mean demand: a quick one and a slow one, and those from which a third is chosen.
const DEMAND_ALPHAS: ([f64; 2], [f64; 6]) = ([0.1, 0.03], [0.0, 0.02, 0.05, 0.1, 0.2, 0.35]);
/// With one value there is no variation to go by, only this share of its size.
const LONE_SCALE: f64 = 0.2;
/// A fit to this many values, with an error under this share of their range, is exact.
const EXACT: (usize, f64) = (6, 1e-5);

/// The method that a series got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Approach {
    /// The mean of the three drivers.
    Mean,
    /// One driver.
    Driver(Method),
    /// Smoothed mean demand, for a series with many zeros.
    Intermittent,
    /// The last value, for a series too short for the drivers.
    Naive,
    /// Its only value.
    Constant,
}

impl Approach {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Driver(method) => method.name(),
            Self::Intermittent => "intermittent",
            Self::Naive => "naive",
            Self::Constant => "constant",
        }
    }

    /// Whether the corrector applies.
    pub(super) fn is_corrected(self) -> bool {
        !matches!(self, Self::Naive | Self::Constant)
    }
}

/// The first `length` values of a series, adjusted as the first `anchor` of them would be.
#[derive(Clone, Copy)]
pub struct Cut<'a> {
    pub series: &'a Prepared<'a>,
    pub length: usize,
    pub anchor: usize,
}

impl<'a> Cut<'a> {
    pub fn whole(series: &'a Prepared<'a>) -> Self {
        Self { series, length: series.values.len(), anchor: series.values.len() }
    }
}

/// The recent values that are known.
pub struct Known {
    pub times: Vec<usize>,
    pub raw: Vec<f64>,
    pub transformed: Vec<f32>,
    /// The transformed values less their effects: as they are, and without outliers.
    pub residuals: Vec<f32>,
    pub clean: Vec<f32>,
    pub noise: f32,
}

pub struct Origin<'a> {
    pub approach: Approach,
    pub adjustment: Rc<Adjustment>,
    pub frequency: Frequency,
    /// Everything before the origin.
    pub values: &'a [f64],
    /// The steps that are read. They end with the last known value, and start after any launch.
    pub recent: Range<usize>,
    /// Whether it is the memory that they start at.
    pub is_cut: bool,
    pub known: Known,
    /// What the drivers see: the last adjusted values, without outliers and with gaps filled.
    pub fitted: Vec<f64>,
    /// Holt, Damped and Theta, after the last known value.
    pub fits: [Fit; 3],
    /// The typical size of a one-step error.
    pub scale: f64,
    /// The least and the greatest recent value.
    pub range: (f64, f64),
    backbone: Backbone,
    period: usize,
}

/// How many origins make one task: enough to fill the lanes, few enough to share out and to hold in memory.
pub fn task_size(longest: usize, origins: usize, workers: &Workers) -> usize {
    const MAX_VALUES: usize = 1 << 16;
    /// A task fills the drivers' lanes, unless that many origins would read more values than this.
    const MAX_FILLED_VALUES: usize = 1 << 19;
    let longest = longest.max(1);
    let least = (MAX_FILLED_VALUES / longest).clamp(1, 16);
    origins.div_ceil(4 * workers.threads()).min(MAX_VALUES / longest).clamp(least, 512)
}

/// The origins of `cuts`, with effects for `ahead` steps, but no drivers yet. Neighbours with one anchor share an adjustment.
pub fn adjust<'a>(
    adjuster: &Adjuster,
    cuts: &[Cut<'a>],
    ahead: usize,
    workers: &Workers,
) -> Result<Vec<Origin<'a>>> {
    let mut origins = Vec::with_capacity(cuts.len());
    for alike in cuts.chunk_by(|a, b| std::ptr::eq(a.series, b.series) && a.anchor == b.anchor) {
        workers.check()?;
        let (Cut { series, anchor, .. }, last) =
            (alike[0], alike.iter().map(|cut| cut.length).max().unwrap_or(0));
        let adjustment = Rc::new(adjuster.adjust(series, anchor, anchor..last + ahead));
        origins.extend(
            alike.iter().map(|cut| Origin::new(adjuster, adjustment.clone(), &series.values[..cut.length])),
        );
    }
    Ok(origins)
}

/// Fits the drivers of all these origins together, which fills the lanes.
pub fn fit_drivers(origins: &mut [Origin], workers: &Workers) -> Result<()> {
    let units: Vec<_> = origins.iter().map(Origin::driver_units).collect();
    let normalise = |(origin, (zero, unit)): (&Origin, &(f64, f64))| match origin.approach {
        Approach::Mean => origin.fitted.iter().map(|value| (value - zero) / unit).collect(),
        _ => Vec::new(),
    };
    let inputs: Vec<Vec<f64>> = origins.iter().zip(&units).map(normalise).collect();
    let jobs: Vec<&[f64]> = inputs.iter().map(Vec::as_slice).collect();
    let batches = Method::ALL.map(|method| (method, jobs.as_slice()));
    for (method, fits) in Method::ALL.into_iter().zip(fit_with(DRIVER_SEARCH, &batches, 1, workers)?) {
        for ((origin, fit), &(zero, unit)) in origins.iter_mut().zip(fits).zip(&units) {
            if let Some(fit) = fit {
                let (l0, level) = (zero + unit * fit.l0, zero + unit * fit.level);
                let (b0, trend, mae) = (unit * fit.b0, unit * fit.trend, unit * fit.mae);
                origin.fits[method as usize] =
                    Fit { l0, level, b0, trend, mae, sse: unit * unit * fit.sse, ..fit };
            }
        }
    }
    origins.iter_mut().for_each(Origin::settle);
    Ok(())
}

/// The backbone at each cut.
pub fn fit_origins<'a>(
    adjuster: &Adjuster,
    cuts: &[Cut<'a>],
    ahead: usize,
    workers: &Workers,
) -> Result<Vec<Origin<'a>>> {
    let mut origins = adjust(adjuster, cuts, ahead, workers)?;
    fit_drivers(&mut origins, workers)?;
    Ok(origins)
}

impl<'a> Origin<'a> {
    pub fn new(adjuster: &Adjuster, adjustment: Rc<Adjustment>, values: &'a [f64]) -> Self {
        let times: Vec<usize> = (adjustment.start..values.len()).filter(|&t| !values[t].is_nan()).collect();
        let (recent, period) = (adjustment.start..times[times.len() - 1] + 1, adjuster.first_period());
        let raw: Vec<f64> = times.iter().map(|&t| values[t]).collect();
        let (range, counted) = (stats::range(&raw), tail(&raw, (2 * period).max(COUNTED_VALUES)));
        let zeros = counted.iter().filter(|value| **value == 0.0).count();
        let is_sparse = range.0 == 0.0 && zeros > 1 && zeros as f64 >= INTERMITTENT * counted.len() as f64;
        let approach = match raw.len() {
            1 => Approach::Naive,
            _ if range.0 == range.1 => Approach::Constant,
            _ if is_sparse && adjustment.strength < EXPLAINED_ZEROS => Approach::Intermittent,
            ..MIN_FOR_DRIVERS => Approach::Naive,
            _ => Approach::Mean,
        };
        let transformed = adjustment.transform.apply_all(&raw);
        let residuals: Vec<f32> =
            times.iter().zip(&transformed).map(|(&t, value)| value - adjustment.at(t).total()).collect();
        let screen = Screen::new(&residuals, &raw);
        // Among many zeros, a sale is no outlier.
        let clean =
            if approach == Approach::Intermittent { residuals.clone() } else { screen.clean(&residuals) };

        let first = recent.end.saturating_sub(DRIVER_MEMORY).max(recent.start);
        let mut fitted = vec![f64::NAN; recent.end - first];
        for place in times.partition_point(|&t| t < first)..times.len() {
            let taken = adjustment.at(times[place]).total() + (residuals[place] - clean[place]);
            fitted[times[place] - first] = adjustment.transform.shift(raw[place], -f64::from(taken));
        }
        interpolate(&mut fitted);
        let scale = mean_abs_change(&fitted, 1);
        let last = Fit {
            alpha: 1.0,
            phi: 1.0,
            l0: fitted[0],
            level: fitted[fitted.len() - 1],
            mae: scale,
            ..Fit::default()
        };
        Self {
            approach,
            adjustment,
            frequency: adjuster.settings.frequency,
            values,
            is_cut: recent.len() + period >= adjuster.design.memory,
            recent,
            known: Known { times, raw, transformed, residuals, clean, noise: screen.noise },
            fitted,
            fits: [last; 3],
            scale,
            range,
            backbone: adjuster.settings.backbone,
            period,
        }
    }

    /// How many values come before the origin.
    pub fn length(&self) -> usize {
        self.values.len()
    }

    /// The steps between the last known value and the origin.
    pub fn gap(&self) -> usize {
        self.length() - self.recent.end
    }

    /// The last `count` adjusted values, or as many as are recent. Gaps are filled, and a missing tail is forecast.
    pub fn adjusted(&self, count: usize) -> Vec<f64> {
        let first = self.length().saturating_sub(count).max(self.recent.start);
        let mut adjusted: Vec<f64> =
            (first..self.recent.end).map(|t| self.adjustment.remove(self.values[t], t)).collect();
        interpolate(&mut adjusted);
        adjusted.extend(
            (first.max(self.recent.end)..self.length()).map(|t| self.forecast(t + 1 - self.recent.end)),
        );
        adjusted
    }

    /// What its errors are weighed against: the in-sample error of the seasonal naive forecast, as in MASE.
    pub fn naive_error(&self) -> f64 {
        let values = tail(&self.values[self.recent.clone()], (6 * self.period).max(512));
        // Weighing demand by its size, not by how often it came, keeps the corrected totals unbiased.
        if self.approach == Approach::Intermittent {
            return 0.5 * mean(values.iter().copied().filter(|value| *value > 0.0));
        }
        let lag = if values.len() > self.period { self.period } else { 1 };
        mean(
            values.iter().skip(lag).zip(values).map(|(a, b)| (a - b).abs()).filter(|change| !change.is_nan()),
        )
    }

    /// The zero and the unit that the drivers get the series in.
    fn driver_units(&self) -> (f64, f64) {
        let unit = self.scale.max(self.least_scale());
        (mean(self.fitted.iter().copied().take(5)), unit)
    }

    fn least_scale(&self) -> f64 {
        (1e-4 * (self.range.1 - self.range.0)).max(1e-150)
    }

    /// Chooses the path and the scale, once the drivers are fitted.
    fn settle(&mut self) {
        match self.approach {
            Approach::Mean => {
                self.restrain_trends();
                let best = || lowest_error(Method::ALL.into_iter(), |method| self.fits[*method as usize].mae);
                let driver = match self.backbone {
                    Backbone::Mean => None,
                    Backbone::Select => best(),
                    Backbone::Holt => Some(Method::Holt),
                    Backbone::Damped => Some(Method::Damped),
                    Backbone::Theta => Some(Method::Theta),
                };
                self.approach = driver.map_or(Approach::Mean, Approach::Driver);
                self.scale =
                    (0.5 * (self.scale + mean(self.fits.map(|fit| fit.mae)))).max(self.least_scale());
            }
            Approach::Intermittent => {
                let y = &self.fitted;
                let tuned = DEMAND_ALPHAS.1.into_iter().map(|alpha| mean_demand(y, alpha));
                let tuned = lowest_error(tuned, |fit| fit.sse).unwrap_or_default();
                let scale = (tuned.sse / y.len() as f64).sqrt().max(self.least_scale());
                let [quick, slow] = DEMAND_ALPHAS.0.map(|alpha| mean_demand(y, alpha));
                (self.fits, self.scale) = ([quick, tuned, slow], scale);
            }
            Approach::Naive if self.scale == 0.0 => self.scale = LONE_SCALE * self.range.1.abs(),
            _ => {}
        }
    }

    /// A spike or a step near the end says nothing of the slope, so it may not set one.
    fn restrain_trends(&mut self) {
        let recent = tail(&self.fitted, JUMP_CHANGES.0 + 1);
        let changes: Vec<f64> = recent.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let typical = median(&mut changes.iter().map(|change| change.abs()).collect::<Vec<_>>());
        let is_jump = |change: &f64| change.abs() > JUMP * typical;
        let jumps = changes.iter().rev().take(JUMP_CHANGES.1).filter(|change| is_jump(change)).count();
        if (1..=MAX_JUMPS).contains(&jumps) {
            let calm = mean(changes.iter().copied().filter(|change| !is_jump(change)));
            let limit = 2.0 * calm.abs() + 0.1 * typical;
            self.fits.iter_mut().for_each(|fit| fit.trend = fit.trend.min(limit).max(-limit));
        }
    }

    /// How much of the correction applies. Corrections are in units of the series' own scale, which a
    /// handful of sales gives so roughly that they would inflate the totals.
    pub fn corrected_share(&self) -> f64 {
        match self.approach {
            Approach::Intermittent => 1.0 / (1.0 + (FEW_SALES / self.sales() as f64).powi(2)),
            approach => f64::from(approach.is_corrected()),
        }
    }

    /// The forecast of a driver that made no error, if one did: the series is a formula, with nothing to correct.
    pub fn exact_fit(&self) -> Option<Fit> {
        let is_exact =
            |fit: &Fit| self.fitted.len() >= EXACT.0 && fit.mae <= EXACT.1 * (self.range.1 - self.range.0);
        let is_smoothed = matches!(self.approach, Approach::Mean | Approach::Driver(_));
        let is_whole = || {
            stats::tail(&self.known.residuals, DRIVER_MEMORY) == stats::tail(&self.known.clean, DRIVER_MEMORY)
                || self.adjustment.strength > 0.999
        };
        lowest_error(self.fits.into_iter().filter(is_exact), |fit| fit.mae)
            .filter(|_| is_smoothed && is_whole())
    }

    /// How many recent values are above zero.
    pub fn sales(&self) -> usize {
        self.known.raw.iter().filter(|value| **value > 0.0).count()
    }

    /// The fits that the backbone averages.
    pub fn used_fits(&self) -> &[Fit] {
        match self.approach {
            Approach::Driver(method) => std::slice::from_ref(&self.fits[method as usize]),
            Approach::Naive | Approach::Constant => &self.fits[..1],
            _ => &self.fits,
        }
    }

    /// The backbone's value, from each driver's.
    pub fn combine(&self, drivers: [f64; 3]) -> f64 {
        match self.approach {
            Approach::Driver(method) => drivers[method as usize],
            Approach::Naive | Approach::Constant => drivers[0],
            _ => mean(drivers),
        }
    }

    /// The backbone's forecast of the adjusted series, this many steps after the last known value.
    fn forecast(&self, ahead: usize) -> f64 {
        self.combine(self.fits.map(|fit| fit.forecast(ahead)))
    }

    /// Its level at the origin.
    pub fn level(&self) -> f64 {
        self.forecast(self.gap())
    }

    /// Its forecast of the steps after the origin.
    pub fn path(&self, horizon: usize) -> Vec<f64> {
        (1..=horizon).map(|step| self.forecast(self.gap() + step)).collect()
    }
}

/// Simple smoothing from the early mean, which estimates expected demand without bias.
fn mean_demand(y: &[f64], alpha: f64) -> Fit {
    let l0 = mean(y.iter().copied().take((2.0 / alpha) as usize));
    let mut fit = Fit { alpha, phi: 1.0, l0, ..Fit::default() };
    for (value, forecast) in y.iter().zip(fit.one_step_values(y)) {
        let error = value - forecast;
        (fit.level, fit.sse) = (forecast + alpha * error, fit.sse + error * error);
        fit.mae += error.abs() / y.len() as f64;
    }
    fit
}
