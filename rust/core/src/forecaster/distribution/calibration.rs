//! The distribution of out-of-sample errors over their spread.

use serde::{Deserialize, Serialize};

use crate::stats::{self, mean};

/// Quantiles are tabled at log-odds −6, −5.75 … 6, and are straight lines between and beyond.
const KNOTS: usize = 49;
const KNOT_SPACING: f64 = 0.25;
/// Without evidence, errors are logistic, and somewhat larger than in sample. That belief weighs as much as four errors.
const PRIOR_SLOPE: f64 = 0.9;
const PRIOR_ERRORS: f64 = 4.0;
/// How much smaller errors are taken to be in use, when the backbone and the corrector have seen more.
const FINAL_GAIN: f64 = 0.02;
/// The independent errors that earn half of that gain, and half of a measured tilt.
const HALF_GAIN_ERRORS: f64 = 100.0;
const HALF_TILT_ERRORS: f64 = 30.0;
const MAX_TILT: f64 = 2.0;
/// The tilt compares the steps before this position with those after it.
const LATE_POSITION: f64 = 0.1;
/// A larger error counts as this in a mean.
const MAX_SCORE: f64 = 10.0;

/// For one class of series.
#[derive(Clone, Serialize, Deserialize)]
pub struct Calibration {
    /// The log of how much more than the spread errors grow over the horizon.
    pub tilt: f64,
    quantiles: Vec<f64>,
}

impl Calibration {
    /// `scores` are pairs of a step's position and an error over its spread.
    pub fn new(scores: &[(f64, f64)], independent: f64, intermittent: bool) -> Self {
        let half = |late: bool| {
            let half = scores.iter().filter(|score| (score.0 > LATE_POSITION) == late);
            (mean(half.clone().map(|score| score.0)), mean(half.map(|score| score.1.abs().min(MAX_SCORE))))
        };
        let (early, late) = (half(false), half(true));
        let measured =
            if early.1 > 0.0 && late.1 > 0.0 { (late.1 / early.1).ln() / (late.0 - early.0) } else { 0.0 };
        let tilt = measured.clamp(-MAX_TILT, MAX_TILT) * independent / (independent + HALF_TILT_ERRORS);
        let mut sorted: Vec<f64> =
            scores.iter().map(|(position, score)| score * (-tilt * position).exp()).collect();
        sorted.sort_unstable_by(f64::total_cmp);

        let size =
            mean(sorted.iter().map(|score| score.abs().min(MAX_SCORE))) / (2.0 * std::f64::consts::LN_2);
        let slope = (independent * size + PRIOR_ERRORS * PRIOR_SLOPE) / (independent + PRIOR_ERRORS)
            * (1.0 + 1.0 / (independent + PRIOR_ERRORS));
        let mut quantiles: Vec<f64> = (0..KNOTS)
            .map(|knot| {
                let log_odds = (knot as f64 - (KNOTS / 2) as f64) * KNOT_SPACING;
                let probability = 1.0 / (1.0 + (-log_odds).exp());
                let seen =
                    sorted.get((probability * sorted.len() as f64) as usize).copied().unwrap_or_default();
                // A far quantile is believed only once a few errors lie beyond it.
                let beyond = independent * probability.min(1.0 - probability);
                (beyond * seen + slope * log_odds) / (beyond + 1.0)
            })
            .collect();
        // The point forecast is the median, except for intermittent demand.
        let middle = if intermittent { stats::range(&quantiles[..=KNOTS / 2]).1.min(0.0) } else { 0.0 };
        quantiles[KNOTS / 2] = middle;
        let narrowing = 1.0 - FINAL_GAIN * independent / (independent + HALF_GAIN_ERRORS);
        for step in 1..=KNOTS / 2 {
            quantiles[KNOTS / 2 + step] =
                (narrowing * quantiles[KNOTS / 2 + step]).max(quantiles[KNOTS / 2 + step - 1]);
            quantiles[KNOTS / 2 - step] =
                (narrowing * quantiles[KNOTS / 2 - step]).min(quantiles[KNOTS / 2 - step + 1]);
        }
        Self { tilt, quantiles }
    }

    pub fn is_valid(&self) -> bool {
        self.quantiles.len() == KNOTS && self.quantiles.is_sorted()
    }

    pub fn quantile(&self, probability: f64) -> f64 {
        let at = (probability / (1.0 - probability)).ln() / KNOT_SPACING + (KNOTS / 2) as f64;
        let below = (at as usize).min(KNOTS - 2);
        self.quantiles[below] + (at - below as f64) * (self.quantiles[below + 1] - self.quantiles[below])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_errors_give_their_own_quantiles_and_none_give_the_prior() {
        let uniform: Vec<_> = (0..=2000).map(|i| (0.0, f64::from(i - 1000) / 1000.0)).collect();
        assert!((Calibration::new(&uniform, 2000.0, false).quantile(0.9) - 0.79).abs() < 0.02);
        assert!(Calibration::new(&[], 0.0, false).quantile(0.9) > PRIOR_SLOPE * 9.0_f64.ln());
    }
}
