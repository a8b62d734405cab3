//! What a trained corrector sees of an origin, in units of that origin's scale.
//!
//! A row has *features*, which the corrector reads, and *directions*: paths over the horizon, such
//! as the trend or last cycle's shape, along which it can move the forecast with one number each.
//! It is made of named blocks. A stored model lists its own, so a block never changes what it writes:
//! a new idea gets a new block.

mod layout;
mod row;

pub use layout::{GATES, Inputs, Layout, Recipe, STEP_LANES};

use crate::{Error, Result, ensure};

/// Declares each block's file, and lists the blocks.
macro_rules! blocks {
    ($($file:ident),* $(,)?) => {
        $(mod $file;)*
        const BLOCKS: &[row::Block] = &[$($file::BLOCK),*];
    };
}

// New models get all of these, in this order. The window leads, for the recurrent readers.
blocks![window, smoothing, trend, cycles, season_shape];

/// The blocks among `known` that a stored model names.
pub fn find_blocks<B>(
    names: &[String],
    known: &'static [B],
    name: fn(&B) -> &str,
) -> Result<Vec<&'static B>> {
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
