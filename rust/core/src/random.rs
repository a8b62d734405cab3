//! Seeded randomness, the same on every platform.

use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng as _;

/// Spreads the bits of a number, so that neighbours give unrelated results.
pub fn scramble(value: u64) -> u64 {
    let mut bits = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A hash that is the same in every process and release.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |hash, &byte| scramble(hash ^ u64::from(byte)))
}

/// One stream of random numbers.
#[derive(Clone)]
pub struct Rng(Pcg64);

impl Rng {
    /// Each `stream` of a seed is independent of the others.
    pub fn new(seed: u64, stream: u64) -> Self {
        let state = u128::from(scramble(seed)) << 64 | u128::from(scramble(seed ^ scramble(stream)));
        Self(Pcg64::new(state, u128::from(stream)))
    }

    /// Uniform on [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Uniform on [−1, 1).
    pub fn signed(&mut self) -> f64 {
        2.0 * self.unit() - 1.0
    }

    /// Standard normal.
    pub fn normal(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }

    /// Puts the values in a random order.
    pub fn shuffle<T>(&mut self, values: &mut [T]) {
        (1..values.len()).rev().for_each(|last| values.swap(last, self.below(last + 1)));
    }

    /// Uniform on 0 … `count` − 1.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.0.next_u64()) * count as u128) >> 64) as usize
    }
}
