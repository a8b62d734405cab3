//! Finds a period that a series shows, whatever its calendar.
//!
//! Peaks of the autocorrelation nominate periods. One is accepted if adjusting for it cuts the one-step error by
//! more than its extra parameters would by chance.

use super::levels::Levels;
use super::profile::moving_mean;
use crate::linalg::lagged_products;
use crate::stats::tail;

const RECENT: usize = 4096;
const LONGEST: usize = 1500;
const NOMINEES: usize = 2;
/// A peak must be this many standard errors high, and the gain in twice the log-likelihood this large.
const LEAST_PEAK: f32 = 2.0;
const LEAST_GAIN: f32 = 16.0;
/// With a higher kurtosis, errors are a few events and not noise.
const SPARSE_KURTOSIS: f32 = 20.0;

/// The best period that is a multiple of `base`. `residuals` has no gaps.
pub fn strongest(residuals: &[f32], base: usize) -> Option<usize> {
    let y = tail(residuals, RECENT);
    let longest = (y.len().saturating_sub(2) / 2).min(LONGEST);
    if longest < 2 * base {
        return None;
    }
    let drift = (y[y.len() - 1] - y[0]) / (y.len() - 1) as f32;
    // Differences show sharp seasons under a wandering level; levels show smooth ones under noise.
    let differences: Vec<f32> = y.windows(2).map(|pair| pair[1] - pair[0] - drift).collect();
    let departures: Vec<f32> =
        y.iter().zip(moving_mean(y, y.len() / 4)).map(|(value, level)| value - level).collect();
    let mut nominees = Vec::new();
    // A broad peak's top is uncertain by a step.
    for (signal, blur) in [(differences, 0), (departures, usize::from(base == 1))] {
        let products = lagged_products(&signal, longest + base + 1);
        let (least, mut trough, mut peaks) =
            (LEAST_PEAK * products[0] / (y.len() as f32).sqrt(), products[base], Vec::new());
        for lag in (2 * base..=longest).step_by(base) {
            trough = trough.min(products[lag - base]);
            if products[lag] > products[lag - base].max(products[lag + base]).max(least).max(trough + least) {
                peaks.push(lag);
            }
        }
        peaks.sort_by(|&a, &b| products[b].total_cmp(&products[a]));
        nominees.extend(
            peaks.iter().take(NOMINEES).flat_map(|&peak| (peak - blur).max(2)..=(peak + blur).min(longest)),
        );
    }
    nominees.sort_unstable();
    nominees.dedup();
    let best = |periods: &mut dyn Iterator<Item = usize>, least: f32| {
        let before = smoothing_error(y);
        periods
            .map(|period| (gain(y, before, period), period))
            .filter(|found| found.0 > least)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    (!nominees.is_empty()).then_some(())?;
    let (whole, period) = best(&mut nominees.into_iter(), 0.0)?;
    // A week of hours may be found before the day that it is made of, which is far better estimated.
    let mut parts = (2 * base..period).step_by(base).filter(|part| period % part == 0);
    Some(best(&mut parts, 0.5 * whole).map_or(period, |part| part.1))
}

/// The gain in penalised likelihood from taking out the mean of each phase.
fn gain(y: &[f32], error_before: f32, period: usize) -> f32 {
    let departures: Vec<f32> =
        y.iter().zip(moving_mean(y, period / 2)).map(|(value, level)| value - level).collect();
    let mut means = vec![0.0; period];
    departures
        .chunks(period)
        .for_each(|cycle| means.iter_mut().zip(cycle).for_each(|(sum, value)| *sum += value));
    means.iter_mut().enumerate().for_each(|(phase, sum)| *sum /= (y.len() - phase).div_ceil(period) as f32);
    let adjusted: Vec<f32> = y
        .chunks(period)
        .flat_map(|cycle| cycle.iter().zip(&means).map(|(value, mean)| value - mean))
        .collect();
    let ratio = error_before / smoothing_error(&adjusted).max(1e-5 * error_before);
    // Fitting a value for each phase cuts the variance of pure noise by this ratio.
    let chance = y.len() as f32 / (y.len() - period) as f32;
    let errors = departures.iter().zip(means.iter().cycle()).map(|(value, mean)| value - mean);
    2.0 * evidence(errors, y.len() as f32) * (ratio.ln() - chance.ln()) - LEAST_GAIN
}

/// How many values `count` errors are worth. Two of a few rare sales are often a period apart by chance.
fn evidence(errors: impl Iterator<Item = f32>, count: f32) -> f32 {
    let (squares, fourths) = errors
        .fold((0.0, 0.0), |(squares, fourths), error| (squares + error * error, fourths + error.powi(4)));
    let kurtosis = count * fourths / (squares * squares);
    if kurtosis > SPARSE_KURTOSIS { count * 3.0 / kurtosis } else { count }
}

/// The least one-step error of simple smoothing with drift.
fn smoothing_error(y: &[f32]) -> f32 {
    let third = y.len() / 3;
    let drift = (tail(y, third).iter().sum::<f32>() - y[..third].iter().sum::<f32>())
        / (third * (y.len() - third)) as f32;
    let level: Vec<f32> = y.iter().enumerate().map(|(t, value)| value - drift * t as f32).collect();
    Levels::new(&level).errors.into_iter().fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Rng;

    #[test]
    fn sharp_and_smooth_seasons_are_found_and_none_in_noise_or_a_walk() {
        let mut rng = Rng::new(0, 0);
        let noise: Vec<f32> = (0..400).map(|_| rng.signed() as f32).collect();
        let with = |season: fn(usize) -> f32| {
            noise.iter().enumerate().map(|(t, noise)| noise + season(t)).collect::<Vec<_>>()
        };
        assert_eq!(strongest(&with(|t| 5.0 * f32::from(t % 11 == 3)), 1), Some(11));
        assert_eq!(strongest(&with(|t| 9.0 * (t as f32 * std::f32::consts::TAU / 52.0).sin()), 1), Some(52));
        assert_eq!(strongest(&noise, 1), None);
        assert_eq!(strongest(&(0..400).map(|t| noise[..t].iter().sum()).collect::<Vec<_>>(), 1), None);
    }
}
