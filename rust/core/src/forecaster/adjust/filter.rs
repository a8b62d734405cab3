//! Products of sparse columns, each less a level that follows it.

use fearless_simd::prelude::*;

use crate::simd::math::line;
use crate::simd::{Aligned, dispatch};

/// Rows of a few entries each.
pub struct Sparse {
    /// Where each row's entries start, then their number.
    starts: Vec<u32>,
    entries: Vec<(u32, f32)>,
}

impl Sparse {
    /// From entries of row, column and value, in any order.
    pub fn new(rows: usize, triplets: &[(u32, u32, f32)]) -> Self {
        let mut starts = vec![0_u32; rows + 2];
        triplets.iter().for_each(|entry| starts[entry.0 as usize + 2] += 1);
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut entries = vec![(0, 0.0); triplets.len()];
        for &(row, column, value) in triplets {
            let next = &mut starts[row as usize + 1];
            entries[*next as usize] = (column, value);
            *next += 1;
        }
        starts.pop();
        Self { starts, entries }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}

/// The Kalman filter of the level: for each row, its gain and the weight of its innovation.
pub struct Filter {
    pub gains: Vec<f32>,
    pub weights: Vec<f32>,
}

impl Filter {
    pub fn innovations(&self, values: &[f32]) -> Vec<f64> {
        let mut level = 0.0;
        let innovation = |(&value, &gain): (&f32, &f32)| {
            let innovation = f64::from(value) - level;
            level += f64::from(gain) * innovation;
            innovation
        };
        values.iter().zip(&self.gains).map(innovation).collect()
    }

    /// The weighted products of the columns' innovations with those of `values`.
    pub fn products(&self, columns: &Sparse, width: usize, values: &[f32]) -> Vec<f64> {
        let (mut products, mut later) = (vec![0.0; width], 0.0);
        for (row, innovation) in self.innovations(values).into_iter().enumerate().rev() {
            let share = f64::from(self.weights[row]) * innovation - f64::from(self.gains[row]) * later;
            later += share;
            columns
                .row(row)
                .iter()
                .for_each(|&(column, x)| products[column as usize] += f64::from(x) * share);
        }
        products
    }

    /// Half of the weighted products of the columns' innovations: add its transpose for the whole.
    ///
    /// An innovation x − l is dense, because the level l remembers every column. But l·lᵀ follows a recursion in
    /// x·lᵀ and x·xᵀ, so the sum needs only one row of the result for each entry of x.
    pub fn half_gram(&self, columns: &Sparse, stride: usize) -> Aligned<f32> {
        let rows = self.gains.len();
        let mut later = vec![0.0_f32; rows];
        for row in (1..rows).rev() {
            later[row - 1] = self.weights[row] + (1.0 - self.gains[row]).powi(2) * later[row];
        }
        let (mut gram, mut buffers) =
            (Aligned::<f32>::zeros(stride * stride), Aligned::<f32>::zeros(2 * stride));
        let (level, partner) = buffers.split_at_mut(stride);
        let (level, partner) = (level.as_chunks_mut::<16>().0, partner.as_chunks_mut::<16>().0);
        let lines = gram.as_chunks_mut::<16>().0;
        dispatch!(simd => for row in 0..rows {
            let (gain, weight) = (self.gains[row], self.weights[row]);
            let (own, crossed) = (0.5 * (weight + later[row] * gain * gain), later[row] * gain * (1.0 - gain) - weight);
            for (level, partner) in level.iter_mut().zip(partner.iter_mut()) {
                let before = line(simd, level);
                (before * crossed).store_slice(partner);
                // The tiny term keeps a column that has passed from fading into subnormal numbers.
                (before * (1.0 - gain) + 1e-15).store_slice(level);
            }
            for &(column, x) in columns.row(row) {
                partner.as_flattened_mut()[column as usize] += own * x;
                level.as_flattened_mut()[column as usize] += gain * x;
            }
            for &(column, x) in columns.row(row) {
                for (sums, partner) in lines[column as usize * partner.len()..].iter_mut().zip(partner.iter()) {
                    (line(simd, sums) + line(simd, partner) * x).store_slice(sums);
                }
            }
        });
        gram
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Rng;

    #[test]
    fn the_sparse_sum_is_the_product_of_the_dense_innovations() {
        let (rows, mut rng) = (40, Rng::new(3, 0));
        let triplets: Vec<_> =
            (0..90).map(|_| (rng.below(rows) as u32, rng.below(5) as u32, rng.signed() as f32)).collect();
        let [gains, weights] = [(); 2].map(|()| (0..rows).map(|_| rng.unit() as f32).collect::<Vec<_>>());
        let (filter, sparse) = (Filter { gains, weights }, Sparse::new(rows, &triplets));
        let half = filter.half_gram(&sparse, 16);
        let mut dense = vec![vec![0.0; rows]; 5];
        triplets.iter().for_each(|&(row, column, x)| dense[column as usize][row as usize] += x);
        for (i, j) in (0..5).flat_map(|i| (0..5).map(move |j| (i, j))) {
            let [a, b] = [i, j].map(|column| filter.innovations(&dense[column]));
            let expected: f64 = (0..rows).map(|row| f64::from(filter.weights[row]) * a[row] * b[row]).sum();
            assert!((f64::from(half[i * 16 + j] + half[j * 16 + i]) - expected).abs() < 1e-4);
            assert!((filter.products(&sparse, 5, &dense[j])[i] - expected).abs() < 1e-4);
        }
    }
}
