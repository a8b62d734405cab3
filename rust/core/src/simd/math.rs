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
    let (mantissa_bits, bias, pade) =
        if size_of::<T>() == 4 { (23, 127.0, &PADE_SINGLE[..]) } else { (52, 1023.0, &PADE_DOUBLE[..]) };
    let (size, saturated) = (x.abs(), splat::<S, T>(simd, 20.0));
    let twice = size.simd_gt(saturated).select(saturated, size) * T::of(2.0);
    // Adding `shift` rounds to an integer k and leaves the biased exponent of 2^k in the low bits.
    let shift = splat::<S, T>(simd, (3_u64 << (mantissa_bits - 1)) as f64 + bias);
    let shifted = twice.mul_add(splat::<S, T>(simd, std::f64::consts::LOG2_E), shift);
    let power = Vector::<S, T>::from_bits(shifted.to_bits() << mantissa_bits as u32);
    let rest = (shifted - shift).mul_add(splat::<S, T>(simd, -std::f64::consts::LN_2), twice);
    // exp(rest) is (even + odd) / (even - odd). Its division merges with that of the tangent, and no
    // near-equal numbers are subtracted, so small inputs keep their digits.
    let square = rest * rest;
    let (even, odd) = (
        alternate_terms::<S, T>(simd, pade, square),
        rest * alternate_terms::<S, T>(simd, &pade[1..], square),
    );
    let (less, more) = (power - T::of(1.0), power + T::of(1.0));
    (more.mul_add(odd, less * even) / less.mul_add(odd, more * even)).copysign(x)
}

/// The numerators of the exponential's Padé approximants that are exact to each precision within ±ln(2) / 2.
const PADE_SINGLE: [f64; 4] = [1.0, 1.0 / 2.0, 1.0 / 10.0, 1.0 / 120.0];
const PADE_DOUBLE: [f64; 7] =
    [1.0, 1.0 / 2.0, 5.0 / 44.0, 1.0 / 66.0, 1.0 / 792.0, 1.0 / 15840.0, 1.0 / 665280.0];

/// The polynomial in `x` whose coefficients are every second one of `terms`.
#[inline(always)]
fn alternate_terms<S: Simd, T: Real>(simd: S, terms: &[f64], x: Vector<S, T>) -> Vector<S, T> {
    let degree = (terms.len() - 1) / 2;
    let mut sum = splat::<S, T>(simd, terms[2 * degree]);
    for power in (0..degree).rev() {
        sum = sum.mul_add(x, splat::<S, T>(simd, terms[2 * power]));
    }
    sum
}

#[inline(always)]
pub fn sigmoid<S: Simd, T: Real>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    let half = splat::<S, T>(simd, 0.5);
    tanh::<S, T>(simd, x * half).mul_add(half, half)
}

/// Replaces each value, taken to lie within ±20, with its exponential, to six digits.
pub fn bounded_exp(values: &mut [f32]) {
    const INVERSE_FACTORIALS: [f64; 7] =
        [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0];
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

/// Adds each of `values` to its sum, with the instructions that the caller dispatched.
#[inline(always)]
pub fn add_into(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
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
