//! A dense layer, and the activation that follows one.

use fearless_simd::prelude::*;

use crate::linalg::{Strided, multiply, multiply_add};
use crate::random::Rng;
use crate::simd::math::{load, sigmoid, store};
use crate::simd::{Aligned, dispatch};

/// The most rows in one pass.
pub const BATCH: usize = 256;

/// A matrix of weights, an input a row, and a row of biases, at `offset` in the parameters.
#[derive(Clone, Copy)]
pub struct Dense {
    pub inputs: usize,
    pub outputs: usize,
    pub offset: usize,
}

impl Dense {
    pub fn end(self) -> usize {
        self.offset + (self.inputs + 1) * self.outputs
    }

    pub fn biases(self) -> std::ops::Range<usize> {
        self.end() - self.outputs..self.end()
    }

    pub fn randomise(self, parameters: &mut [f32], gain: f64, rng: &mut Rng) {
        let bound = gain / (self.inputs as f64).sqrt();
        parameters[self.offset..self.biases().start].fill_with(|| (bound * rng.signed()) as f32);
    }

    /// `x` and `y` hold a row for each example, with no padding.
    pub fn forward(self, parameters: &[f32], x: &[f32], y: &mut [f32]) {
        y.chunks_mut(self.outputs).for_each(|row| row.copy_from_slice(&parameters[self.biases()]));
        let x = Strided::new(x, y.len() / self.outputs, self.inputs, self.inputs);
        multiply_add(x, (&parameters[self.offset..], self.outputs), (y, self.outputs), self.outputs);
    }

    /// Adds this layer's gradient, given the slope of the loss in its outputs.
    pub fn add_gradient(self, x: &[f32], slope: &[f32], gradient: &mut [f32]) {
        let (rows, width) = (slope.len() / self.outputs, self.outputs);
        let x = Strided::new(x, rows, self.inputs, self.inputs).transposed();
        multiply_add(x, (slope, width), (&mut gradient[self.offset..], width), width);
        multiply_add(
            Strided::new(&[1.0; BATCH], 1, rows, 0),
            (slope, width),
            (&mut gradient[self.biases()], width),
            width,
        );
    }

    /// The weights of the first `inputs` inputs, an output a row.
    pub fn transpose(self, parameters: &[f32], inputs: usize, transposed: &mut [f32]) {
        // In strips, so that each cache line is written once.
        const STRIP: usize = 16;
        let weights = &parameters[self.offset..][..inputs * self.outputs];
        for (strip, rows) in weights.chunks(STRIP * self.outputs).enumerate() {
            for (output, column) in transposed.chunks_exact_mut(inputs).take(self.outputs).enumerate() {
                let slots = column[strip * STRIP..].iter_mut();
                slots.zip(rows.chunks_exact(self.outputs)).for_each(|(slot, row)| *slot = row[output]);
            }
        }
    }

    /// Passes the slope back to the first `inputs` inputs, through their transposed weights.
    pub fn pass_back(self, transposed: &[f32], slope: &[f32], inputs: usize, back: &mut [f32]) {
        let slope = Strided::new(slope, slope.len() / self.outputs, self.outputs, self.outputs);
        multiply(slope, (transposed, inputs), (back, inputs), inputs);
    }
}

/// x·sigmoid(x) in place, and its slope.
pub fn silu(values: &mut [f32], slopes: &mut [f32]) {
    dispatch!(simd => silu_in_lanes(simd, values, slopes));
}

#[inline(always)]
fn silu_in_lanes<S: Simd>(simd: S, values: &mut [f32], slopes: &mut [f32]) {
    for at in (0..values.len()).step_by(S::f32s::LEN) {
        let x = load(simd, values, at);
        let gate = sigmoid::<S, f32>(simd, x);
        let y = x * gate;
        store(y, values, at);
        store(gate + y - y * gate, slopes, at);
    }
}

/// Some layers' weights, an output a row, for the way back. Every shard of a batch shares them.
#[derive(Default)]
pub struct Transposed(pub Vec<Aligned<f32>>);

impl Transposed {
    /// From each layer, and the number of its first inputs that a slope goes back to.
    pub fn refresh(&mut self, parameters: &[f32], layers: impl Iterator<Item = (Dense, usize)>) {
        for (index, (layer, inputs)) in layers.enumerate() {
            if index == self.0.len() {
                self.0.push(Aligned::zeros(inputs * layer.outputs));
            }
            if inputs > 0 {
                layer.transpose(parameters, inputs, &mut self.0[index]);
            }
        }
    }
}
