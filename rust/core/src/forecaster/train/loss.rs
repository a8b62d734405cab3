//! The loss of a correction, and its slope in a network's outputs.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::cutoffs::Split;
use super::samples::Samples;
use super::trainer::Objective;
use crate::forecaster::correctors::output::{compose, lanes};
use crate::forecaster::features::trained::{GATES, STEP_LANES};
use crate::simd::dispatch;

/// Absolute error, rounded off near zero; squared error for intermittent demand, whose users need the mean.
pub struct PointLoss<'a> {
    samples: &'a Samples,
    split: Split,
    rounding: f32,
    errors: Vec<f32>,
    growth: Vec<f32>,
    /// The sum over rows, at each step, of the weight that makes the loss a squared error.
    pub curvature: Vec<f32>,
    /// The loss of the rows so far.
    pub total: f64,
}

impl<'a> PointLoss<'a> {
    pub fn new(samples: &'a Samples, split: Split, rounding: f32) -> Self {
        let (zeros, growth) =
            (vec![0.0; samples.layout.steps], samples.layout.growth.iter().map(|&g| g as f32).collect());
        Self { samples, split, rounding, errors: zeros.clone(), growth, curvature: zeros, total: 0.0 }
    }

    #[inline(always)]
    fn row_slope<S: Simd>(&mut self, simd: S, row: usize, weight: f32, outputs: &[f32], slope: &mut [f32]) {
        let (samples, layout) = (self.samples, &self.samples.layout);
        let (cutoff, directions) = (&samples.cutoffs[row], samples.inputs.directions.row(row));
        compose(simd, layout, outputs, directions, &mut self.errors);
        let reach = self.split.reach(cutoff).min(layout.steps) as f32;
        let (zero, lane) =
            (f32x8::splat(simd, 0.0), f32x8::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]));
        let mut total = zero;
        for at in (0..layout.steps).step_by(STEP_LANES) {
            let error = lanes(simd, &self.errors, at) - lanes(simd, samples.targets(row), at);
            let weight = (lane + at as f32)
                .simd_lt(reach)
                .select(lanes(simd, samples.weights(row), at) * weight, zero);
            let (curvature, loss) = if samples.traits[row].intermittent {
                let curvature = weight * lanes(simd, &self.growth, at);
                (curvature, curvature * error * error * 0.5)
            } else {
                let size = error.mul_add(error, self.rounding * self.rounding).sqrt();
                (weight / size, weight * size)
            };
            total += loss;
            (curvature * error).store_slice(&mut slope[at..at + STEP_LANES]);
            (curvature + lanes(simd, &self.curvature, at))
                .store_slice(&mut self.curvature[at..at + STEP_LANES]);
        }
        self.total += f64::from(total.reduce_sum());
        let (step_slope, gate_slope) = slope.split_at_mut(layout.steps);
        for (direction, gates) in
            directions.chunks_exact(layout.steps).zip(gate_slope.as_chunks_mut::<GATES>().0)
        {
            let (mut steady, mut fading) = (zero, zero);
            for at in (0..layout.steps).step_by(STEP_LANES) {
                let product = lanes(simd, direction, at) * lanes(simd, step_slope, at);
                (steady, fading) = (steady + product, product.mul_add(lanes(simd, &layout.fade, at), fading));
            }
            *gates = [steady.reduce_sum(), fading.reduce_sum()];
        }
    }
}

impl Objective for PointLoss<'_> {
    fn slopes(&mut self, rows: &[usize], weight: f32, outputs: &[f32], slopes: &mut [f32]) {
        let width = self.samples.layout.outputs();
        dispatch!(simd => for ((&row, outputs), slope) in rows.iter().zip(outputs.chunks(width)).zip(slopes.chunks_mut(width)) {
            self.row_slope(simd, row, weight, outputs, slope);
        });
    }
}
