//! Many dot products at once.

use fearless_simd::prelude::*;

use crate::simd::dispatch;
use crate::simd::math::{line, load};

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

/// The sum of `y[t]·y[t + lag]` for each lag below `lags`, and a few more. Each sum is one ordered chain.
pub fn lagged_products(y: &[f32], lags: usize) -> Vec<f32> {
    const GROUP: usize = 64;
    let mut products = vec![0.0; lags.next_multiple_of(GROUP)];
    let mut padded = y.to_vec();
    padded.resize(y.len() + products.len() + GROUP, 0.0);
    dispatch!(simd => for (group, products) in products.chunks_exact_mut(GROUP).enumerate() {
        let (mut sums, first) = ([line(simd, products); GROUP / 16], group * GROUP);
        for (&value, later) in y[..y.len().saturating_sub(first)].iter().zip(padded[first..].windows(GROUP)) {
            for part in 0..GROUP / 16 {
                sums[part] += line(simd, &later[16 * part..]) * value;
            }
        }
        for part in 0..GROUP / 16 {
            sums[part].store_slice(&mut products[16 * part..][..16]);
        }
    });
    products
}
