//! A reservoir's weights, and how they are drawn.

use serde::Deserialize;

use crate::random::Rng;
use crate::stats::all_finite;
use crate::{Result, ensure};

/// The most units in a layer.
pub const MAX_UNITS: usize = 1 << 20;
/// The most recurrent weights, and the most input weights.
const MAX_WEIGHTS: usize = 1 << 27;

/// The function applied to each unit's input.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// The hyperbolic tangent.
    Tanh,
    /// The positive part.
    Relu,
    /// The logistic function.
    Sigmoid,
    /// None.
    Identity,
}

/// Which units hear which.
#[derive(Clone, Copy, Debug)]
pub enum Topology {
    /// Each hears this many, chosen uniformly.
    Random(usize),
    /// Each hears the one before it, with weight 1.
    Ring,
}

/// What to draw.
#[derive(Clone, Debug)]
pub struct Design {
    /// The number of units.
    pub units: usize,
    /// The recurrent connections.
    pub topology: Topology,
    /// The bound of each input's weights, feedback first.
    pub input_scaling: Vec<f64>,
    /// The bound of the biases, if there are any.
    pub bias_scaling: Option<f64>,
    /// Equal seeds give equal draws on every platform.
    pub seed: u64,
}

/// A square matrix in compressed rows.
#[derive(Clone, Debug, Default)]
pub struct Sparse {
    /// Where each row starts, then the number of entries.
    pub starts: Vec<u32>,
    /// Each entry's column.
    pub columns: Vec<u32>,
    /// Each entry's value.
    pub values: Vec<f64>,
}

impl Sparse {
    /// The number of rows.
    pub fn size(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub(super) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (u32, f64)> {
        let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
        self.columns[entries.clone()].iter().copied().zip(self.values[entries].iter().copied())
    }
}

/// One layer's weights, in `f64`. Its state is held by the caller.
#[derive(Clone, Debug)]
pub struct Reservoir {
    pub(super) recurrent: Sparse,
    pub(super) inputs: Vec<f64>,
    pub(super) bias: Vec<f64>,
    pub(super) leak_rate: f64,
    pub(super) activation: Activation,
}

fn check_size(units: usize, per_unit: usize) -> Result<()> {
    ensure!((1..=MAX_UNITS).contains(&units), "reservoir_size must be from 1 to {MAX_UNITS}, got {units}");
    ensure!(
        per_unit <= MAX_WEIGHTS / units,
        "reservoir_size {units} with {per_unit} weights for each unit is over the limit of {MAX_WEIGHTS} weights"
    );
    Ok(())
}

impl Reservoir {
    /// A layer with these weights. `inputs` has a row of `units` values for each input, feedback first.
    pub fn new(
        recurrent: Sparse,
        inputs: Vec<f64>,
        bias: Vec<f64>,
        leak_rate: f64,
        activation: Activation,
    ) -> Result<Self> {
        let (units, Sparse { starts, columns, values }) = (recurrent.size(), &recurrent);
        check_size(units, values.len().max(inputs.len()) / units.max(1))?;
        let indexed = starts[0] == 0 && starts.is_sorted() && starts[units] as usize == values.len();
        let square = columns.len() == values.len() && columns.iter().all(|&column| (column as usize) < units);
        let sized = !inputs.is_empty() && inputs.len().is_multiple_of(units) && bias.len() == units;
        ensure!(indexed && square && sized, "the reservoir's weights have inconsistent shapes");
        ensure!(
            all_finite(values) && all_finite(&inputs) && all_finite(&bias),
            "the reservoir's weights must be finite"
        );
        ensure!(leak_rate > 0.0 && leak_rate <= 1.0, "leak_rate must be in (0, 1], got {leak_rate}");
        Ok(Self { recurrent, inputs, bias, leak_rate, activation })
    }

    /// Draws a layer. Every array, and every input, has its own random stream.
    pub fn draw(design: &Design, leak_rate: f64, activation: Activation) -> Result<Self> {
        let units = design.units;
        let degree = if let Topology::Random(degree) = design.topology { degree.min(units) } else { 1 };
        check_size(units, degree.max(design.input_scaling.len()))?;
        let uniform = |stream: u64, count: usize, bound: f64| {
            let mut rng = Rng::new(design.seed, stream);
            (0..count).map(move |_| bound * rng.signed())
        };
        let starts = (0..=units).map(|row| (row * degree) as u32).collect();
        let recurrent = match design.topology {
            Topology::Ring => {
                let columns = (0..units).map(|row| ((row + units - 1) % units) as u32).collect();
                Sparse { starts, columns, values: vec![1.0; units] }
            }
            Topology::Random(_) => {
                let columns = distinct_columns(units, degree, Rng::new(design.seed, 0));
                Sparse { starts, columns, values: uniform(1, units * degree, 1.0).collect() }
            }
        };
        let bias = design.bias_scaling.map_or(vec![0.0; units], |bound| uniform(2, units, bound).collect());
        let inputs =
            design.input_scaling.iter().zip(3..).flat_map(|(&bound, stream)| uniform(stream, units, bound));
        Self::new(recurrent, inputs.collect(), bias, leak_rate, activation)
    }

    /// Multiplies the recurrent weights by `factor`.
    pub fn scale_recurrent(&mut self, factor: f64) {
        self.recurrent.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// The number of units.
    pub fn units(&self) -> usize {
        self.bias.len()
    }

    /// The number of inputs: feedback and driver.
    pub fn input_count(&self) -> usize {
        self.inputs.len() / self.units()
    }

    /// The recurrent weights, the input weights and the biases, as [`new`](Self::new) takes them.
    pub fn weights(&self) -> (&Sparse, &[f64], &[f64]) {
        (&self.recurrent, &self.inputs, &self.bias)
    }
}

/// `degree` distinct columns for each row, in rising order. Each row is the head of a fresh partial shuffle.
fn distinct_columns(units: usize, degree: usize, mut rng: Rng) -> Vec<u32> {
    let mut deck: Vec<u32> = (0..units as u32).collect();
    let mut columns = Vec::with_capacity(units * degree);
    for row in 0..units {
        (0..degree).for_each(|card| deck.swap(card, card + rng.below(units - card)));
        columns.extend(&deck[..degree]);
        columns[row * degree..].sort_unstable();
    }
    columns
}
