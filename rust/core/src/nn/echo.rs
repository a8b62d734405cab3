//! A fixed reservoir that reads the window one chunk a step.

use super::lstm::Sequence;
use crate::esn::{Activation, Design, Reservoir, State, Topology, Weights};

/// Below 1, so that the start of the window fades.
const RING_WEIGHT: f64 = 0.7;
const BIAS_SCALING: f64 = 0.5;

pub struct Echo {
    sequence: Sequence,
    weights: Weights<f32>,
    state: State<f32>,
}

impl Echo {
    /// A ring needs no eigenvalue, so its weights follow from the sizes exactly and are not stored.
    pub fn new(sequence: Sequence, units: usize) -> Self {
        let design = Design {
            units,
            topology: Topology::Ring,
            input_scaling: vec![1.0 / (sequence.chunk as f64).sqrt(); sequence.chunk],
            bias_scaling: Some(BIAS_SCALING),
            seed: 0,
        };
        let mut reservoir =
            Reservoir::draw(&design, 1.0, Activation::Tanh).expect("the design is within every limit");
        reservoir.scale_recurrent(RING_WEIGHT);
        let weights = Weights::new(&reservoir);
        Self { sequence, state: State::new(&weights), weights }
    }

    /// Writes the state after the window at the start of `features`.
    pub fn read(&mut self, features: &[f32], last: &mut [f32]) {
        self.state.values_mut().fill(0.0);
        for chunk in features.chunks(self.sequence.chunk).take(self.sequence.steps) {
            self.weights.step(&mut self.state, chunk, &[]);
        }
        last.copy_from_slice(self.state.values());
    }
}
