//! A float32 network: an optional recurrent reader of the window, then dense layers.

use serde::{Deserialize, Serialize};

use super::dense::{BATCH, Dense, Transposed, silu};
use super::echo::Echo;
use super::lstm::{Lstm, Sequence};
use super::table::Table;
use crate::random::Rng;
use crate::simd::{Aligned, Real, dispatch};

/// Widens the first weights of a hidden layer, to make up for what its activation takes from the variance.
const INITIAL_GAIN: f64 = 1.5;
/// Far above any shape that is trained, and low enough that a damaged one cannot ask for much memory.
const MAX_WIDTH: usize = 1 << 15;
const MAX_UNITS: usize = 1024;
const MAX_LAYERS: usize = 8;

/// What reads the start of a row as a sequence.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reader {
    None,
    /// An LSTM with this many units.
    Lstm(Sequence, usize),
    /// A fixed reservoir with this many units.
    Reservoir(Sequence, usize),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The width of an input row.
    pub features: usize,
    pub reader: Reader,
    /// The dense layers get the reader's last state, and the features from this one on.
    pub first_feature: usize,
    /// Widths, like `outputs`, are whole cache lines.
    pub hidden: Vec<usize>,
    pub outputs: usize,
}

impl Shape {
    fn state(&self) -> usize {
        match self.reader {
            Reader::None => 0,
            Reader::Lstm(_, units) | Reader::Reservoir(_, units) => units,
        }
    }

    pub fn layers(&self) -> Vec<Dense> {
        let offset =
            if let Reader::Lstm(sequence, units) = self.reader { sequence.gates(units).end() } else { 0 };
        let mut next =
            Dense { inputs: self.state() + self.features - self.first_feature, outputs: 0, offset };
        let layer = |&outputs: &usize| {
            let layer = Dense { outputs, ..next };
            next = Dense { inputs: outputs, outputs: 0, offset: layer.end() };
            layer
        };
        self.hidden.iter().chain([&self.outputs]).map(layer).collect()
    }

    /// Whether a stored shape can be run: its widths are whole lines and of a sane size, and it reads within a row.
    pub fn is_valid(&self) -> bool {
        let is_width = |width: usize| (1..=MAX_WIDTH).contains(&width) && width.is_multiple_of(f32::LINE);
        let reader_fits = match self.reader {
            Reader::None => true,
            Reader::Lstm(Sequence { chunk, steps }, units)
            | Reader::Reservoir(Sequence { chunk, steps }, units) => {
                is_width(units)
                    && units <= MAX_UNITS
                    && (1..=self.features).contains(&chunk.saturating_mul(steps))
            }
        };
        let widths_fit = self.hidden.len() <= MAX_LAYERS && self.hidden.iter().all(|&width| is_width(width));
        reader_fits
            && widths_fit
            && is_width(self.outputs)
            && self.first_feature < self.features
            && self.features <= MAX_WIDTH
    }

    /// The inputs of a layer that depend on parameters.
    fn passed_back(&self, index: usize, layer: &Dense) -> usize {
        match self.reader {
            _ if index > 0 => layer.inputs,
            Reader::Lstm(..) => self.state(),
            _ => 0,
        }
    }

    pub fn parameter_count(&self) -> usize {
        self.layers().last().map_or(0, |layer| layer.end())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Network {
    pub shape: Shape,
    /// Stored as an array beside the description.
    #[serde(skip)]
    pub parameters: Aligned<f32>,
}

impl Network {
    /// The last layer starts at zero, so that training starts from outputs of zero.
    pub fn new(shape: Shape, rng: &mut Rng) -> Self {
        let mut parameters = Aligned::zeros(shape.parameter_count());
        if let Reader::Lstm(sequence, units) = shape.reader {
            sequence.initialise(units, &mut parameters, rng);
        }
        for layer in &shape.layers()[..shape.hidden.len()] {
            layer.randomise(&mut parameters, INITIAL_GAIN, rng);
        }
        Self { shape, parameters }
    }

    pub fn transpose(&self, transposed: &mut Transposed) {
        let layers = self.shape.layers().into_iter().enumerate();
        transposed.refresh(
            &self.parameters,
            layers.map(|(index, layer)| (layer, self.shape.passed_back(index, &layer))),
        );
    }

    /// Calls `visit` with each of these rows and its outputs.
    pub fn for_each_output(&self, inputs: &Table, rows: &[usize], mut visit: impl FnMut(usize, &[f32])) {
        let mut pass = Pass::new(&self.shape, rows.len().min(BATCH));
        for rows in rows.chunks(BATCH) {
            let outputs = pass.forward(self, inputs, rows).chunks(self.shape.outputs);
            rows.iter().zip(outputs).for_each(|(&row, outputs)| visit(row, outputs));
        }
    }
}

/// The buffers of a forward and backward pass over a batch.
pub struct Pass {
    layers: Vec<Dense>,
    lstm: Option<Lstm>,
    echo: Option<Echo>,
    /// Each layer's input, then the outputs.
    values: Vec<Aligned<f32>>,
    /// The slope of each hidden layer's activation, which the backward pass turns into that of the loss.
    slopes: Vec<Aligned<f32>>,
    back: Aligned<f32>,
    rows: usize,
}

impl Pass {
    pub fn new(shape: &Shape, rows: usize) -> Self {
        let layers = shape.layers();
        let widths = layers.iter().map(|layer| layer.inputs).chain([shape.outputs]);
        let widest = shape.hidden.iter().copied().max().unwrap_or(0).max(shape.state());
        Self {
            lstm: if let Reader::Lstm(sequence, units) = shape.reader {
                Some(Lstm::new(sequence, units, rows))
            } else {
                None
            },
            echo: if let Reader::Reservoir(sequence, units) = shape.reader {
                Some(Echo::new(sequence, units))
            } else {
                None
            },
            values: widths.map(|width| Aligned::zeros(rows * width)).collect(),
            slopes: shape.hidden.iter().map(|width| Aligned::zeros(rows * width)).collect(),
            back: Aligned::zeros(rows * widest),
            layers,
            rows,
        }
    }

    /// What the first dense layer read in the last pass.
    pub fn dense_inputs(&self) -> &[f32] {
        &self.values[0][..self.rows * self.layers[0].inputs]
    }

    pub fn forward(&mut self, network: &Network, inputs: &Table, rows: &[usize]) -> &[f32] {
        let (shape, parameters) = (&network.shape, &network.parameters[..]);
        self.rows = rows.len();
        let (state, width) = (shape.state(), self.layers[0].inputs);
        for (x, &row) in self.values[0].chunks_mut(width).zip(rows) {
            x[state..].copy_from_slice(&inputs.row(row)[shape.first_feature..]);
            if let Some(echo) = &mut self.echo {
                echo.read(inputs.row(row), &mut x[..state]);
            }
        }
        if let Some(lstm) = &mut self.lstm {
            lstm.forward(parameters, inputs, rows, (&mut self.values[0], width));
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let (before, after) = self.values.split_at_mut(index + 1);
            let y = &mut after[0][..rows.len() * layer.outputs];
            layer.forward(parameters, &before[index], y);
            if let Some(slopes) = self.slopes.get_mut(index) {
                silu(y, slopes);
            }
        }
        &self.values[self.layers.len()][..rows.len() * shape.outputs]
    }

    /// Adds to `gradient` that of the last forward pass, given the slope of the loss in its outputs.
    pub fn backward(
        &mut self,
        network: &Network,
        transposed: &Transposed,
        output_slope: &[f32],
        gradient: &mut [f32],
    ) {
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let slope =
                &self.slopes.get(index).map_or(output_slope, |slope| slope)[..self.rows * layer.outputs];
            layer.add_gradient(&self.values[index], slope, gradient);
            let inputs = network.shape.passed_back(index, layer);
            if inputs > 0 {
                layer.pass_back(&transposed.0[index], slope, inputs, &mut self.back);
            }
            if index > 0 {
                let pairs = self.slopes[index - 1].iter_mut().zip(self.back.iter());
                dispatch!(_simd => pairs.for_each(|(slope, back)| *slope *= back));
            }
        }
        if let Some(lstm) = &mut self.lstm {
            lstm.backward(&network.parameters, &mut self.back[..self.rows * network.shape.state()], gradient);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        let (rows, mut rng) = ([0, 1, 2, 3, 4], Rng::new(1, 0));
        let mut inputs = Table::zeros(rows.len(), 30);
        inputs.rows_mut().for_each(|row| row.fill_with(|| 2.0 * rng.signed() as f32));
        let lstm = Reader::Lstm(Sequence { chunk: 4, steps: 4 }, 16);
        for (reader, first_feature, hidden) in [(lstm, 12, vec![64]), (Reader::None, 0, vec![64, 32])] {
            let mut network =
                Network::new(Shape { features: 30, reader, first_feature, hidden, outputs: 48 }, &mut rng);
            network.parameters.iter_mut().for_each(|parameter| *parameter += 0.2 * rng.signed() as f32);
            let slope: Vec<f32> = (0..rows.len() * 48).map(|_| rng.signed() as f32).collect();
            let (mut pass, mut gradient) =
                (Pass::new(&network.shape, rows.len()), vec![0.0; network.parameters.len()]);
            pass.forward(&network, &inputs, &rows);
            let mut transposed = Transposed::default();
            network.transpose(&mut transposed);
            pass.backward(&network, &transposed, &slope, &mut gradient);
            for index in (0..gradient.len()).step_by(7) {
                let mut loss = |change: f32| {
                    let mut moved = network.clone();
                    moved.parameters[index] += change;
                    pass.forward(&moved, &inputs, &rows)
                        .iter()
                        .zip(&slope)
                        .map(|(y, slope)| f64::from(y * slope))
                        .sum::<f64>()
                };
                // A wide step keeps float32 rounding small, and the five-point rule keeps it accurate.
                let measured = (8.0 * (loss(0.05) - loss(-0.05)) - (loss(0.1) - loss(-0.1))) / 0.6;
                let claimed = f64::from(gradient[index]);
                assert!(
                    (measured - claimed).abs() < 3e-4 + 2e-3 * claimed.abs(),
                    "{index}: {measured} {claimed}"
                );
            }
        }
    }
}
