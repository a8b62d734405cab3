//! The kinds of trained corrector, and the shape of each.

use serde::{Deserialize, Serialize};

use crate::forecaster::features::trained::Layout;
use crate::nn::{Reader, Sequence, Shape};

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
        let sequence = Sequence { chunk: layout.chunk, steps: layout.window() / layout.chunk };
        let (reader, first_feature, hidden) = match self {
            Self::Bias => (Reader::None, layout.features - 1, vec![]),
            Self::Linear => (Reader::None, 0, vec![]),
            Self::Mlp => (Reader::None, 0, vec![HIDDEN; 2]),
            Self::Lstm => (Reader::Lstm(sequence, LSTM_UNITS), layout.window() - layout.chunk, vec![HIDDEN]),
            Self::Esn => {
                (Reader::Reservoir(sequence, RESERVOIR_UNITS), layout.window() - layout.chunk, vec![])
            }
        };
        Shape { features: layout.features, reader, first_feature, hidden, outputs: layout.outputs() }
    }
}
