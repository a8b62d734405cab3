//! Tells spikes, dips and closures from the level, which may step.
//!
//! A running median follows a step or a trend exactly, and ignores any excursion shorter than half its window.

use fearless_simd::prelude::*;

use crate::simd::dispatch;
use crate::simd::math::line;
use crate::stats::{self, tail};

/// The values on each side of the running median.
const REACH: usize = 5;
const LANES: usize = 16;
/// The noise is measured on this many of the last values.
const MEASURED: usize = 512;
/// It is measured by changes over this lag, so that a series which wanders is allowed to.
const NOISE_LAG: usize = 3;
/// Up to this share of unchanged values, the median change still tells the noise.
const FEW_TIES: f32 = 0.2;
/// The trend at an end is that of this many values.
const END_VALUES: usize = 8;
/// A run of zeros this many deviations under the values around it was a closure or a stock-out.
const CLOSURE_DEPTH: f32 = 4.0;
/// Unless zeros have this share of all values.
const COMMON_ZEROS: f32 = 0.25;
/// A value is kept up to the first of these distances from the level, in deviations, and replaced from the second.
const REPLACED: (f32, f32) = (4.0, 8.0);

pub struct Screen {
    /// The running median, carried across closures.
    pub level: Vec<f32>,
    /// The standard deviation of ordinary values about it.
    pub noise: f32,
}

/// The ends are mirrored along their trend, so a change there counts as a step once it has lasted four values.
fn running_median(values: &[f32]) -> Vec<f32> {
    const WINDOW: usize = 2 * REACH + 1;
    let (n, cycle) = (values.len(), (2 * values.len()).saturating_sub(2).max(1));
    let mirrored = |distance: usize| (distance % cycle).min(cycle - distance % cycle);
    let slope = |end: &[f32]| {
        stats::quantile(&mut end.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>(), 0.5)
    };
    let [early, late] = [&values[..n.min(END_VALUES)], tail(values, END_VALUES)].map(|end| {
        // Among noise the median change is noise too, and would be doubled and carried far.
        let (slope, rise) = (slope(end), (end[end.len() - 1] - end[0]) / end.len() as f32);
        if slope * rise <= 0.0 {
            0.0
        } else if slope.abs() < rise.abs() {
            slope
        } else {
            rise
        }
    });
    let mut padded = Vec::with_capacity(n + WINDOW + LANES);
    padded.extend(
        (1..=REACH)
            .rev()
            .map(|distance| values[mirrored(distance)] - early * (distance + mirrored(distance)) as f32),
    );
    padded.extend_from_slice(values);
    padded.extend(
        (1..=REACH).map(|distance| {
            values[n - 1 - mirrored(distance)] + late * (distance + mirrored(distance)) as f32
        }),
    );
    padded.resize(n + WINDOW + LANES, 0.0);
    let mut medians = vec![0.0; n.next_multiple_of(LANES)];
    dispatch!(simd => for (group, medians) in medians.chunks_exact_mut(LANES).enumerate() {
        let mut window = [line(simd, &padded); WINDOW];
        for shift in 0..WINDOW {
            window[shift] = line(simd, &padded[group * LANES + shift..]);
        }
        // Each round carries the greatest value to the end, so the last one finds the median.
        for end in (REACH..WINDOW).rev() {
            for at in 0..end {
                (window[at], window[at + 1]) = (window[at].min(window[at + 1]), window[at].max(window[at + 1]));
            }
        }
        window[REACH].store_slice(medians);
    });
    medians.truncate(n);
    medians
}

impl Screen {
    /// `residuals` are not empty, and `raw` holds the value behind each, in which zeros and ties can be seen.
    pub fn new(residuals: &[f32], raw: &[f64]) -> Self {
        let level = running_median(residuals);
        let (recent, raw_recent) = (tail(residuals, MEASURED), tail(raw, MEASURED));
        let lag = (recent.len() / 4).clamp(1, NOISE_LAG);
        let mut changes: Vec<f32> =
            recent.iter().skip(lag).zip(recent).map(|(now, before)| (now - before).abs()).collect();
        let count = changes.len().max(1) as f32;
        let mean_square = changes.iter().map(|change| change * change).sum::<f32>() / count;
        // Among counts and on plateaus the median change is zero, though changes are ordinary.
        let ties = raw_recent.iter().skip(lag).zip(raw_recent).filter(|(now, before)| now == before).count()
            as f32
            / count;
        let ties = ((ties - FEW_TIES) / (1.0 - FEW_TIES)).max(0.0);
        let typical = stats::quantile(&mut changes, 0.6) / 1.19;
        let noise = (typical * typical + ties * ties * mean_square).sqrt();
        let mut screen = Self { level, noise: noise.max(1e-5 * mean_square.sqrt()).max(1e-16) };
        screen.bridge_closures(residuals, raw);
        screen
    }

    fn bridge_closures(&mut self, residuals: &[f32], raw: &[f64]) {
        let launch = raw.iter().position(|value| *value != 0.0).unwrap_or(0);
        let zeros = raw[launch..].iter().filter(|value| **value == 0.0).count();
        if launch + zeros == 0 || zeros as f32 > COMMON_ZEROS * (raw.len() - launch) as f32 {
            return;
        }
        let mut first = 0;
        for run in raw.chunk_by(|a, b| (*a == 0.0) == (*b == 0.0)) {
            let end = first + run.len();
            if run[0] == 0.0 && end < raw.len() {
                let after = self.level[end];
                let before = first.checked_sub(1).map_or(after, |t| self.level[t]);
                let depth = before.min(after) - residuals[first..end].iter().sum::<f32>() / run.len() as f32;
                if depth > CLOSURE_DEPTH * self.noise {
                    let line =
                        (1..).map(|step| before + (after - before) * step as f32 / (run.len() + 1) as f32);
                    self.level[first..end].iter_mut().zip(line).for_each(|(slot, value)| *slot = value);
                }
            }
            first = end;
        }
    }

    /// The residuals, with those far from the level drawn back to it.
    pub fn clean(&self, residuals: &[f32]) -> Vec<f32> {
        let (replaced, fading) = (REPLACED.1 * self.noise, 1.0 / ((REPLACED.1 - REPLACED.0) * self.noise));
        let cleaned = |(&value, &level): (&f32, &f32)| {
            let kept = (replaced - (value - level).abs()) * fading;
            if kept >= 1.0 { value } else { level + (value - level) * kept.max(0.0) }
        };
        residuals.iter().zip(&self.level).map(cleaned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spikes_and_closures_go_and_a_step_stays() {
        let plain: Vec<f32> =
            (0..120).map(|t| [0.0, 0.1, -0.1, 0.05, -0.05][t % 5] + if t < 90 { 5.0 } else { 9.0 }).collect();
        let mut marred = plain.clone();
        (marred[10], marred[119]) = (50.0, 30.0);
        marred[40..60].fill(0.0);
        let raw: Vec<f64> = marred.iter().map(|&value| value.into()).collect();
        let cleaned = Screen::new(&marred, &raw).clean(&marred);
        assert!(
            cleaned.iter().zip(&plain).all(|(cleaned, plain)| (cleaned - plain).abs() < 0.35),
            "{cleaned:?}"
        );
    }
}
