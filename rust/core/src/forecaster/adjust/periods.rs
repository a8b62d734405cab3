//! Finds seasonal periods that many series share.
//!
//! Peaks of the pooled autocorrelation nominate periods. One is accepted if, in a fair share of the
//! series, adjusting for it cuts the one-step error by more than its extra parameters would by chance.

use super::season::{Season, departures, phase_means, subtract_cycle};
use crate::Result;
use crate::forecaster::input::Prepared;
use crate::stats::{self, dot, mean};
use crate::threads::Workers;

const SERIES: usize = 96;
const RECENT: usize = 4096;
const LONGEST: usize = 1500;
const NOMINEES: usize = 5;
/// The share of series that must show a period.
const SUPPORT: f64 = 0.15;

/// The periods to use, shortest first.
pub fn choose(given: &[usize], pool: &[Prepared], workers: &Workers) -> Result<Vec<usize>> {
    let mut periods: Vec<usize> = given.iter().copied().filter(|&period| period > 1).collect();
    periods.sort_unstable();
    periods.dedup();
    if given.len() > 1 || given == [1] {
        return Ok(periods);
    }
    while periods.len() < 2 {
        let adjust = |series: &Prepared| {
            let recent = &series.values[series.values.len().saturating_sub(RECENT)..];
            Season::estimate(recent, &periods, 1.0).1
        };
        let adjusted: Vec<Vec<f64>> = pool.iter().take(SERIES).map(adjust).collect();
        let Some((whole, period)) = strongest(&adjusted, periods.last().copied().unwrap_or(1), workers)?
        else {
            break;
        };
        // A week of hours may be found before the day that it is made of, which is far better estimated.
        let parts = (2..period).filter(|part| periods.is_empty() && period % part == 0);
        let parts = parts
            .filter_map(|part| Some((total_gain(&adjusted, part).filter(|gain| *gain > 0.5 * whole)?, part)));
        periods.push(parts.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(period, |part| part.1));
    }
    Ok(periods)
}

/// The best gain of a period that is a multiple of `base`, and that period.
fn strongest(series: &[Vec<f64>], base: usize, workers: &Workers) -> Result<Option<(f64, usize)>> {
    let longest = series.iter().map(|y| y.len() / 2).max().unwrap_or(0).min(LONGEST);
    let lags: Vec<usize> = (1..=longest / base + 1).map(|multiple| multiple * base).collect();
    let mut nominees = Vec::new();
    // Differences show sharp seasons under a wandering level; levels show smooth ones under noise.
    for differenced in [true, false] {
        let mut pooled = vec![0.0; lags.len()];
        for y in series {
            workers.check()?;
            let (intercept, slope) = stats::line(y);
            let signal: Vec<f64> = match differenced {
                true => y.windows(2).map(|pair| pair[1] - pair[0] - slope).collect(),
                false => {
                    y.iter().enumerate().map(|(t, value)| value - intercept - slope * t as f64).collect()
                }
            };
            let variance = dot(&signal, &signal).max(f64::MIN_POSITIVE);
            for (sum, &lag) in pooled.iter_mut().zip(&lags) {
                *sum += dot(signal.get(lag..).unwrap_or_default(), &signal) / variance;
            }
        }
        let mut peaks: Vec<usize> =
            (1..lags.len() - 1).filter(|&i| pooled[i] > pooled[i - 1].max(pooled[i + 1])).collect();
        peaks.sort_by(|&a, &b| pooled[b].total_cmp(&pooled[a]));
        // A broad peak's top is uncertain by a step or two.
        let blur = if differenced || base > 1 { 0 } else { 2 };
        let around =
            |&peak: &usize| lags[peak.saturating_sub(blur).max(1)..lags.len().min(peak + blur + 1)].to_vec();
        nominees.extend(peaks.iter().take(NOMINEES).flat_map(around));
    }
    nominees.sort_unstable();
    nominees.dedup();
    let gains = nominees.into_iter().filter_map(|period| Some((total_gain(series, period)?, period)));
    Ok(gains.max_by(|a, b| a.0.total_cmp(&b.0)))
}

/// The summed gain in penalised likelihood, if enough series gain.
fn total_gain(series: &[Vec<f64>], period: usize) -> Option<f64> {
    let gain = |y: &Vec<f64>| {
        let cycle = phase_means(&departures(y, period, false, false), period, |_| 1.0);
        let mut adjusted = y.clone();
        subtract_cycle(&mut adjusted, &cycle);
        let floor = 1e-24 * dot(y, y) + f64::MIN_POSITIVE;
        let ratio = (smoothing_error(y) + floor) / (smoothing_error(&adjusted) + floor);
        // Fitting a value for each phase cuts the error of pure noise by this ratio.
        let chance = y.len() as f64 / (y.len() - period) as f64;
        y.len() as f64 * (ratio.ln() - 2.0 * chance.ln()) - 14.0
    };
    let gains: Vec<f64> =
        series.iter().filter(|y| y.len() >= 2 * period + 2).map(gain).filter(|gain| *gain > 0.0).collect();
    (gains.len() as f64 > SUPPORT * series.len() as f64).then(|| gains.iter().sum())
}

/// The least squared one-step error of simple smoothing with drift, over a few weights.
fn smoothing_error(y: &[f64]) -> f64 {
    const ALPHAS: [f64; 4] = [0.05, 0.2, 0.5, 1.0];
    let drift = stats::line(y).1;
    let (mut levels, mut errors) = ([mean(y.iter().copied().take(3)); 4], [0.0; 4]);
    levels[3] = y[0];
    for value in &y[1..] {
        for i in 0..4 {
            let error = value - levels[i] - drift;
            errors[i] += error * error;
            levels[i] += drift + ALPHAS[i] * error;
        }
    }
    stats::range(&errors).0
}
