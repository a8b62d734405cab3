//! What a trained corrector sees of an origin, in units of that origin's scale.
//!
//! A row has *features*, which the corrector reads, and *directions*: paths over the horizon, such
//! as the trend or last cycle's shape, along which it can move the forecast with one number each.

mod layout;
mod row;

pub use layout::{GATES, Inputs, Layout, Recipe, STEP_LANES};

// New models get all of these, in this order. The window leads, for the recurrent readers.
blocks![window, smoothing, trend, cycles, season_shape];
