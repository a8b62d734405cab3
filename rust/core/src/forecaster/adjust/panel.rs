//! What a series borrows from the others. A fit settles it, so a forecast never depends on the rest of its call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The usual values of some coefficients across a panel.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Borrowed {
    pub mean: Vec<f32>,
    /// For each static column, what each of its categories adds.
    #[serde(default)]
    pub offsets: Vec<BTreeMap<u32, Vec<f32>>>,
    /// How far one series departs from that: for a term, as a share of its noise's variance.
    pub variance: Option<f32>,
}

impl Borrowed {
    pub fn is_valid(&self) -> bool {
        let values = self.offsets.iter().flat_map(BTreeMap::values).flatten().chain(&self.mean);
        values.chain(&self.variance).all(|value| value.is_finite())
            && self.variance.is_none_or(|variance| variance >= 0.0)
    }

    /// For a series with these static categories.
    pub fn expected(&self, statics: &[u32]) -> Vec<f32> {
        let mut expected = self.mean.clone();
        for offset in self.offsets.iter().zip(statics).filter_map(|(offsets, category)| offsets.get(category))
        {
            expected.iter_mut().zip(offset).for_each(|(value, offset)| *value += offset);
        }
        expected
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Panel {
    /// By the name of each term.
    pub terms: BTreeMap<String, Borrowed>,
    /// The logarithm of the level, with every regressor at the panel's usual value.
    pub level: Option<Borrowed>,
    /// The typical standard deviation of the noise, on the transformed scale.
    pub noise: Option<f32>,
}

impl Panel {
    pub fn is_valid(&self) -> bool {
        self.terms.values().chain(&self.level).all(Borrowed::is_valid)
            && self.noise.is_none_or(|noise| (0.0..1e3).contains(&noise))
    }
}

/// How strongly a series has the panel's season, of which `negated` holds the negative. 1 unless it shows otherwise.
pub fn amplitude(negated: &[f32], targets: &[f32], noise: f32) -> f32 {
    /// How much amplitudes vary.
    const VARIANCE: f32 = 0.15;
    let changes = || {
        negated
            .windows(2)
            .zip(targets.windows(2))
            .map(|(season, target)| (season[0] - season[1], target[1] - target[0]))
    };
    let size: f32 = changes().map(|(season, _)| season * season).sum();
    if size == 0.0 {
        return 1.0;
    }
    let own = changes().map(|(season, target)| season * target).sum::<f32>() / size;
    let left =
        changes().map(|(season, target)| (target - own * season).powi(2)).sum::<f32>() + 4.0 * noise * noise;
    // Changes of noise follow each other, which doubles the variance of this estimate.
    let error = 2.0 * left / targets.len() as f32 / size;
    Some(1.0 + (own - 1.0) * VARIANCE / (VARIANCE + error))
        .filter(|amplitude| amplitude.is_finite())
        .map_or(1.0, |amplitude| amplitude.clamp(0.0, 3.0))
}
