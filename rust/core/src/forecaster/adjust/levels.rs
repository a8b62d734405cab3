//! Simple exponential smoothing with several weights at once.

use crate::simd::dispatch;

pub const ALPHAS: [f32; 8] = [0.01, 0.025, 0.06, 0.13, 0.25, 0.45, 0.7, 1.0];

/// An entry for each weight.
pub struct Levels {
    /// After the last value.
    pub levels: [f32; 8],
    /// The mean absolute one-step error.
    pub errors: [f32; 8],
    count: usize,
}

impl Levels {
    /// `values` is not empty. A level is the plain mean until its weight is the greater.
    pub fn new(values: &[f32]) -> Self {
        let (mut levels, mut errors) = ([values[0]; 8], [0.0; 8]);
        dispatch!(_simd => for (seen, value) in values.iter().enumerate().skip(1) {
            let least = 1.0 / (seen + 1) as f32;
            for i in 0..8 {
                let error = value - levels[i];
                errors[i] += error.abs();
                levels[i] += error * if ALPHAS[i] > least { ALPHAS[i] } else { least };
            }
        });
        let count = values.len() - 1;
        Self { levels, errors: errors.map(|sum| sum / count.max(1) as f32), count }
    }

    /// The mean of something over the weights, by their likelihood. Unlike the best one's, it moves smoothly.
    pub fn likely(&self, values: [f32; 8]) -> f32 {
        /// More errors than this would make the choice as sharp as picking the best.
        const MAX_EVIDENCE: usize = 100;
        let least = self.errors.iter().copied().fold(f32::INFINITY, f32::min);
        let weights = self
            .errors
            .map(|error| ((least + 1e-30) / (error + 1e-30)).powi(self.count.min(MAX_EVIDENCE) as i32));
        weights.iter().zip(values).map(|(weight, value)| weight * value).sum::<f32>()
            / weights.iter().sum::<f32>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Rng;

    #[test]
    fn noise_gets_a_low_weight_and_a_walk_a_high_one() {
        let mut rng = Rng::new(0, 0);
        let noise: Vec<f32> = (0..300).map(|_| rng.signed() as f32).collect();
        let walk: Vec<f32> = (0..300).map(|t| noise[..t].iter().sum()).collect();
        assert!(Levels::new(&noise).likely(ALPHAS) < 0.06 && Levels::new(&walk).likely(ALPHAS) > 0.85);
    }
}
