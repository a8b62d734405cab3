//! The weighted sum of the correctors.

use serde::{Deserialize, Serialize};

use super::output::corrections;
use super::{Kind, Support};
use crate::forecaster::features::{Inputs, Layout};
use crate::nn::Network;

/// The largest correction, in units of the scale at its step.
const MAX_CORRECTION: f32 = 15.0;

/// One corrector of the blend.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub kind: Kind,
    /// For ordinary series, and for intermittent ones.
    pub weights: [f32; 2],
    pub network: Network,
}

impl Member {
    pub fn is_used(&self) -> bool {
        self.weights != [0.0; 2]
    }
}

/// The blended corrections of `rows`, `layout.steps` values each. `intermittent` tells of a row.
pub fn correct(
    members: &[Member],
    support: &Support,
    layout: &Layout,
    inputs: &Inputs,
    rows: &[usize],
    intermittent: impl Fn(usize) -> bool,
) -> Vec<f32> {
    let mut blended = vec![0.0; rows.len() * layout.steps];
    for member in members {
        let own = corrections(&member.network, layout, inputs, rows);
        for ((sums, own), &row) in blended.chunks_mut(layout.steps).zip(own.chunks(layout.steps)).zip(rows) {
            let weight = member.weights[usize::from(intermittent(row))];
            sums.iter_mut().zip(own).for_each(|(sum, value)| *sum += weight * value);
        }
    }
    for (sums, &row) in blended.chunks_mut(layout.steps).zip(rows) {
        let trust = support.trust(inputs.features.row(row));
        for sum in sums {
            *sum = if sum.is_nan() { 0.0 } else { trust * sum.clamp(-MAX_CORRECTION, MAX_CORRECTION) };
        }
    }
    blended
}
