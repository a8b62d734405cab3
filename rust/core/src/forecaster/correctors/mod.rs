//! Correctors: models, shared by all series, of what the backbone gets wrong.
//!
//! The [pretrained] one gives the quantiles of any step. A trained one is a network from an origin's features to
//! the outputs that [output] turns into a correction of each step of one horizon.

pub mod blend;
mod kind;
pub mod output;
pub mod pretrained;
mod support;

pub use kind::Kind;
pub use support::Support;
