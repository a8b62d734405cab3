//! The weighted sum of the correctors.

use serde::{Deserialize, Serialize};

use super::output::corrections;
use super::{Kind, Support};
use crate::forecaster::features::trained::{Inputs, Layout};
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

/// The trained correctors. With a pretrained network, that has the weight which these and the backbone leave.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Blend {
    pub members: Vec<Member>,
    /// The weight of the backbone as it is, for each class.
    #[serde(default)]
    pub backbone: [f32; 2],
    #[serde(default)]
    pub support: Support,
}

/// What the members make of some rows.
pub struct Blended {
    /// The weighted sum of their corrections, `layout.steps` values for each row.
    pub corrections: Vec<f32>,
    /// The sum of their weights, for each row.
    pub weights: Vec<f32>,
}

impl Blend {
    /// `intermittent` tells of a row.
    pub fn correct(
        &self,
        layout: &Layout,
        inputs: &Inputs,
        rows: &[usize],
        intermittent: impl Fn(usize) -> bool,
    ) -> Blended {
        let mut blended = Blended {
            corrections: vec![0.0; rows.len() * layout.steps],
            weights: rows.iter().map(|&row| self.backbone[usize::from(intermittent(row))]).collect(),
        };
        let trusts: Vec<f32> = rows.iter().map(|&row| self.support.trust(inputs.features.row(row))).collect();
        for member in self.members.iter().filter(|member| member.is_used()) {
            let own = corrections(&member.network, layout, inputs, rows);
            for (index, (sums, own)) in
                blended.corrections.chunks_mut(layout.steps).zip(own.chunks(layout.steps)).enumerate()
            {
                let weight = trusts[index] * member.weights[usize::from(intermittent(rows[index]))];
                let bounded = |value: f32| {
                    if value.is_nan() { 0.0 } else { value.clamp(-MAX_CORRECTION, MAX_CORRECTION) }
                };
                sums.iter_mut().zip(own).for_each(|(sum, &value)| *sum += weight * bounded(value));
                blended.weights[index] += weight;
            }
        }
        blended
    }
}
