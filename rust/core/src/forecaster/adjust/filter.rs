//! Products of sparse columns, each less a level that follows it.

use fearless_simd::prelude::*;

use crate::simd::math::line;
use crate::simd::{Aligned, dispatch};

/// Rows are taken this many at a time, so that a dense row for each stays in the nearest cache.
const TILE: usize = 32;

/// Rows of a few entries each.
pub struct Sparse {
    /// Where each row's entries start, then their number.
    starts: Vec<u32>,
    entries: Vec<(u32, f32)>,
    /// The same by tile and then by column, each with its row within the tile.
    tiled_starts: Vec<u32>,
    tiled: Vec<(u32, f32)>,
    width: usize,
}

/// A counting sort into `count` groups: where each starts, then the number of entries; and the entries.
#[inline(always)]
fn group_by(
    triplets: &[(u32, u32, f32)],
    count: usize,
    split: impl Fn(u32, u32) -> (usize, u32),
) -> (Vec<u32>, Vec<(u32, f32)>) {
    let mut starts = vec![0_u32; count + 2];
    triplets.iter().for_each(|entry| starts[split(entry.0, entry.1).0 + 2] += 1);
    (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
    let mut entries = vec![(0, 0.0); triplets.len()];
    for &(row, column, value) in triplets {
        let (group, label) = split(row, column);
        let next = &mut starts[group + 1];
        entries[*next as usize] = (label, value);
        *next += 1;
    }
    starts.pop();
    (starts, entries)
}

impl Sparse {
    /// From entries of row, column and value, in any order.
    pub fn new(rows: usize, width: usize, triplets: &[(u32, u32, f32)]) -> Self {
        let (starts, entries) = group_by(triplets, rows, |row, column| (row as usize, column));
        let in_tile =
            |row: u32, column: u32| (row as usize / TILE * width + column as usize, row % TILE as u32);
        let (tiled_starts, tiled) = group_by(triplets, rows.div_ceil(TILE) * width, in_tile);
        Self { starts, entries, tiled_starts, tiled, width }
    }

    /// Adds to each column's row of `sums` its entries in a tile, times the tile's rows of `dense`.
    #[inline(always)]
    fn add_products<S: Simd>(&self, simd: S, tile: usize, dense: &[[f32; 16]], sums: &mut [[f32; 16]]) {
        let lines = dense.len() / TILE;
        for (ends, sums) in self.tiled_starts[tile * self.width..]
            .windows(2)
            .take(self.width)
            .zip(sums.chunks_exact_mut(lines))
        {
            let entries = &self.tiled[ends[0] as usize..ends[1] as usize];
            let mut first = if entries.is_empty() { lines } else { 0 };
            while first < lines {
                first += match lines - first {
                    1 => add_lines::<S, 1>(simd, entries, (&dense[first..], lines), &mut sums[first..]),
                    2 => add_lines::<S, 2>(simd, entries, (&dense[first..], lines), &mut sums[first..]),
                    3 | 6 => add_lines::<S, 3>(simd, entries, (&dense[first..], lines), &mut sums[first..]),
                    4 | 7 | 8 => {
                        add_lines::<S, 4>(simd, entries, (&dense[first..], lines), &mut sums[first..])
                    }
                    _ => add_lines::<S, 5>(simd, entries, (&dense[first..], lines), &mut sums[first..]),
                };
            }
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}

/// For the first `N` lines, whose sums stay in registers. Returns `N`.
#[inline(always)]
fn add_lines<S: Simd, const N: usize>(
    simd: S,
    entries: &[(u32, f32)],
    (dense, stride): (&[[f32; 16]], usize),
    sums: &mut [[f32; 16]],
) -> usize {
    let mut totals = [line(simd, &sums[0]); N];
    for at in 1..N {
        totals[at] = line(simd, &sums[at]);
    }
    for &(row, x) in entries {
        let own = &dense[row as usize * stride..][..N];
        for at in 0..N {
            totals[at] += line(simd, &own[at]) * x;
        }
    }
    for at in 0..N {
        totals[at].store_slice(&mut sums[at]);
    }
    N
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
    pub fn products(&self, columns: &Sparse, values: &[f32]) -> Vec<f64> {
        let (mut products, mut later) = (vec![0.0; columns.width], 0.0);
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

    /// The weighted products of the columns' innovations, on and above the diagonal.
    ///
    /// An innovation x − l is dense, because the level l remembers every column. But l·lᵀ follows a recursion in
    /// x·lᵀ and x·xᵀ, so the sum needs only one row of the result for each entry of x.
    pub fn gram(&self, columns: &Sparse, stride: usize) -> Aligned<f32> {
        let rows = self.gains.len();
        let mut later = vec![0.0_f32; rows];
        for row in (1..rows).rev() {
            later[row - 1] = self.weights[row] + (1.0 - self.gains[row]).powi(2) * later[row];
        }
        let (mut gram, mut buffers) =
            (Aligned::<f32>::zeros(stride * stride), Aligned::<f32>::zeros((1 + TILE) * stride));
        let (level, partners) = buffers.as_chunks_mut::<16>().0.split_at_mut(stride / 16);
        dispatch!(simd => for tile in 0..rows.div_ceil(TILE) {
            for (row, partner) in (tile * TILE..rows).zip(partners.chunks_exact_mut(level.len())) {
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
            }
            columns.add_products(simd, tile, partners, gram.as_chunks_mut::<16>().0);
        });
        // That was half of it: the rest is its transpose.
        let sums = &mut gram[..];
        for i in 0..columns.width {
            (i..columns.width).for_each(|j| sums[i * stride + j] += sums[j * stride + i]);
        }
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
        let (filter, sparse) = (Filter { gains, weights }, Sparse::new(rows, 5, &triplets));
        let gram = filter.gram(&sparse, 16);
        let mut dense = vec![vec![0.0; rows]; 5];
        triplets.iter().for_each(|&(row, column, x)| dense[column as usize][row as usize] += x);
        for (i, j) in (0..5).flat_map(|i| (0..5).map(move |j| (i, j))) {
            let [a, b] = [i, j].map(|column| filter.innovations(&dense[column]));
            let expected: f64 = (0..rows).map(|row| f64::from(filter.weights[row]) * a[row] * b[row]).sum();
            assert!((f64::from(gram[i.min(j) * 16 + i.max(j)]) - expected).abs() < 1e-4);
            assert!((filter.products(&sparse, &dense[j])[i] - expected).abs() < 1e-4);
        }
    }
}
