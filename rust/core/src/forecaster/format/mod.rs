//! A model as a JSON description and named tensors.
//!
//! The description lists the model's feature blocks and the shape of each network. A stored model is
//! checked against that list, and never against what training would build today.

mod version_1;

use std::collections::BTreeMap;

use super::distribution::intervals;
use super::input::Regressor;
use super::model::Model;
use super::settings;
use crate::nn::Network;
use crate::simd::Aligned;
use crate::{Error, Result, ensure};

/// The version that is written.
pub const FORMAT_VERSION: u32 = 2;
/// Entry `i` takes version `i + 1` to the next.
const MIGRATIONS: [fn(Stored) -> Result<Stored>; FORMAT_VERSION as usize - 1] = [version_1::migrate];

const PRETRAINED: &str = "pretrained";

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
    /// Every trained network, with the name of its tensor.
    fn networks(&mut self) -> impl Iterator<Item = (String, &mut Network)> {
        let members = self
            .blend
            .members
            .iter_mut()
            .enumerate()
            .map(|(index, member)| (format!("corrector.{index}"), &mut member.network));
        members.chain(
            self.intervals
                .iter_mut()
                .flat_map(|intervals| &mut intervals.network)
                .map(|network| ("intervals".into(), network)),
        )
    }

    /// In the newest version.
    pub fn store(&self) -> Result<Stored> {
        let description = serde_json::to_string(self).map_err(|error| Error::Invalid(error.to_string()))?;
        let mut tensors: BTreeMap<_, _> =
            self.clone().networks().map(|(name, network)| (name, network.parameters.to_vec())).collect();
        tensors
            .extend(self.pretrained.iter().map(|network| (PRETRAINED.into(), network.parameters.to_vec())));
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
        let mut take = |name: &str, count: Option<usize>| {
            let is_whole = |values: &Vec<f32>| {
                Some(values.len()) == count && values.iter().all(|value| value.is_finite())
            };
            let values = stored.tensors.remove(name).filter(is_whole);
            values
                .map(|values| Aligned::from_slice(&values))
                .ok_or_else(|| damaged(format!("{name} does not match its shape")))
        };
        for (name, network) in model.networks() {
            network.parameters =
                take(&name, network.shape.is_valid().then(|| network.shape.parameter_count()))?;
        }
        if let Some(network) = &mut model.pretrained {
            network.parameters = take(PRETRAINED, network.shape.parameter_count())?.into();
            network.reader()?;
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
        settings::check_periods(&self.setup.periods)?;
        let layout = self.layout()?;
        let fits = |network: &Network, outputs| {
            (network.shape.features, network.shape.outputs) == (layout.features, outputs)
        };
        let consistent = [1].iter().chain(&self.setup.periods).is_sorted_by(|a, b| a < b)
            && self.setup.regressors.iter().map(Regressor::categories).eq(self
                .settings
                .regressors
                .iter()
                .copied())
            && self.setup.panel.is_valid()
            && self.pretrained.is_some() != self.intervals.is_some()
            && self.intervals.iter().all(intervals::Intervals::is_valid)
            && self
                .intervals
                .iter()
                .flat_map(|intervals| &intervals.network)
                .all(|network| fits(network, intervals::OUTPUTS))
            && self.blend.members.iter().all(|member| fits(&member.network, layout.outputs()));
        consistent.then_some(()).ok_or_else(|| damaged("its parts do not agree"))
    }
}
