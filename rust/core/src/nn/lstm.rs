//! An LSTM that reads the window one chunk a step, and backpropagation through it.

use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

use super::dense::Dense;
use super::table::Table;
use crate::random::Rng;
use crate::simd::math::{load, sigmoid, store, tanh};
use crate::simd::{Aligned, dispatch};

/// How the window is cut up.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    pub chunk: usize,
    pub steps: usize,
}

impl Sequence {
    /// From `[state, chunk]` to the input, forget, candidate and output gates. It leads the parameters.
    pub fn gates(self, units: usize) -> Dense {
        Dense { inputs: units + self.chunk, outputs: 4 * units, offset: 0 }
    }

    pub fn initialise(self, units: usize, parameters: &mut [f32], rng: &mut Rng) {
        self.gates(units).randomise(parameters, 1.0, rng);
        // An open forget gate lets early chunks reach the end before anything is learned.
        parameters[self.gates(units).biases()][units..2 * units].fill(1.0);
    }
}

/// What one step keeps for the backward pass.
struct Step {
    inputs: Aligned<f32>,
    gates: Aligned<f32>,
    cells_before: Aligned<f32>,
    squashed_cells: Aligned<f32>,
}

pub struct Lstm {
    layer: Dense,
    units: usize,
    steps: Vec<Step>,
    /// The cells going forward, and their slope going back.
    cells: Aligned<f32>,
    transposed: Aligned<f32>,
}

impl Lstm {
    pub fn new(sequence: Sequence, units: usize, rows: usize) -> Self {
        let (layer, buffer) = (sequence.gates(units), |width| Aligned::zeros(rows * width));
        let step = |_| Step {
            inputs: buffer(layer.inputs),
            gates: buffer(layer.outputs),
            cells_before: buffer(units),
            squashed_cells: buffer(units),
        };
        let (steps, transposed) =
            ((0..sequence.steps).map(step).collect(), Aligned::zeros(units * layer.outputs));
        Self { layer, units, steps, cells: buffer(units), transposed }
    }

    /// Writes each row's last state at the start of its row of `last`, given with its stride.
    pub fn forward(&mut self, parameters: &[f32], inputs: &Table, rows: &[usize], last: (&mut [f32], usize)) {
        let (layer, units) = (self.layer, self.units);
        let chunk = layer.inputs - units;
        self.cells.fill(0.0);
        for index in 0..self.steps.len() {
            let (done, later) = self.steps.split_at_mut(index + 1);
            let step = &mut done[index];
            for (x, &row) in step.inputs.chunks_mut(layer.inputs).zip(rows) {
                x[units..].copy_from_slice(&inputs.row(row)[index * chunk..][..chunk]);
            }
            layer.forward(parameters, &step.inputs, &mut step.gates[..rows.len() * layer.outputs]);
            let next =
                later.first_mut().map_or((&mut *last.0, last.1), |next| (&mut next.inputs, layer.inputs));
            dispatch!(simd => step.activate(simd, units, &mut self.cells[..rows.len() * units], next));
        }
    }

    /// Adds the gradient, given the slope of the loss in the last state, which is overwritten.
    pub fn backward(&mut self, parameters: &[f32], state_slope: &mut [f32], gradient: &mut [f32]) {
        let (layer, units) = (self.layer, self.units);
        layer.transpose(parameters, units, &mut self.transposed);
        self.cells.fill(0.0);
        for (index, step) in self.steps.iter_mut().enumerate().rev() {
            dispatch!(simd => step.differentiate(simd, units, state_slope, &mut self.cells));
            let gate_slope = &step.gates[..4 * state_slope.len()];
            layer.add_gradient(&step.inputs, gate_slope, gradient);
            if index > 0 {
                layer.pass_back(&self.transposed, gate_slope, units, state_slope);
            }
        }
    }
}

impl Step {
    #[inline(always)]
    fn activate<S: Simd>(
        &mut self,
        simd: S,
        units: usize,
        cells: &mut [f32],
        (states, stride): (&mut [f32], usize),
    ) {
        let (all_gates, squashed_cells) = (&mut self.gates[..], &mut self.squashed_cells[..]);
        self.cells_before[..cells.len()].copy_from_slice(cells);
        for row in 0..cells.len() / units {
            let gates = &mut all_gates[4 * row * units..][..4 * units];
            for unit in (0..units).step_by(S::f32s::LEN) {
                let input = sigmoid::<S, f32>(simd, load(simd, gates, unit));
                let forget = sigmoid::<S, f32>(simd, load(simd, gates, units + unit));
                let candidate = tanh::<S, f32>(simd, load(simd, gates, 2 * units + unit));
                let output = sigmoid::<S, f32>(simd, load(simd, gates, 3 * units + unit));
                let at = row * units + unit;
                let cell = forget.mul_add(load(simd, cells, at), input * candidate);
                let squashed = tanh::<S, f32>(simd, cell);
                for (gate, value) in [input, forget, candidate, output].into_iter().enumerate() {
                    store(value, gates, gate * units + unit);
                }
                store(cell, cells, at);
                store(squashed, squashed_cells, at);
                store(output * squashed, states, row * stride + unit);
            }
        }
    }

    /// Replaces the gates with the slope of the loss in their inputs.
    #[inline(always)]
    fn differentiate<S: Simd>(&mut self, simd: S, units: usize, state_slope: &[f32], cell_slope: &mut [f32]) {
        let (all_gates, squashed_cells, before) =
            (&mut self.gates[..], &self.squashed_cells[..], &self.cells_before[..]);
        let one = S::f32s::splat(simd, 1.0);
        for row in 0..state_slope.len() / units {
            let gates = &mut all_gates[4 * row * units..][..4 * units];
            for unit in (0..units).step_by(S::f32s::LEN) {
                let (input, forget) = (load(simd, gates, unit), load(simd, gates, units + unit));
                let (candidate, output) =
                    (load(simd, gates, 2 * units + unit), load(simd, gates, 3 * units + unit));
                let at = row * units + unit;
                let (state, squashed) = (load(simd, state_slope, at), load(simd, squashed_cells, at));
                let cell = load(simd, cell_slope, at) + state * output * (one - squashed * squashed);
                store(cell * candidate * input * (one - input), gates, unit);
                store(cell * load(simd, before, at) * forget * (one - forget), gates, units + unit);
                store(cell * input * (one - candidate * candidate), gates, 2 * units + unit);
                store(state * squashed * output * (one - output), gates, 3 * units + unit);
                store(cell * forget, cell_slope, at);
            }
        }
    }
}
