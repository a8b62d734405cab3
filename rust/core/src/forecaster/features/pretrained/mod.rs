//! What the pretrained corrector sees. Nothing in it depends on the horizon, the period or the series' units.
//!
//! An origin has a *context*, and each step ahead has *features*. A step also has candidates for how far its
//! value lies from the level plus its effects: *levels* and *shapes*, among each of which the network spreads its
//! attention, and *directions*, which it weighs freely. All are on the transformed scale, over the origin's noise.

mod example;
mod past;
mod row;

pub use example::{Example, Layout};

// New weights are trained on all of these, in this order.
blocks![recent, volatility, traits, effects, drivers, cycles, years, analogs];
