//! Bit-exact `f64` arithmetic on one value or on many.
//!
//! Every lane does the scalar operation. There is no fused multiply-add and no hardware min or
//! max, so a kernel written against [`Lanes`] gives the same bits at any width.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

use fearless_simd::prelude::*;

const MANTISSA: u64 = (1 << 52) - 1;
const ONE: u64 = 1023 << 52;
/// 2^52: adding a small integer to its bits adds that integer to its value.
const INTEGER_BASE: f64 = (1_u64 << 52) as f64;

pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;
    const LEN: usize;

    /// `value` in every lane. `self` only proves that the instruction set is there.
    fn splat(self, value: f64) -> Self;
    fn get(&self, lane: usize) -> f64;
    fn set(&mut self, lane: usize, value: f64);
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    fn eq(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Bit `i` is lane `i`.
    fn bits(mask: Self::Mask) -> u64;
    /// The mantissa in [1, 2) and the exponent of a positive, normal number.
    fn split(self) -> (Self, Self);

    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        Self::bits(mask) != 0
    }

    #[inline(always)]
    fn is(self, value: f64) -> Self::Mask {
        self.eq(self.splat(value))
    }

    #[inline(always)]
    fn within(self, low: f64, high: f64) -> Self {
        let (low, high) = (self.splat(low), self.splat(high));
        Self::select(self.lt(low), low, Self::select(high.lt(self), high, self))
    }

    /// The natural logarithm of a positive, finite number, to about one unit in the last place.
    #[inline(always)]
    fn log(self) -> Self {
        let one = self.splat(1.0);
        let subnormal = self.lt(self.splat(f64::MIN_POSITIVE));
        let (mantissa, exponent) = Self::select(subnormal, self * self.splat(INTEGER_BASE), self).split();
        let exponent = Self::select(subnormal, exponent - self.splat(52.0), exponent);
        let high = self.splat(std::f64::consts::SQRT_2).lt(mantissa);
        let mantissa = Self::select(high, mantissa * self.splat(0.5), mantissa);
        let exponent = Self::select(high, exponent + one, exponent);
        // ln m = 2 atanh s. Odd and even terms of the series are separate chains, to halve the latency.
        let s = (mantissa - one) / (mantissa + one);
        let square = s * s;
        let fourth = square * square;
        let (mut odd, mut even) = (self.splat(2.0 / 19.0), self.splat(2.0 / 21.0));
        for power in [15.0, 11.0, 7.0, 3.0] {
            odd = odd * fourth + self.splat(2.0 / power);
            even = even * fourth + self.splat(2.0 / (power + 2.0));
        }
        exponent * self.splat(std::f64::consts::LN_2) + (s + s + s * square * (odd + square * even))
    }
}

impl Lanes for f64 {
    type Mask = bool;
    const LEN: usize = 1;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn get(&self, _: usize) -> f64 {
        *self
    }
    #[inline(always)]
    fn set(&mut self, _: usize, value: f64) {
        *self = value;
    }
    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }
    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self < other
    }
    #[inline(always)]
    fn le(self, other: Self) -> bool {
        self <= other
    }
    #[inline(always)]
    fn eq(self, other: Self) -> bool {
        self == other
    }
    #[inline(always)]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }
    #[inline(always)]
    fn bits(mask: bool) -> u64 {
        u64::from(mask)
    }
    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let bits = self.to_bits();
        (f64::from_bits(bits & MANTISSA | ONE), (bits >> 52) as f64 - 1023.0)
    }
}

/// `K` hardware vectors that move together. Their chains are independent, which hides latency.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Pack<S, V, const K: usize>([V; K], PhantomData<S>);

#[derive(Clone, Copy)]
pub struct PackMask<S, M, const K: usize>([M; K], PhantomData<S>);

/// An array built by a plain loop: a closure would not inherit the caller's instruction set.
macro_rules! each {
    ($k:ident => $value:expr) => {{
        let $k = 0;
        let mut values = [$value; K];
        for $k in 1..K {
            values[$k] = $value;
        }
        values
    }};
}

impl<S: Simd, V: SimdFloat<S, Element = f64>, const K: usize> Pack<S, V, K> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self([V::splat(simd, 0.0); K], PhantomData)
    }
}

macro_rules! operators {
    ($type:ident: $bound:path; $($trait:ident $method:ident),*) => {$(
        impl<S: Simd, V: $bound, const K: usize> $trait for $type<S, V, K> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each!(k => self.0[k].$method(other.0[k])), PhantomData)
            }
        }
    )*};
}
operators!(Pack: SimdFloat<S>; Add add, Sub sub, Mul mul, Div div);
operators!(PackMask: SimdMask<S>; BitAnd bitand, BitOr bitor);

impl<S: Simd, M: SimdMask<S>, const K: usize> Not for PackMask<S, M, K> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(each!(k => !self.0[k]), PhantomData)
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f64>, const K: usize> Lanes for Pack<S, V, K> {
    type Mask = PackMask<S, V::Mask, K>;
    const LEN: usize = K * V::LEN;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self([V::splat(self.0[0].token(), value); K], PhantomData)
    }
    #[inline(always)]
    fn get(&self, lane: usize) -> f64 {
        self.0[lane / V::LEN][lane % V::LEN]
    }
    #[inline(always)]
    fn set(&mut self, lane: usize, value: f64) {
        self.0[lane / V::LEN][lane % V::LEN] = value;
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(each!(k => self.0[k].abs()), PhantomData)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(each!(k => self.0[k].sqrt()), PhantomData)
    }
    #[inline(always)]
    fn lt(self, other: Self) -> Self::Mask {
        PackMask(each!(k => self.0[k].simd_lt(other.0[k])), PhantomData)
    }
    #[inline(always)]
    fn le(self, other: Self) -> Self::Mask {
        PackMask(each!(k => self.0[k].simd_le(other.0[k])), PhantomData)
    }
    #[inline(always)]
    fn eq(self, other: Self) -> Self::Mask {
        PackMask(each!(k => self.0[k].simd_eq(other.0[k])), PhantomData)
    }
    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(each!(k => mask.0[k].select(yes.0[k], no.0[k])), PhantomData)
    }
    #[inline(always)]
    fn bits(mask: Self::Mask) -> u64 {
        let mut bits = 0;
        for k in 0..K {
            bits |= mask.0[k].to_bitmask() << (k * V::LEN);
        }
        bits
    }
    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let mantissa = each!(k => V::from_bits(self.0[k].to_bits() & MANTISSA | ONE));
        let biased = each!(k => V::from_bits(self.0[k].to_bits() >> 52 | INTEGER_BASE.to_bits()));
        (Self(mantissa, PhantomData), Self(biased, PhantomData) - self.splat(INTEGER_BASE + 1023.0))
    }
}

#[cfg(test)]
mod tests {
    use super::Lanes;

    #[test]
    fn log_matches_the_standard_library() {
        let mut x = 5e-324_f64;
        while x.is_finite() {
            assert!((Lanes::log(x) - x.ln()).abs() <= 4e-16 * x.ln().abs(), "{x}");
            x *= 1.7;
        }
    }
}
