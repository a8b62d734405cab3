//! A model as a JSON description and named tensors.
//!
//! The description lists the model's feature blocks and the shape of each network. A stored model is
//! checked against that list, and never against what training would build today.

mod version_1;

use std::collections::BTreeMap;

use super::distribution::intervals;
use super::model::Model;
use super::settings;
use crate::nn::Network;
use crate::simd::Aligned;
use crate::{Error, Result, ensure};

/// The version that is written.
pub const FORMAT_VERSION: u32 = 2;
/// Entry `i` takes version `i + 1` to the next.
const MIGRATIONS: [fn(Stored) -> Result<Stored>; FORMAT_VERSION as usize - 1] = [version_1::migrate];

/// A model as it is stored.
pub struct Stored {
    /// JSON.
    pub description: String,
    /// Each network's parameters.
    pub tensors: BTreeMap<String, Vec<f32>>,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the stored model is damaged: {cause}"))
}

impl Model {
    /// Every network, with the name of its tensor.
    fn networks(&mut self) -> impl Iterator<Item = (String, &mut Network)> {
        let members = self
            .members
            .iter_mut()
            .enumerate()
            .map(|(index, member)| (format!("corrector.{index}"), &mut member.network));
        members.chain(self.intervals.network.iter_mut().map(|network| ("intervals".into(), network)))
    }

    /// In the newest version.
    pub fn store(&self) -> Result<Stored> {
        let description = serde_json::to_string(self).map_err(|error| Error::Invalid(error.to_string()))?;
        let tensors =
            self.clone().networks().map(|(name, network)| (name, network.parameters.to_vec())).collect();
        Ok(Stored { description, tensors })
    }

    /// The inverse of [`store`](Self::store), for any version. Every size is checked before it is used.
    pub fn restore(mut stored: Stored, version: u32) -> Result<Self> {
        ensure!((1..=FORMAT_VERSION).contains(&version), "format version {version} is not known");
        for migrate in &MIGRATIONS[version as usize - 1..] {
            stored = migrate(stored)?;
        }
        let mut model: Self = serde_json::from_str(&stored.description).map_err(damaged)?;
        model.check()?;
        for (name, network) in model.networks() {
            let is_whole = |values: &Vec<f32>| {
                network.shape.is_valid()
                    && values.len() == network.shape.parameter_count()
                    && values.iter().all(|value| value.is_finite())
            };
            let values = stored.tensors.remove(&name).filter(is_whole);
            network.parameters = Aligned::from_slice(
                &values.ok_or_else(|| damaged(format!("{name} does not match its shape")))?,
            );
        }
        stored
            .tensors
            .is_empty()
            .then_some(model)
            .ok_or_else(|| damaged("it has weights that no network uses"))
    }

    /// Fails unless the parts of the description agree.
    fn check(&self) -> Result<()> {
        self.settings.check()?;
        settings::check_periods(&self.periods)?;
        let layout = self.layout()?;
        let fits = |network: &Network, outputs| {
            (network.shape.features, network.shape.outputs) == (layout.features, outputs)
        };
        let consistent = [1].iter().chain(&self.periods).is_sorted_by(|a, b| a < b)
            && self.effects.len() == self.settings.regressors
            && self.intervals.is_valid()
            && self.intervals.network.iter().all(|network| fits(network, intervals::OUTPUTS))
            && self.members.iter().all(|member| fits(&member.network, layout.outputs()));
        consistent.then_some(()).ok_or_else(|| damaged("its parts do not agree"))
    }
}
