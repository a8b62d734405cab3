//! What correctors see of an origin, in named blocks.
//!
//! A stored model lists its blocks, so a block never changes what it writes: a new idea gets a new block.

/// Declares each block's file, and lists the blocks.
macro_rules! blocks {
    ($($file:ident),* $(,)?) => {
        $(mod $file;)*
        const BLOCKS: &[row::Block] = &[$($file::BLOCK),*];
    };
}

pub mod pretrained;
pub mod trained;

use crate::simd::dispatch;
use crate::{Error, Result, ensure};

/// The blocks among `known` that a stored model names.
fn find_blocks<B>(names: &[String], known: &'static [B], name: fn(&B) -> &str) -> Result<Vec<&'static B>> {
    ensure!(names.len() <= known.len(), "the model has more feature blocks than this release knows");
    let find = |wanted: &String| {
        known.iter().find(|block| name(block) == wanted).ok_or_else(|| {
            Error::Invalid(format!(
                "the model needs the feature block {wanted:.40}; upgrade to a newer esrnn"
            ))
        })
    };
    names.iter().map(find).collect()
}

/// Close to asinh, from square roots alone so that it vectorises. It is bounded, also for NaN.
fn squash(values: &mut [f32]) {
    dispatch!(_simd => for value in values {
        let size = if value.abs() < 300.0 { value.abs() } else { 300.0 };
        *value = (8.0 * ((size + (1.0 + size * size).sqrt()).sqrt().sqrt().sqrt() - 1.0)).copysign(*value);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squashing_is_odd_bounded_and_keeps_small_values() {
        let mut values = [0.1, -5.0, 5.0, f32::INFINITY, f32::NAN];
        squash(&mut values);
        assert!((values[0] - 0.1).abs() < 1e-3);
        assert_eq!((values[1], values[3]), (-values[2], values[4].abs()));
    }
}
