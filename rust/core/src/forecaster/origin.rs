//! The backbone at one forecast origin. It sees only what came before that origin, so its errors in
//! training are those that it will make in use.

use super::adjust::Adjustment;
use super::adjust::regressors::{Effect, Prior};
use super::adjust::season::Season;
use super::input::Prepared;
use super::settings::Backbone;
use crate::Result;
use crate::backbone::{Fit, Method, fit_many, lowest_error};
use crate::stats::{self, mean, mean_abs_change, median};
use crate::threads::Workers;

/// The share of zeros from which demand is intermittent.
const INTERMITTENT: f64 = 0.25;
const FEW_SALES: f64 = 5.0;
const MIN_FOR_DRIVERS: usize = 4;
/// The values that the drivers see. More cost time and gain nothing.
const DRIVER_MEMORY: usize = 192;
/// Where a series starts in the drivers' units.
const DRIVER_HEIGHT: f64 = 10.0;
/// A change this many times the median one is a spike or a step.
const JUMP: f64 = 8.0;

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

/// What every origin of a model shares.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub periods: &'a [usize],
    pub effects: &'a [Prior],
    pub backbone: Backbone,
}

impl Context<'_> {
    /// How far back an origin looks, which keeps its cost apart from the series' length.
    pub fn memory(&self) -> usize {
        (6 * self.periods.last().unwrap_or(&0)).max(512)
    }

    pub fn first_period(&self) -> usize {
        self.periods.first().copied().unwrap_or(1)
    }

    /// How many origins make one task: enough to fill the lanes, few enough to share out and to hold in memory.
    pub fn task_size(&self, origins: usize, workers: &Workers) -> usize {
        origins.div_ceil(workers.threads()).max(32).min((1 << 20) / self.memory()).clamp(1, 1024)
    }
}

pub struct Origin<'a> {
    pub approach: Approach,
    pub adjustment: Adjustment<'a>,
    /// The recent past, free of regressors and season, with gaps filled.
    pub adjusted: Vec<f64>,
    /// Holt, Damped and Theta, in the units of `adjusted`.
    pub fits: [Fit; 3],
    /// How many of the last values the drivers saw.
    pub fitted_length: usize,
    /// The typical size of a one-step error.
    pub scale: f64,
    /// What its errors are weighed against: the in-sample error of the seasonal naive forecast, as in MASE.
    pub naive_error: f64,
    /// The least and the greatest recent value.
    pub range: (f64, f64),
    /// How many recent values are above zero.
    sales: usize,
}

/// The backbone after the first `length` values of each series.
pub fn fit_origins<'a>(
    context: Context,
    cuts: &[(&Prepared<'a>, usize)],
    workers: &Workers,
) -> Result<Vec<Origin<'a>>> {
    let mut origins = Vec::with_capacity(cuts.len());
    for &(series, length) in cuts {
        workers.check()?;
        origins.push(Origin::adjust(context, series, length));
    }
    let units: Vec<_> = origins.iter().map(Origin::driver_units).collect();
    let normalise = |(origin, (zero, unit)): (&Origin, &(f64, f64))| match origin.approach {
        Approach::Mean => origin.fitted().iter().map(|value| (value - zero) / unit).collect(),
        _ => Vec::new(),
    };
    let inputs: Vec<Vec<f64>> = origins.iter().zip(&units).map(normalise).collect();
    let jobs: Vec<&[f64]> = inputs.iter().map(Vec::as_slice).collect();
    let batches = Method::ALL.map(|method| (method, jobs.as_slice()));
    for (method, fits) in Method::ALL.into_iter().zip(fit_many(&batches, 1, workers)?) {
        for ((origin, fit), &(zero, unit)) in origins.iter_mut().zip(fits).zip(&units) {
            if let Some(fit) = fit {
                let (l0, level) = (zero + unit * fit.l0, zero + unit * fit.level);
                let (b0, trend, mae) = (unit * fit.b0, unit * fit.trend, unit * fit.mae);
                origin.fits[method as usize] =
                    Fit { l0, level, b0, trend, mae, sse: unit * unit * fit.sse, ..fit };
            }
        }
    }
    origins.iter_mut().for_each(|origin| origin.settle(context.backbone));
    Ok(origins)
}

impl<'a> Origin<'a> {
    fn adjust(context: Context, series: &Prepared<'a>, length: usize) -> Self {
        let known_end =
            series.values[..length].iter().rposition(|value| !value.is_nan()).map_or(length, |last| last + 1);
        let start = known_end.saturating_sub(context.memory());
        let start = start + launch(&series.values[start..known_end]);
        let raw = &series.values[start..length];
        let range = stats::range(raw);
        let known = raw.iter().filter(|value| !value.is_nan()).count();
        let sales = raw.iter().filter(|value| **value > 0.0).count();
        let recent =
            || raw.iter().rev().filter(|value| !value.is_nan()).take((2 * context.first_period()).max(64));
        let sparse = range.0 == 0.0 && {
            let zeros = recent().filter(|value| **value == 0.0).count();
            zeros > 1 && zeros as f64 >= INTERMITTENT * recent().count() as f64
        };

        let regressors = &series.regressors[start * context.effects.len()..];
        let effect = match range.0 < range.1 {
            true => Effect::estimate(raw, regressors, context.effects, context.first_period()),
            false => Effect::default(),
        };
        let clean = |(t, value): (usize, &f64)| effect.at(regressors, t).remove(*value);
        let cleaned: Vec<f64> = if context.effects.is_empty() {
            raw.to_vec()
        } else {
            raw.iter().enumerate().map(clean).collect()
        };
        let (season, adjusted) = Season::estimate(&cleaned, context.periods, if sparse { 2.0 } else { 1.0 });
        let approach = match known {
            1 => Approach::Naive,
            _ if range.0 == range.1 => Approach::Constant,
            // Zeros that the season explains, such as nights, are not intermittent demand.
            _ if sparse && season.strength < 0.6 => Approach::Intermittent,
            ..MIN_FOR_DRIVERS => Approach::Naive,
            _ => Approach::Mean,
        };
        let lag = if raw.len() > context.first_period() { context.first_period() } else { 1 };
        let naive_error = match known == raw.len() {
            // Weighing demand by its size, not by how often it came, keeps the corrected totals unbiased.
            _ if approach == Approach::Intermittent => {
                0.5 * mean(raw.iter().copied().filter(|value| *value > 0.0))
            }
            true => mean_abs_change(&cleaned, lag),
            false => mean(
                cleaned
                    .iter()
                    .skip(lag)
                    .zip(&cleaned)
                    .map(|(a, b)| (a - b).abs())
                    .filter(|gap| !gap.is_nan()),
            ),
        };
        let fitted_length = adjusted.len().min(DRIVER_MEMORY + length - known_end);
        let scale = mean_abs_change(&adjusted[adjusted.len() - fitted_length..], 1);
        let last = Fit {
            alpha: 1.0,
            phi: 1.0,
            l0: adjusted[0],
            level: adjusted[adjusted.len() - 1],
            mae: scale,
            ..Fit::default()
        };
        Self {
            approach,
            adjustment: Adjustment { season, effect, regressors: series.regressors, length },
            adjusted,
            fits: [last; 3],
            fitted_length,
            scale,
            naive_error,
            range,
            sales,
        }
    }

    /// The values that the drivers see.
    pub fn fitted(&self) -> &[f64] {
        &self.adjusted[self.adjusted.len() - self.fitted_length..]
    }

    /// The zero and the unit that the drivers get the series in. Their first simplex is 5% of each
    /// coordinate, so the series is put at a fixed height above zero, whatever its own level.
    fn driver_units(&self) -> (f64, f64) {
        let unit = self.scale.max(self.least_scale());
        (mean(self.fitted().iter().copied().take(5)) - DRIVER_HEIGHT * unit, unit)
    }

    fn least_scale(&self) -> f64 {
        (1e-4 * (self.range.1 - self.range.0)).max(1e-150)
    }

    /// Chooses the path and the scale, once the drivers are fitted.
    fn settle(&mut self, backbone: Backbone) {
        match self.approach {
            Approach::Mean => {
                self.restrain_trends();
                let best = || lowest_error(Method::ALL.into_iter(), |method| self.fits[*method as usize].mae);
                let driver = match backbone {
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
                let y = self.fitted();
                let tuned = [0.0, 0.02, 0.05, 0.1, 0.2, 0.35].into_iter().map(|alpha| mean_demand(y, alpha));
                let tuned = lowest_error(tuned, |fit| fit.sse).unwrap_or_default();
                let scale = (tuned.sse / y.len() as f64).sqrt().max(self.least_scale());
                (self.fits, self.scale) = ([mean_demand(y, 0.1), tuned, mean_demand(y, 0.03)], scale);
            }
            // With one value there is no variation to go by, only its size.
            Approach::Naive if self.scale == 0.0 => self.scale = 0.2 * self.range.1.abs(),
            _ => {}
        }
    }

    /// A spike or a step near the end says nothing of the slope, so it may not set one.
    fn restrain_trends(&mut self) {
        let recent = &self.adjusted[self.adjusted.len().saturating_sub(25)..];
        let changes: Vec<f64> = recent.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let typical = median(&mut changes.iter().map(|change| change.abs()).collect::<Vec<_>>());
        let is_jump = |change: &f64| change.abs() > JUMP * typical;
        let jumps = changes.iter().rev().take(8).filter(|change| is_jump(change)).count();
        // Many large changes in a row are growth.
        if (1..=3).contains(&jumps) {
            let calm = mean(changes.iter().copied().filter(|change| !is_jump(change)));
            let limit = 2.0 * calm.abs() + 0.1 * typical;
            self.fits.iter_mut().for_each(|fit| fit.trend = fit.trend.min(limit).max(-limit));
        }
    }

    /// How much of the correction applies. Corrections are in units of the series' own scale, which a
    /// handful of sales gives so roughly that they would inflate the totals.
    pub fn corrected_share(&self) -> f64 {
        match self.approach {
            Approach::Intermittent => 1.0 / (1.0 + (FEW_SALES / self.sales as f64).powi(2)),
            approach => f64::from(approach.is_corrected()),
        }
    }

    /// The fits that the backbone averages.
    pub fn used_fits(&self) -> &[Fit] {
        match self.approach {
            Approach::Driver(method) => std::slice::from_ref(&self.fits[method as usize]),
            Approach::Naive | Approach::Constant => &self.fits[..1],
            _ => &self.fits,
        }
    }

    /// The backbone's forecast of the adjusted series.
    pub fn path(&self, horizon: usize) -> Vec<f64> {
        let (mut path, fits) = (vec![0.0; horizon], self.used_fits());
        for fit in fits {
            path.iter_mut().zip(fit.path()).for_each(|(sum, value)| *sum += value / fits.len() as f64);
        }
        path
    }
}

/// Where a series starts, if it opens with more zeros than its later rate of sales could explain.
fn launch(y: &[f64]) -> usize {
    let first = y.iter().position(|value| *value != 0.0 && !value.is_nan()).unwrap_or(0);
    if first == 0 || y.len() - first < 2 * MIN_FOR_DRIVERS {
        return 0;
    }
    let idle =
        (y[first..].iter().filter(|value| **value == 0.0).count() + 1) as f64 / (y.len() - first + 1) as f64;
    if first as f64 * idle.ln() < -9.0 { first } else { 0 }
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
