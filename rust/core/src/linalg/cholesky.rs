//! Solves symmetric positive (semi)definite systems.

use super::{Strided, multiply_add};
use crate::simd::{Aligned, Real, dispatch};
use crate::stats::dot;
use crate::threads::Workers;

/// Rows finished together; everything above them arrives through the product kernel.
const BLOCK: usize = 16;
const DEPTH: usize = 96;

/// The upper triangle of a symmetric matrix, row-major.
#[derive(Clone)]
pub struct Upper {
    pub values: Aligned<f64>,
    pub size: usize,
    pub stride: usize,
}

impl Upper {
    pub fn zeros(size: usize) -> Self {
        // An odd number of cache lines a row keeps a column from landing in one cache set.
        let stride = f64::padded(size) | f64::LINE;
        Self { values: Aligned::zeros(size * stride), size, stride }
    }

    pub fn get(&self, i: usize, j: usize) -> f64 {
        self.values[i.min(j) * self.stride + i.max(j)]
    }

    /// Row `i` from the diagonal on.
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.values[i * self.stride..][i..self.size]
    }
}

#[inline(always)]
fn subtract_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target -= factor * source;
    }
}

/// U with UᵀU equal to the matrix.
pub struct Cholesky(Upper);

impl Cholesky {
    /// `None` if a pivot falls to `tolerance` times its diagonal entry, or the work is cancelled.
    pub fn new(mut matrix: Upper, tolerance: f64, workers: &Workers) -> Option<Self> {
        let (size, stride) = (matrix.size, matrix.stride);
        let floors: Vec<f64> = (0..size).map(|i| tolerance * matrix.get(i, i)).collect();
        let mut negated = vec![0.0; DEPTH * BLOCK];
        for start in (0..size).step_by(BLOCK) {
            workers.check().ok()?;
            let rows = BLOCK.min(size - start);
            let (done, block) = matrix.values.split_at_mut(start * stride);
            for above in done.chunks(DEPTH * stride) {
                for (row, negated) in above.chunks(stride).zip(negated.chunks_mut(BLOCK)) {
                    negated.iter_mut().zip(&row[start..size]).for_each(|(slot, value)| *slot = -value);
                }
                let left = Strided::new(&negated, above.len() / stride, rows, BLOCK).transposed();
                multiply_add(
                    left,
                    (&above[start..], stride),
                    (&mut block[start..], stride),
                    f64::padded(size) - start,
                );
            }
            dispatch!(_simd => eliminate(&mut block[..rows * stride], stride, start, &floors))?;
        }
        Some(Self(matrix))
    }

    /// Replaces `b` with the solution.
    pub fn solve(&self, b: &mut [f64]) {
        let row = |i: usize| &self.0.values[i * self.0.stride..][i..self.0.size];
        dispatch!(_simd => {for i in 0..b.len() {
            b[i] /= row(i)[0];
            let solved = b[i];
            subtract_scaled(&mut b[i + 1..], solved, &row(i)[1..]);
        }
        for i in (0..b.len()).rev() {
            b[i] = (b[i] - dot(&row(i)[1..], &b[i + 1..])) / row(i)[0];
        }});
    }

    /// The diagonal of the matrix's inverse: the squared lengths of the rows of U⁻¹.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let (size, stride, factor) = (self.0.size, self.0.stride, &self.0.values[..]);
        let (mut inverse, mut diagonal) = (Aligned::<f64>::zeros(size * stride), vec![0.0; size]);
        for start in (0..size).step_by(BLOCK).rev() {
            let end = (start + BLOCK).min(size);
            let (block, below) = inverse[start * stride..].split_at_mut((end - start) * stride);
            // Columns are taken a panel at a time, since the rows below a panel have only zeros in it.
            for column in (end..size).step_by(2 * BLOCK) {
                let (width, depth) =
                    ((f64::padded(size) - column).min(2 * BLOCK), (column + 2 * BLOCK).min(size) - end);
                let left = Strided::new(&factor[start * stride + end..], end - start, depth, stride);
                multiply_add(left, (&below[column..], stride), (&mut block[column..], stride), width);
            }
            dispatch!(_simd => for i in (start..end).rev() {
                let (row, later) = block[(i - start) * stride..].split_at_mut(stride);
                let row = &mut row[start..f64::padded(size)];
                for (k, later) in (i + 1..end).zip(later.chunks(stride)) {
                    subtract_scaled(row, -factor[i * stride + k], &later[start..]);
                }
                row[i - start] = -1.0;
                let scale = -1.0 / factor[i * stride + i];
                row.iter_mut().for_each(|value| *value *= scale);
                diagonal[i] = dot(row, row);
            });
        }
        diagonal
    }
}

#[inline(always)]
fn eliminate(mut block: &mut [f64], stride: usize, start: usize, floors: &[f64]) -> Option<()> {
    let size = floors.len();
    for i in start..start + block.len() / stride {
        let row;
        (row, block) = block.split_at_mut(stride);
        if !(row[i] > floors[i] && row[i] > 0.0) {
            return None;
        }
        let inverse_root = 1.0 / row[i].sqrt();
        for value in &mut row[i..size] {
            *value *= inverse_root;
        }
        for (below, j) in block.chunks_mut(stride).zip(i + 1..) {
            subtract_scaled(&mut below[j..size], row[j], &row[j..size]);
        }
    }
    Some(())
}

/// The minimum-norm solution of a singular system, from a pivoted factorisation.
pub struct MinimumNorm {
    /// Independent columns first.
    order: Vec<usize>,
    independent: Cholesky,
    /// Each other column, as a combination of the independent ones.
    combinations: Vec<Vec<f64>>,
    /// I + WᵀW, with the combinations as the rows of W.
    projection: Cholesky,
}

impl MinimumNorm {
    pub fn new(matrix: &Upper, workers: &Workers) -> Option<Self> {
        let size = matrix.size;
        let mut order: Vec<usize> = (0..size).collect();
        let mut remaining: Vec<f64> = (0..size).map(|i| matrix.get(i, i)).collect();
        let floor = 8.0 * size as f64 * f64::EPSILON * crate::stats::range(&remaining).1;
        let mut factors = vec![Vec::new(); size];
        let mut rank = 0;
        while let Some(at) = (rank..size).max_by(|&a, &b| remaining[order[a]].total_cmp(&remaining[order[b]]))
            && remaining[order[at]] > floor
        {
            workers.check().ok()?;
            order.swap(rank, at);
            let pivot = order[rank];
            rank += 1;
            for &i in &order[rank..] {
                let factor =
                    (matrix.get(i, pivot) - dot(&factors[i], &factors[pivot])) / remaining[pivot].sqrt();
                factors[i].push(factor);
                remaining[i] -= factor * factor;
            }
        }
        let (mut independent, mut projection) = (Upper::zeros(rank), Upper::zeros(rank));
        for i in 0..rank {
            for (slot, j) in independent.row_mut(i).iter_mut().zip(i..) {
                *slot = if i == j { remaining[order[i]].sqrt() } else { factors[order[j]][i] };
            }
            projection.row_mut(i)[0] = 1.0;
        }
        let independent = Cholesky(independent);
        let mut combinations = Vec::new();
        for &column in &order[rank..] {
            workers.check().ok()?;
            let mut weights: Vec<f64> = order[..rank].iter().map(|&i| matrix.get(i, column)).collect();
            independent.solve(&mut weights);
            (0..rank).for_each(|i| subtract_scaled(projection.row_mut(i), -weights[i], &weights[i..]));
            combinations.push(weights);
        }
        Some(Self { order, independent, combinations, projection: Cholesky::new(projection, 0.0, workers)? })
    }

    /// Replaces `b` with the solution.
    pub fn solve(&self, b: &mut [f64]) {
        let rank = self.order.len() - self.combinations.len();
        let mut basic: Vec<f64> = self.order[..rank].iter().map(|&i| b[i]).collect();
        self.independent.solve(&mut basic);
        self.projection.solve(&mut basic);
        let others = self.combinations.iter().map(|weights| dot(weights, &basic));
        for (&i, value) in self.order.iter().zip(basic.iter().copied().chain(others)) {
            b[i] = value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverses_diagonal_is_what_solving_gives() {
        for size in [1, 16, 21, 70] {
            let mut matrix = Upper::zeros(size);
            for i in 0..size {
                matrix
                    .row_mut(i)
                    .iter_mut()
                    .enumerate()
                    .for_each(|(lag, slot)| *slot = 0.8_f64.powi(lag as i32));
                matrix.row_mut(i)[0] += (i % 3) as f64;
            }
            let factor = Cholesky::new(matrix, 0.0, &Workers::new(Some(1))).unwrap();
            for (i, claimed) in factor.inverse_diagonal().into_iter().enumerate() {
                let mut column: Vec<f64> = (0..size).map(|j| f64::from(i == j)).collect();
                factor.solve(&mut column);
                assert!((claimed - column[i]).abs() < 1e-12, "{size} {i}");
            }
        }
    }
}
