//! Run-time choice of the instruction set, and the vector types that kernels are written against.

mod aligned;
pub(crate) mod lanes;
pub(crate) mod math;

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use aligned::Aligned;

/// A family of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    /// What every CPU of the target has: SSE2, NEON or plain scalars.
    Portable,
    /// 256-bit vectors with fused multiply-add.
    Avx2,
    /// 512-bit vectors.
    Avx512,
}

static CEILING: AtomicU8 = AtomicU8::new(InstructionSet::Avx512 as u8);

impl InstructionSet {
    const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    /// The sets that this machine has, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|set| *set <= Self::widest())
    }

    fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        match fearless_simd::Level::new() {
            level if level.as_avx512().is_some() => return Self::Avx512,
            level if level.as_avx2().is_some() => return Self::Avx2,
            _ => {}
        }
        Self::Portable
    }

    /// The set that kernels use now.
    pub fn current() -> Self {
        Self::ALL[usize::from(CEILING.load(Relaxed))].min(Self::widest())
    }

    /// Keeps the whole process to this set or a narrower one. Meant for tests and benchmarks.
    pub fn make_ceiling(self) {
        CEILING.store(self as u8, Relaxed);
    }

    /// `"portable"`, `"avx2"` or `"avx512"`.
    pub fn name(self) -> &'static str {
        ["portable", "avx2", "avx512"][self as usize]
    }
}

/// Evaluates `$body` with `$simd` bound to the token of the current instruction set. Whatever the
/// body calls must be `#[inline(always)]` to be compiled for that set.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {{
        let level = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let result = {
            use fearless_simd::Simd;
            use $crate::simd::InstructionSet;
            match (InstructionSet::current(), level.as_avx512(), level.as_avx2(), level.as_sse2()) {
                (InstructionSet::Avx512, Some($simd), ..) => $simd.vectorize(#[inline(always)] || $body),
                (InstructionSet::Avx2, _, Some($simd), _) => $simd.vectorize(#[inline(always)] || $body),
                (.., Some($simd)) => $simd.vectorize(#[inline(always)] || $body),
                _ => unreachable!("every x86-64 CPU has SSE2"),
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
}
pub(crate) use dispatch;

/// `f32` or `f64`.
pub trait Real: fearless_simd::SimdFloatElement + Into<f64> + Send + Sync + 'static {
    /// How many values fill the widest vector, which is one cache line.
    const LINE: usize = 64 / size_of::<Self>();

    /// The nearest value of this type.
    fn of(value: f64) -> Self;

    /// `count` rounded up to whole lines.
    fn padded(count: usize) -> usize {
        count.next_multiple_of(Self::LINE)
    }
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}
