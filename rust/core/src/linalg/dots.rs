//! The product of a matrix and a vector.

use fearless_simd::prelude::*;

use crate::simd::dispatch;
use crate::simd::math::load;

/// Adds to each of `sums` the dot product of `vector`, which is not empty, with the next row of `rows`.
#[inline(never)]
pub fn add_dots(rows: &[f64], vector: &[f64], sums: &mut [f64]) {
    dispatch!(simd => for (sum, row) in sums.iter_mut().zip(rows.chunks_exact(vector.len())) {
        *sum += dot(simd, row, vector);
    });
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let (lanes, mut at) = (S::f64s::LEN, 0);
    let mut sums = [S::f64s::splat(simd, 0.0); 4];
    while at + 4 * lanes <= a.len() {
        let (a, b) = (&a[at..at + 4 * lanes], &b[at..at + 4 * lanes]);
        for (chain, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, a, chain * lanes).mul_add(load(simd, b, chain * lanes), *sum);
        }
        at += 4 * lanes;
    }
    while at + lanes <= a.len() {
        sums[0] = load(simd, a, at).mul_add(load(simd, b, at), sums[0]);
        at += lanes;
    }
    let whole = ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
    a[at..].iter().zip(&b[at..]).fold(whole, |sum, (a, b)| sum + a * b)
}
