//! AdamW, with a running average of the weights.

use crate::simd::{Aligned, dispatch};

const MOMENTUM: f32 = 0.9;
const SQUARES_MEMORY: f32 = 0.99;
/// The steps over which the rate rises from zero.
const WARM_UP: f32 = 20.0;
/// The average covers about the last fifth of the steps so far.
const AVERAGED_PART: f32 = 5.0;

/// The optimiser's state.
pub struct AdamW {
    weight_decay: f32,
    moments: [Aligned<f32>; 2],
    steps: i32,
}

impl AdamW {
    /// For `count` parameters.
    pub fn new(count: usize, weight_decay: f32) -> Self {
        Self { weight_decay, moments: [Aligned::zeros(count), Aligned::zeros(count)], steps: 0 }
    }

    /// Moves `parameters` against the gradient, and `average`, which is steadier, toward them.
    pub fn step(&mut self, parameters: &mut [f32], average: &mut [f32], gradient: &[f32], rate: f32) {
        self.begin(parameters, average, rate).take(gradient);
    }

    /// A step that is yet to be taken, whole or in parts.
    pub fn begin<'a>(&'a mut self, parameters: &'a mut [f32], average: &'a mut [f32], rate: f32) -> Step<'a> {
        self.steps += 1;
        let rate = rate * (self.steps as f32 / WARM_UP).min(1.0);
        let stride =
            rate * (1.0 - SQUARES_MEMORY.powi(self.steps)).sqrt() / (1.0 - MOMENTUM.powi(self.steps));
        let kept = 1.0 - rate * self.weight_decay;
        let recency = (AVERAGED_PART / self.steps as f32).min(1.0);
        let [means, squares] = &mut self.moments;
        Step { values: [parameters, average, means, squares], stride, kept, recency }
    }
}

/// One step for some parameters.
pub struct Step<'a> {
    /// The parameters, their average and the two moments.
    values: [&'a mut [f32]; 4],
    stride: f32,
    kept: f32,
    recency: f32,
}

impl Step<'_> {
    /// Takes away the part for the first `count` parameters.
    pub fn split_off(&mut self, count: usize) -> Self {
        Self {
            values: self.values.each_mut().map(|values| values.split_off_mut(..count).unwrap_or_default()),
            ..*self
        }
    }

    pub fn take(self, gradient: &[f32]) {
        let Self { values: [parameters, average, means, squares], stride, kept, recency } = self;
        let moments = means.iter_mut().zip(squares.iter_mut());
        dispatch!(_simd => for (((weight, average), (mean, square)), slope) in parameters.iter_mut().zip(average).zip(moments).zip(gradient) {
            // The tiny terms keep idle moments from decaying into subnormal numbers, which are slow.
            *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * slope + 1e-25;
            *square = SQUARES_MEMORY * *square + (1.0 - SQUARES_MEMORY) * slope * slope + 1e-16;
            *weight = kept * *weight - stride * *mean / square.sqrt();
            *average += recency * (*weight - *average);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_bottom_of_a_badly_scaled_bowl() {
        let (mut weights, mut average, mut optimiser) = ([0.0_f32; 2], [0.0; 2], AdamW::new(2, 0.0));
        for _ in 0..600 {
            let gradient = [1000.0 * (weights[0] - 1.0), 0.001 * (weights[1] + 2.0)];
            optimiser.step(&mut weights, &mut average, &gradient, 0.05);
        }
        assert!((average[0] - 1.0).abs() < 0.01 && (average[1] + 2.0).abs() < 0.01, "{average:?}");
    }
}
