//! Correctors: models, shared by all series, of what the backbone gets wrong.
//!
//! Each is a network from a row's features to the outputs that [`output`] turns into a correction.
//! They differ in shape, and in how they are trained.

pub mod blend;
mod kind;
pub mod output;
mod support;

pub use kind::Kind;
pub use support::Support;
