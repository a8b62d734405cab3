//! Vectorised activations, for `f32` and `f64`.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::Real;

/// The widest vector of `T` in the instruction set `S`.
pub type Vector<S, T> = <T as fearless_simd::SimdFloatElement>::Native<S>;

#[inline(always)]
pub fn splat<S: Simd, T: Real>(simd: S, value: f64) -> Vector<S, T> {
    Vector::<S, T>::splat(simd, T::of(value))
}

/// The vector that starts at `values[at]`.
#[inline(always)]
pub fn load<S: Simd, T: Real>(simd: S, values: &[T], at: usize) -> Vector<S, T> {
    Vector::<S, T>::from_slice(simd, &values[at..at + Vector::<S, T>::LEN])
}

#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], at: usize) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}

/// Sixteen float32 lanes, whatever the instruction set. Without fused operations, every set gives the same bits.
#[inline(always)]
pub fn line<S: Simd>(simd: S, values: &[f32]) -> f32x16<S> {
    f32x16::from_slice(simd, &values[..16])
}

/// The hyperbolic tangent, to a few units in the last place. NaN stays NaN.
#[inline(always)]
pub fn tanh<S: Simd, T: Real>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    let (mantissa_bits, bias, terms) = if size_of::<T>() == 4 { (23, 127.0, 6) } else { (52, 1023.0, 13) };
    let (size, saturated) = (x.abs(), splat::<S, T>(simd, 20.0));
    let twice = size.simd_gt(saturated).select(saturated, size) * T::of(2.0);
    // Adding `shift` rounds to an integer k and leaves the biased exponent of 2^k in the low bits.
    let shift = splat::<S, T>(simd, (3_u64 << (mantissa_bits - 1)) as f64 + bias);
    let shifted = twice.mul_add(splat::<S, T>(simd, std::f64::consts::LOG2_E), shift);
    let power = Vector::<S, T>::from_bits(shifted.to_bits() << mantissa_bits as u32);
    let rest = (shifted - shift).mul_add(splat::<S, T>(simd, -std::f64::consts::LN_2), twice);
    // exp(2|x|) - 1 is formed without subtracting near-equal numbers, so small inputs keep their digits.
    let mut series = splat::<S, T>(simd, INVERSE_FACTORIALS[terms]);
    for term in (1..terms).rev() {
        series = series.mul_add(rest, splat::<S, T>(simd, INVERSE_FACTORIALS[term]));
    }
    let grown = (series * rest).mul_add(power, power - T::of(1.0));
    (grown / (grown + T::of(2.0))).copysign(x)
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let mut table = [1.0; 14];
    let mut n = 2;
    while n < table.len() {
        table[n] = table[n - 1] / n as f64;
        n += 1;
    }
    table
};

#[inline(always)]
pub fn sigmoid<S: Simd, T: Real>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    let half = splat::<S, T>(simd, 0.5);
    tanh::<S, T>(simd, x * half).mul_add(half, half)
}

/// Replaces each value, taken to lie within ±20, with its exponential, to six digits.
pub fn bounded_exp(values: &mut [f32]) {
    /// Adding this rounds to an integer k, and leaves the biased exponent of 2^k in the low bits.
    const SHIFT: f32 = (3 << 22) as f32 + 127.0;
    super::dispatch!(_simd => for value in values {
        let x = if value.abs() < 20.0 { *value } else { 20.0_f32.copysign(*value) };
        let shifted = x * std::f32::consts::LOG2_E + SHIFT;
        let rest = x - (shifted - SHIFT) * std::f32::consts::LN_2;
        let mut series = INVERSE_FACTORIALS[6] as f32;
        for term in (0..6).rev() {
            series = series * rest + INVERSE_FACTORIALS[term] as f32;
        }
        *value = series * f32::from_bits(shifted.to_bits() << 23);
    });
}

/// Adds each of `values` to its sum.
pub fn add_into(sums: &mut [f32], values: &[f32]) {
    super::dispatch!(_simd => for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::dispatch;

    #[test]
    fn tanh_matches_the_standard_library() {
        for x in (-3000..3000).map(|i| f64::from(i) / 97.0).chain([1e-12, 1e30, -1e300]) {
            let double = dispatch!(simd => tanh::<_, f64>(simd, splat::<_, f64>(simd, x))[0]);
            let single = dispatch!(simd => tanh::<_, f32>(simd, splat::<_, f32>(simd, x))[0]);
            assert!((double - x.tanh()).abs() <= 1e-15 * x.tanh().abs(), "{x}");
            assert!((f64::from(single) - x.tanh()).abs() <= 1e-6 * x.tanh().abs(), "{x}");
        }
    }
}
