//! What a trained corrector sees of an origin, in units of that origin's scale.
//!
//! A row has *features*, which the corrector reads, and *directions*: paths over the horizon, such
//! as the trend or last cycle's shape, along which it can move the forecast with one number each.
//! It is made of named blocks. A stored model lists its own, so a block never changes what it writes:
//! a new idea gets a new block.

mod layout;
mod row;

pub use layout::{GATES, Inputs, Layout, STEP_LANES};

/// Declares each block's file, and lists the blocks.
macro_rules! blocks {
    ($($file:ident),* $(,)?) => {
        $(mod $file;)*
        const BLOCKS: &[row::Block] = &[$($file::BLOCK),*];
    };
}

// New models get all of these, in this order. The window leads, for the recurrent readers.
blocks![window, smoothing, trend, cycles, season_shape];
