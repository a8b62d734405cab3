//! A model as a JSON description and one array of weights.

use super::distribution::Intervals;
use super::features::Layout;
use super::model::Model;
use super::settings;
use crate::nn::Network;
use crate::simd::Aligned;
use crate::{Error, Result, ensure};

impl Model {
    /// The description, and every network's parameters end to end.
    pub fn to_parts(&self) -> Result<(String, Vec<f32>)> {
        let networks = self.members.iter().map(|member| &member.network).chain(&self.intervals.network);
        let description = serde_json::to_string(self).map_err(|error| Error::Invalid(error.to_string()))?;
        Ok((description, networks.flat_map(|network| network.parameters.iter().copied()).collect()))
    }

    /// The inverse of [`to_parts`](Self::to_parts). Every size is checked before it is used.
    pub fn from_parts(description: &str, mut weights: &[f32]) -> Result<Self> {
        let mut model: Self = serde_json::from_str(description)
            .map_err(|error| Error::Invalid(format!("the stored model is damaged: {error}")))?;
        model.settings.check()?;
        settings::check_periods(&model.periods)?;
        let periods_rise = [1].iter().chain(&model.periods).is_sorted_by(|a, b| a < b);
        let consistent =
            periods_rise && model.effects.len() == model.settings.regressors && model.intervals.is_valid();
        ensure!(
            consistent && weights.iter().all(|weight| weight.is_finite()),
            "the stored model is damaged: its parts do not agree"
        );
        let layout = Layout::new(model.settings.horizon, &model.periods);
        let mut fill = |network: &mut Network, expected| -> Result<()> {
            let own = (network.shape == expected)
                .then(|| weights.split_off(..network.shape.parameter_count()))
                .flatten();
            network.parameters = Aligned::from_slice(own.ok_or_else(|| {
                Error::Invalid("the stored model is damaged: a network has the wrong size".into())
            })?);
            Ok(())
        };
        for member in &mut model.members {
            fill(&mut member.network, member.kind.shape(&layout))?;
        }
        model
            .intervals
            .network
            .iter_mut()
            .try_for_each(|network| fill(network, Intervals::shape(&layout)))?;
        ensure!(weights.is_empty(), "the stored model is damaged: it has weights that no network uses");
        Ok(model)
    }
}
