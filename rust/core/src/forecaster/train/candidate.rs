//! One corrector's training: first without the held-back values, then with them.

use super::cutoffs::Split;
use super::samples::Samples;
use super::{linear, schedule};
use crate::Result;
use crate::forecaster::correctors::Kind;
use crate::nn::Network;
use crate::random::Rng;
use crate::threads::Workers;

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
            _ => linear::fit(&mut network, samples, Split::Training, kind != Kind::Bias, workers)?,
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
            _ => linear::fit(&mut network, samples, Split::All, self.kind != Kind::Bias, workers)?,
        }
        Ok(network)
    }
}
