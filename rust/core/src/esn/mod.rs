//! Echo state networks: a fixed random recurrent layer, and a linear readout of its states.
//!
//! Having consumed `f[t]` and `d[t]`, a fitted [`Model`] outputs its estimate of `f[t + 1]`. Sequences are
//! row-major, batch × time × features.

mod model;
mod radius;
mod readout;
mod reservoir;
mod step;

pub use model::{Inputs, Model, Run, Trajectories};
pub use readout::{Penalty, Readout, Targets, apply_readout, fit_readout};
pub use reservoir::{Activation, Design, MAX_UNITS, Reservoir, Sparse, Topology};
pub use step::{State, Weights};
