//! The scale on which effects add: asinh, which is a logarithm for large values and a line near zero.

use crate::simd::dispatch;
use crate::simd::lanes::Lanes;
use crate::stats::{self, mean, median};

/// Where the line turns into the logarithm, as a share of the usual positive value.
const BEND: f64 = 0.3;
/// For a series of both signs, in mean deviations: so far out that only spikes are drawn in.
const SIGNED_BEND: f64 = 6.0;
/// The usual value is the lower median of the last values, over these many and these many cycles.
const RECENT: [(usize, usize); 2] = [(12, 1), (60, 4)];

#[derive(Clone, Copy, Debug)]
pub struct Transform {
    zero: f64,
    bend: f64,
    /// Subtracted from the result, so that float32 holds the variation of a series far from zero.
    reference: f64,
    /// Whether the series cannot go below zero.
    pub has_floor: bool,
}

#[inline(always)]
fn asinh(x: f64) -> f64 {
    let size = Lanes::within(x.abs(), 0.0, 1e150);
    (Lanes::log(size + (1.0 + size * size).sqrt()) + 0.0 * x).copysign(x)
}

impl Transform {
    /// For `values`, which end with a known one and may have NaN. Only if `may_have_floor` do effects multiply.
    pub fn new(values: &[f64], period: usize, may_have_floor: bool) -> Self {
        let has_floor = may_have_floor && stats::range(values).0 >= 0.0;
        let recent = |(least, cycles): (usize, usize), keep: fn(f64) -> bool| {
            values
                .iter()
                .rev()
                .copied()
                .filter(move |&value| keep(value))
                .take(least.max(cycles * period).min(1024))
        };
        let middle = median(&mut recent(RECENT[1], |value| !value.is_nan()).collect::<Vec<_>>());
        let (zero, bend) = if has_floor {
            let [newest, longer] =
                RECENT.map(|span| median(&mut recent(span, |value| value > 0.0).collect::<Vec<_>>()));
            (0.0, BEND * newest.min(longer))
        } else {
            let known = values.iter().filter(|value| !value.is_nan());
            (middle, SIGNED_BEND * mean(known.map(|value| (value - middle).abs())))
        };
        let bend = if bend > 0.0 { bend.max(1e-140) } else { 1.0 };
        Self { zero, bend, reference: asinh((middle - zero) / bend), has_floor }
    }

    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        asinh((value - self.zero) / self.bend) - self.reference
    }

    pub fn apply_all(&self, values: &[f64]) -> Vec<f32> {
        let mut result = vec![0.0; values.len()];
        dispatch!(_simd => for (slot, &value) in result.iter_mut().zip(values) {
            *slot = self.apply(value) as f32;
        });
        result
    }

    pub fn invert(&self, transformed: f64) -> f64 {
        self.shift(self.zero, transformed + self.reference)
    }

    /// The value whose transform is `by` more than that of `value`.
    #[inline]
    pub fn shift(&self, value: f64, by: f64) -> f64 {
        if by == 0.0 {
            return value;
        }
        let (x, (cosh, sinh)) = ((value - self.zero) / self.bend, hyperbolic(by));
        self.zero + self.bend * (x * cosh + (1.0 + x * x).sqrt() * sinh)
    }

    /// The slope of [`shift`](Self::shift) in `value`.
    pub fn gain(&self, value: f64, by: f64) -> f64 {
        let (x, (cosh, sinh)) = ((value - self.zero) / self.bend, hyperbolic(by));
        (cosh + x / (1.0 + x * x).sqrt() * sinh).max(1e-9)
    }

    /// How fast the value grows with its transform there, in bends.
    pub fn slope(&self, transformed: f64) -> f32 {
        let above = transformed + self.reference;
        (if self.has_floor { above.max(0.0) } else { above }.clamp(-8.0, 8.0) as f32).cosh()
    }

    /// The transform of zero.
    pub fn floor(&self) -> f64 {
        -self.reference
    }
}

#[inline]
fn hyperbolic(x: f64) -> (f64, f64) {
    let grown = x.clamp(-330.0, 330.0).exp();
    let shrunk = grown.recip();
    (0.5 * (grown + shrunk), 0.5 * (grown - shrunk))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_reversible_and_effects_multiply_large_values() {
        for values in [[0.0, 5.0, f64::NAN, 7.0], [-3.0, 5.0, 1.0, 7.0]] {
            let transform = Transform::new(&values, 1, true);
            assert!(transform.apply_all(&values)[2].is_nan() == values[2].is_nan());
            for value in [0.0, -2.0, 6.0, 1e4] {
                assert!((transform.invert(transform.apply(value)) - value).abs() < 1e-9);
                assert!((transform.shift(transform.shift(value, 0.7), -0.7) - value).abs() < 1e-9);
            }
            assert!((transform.shift(1e6, 2.0_f64.ln()) / 2e6 - 1.0).abs() < 1e-5);
            assert!((transform.gain(1e6, 2.0_f64.ln()) - 2.0).abs() < 1e-5);
        }
    }
}
