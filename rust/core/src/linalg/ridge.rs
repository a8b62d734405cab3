//! Ridge regression from running sums, so that memory does not grow with the rows.

use super::cholesky::{Cholesky, MinimumNorm, Upper};
use super::{Strided, add_dots, multiply_add};
use crate::simd::{Aligned, Real, dispatch};
use crate::stats;
use crate::threads::Workers;

/// Rows that are buffered, then added in one product.
const BLOCK: usize = 128;
/// Buffered rows are cut into panels this wide, each contiguous, to stay in the nearest cache.
const PANEL: usize = 32;

/// A fitted map `y = weights·x + intercepts`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    /// A row of weights for each output.
    pub weights: Vec<f64>,
    /// One for each output.
    pub intercepts: Vec<f64>,
}

impl Linear {
    /// The number of inputs and of outputs.
    pub fn shape(&self) -> crate::Result<(usize, usize)> {
        let (weights, outputs) = (self.weights.len(), self.intercepts.len());
        crate::ensure!(
            weights > 0 && weights.is_multiple_of(outputs),
            "{weights} weights do not make {outputs} rows"
        );
        Ok((weights / outputs, outputs))
    }

    /// Whether no weight is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        stats::all_finite(&self.weights) && stats::all_finite(&self.intercepts)
    }

    /// Writes the outputs for one row of inputs.
    pub fn apply(&self, x: &[f64], outputs: &mut [f64]) {
        outputs.copy_from_slice(&self.intercepts);
        add_dots(&self.weights, x, outputs);
    }
}

/// Sums of products of the rows `[x, y, 1]`.
#[derive(Clone)]
pub struct Moments {
    inputs: usize,
    outputs: usize,
    /// Subtracted from every row, so that columns far from zero keep their digits.
    shift: Vec<f64>,
    intercept: bool,
    sums: Upper,
    panels: Aligned<f64>,
    buffered: usize,
}

impl Moments {
    /// Empty sums. With `typical`, a row `[x, y]` from among the data, the fit has an intercept.
    pub fn new(inputs: usize, outputs: usize, typical: Option<Vec<f64>>) -> Self {
        let size = inputs + outputs + 1;
        let padded = size.next_multiple_of(PANEL);
        let (sums, panels) = (Upper::zeros(f64::padded(size)), Aligned::zeros(padded * BLOCK));
        let intercept = typical.is_some();
        let shift = typical.unwrap_or_else(|| vec![0.0; inputs + outputs]);
        Self { inputs, outputs, shift, intercept, sums, panels, buffered: 0 }
    }

    /// Adds rows `(x, y, weight)`, spreading wide products over `workers`.
    pub fn add<'a, T: Real>(
        &mut self,
        rows: impl Iterator<Item = (&'a [T], &'a [T], f64)>,
        workers: &Workers,
    ) {
        dispatch!(_simd => for (x, y, weight) in rows {
            self.buffer(x, y, weight);
            if self.buffered == BLOCK {
                self.flush(workers);
            }
        });
        self.flush(workers);
    }

    #[inline(always)]
    fn buffer<T: Real>(&mut self, x: &[T], y: &[T], weight: f64) {
        let (root, at) = (weight.sqrt(), self.buffered * PANEL);
        let panels = &mut self.panels[..];
        for (panel, (x, shift)) in
            panels.chunks_mut(PANEL * BLOCK).zip(x.chunks(PANEL).zip(self.shift.chunks(PANEL)))
        {
            let (slots, whole) = (&mut panel[at..at + x.len()], x.len() / 8 * 8);
            // Groups of a known size become vector instructions; a loop this short would not.
            for ((slots, x), shift) in slots
                .as_chunks_mut::<8>()
                .0
                .iter_mut()
                .zip(x.as_chunks::<8>().0)
                .zip(shift.as_chunks::<8>().0)
            {
                let mut group = [0.0; 8];
                for i in 0..8 {
                    group[i] = root * (x[i].into() - shift[i]);
                }
                *slots = group;
            }
            for i in whole..x.len() {
                slots[i] = root * (x[i].into() - shift[i]);
            }
        }
        let rest = y.iter().zip(&self.shift[self.inputs..]).map(|(&y, shift)| y.into() - shift).chain([1.0]);
        for (column, value) in (self.inputs..).zip(rest) {
            panels[column / PANEL * PANEL * BLOCK + at + column % PANEL] = root * value;
        }
        self.buffered += 1;
    }

    #[inline(never)]
    fn flush(&mut self, workers: &Workers) {
        let (size, stride, depth) = (self.sums.size, self.sums.stride, std::mem::take(&mut self.buffered));
        let panels = &self.panels;
        let add_band = |(band, sums): (usize, &mut [f64])| {
            let (own, rows) = (&panels[band * PANEL * BLOCK..], sums.len() / stride);
            // The diagonal panel goes in two halves, to skip its lower left quarter.
            for top in (0..rows).step_by(PANEL / 2) {
                let left = Strided::new(&own[top..], depth, (rows - top).min(PANEL / 2), PANEL).transposed();
                let out = &mut sums[top * stride + band * PANEL + top..];
                multiply_add(left, (&own[top..], PANEL), (out, stride), rows - top);
            }
            let left = Strided::new(own, depth, rows, PANEL).transposed();
            for column in ((band + 1) * PANEL..size).step_by(PANEL) {
                let right = (&panels[column * BLOCK..], PANEL);
                multiply_add(left, right, (&mut sums[column..], stride), PANEL.min(size - column));
            }
        };
        let bands = self.sums.values.chunks_mut(PANEL * stride).enumerate();
        if size * size * depth > 1 << 24 {
            // A cancelled product leaves partial sums, which the caller's next check discards.
            let _ = workers.map(bands, add_band);
        } else if depth > 0 {
            bands.for_each(add_band);
        }
    }

    /// Adds the rows of `other`, which was made with the same arguments.
    pub fn merge(&mut self, other: &Self) {
        self.sums.values.iter_mut().zip(other.sums.values.iter()).for_each(|(sum, more)| *sum += more);
    }

    /// Whether every row was finite, and no sum overflowed.
    pub fn is_finite(&self) -> bool {
        (0..self.sums.size).all(|i| self.sums.get(i, i).is_finite())
    }

    fn shifted_mean(&self, column: usize) -> f64 {
        let ones = self.inputs + self.outputs;
        if self.intercept { self.sums.get(column, ones) / self.sums.get(ones, ones) } else { 0.0 }
    }

    /// The mean of a column of `[x, y]`; zero without an intercept.
    pub fn mean(&self, column: usize) -> f64 {
        self.shift[column] + self.shifted_mean(column)
    }

    /// The sum of products of two columns of `[x, y]`, about their means.
    pub fn product(&self, i: usize, j: usize) -> f64 {
        self.sums.get(i, j) - self.sums.get(i, self.inputs + self.outputs) * self.shifted_mean(j)
    }

    /// Factors XᵀX + diag(penalty). If that is singular to rounding, the result gives minimum-norm solutions.
    /// `None` if the sums are not finite or the work was cancelled.
    pub fn factor(&self, penalty: impl Fn(usize) -> f64, workers: &Workers) -> Option<Ridge> {
        let means: Vec<f64> = (0..self.inputs).map(|j| self.shifted_mean(j)).collect();
        let system = || {
            let mut system = Upper::zeros(self.inputs);
            for i in 0..self.inputs {
                let (sums, total) = (
                    &self.sums.values[i * self.sums.stride + i..],
                    self.sums.get(i, self.inputs + self.outputs),
                );
                for ((slot, sum), mean) in system.row_mut(i).iter_mut().zip(sums).zip(&means[i..]) {
                    *slot = sum - total * mean;
                }
                system.row_mut(i)[0] += penalty(i);
            }
            system
        };
        // A penalty makes the matrix definite however small its pivots. Without one, they are rounding.
        let tolerance = if (0..self.inputs).all(|i| penalty(i) > 0.0) { 4.0 * f64::EPSILON } else { 1e-13 };
        self.is_finite().then_some(())?;
        let solver = match Cholesky::new(system(), tolerance, workers) {
            Some(factor) => Solver::Definite(factor),
            None => Solver::Singular(MinimumNorm::new(&system(), workers)?),
        };
        Some(Ridge(solver))
    }

    /// The map that minimises the penalised sum of squared errors. The intercept is free.
    pub fn fit(&self, ridge: &Ridge) -> Linear {
        let means: Vec<f64> = (0..self.inputs).map(|j| self.mean(j)).collect();
        let mut fitted = Linear::default();
        for output in self.inputs..self.inputs + self.outputs {
            let mut weights: Vec<f64> = (0..self.inputs).map(|i| self.product(i, output)).collect();
            ridge.solve(&mut weights);
            fitted.intercepts.push(self.mean(output) - stats::dot(&weights, &means));
            fitted.weights.extend(weights);
        }
        fitted
    }
}

enum Solver {
    Definite(Cholesky),
    Singular(MinimumNorm),
}

/// Factored normal equations, for any number of right-hand sides.
pub struct Ridge(Solver);

impl Ridge {
    /// Whether the columns were dependent.
    pub fn is_singular(&self) -> bool {
        matches!(self.0, Solver::Singular(_))
    }

    /// Replaces Xᵀy with the weights.
    pub fn solve(&self, b: &mut [f64]) {
        match &self.0 {
            Solver::Definite(factor) => factor.solve(b),
            Solver::Singular(factor) => factor.solve(b),
        }
    }
}
