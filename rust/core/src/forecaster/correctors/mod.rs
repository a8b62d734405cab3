//! Correctors: models, shared by all series, of what the backbone gets wrong.
//!
//! Each is a [`Network`] from a row's features to the outputs that [`output`] turns into a correction.
//! They differ in shape, and in how they are trained.

mod adam;
mod echo;
mod linear;
mod lstm;
pub mod network;
pub mod output;
mod schedule;

use serde::{Deserialize, Serialize};

pub use adam::{Objective, TRAINING_BATCH, Trainer, by_importance};
use network::{Network, Reader, Shape};

use super::features::Layout;
use super::samples::{Part, Samples};
use crate::Result;
use crate::random::Rng;
use crate::threads::Workers;

const HIDDEN: usize = 128;
const LSTM_UNITS: usize = 16;
const RESERVOIR_UNITS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bias,
    Linear,
    Mlp,
    Lstm,
    Esn,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["bias", "linear", "mlp", "lstm", "esn"][self as usize]
    }

    pub fn shape(self, layout: &Layout) -> Shape {
        let sequence = lstm::Sequence { chunk: layout.chunk, steps: layout.window / layout.chunk };
        let (reader, first_feature, hidden) = match self {
            Self::Bias => (Reader::None, layout.features - 1, vec![]),
            Self::Linear => (Reader::None, 0, vec![]),
            Self::Mlp => (Reader::None, 0, vec![HIDDEN; 2]),
            Self::Lstm => (Reader::Lstm(sequence, LSTM_UNITS), layout.window - layout.chunk, vec![HIDDEN]),
            Self::Esn => (Reader::Reservoir(sequence, RESERVOIR_UNITS), layout.window - layout.chunk, vec![]),
        };
        Shape { features: layout.features, reader, first_feature, hidden, outputs: layout.outputs() }
    }
}

/// A corrector that has not seen the held-back values.
pub struct Candidate {
    pub kind: Kind,
    pub network: Network,
    /// The training steps after which it did best on them.
    steps: usize,
    rng: Rng,
}

impl Candidate {
    /// Trains on the early targets. A neural corrector stops when the late origins no longer gain.
    pub fn train(
        kind: Kind,
        samples: &Samples,
        effort: f64,
        mut rng: Rng,
        workers: &Workers,
    ) -> Result<Self> {
        let mut network = Network::new(kind.shape(&samples.layout), &mut rng);
        let mut steps = 0;
        match kind {
            Kind::Mlp | Kind::Lstm => {
                (network, steps) = schedule::search(network, samples, effort, &mut rng, workers)?
            }
            _ => linear::fit(&mut network, samples, Part::Early, kind != Kind::Bias, workers)?,
        }
        Ok(Self { kind, network, steps, rng })
    }

    /// Goes on from there with every target.
    pub fn finish(&self, samples: &Samples, workers: &Workers) -> Result<Network> {
        let mut network = self.network.clone();
        match self.kind {
            Kind::Mlp | Kind::Lstm => {
                network = schedule::finish(network, samples, self.steps, &mut self.rng.clone(), workers)?
            }
            _ => linear::fit(&mut network, samples, Part::All, self.kind != Kind::Bias, workers)?,
        }
        Ok(network)
    }
}
