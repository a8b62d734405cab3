//! Prediction intervals.
//!
//! A *spread* for each side and step starts from the backbone's own fit, and a small network refines
//! it where there is data enough. Out-of-sample errors over that spread then give the quantiles.

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::growth::ErrorGrowth;
use crate::forecaster::features::trained::{Inputs, Layout};
use crate::nn::{Network, Reader, Shape};

/// The network's outputs: a polynomial of this many terms in the log of the step, for each side.
pub const TERMS: usize = 3;
pub const OUTPUTS: usize = 16;
const HIDDEN: usize = 32;
/// The network reads this many of the window's last values, and the features after them.
const LAST_VALUES: usize = 4;
/// The bounds of the log of the network's factor on the spread.
const LOG_FACTOR: (f32, f32) = (-6.0, 4.0);

#[derive(Clone, Serialize, Deserialize)]
pub struct Intervals {
    pub network: Option<Network>,
    /// For ordinary series, and for intermittent ones.
    pub calibrations: [Calibration; 2],
}

/// Each step's log, from −½ to ½ over the horizon.
pub fn positions(horizon: usize) -> Vec<f32> {
    (1..=horizon).map(|step| (step as f32).ln() / (horizon.max(2) as f32).ln() - 0.5).collect()
}

pub fn basis(position: f32) -> [f32; TERMS] {
    [1.0, position, 2.0 * position * position - 0.2]
}

/// The spread below and above.
pub fn sides(error_growth: ErrorGrowth, outputs: &[f32], step: usize, position: f32) -> [f32; 2] {
    let (basis, spread) = (basis(position), error_growth.spread(step));
    [0, TERMS].map(|side| {
        spread
            * (0..TERMS)
                .map(|term| outputs[side + term] * basis[term])
                .sum::<f32>()
                .clamp(LOG_FACTOR.0, LOG_FACTOR.1)
                .exp()
    })
}

impl Intervals {
    pub fn shape(layout: &Layout) -> Shape {
        Shape {
            features: layout.features,
            reader: Reader::None,
            first_feature: layout.window() - LAST_VALUES,
            hidden: vec![HIDDEN],
            outputs: OUTPUTS,
        }
    }

    pub fn is_valid(&self) -> bool {
        self.calibrations.iter().all(Calibration::is_valid)
    }

    /// The spread below and above at each step, never narrowing, for each of these rows.
    pub fn spreads(
        &self,
        layout: &Layout,
        inputs: &Inputs,
        rows: &[usize],
        horizon: usize,
        describe: impl Fn(usize) -> (ErrorGrowth, bool, bool),
    ) -> Vec<[f64; 2]> {
        let mut positions = positions(layout.horizon);
        positions.resize(horizon, positions[layout.horizon - 1]);
        let tilts = self
            .calibrations
            .each_ref()
            .map(|class| positions.iter().map(|&at| (class.tilt * f64::from(at)).exp()).collect::<Vec<_>>());
        let mut spreads = Vec::with_capacity(rows.len() * horizon);
        for (&row, outputs) in rows.iter().zip(outputs(self.network.as_ref(), inputs, rows)) {
            let (error_growth, intermittent, described) = describe(row);
            let (outputs, mut widest) = (if described { outputs } else { [0.0; OUTPUTS] }, [0.0_f64; 2]);
            for (step, tilt) in tilts[usize::from(intermittent)].iter().enumerate() {
                let sides = sides(error_growth, &outputs, step, positions[step]);
                widest = [0, 1].map(|side| widest[side].max(f64::from(sides[side]) * tilt));
                spreads.push(widest);
            }
        }
        spreads
    }

    /// The quantile of errors over their spread. Its sign tells which side's spread it multiplies.
    pub fn multiplier(&self, probability: f64, intermittent: bool) -> f64 {
        self.calibrations[usize::from(intermittent)].quantile(probability)
    }
}

pub fn outputs(network: Option<&Network>, inputs: &Inputs, rows: &[usize]) -> Vec<[f32; OUTPUTS]> {
    let Some(network) = network else { return vec![[0.0; OUTPUTS]; rows.len()] };
    let mut all = Vec::with_capacity(rows.len());
    network
        .for_each_output(&inputs.features, rows, |_, outputs| all.extend_from_slice(outputs.as_chunks().0));
    all
}
