//! The reservoir step.

use fearless_simd::prelude::*;

use super::reservoir::{Activation, Reservoir};
use crate::simd::math::{Vector, load, sigmoid, splat, store, tanh};
use crate::simd::{Aligned, Real, dispatch};

/// The narrowest instruction set takes this many vectors for a cache line.
const MAX_VECTORS: usize = 4;

/// A reservoir in the working precision, laid out for vectors.
///
/// Units go in groups of one cache line. A group's recurrent weights are stored entry by entry
/// across its units, so each lane follows its own row and no sum crosses lanes.
pub struct Weights<T> {
    units: usize,
    /// Where each group's entries start.
    starts: Vec<usize>,
    /// Two to a word, which halves the loads that fetch them.
    column_pairs: Vec<u64>,
    recurrent: Aligned<T>,
    /// The biases, then a row for each input.
    dense: Aligned<T>,
    leak_rate: T,
    activation: Activation,
}

/// A layer's activations.
#[derive(Clone)]
pub struct State<T: Real> {
    units: usize,
    /// A power of two long, so that masking an index proves it in bounds. The last value stays zero.
    now: Aligned<T>,
    next: Aligned<T>,
}

fn state_length<T: Real>(units: usize) -> usize {
    (T::padded(units) + 1).next_power_of_two()
}

impl<T: Real> State<T> {
    /// All zeros.
    pub fn new(weights: &Weights<T>) -> Self {
        let zeros = Aligned::zeros(state_length::<T>(weights.units));
        Self { units: weights.units, now: zeros.clone(), next: zeros }
    }

    /// One for each unit.
    pub fn values(&self) -> &[T] {
        &self.now[..self.units]
    }

    /// One for each unit.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.now[..self.units]
    }
}

impl<T: Real> Weights<T> {
    /// Rounds and rearranges a reservoir's weights.
    pub fn new(reservoir: &Reservoir) -> Self {
        let (units, padded) = (reservoir.units(), T::padded(reservoir.units()));
        let (mut starts, mut columns, mut recurrent) = (vec![0], Vec::new(), Vec::new());
        for first in (0..units).step_by(T::LINE) {
            let (rows, start) = (first..units.min(first + T::LINE), columns.len());
            let end = start
                + T::LINE * rows.clone().map(|row| reservoir.recurrent.row(row).len()).max().unwrap_or(0);
            // Padding reads the state's zero, so that an infinite state cannot turn it into NaN.
            columns.resize(end, state_length::<T>(units) as u32 - 1);
            recurrent.resize(end, T::default());
            for row in rows {
                for ((column, value), at) in
                    reservoir.recurrent.row(row).zip((start + row - first..).step_by(T::LINE))
                {
                    (columns[at], recurrent[at]) = (column, T::of(value));
                }
            }
            starts.push(end);
        }
        let mut dense = Aligned::zeros((1 + reservoir.input_count()) * padded);
        for (slots, values) in
            dense.chunks_mut(padded).zip(reservoir.bias.chunks(units).chain(reservoir.inputs.chunks(units)))
        {
            slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = T::of(*value));
        }
        let (leak_rate, activation) = (T::of(reservoir.leak_rate), reservoir.activation);
        Self {
            units,
            starts,
            column_pairs: columns
                .chunks(2)
                .map(|pair| u64::from(pair[0]) | u64::from(pair[1]) << 32)
                .collect(),
            recurrent: Aligned::from_slice(&recurrent),
            dense,
            leak_rate,
            activation,
        }
    }

    /// Consumes one row of feedback and one of driver.
    #[inline(never)]
    pub fn step(&self, state: &mut State<T>, feedback: &[T], driver: &[T]) {
        dispatch!(simd => self.advance(simd, &state.now, &mut state.next, feedback, driver));
        std::mem::swap(&mut state.now, &mut state.next);
    }

    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, now: &[T], next: &mut [T], feedback: &[T], driver: &[T]) {
        let (lanes, padded) = (Vector::<S, T>::LEN, T::padded(self.units));
        let (recurrent, dense, mask) = (&self.recurrent[..], &self.dense[..], now.len() - 1);
        let now = &now[..=mask];
        let mut only = [<Vector<S, T> as SimdBase<S>>::Mask::splat(simd, false); 16];
        for lane in 0..lanes {
            // Hidden from the optimiser, which would turn constant masks back into shuffles.
            only[lane] = SimdMask::from_bitmask(simd, std::hint::black_box(1 << lane));
        }
        // The vectors of a line are summed side by side, which hides the latency of each chain.
        let (vectors, zero) = (T::LINE / lanes, splat::<S, T>(simd, 0.0));
        for (group, (next, ends)) in next.chunks_exact_mut(T::LINE).zip(self.starts.windows(2)).enumerate() {
            let mut sums = [zero; MAX_VECTORS];
            let biases = &dense[group * T::LINE..][..T::LINE];
            for at in 0..vectors {
                sums[at] = load(simd, biases, at * lanes);
            }
            for (input, &value) in feedback.iter().chain(driver).enumerate() {
                let weights = &dense[(input + 1) * padded + group * T::LINE..][..T::LINE];
                for at in 0..vectors {
                    sums[at] = load(simd, weights, at * lanes).mul_add(value, sums[at]);
                }
            }
            for (pairs, weights) in self.column_pairs[ends[0] / 2..ends[1] / 2]
                .chunks_exact(T::LINE / 2)
                .zip(recurrent[ends[0]..ends[1]].chunks_exact(T::LINE))
            {
                for at in 0..vectors {
                    let pairs = &pairs[at * lanes / 2..][..lanes / 2];
                    let mut heard = Vector::<S, T>::splat(simd, now[pairs[0] as u32 as usize & mask]);
                    for lane in 1..lanes {
                        let value = now[(pairs[lane / 2] >> (lane % 2 * 32)) as u32 as usize & mask];
                        // With AVX-512 a masked broadcast from memory is one instruction, and quicker than a gather.
                        if lanes == T::LINE {
                            heard = only[lane].select(Vector::<S, T>::splat(simd, value), heard);
                        } else {
                            heard[lane] = value;
                        }
                    }
                    sums[at] = load(simd, weights, at * lanes).mul_add(heard, sums[at]);
                }
            }
            for at in 0..vectors {
                store(sums[at], next, at * lanes);
            }
        }
        for unit in (0..padded).step_by(lanes) {
            let sum = load(simd, next, unit);
            let mut value = match self.activation {
                Activation::Tanh => tanh::<S, T>(simd, sum),
                Activation::Relu => sum.simd_lt(zero).select(zero, sum),
                Activation::Sigmoid => sigmoid::<S, T>(simd, sum),
                Activation::Identity => sum,
            };
            if self.leak_rate != T::of(1.0) {
                value = load(simd, now, unit).mul_add(T::of(1.0) - self.leak_rate, value * self.leak_rate);
            }
            store(value, next, unit);
        }
    }
}
