//! One step's distribution, as its quantiles at evenly spaced normal scores.

use std::sync::LazyLock;

use crate::stats::normal_probability;

const POINTS: usize = 29;
/// The scores run from minus this to this, which leaves 1 in 4,300 beyond each end.
const REACH: f32 = 3.5;
const POINTS_A_SCORE: f32 = (POINTS - 1) as f32 / (2.0 * REACH);

fn score(point: usize) -> f64 {
    (point as f32 / POINTS_A_SCORE - REACH).into()
}

/// The probabilities whose quantiles a [`Marginal`] holds.
pub fn probabilities() -> [f64; POINTS] {
    std::array::from_fn(|point| normal_probability(score(point)))
}

#[derive(Clone)]
pub struct Marginal([f64; POINTS]);

impl Marginal {
    /// `quantile` gives that of each of the [`probabilities`], by its index.
    pub fn new(quantile: impl FnMut(usize) -> f64) -> Self {
        Self(std::array::from_fn(quantile))
    }

    /// The value that a standard normal draw stands for.
    #[inline(always)]
    pub fn at(&self, score: f32) -> f64 {
        let place = ((score + REACH) * POINTS_A_SCORE).max(0.0).min((POINTS - 1) as f32);
        let below = (place as usize).min(POINTS - 2);
        self.0[below] + f64::from(place - below as f32) * (self.0[below + 1] - self.0[below])
    }

    /// The mean and the standard deviation.
    pub fn moments(&self) -> (f64, f64) {
        static WEIGHTS: LazyLock<[f64; POINTS]> = LazyLock::new(|| {
            let densities: [f64; POINTS] = std::array::from_fn(|point| (-0.5 * score(point).powi(2)).exp());
            densities.map(|density| density / densities.iter().sum::<f64>())
        });
        let middle = self.0[POINTS / 2];
        let offset: f64 = self.0.iter().zip(&*WEIGHTS).map(|(value, weight)| weight * (value - middle)).sum();
        let squares =
            self.0.iter().zip(&*WEIGHTS).map(|(value, weight)| weight * (value - middle - offset).powi(2));
        (middle + offset, squares.sum::<f64>().sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lognormal_distribution_has_its_moments() {
        let marginal = Marginal::new(|point| (0.3 * score(point)).exp());
        let (mean, deviation) = marginal.moments();
        assert!((mean / 0.045_f64.exp() - 1.0).abs() < 1e-3 && (deviation / 0.321 - 1.0).abs() < 0.01);
        assert!((marginal.at(1.1) - 0.33_f64.exp()).abs() < 2e-3 && marginal.at(9.0) == marginal.at(3.5));
    }
}
