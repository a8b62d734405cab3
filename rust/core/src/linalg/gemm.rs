//! The matrix product.
//!
//! Operands here are small and already padded, so nothing is packed or allocated. Each output is
//! one chain of multiply-adds in order, so its bits do not depend on the rows beside it.

use fearless_simd::prelude::*;

use crate::simd::math::{Vector, load, splat, store};
use crate::simd::{Real, dispatch};

/// A matrix with any layout.
#[derive(Clone, Copy)]
pub struct Strided<'a, T> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a, T> Strided<'a, T> {
    /// A matrix whose rows start `stride` values apart.
    pub fn new(values: &'a [T], rows: usize, columns: usize, stride: usize) -> Self {
        Self { values, rows, columns, row_stride: stride, column_stride: 1 }
    }

    /// The same values with rows and columns swapped.
    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride } = self;
        Self { values, rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride }
    }
}

/// `c = a·b`. `b` and `c` are row-major, each with its row stride, and `width` columns wide, which
/// must be whole [lines](Real::LINE).
pub fn multiply<T: Real>(a: Strided<T>, b: (&[T], usize), c: (&mut [T], usize), width: usize) {
    Product { a, b, c, mode: Mode::Replace }.run(width);
}

/// `c += a·b`, laid out as for [`multiply`].
pub fn multiply_add<T: Real>(a: Strided<T>, b: (&[T], usize), c: (&mut [T], usize), width: usize) {
    Product { a, b, c, mode: Mode::Add }.run(width);
}

/// [`multiply_add`] with each chain going on from `c`, so that the bits do not depend on how a long product is cut.
pub fn multiply_further<T: Real>(a: Strided<T>, b: (&[T], usize), c: (&mut [T], usize), width: usize) {
    Product { a, b, c, mode: Mode::Continue }.run(width);
}

#[derive(PartialEq)]
enum Mode {
    Replace,
    Add,
    Continue,
}

struct Product<'a, T> {
    a: Strided<'a, T>,
    b: (&'a [T], usize),
    c: (&'a mut [T], usize),
    mode: Mode,
}

impl<T: Real> Product<'_, T> {
    #[inline(never)]
    fn run(mut self, width: usize) {
        let Strided { values, rows, columns, row_stride, column_stride } = self.a;
        assert!(width.is_multiple_of(T::LINE));
        if rows > 0 && columns > 0 {
            assert!((rows - 1) * row_stride + (columns - 1) * column_stride < values.len());
            assert!((columns - 1) * self.b.1 + width <= self.b.0.len());
        }
        dispatch!(simd => self.panels(simd, width));
    }

    #[inline(always)]
    fn panels<S: Simd>(&mut self, simd: S, width: usize) {
        let lanes = Vector::<S, T>::LEN;
        // Only AVX-512 has the registers for a tile of 4 × 4 vectors.
        let widest = if lanes == T::LINE { 4 } else { 2 };
        let mut column = 0;
        while column < width {
            let vectors = ((width - column) / lanes).min(widest);
            match vectors {
                4 => self.panel::<S, 4>(simd, column),
                3 => self.panel::<S, 3>(simd, column),
                2 => self.panel::<S, 2>(simd, column),
                _ => self.panel::<S, 1>(simd, column),
            }
            column += vectors * lanes;
        }
    }

    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize>(&mut self, simd: S, column: usize) {
        let mut row = 0;
        while VECTORS * Vector::<S, T>::LEN <= 2 * T::LINE
            && Vector::<S, T>::LEN == T::LINE
            && row + 8 <= self.a.rows
        {
            self.tile::<S, 8, VECTORS>(simd, row, column);
            row += 8;
        }
        // With sixteen registers, twelve sums keep both multipliers busy. Eight rows are left to two tiles of four.
        while Vector::<S, T>::LEN < T::LINE && row + 6 <= self.a.rows && self.a.rows - row != 8 {
            self.tile::<S, 6, VECTORS>(simd, row, column);
            row += 6;
        }
        while row + 4 <= self.a.rows {
            self.tile::<S, 4, VECTORS>(simd, row, column);
            row += 4;
        }
        if row + 2 <= self.a.rows {
            self.tile::<S, 2, VECTORS>(simd, row, column);
            row += 2;
        }
        for row in row..self.a.rows {
            self.tile::<S, 1, VECTORS>(simd, row, column);
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, row: usize, column: usize) {
        let lanes = Vector::<S, T>::LEN;
        let (a, (b, b_stride), c_stride) = (self.a, self.b, self.c.1);
        let zero = splat::<S, T>(simd, 0.0);
        let mut sums = [[zero; VECTORS]; ROWS];
        if self.mode == Mode::Continue {
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    sums[r][v] = load(simd, self.c.0, (row + r) * c_stride + column + v * lanes);
                }
            }
        }
        for k in 0..a.columns {
            // SAFETY: `run` checked the last row of `b` up to `width`, and this tile ends within `width`.
            let b_row =
                unsafe { b.get_unchecked(k * b_stride + column..k * b_stride + column + VECTORS * lanes) };
            let mut right = [zero; VECTORS];
            for v in 0..VECTORS {
                right[v] = load(simd, b_row, v * lanes);
            }
            for r in 0..ROWS {
                // SAFETY: `run` checked the last element of `a`, and `panel` keeps `row + r` below its rows.
                let left = unsafe { *a.values.get_unchecked((row + r) * a.row_stride + k * a.column_stride) };
                let left = Vector::<S, T>::splat(simd, left);
                for v in 0..VECTORS {
                    sums[r][v] = left.mul_add(right[v], sums[r][v]);
                }
            }
        }
        for r in 0..ROWS {
            let out = &mut self.c.0[(row + r) * c_stride + column..][..VECTORS * lanes];
            for v in 0..VECTORS {
                let before = if self.mode == Mode::Add { load(simd, out, v * lanes) } else { zero };
                store(before + sums[r][v], out, v * lanes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_shape_matches_the_definition() {
        for (rows, depth, width) in [(1, 1, 8), (13, 7, 16), (9, 3, 24), (22, 5, 72)] {
            let a: Vec<f64> = (0..rows * depth).map(|i| (i % 7) as f64 - 3.0).collect();
            let b: Vec<f64> = (0..depth * width).map(|i| (i % 11) as f64).collect();
            let mut c = vec![1.0; rows * width];
            multiply_add(
                Strided::new(&a, depth, rows, rows).transposed(),
                (&b, width),
                (&mut c, width),
                width,
            );
            for (i, value) in c.into_iter().enumerate() {
                let product: f64 =
                    (0..depth).map(|k| a[k * rows + i / width] * b[k * width + i % width]).sum();
                assert_eq!(value, 1.0 + product);
            }
        }
    }
}
