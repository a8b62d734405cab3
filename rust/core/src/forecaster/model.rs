//! What training produces.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::adjust::{Adjuster, Setup};
use super::correctors::blend::Blend;
use super::correctors::pretrained::Pretrained;
use super::distribution::Intervals;
use super::features::trained::{Layout, Recipe};
use super::input::{Frequency, Series, Unit};
use super::settings::Settings;
use crate::Result;

/// How one forecast did on the held-back origins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score {
    /// `"backbone"`, a corrector's name, or `"blend"`.
    pub name: String,
    /// Its error over the backbone's.
    pub error: f64,
    /// How much of it the model uses.
    pub weight: f64,
}

/// A trained forecaster. It holds no series.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub(super) settings: Settings,
    pub(super) setup: Setup,
    pub(super) pretrained: Option<Pretrained>,
    /// What the trained correctors and the intervals read.
    pub(super) features: Recipe,
    pub(super) blend: Blend,
    /// For a model without the pretrained network.
    pub(super) intervals: Option<Intervals>,
    pub(super) scores: Vec<Score>,
}

impl Model {
    pub(super) fn adjuster(&self) -> Adjuster<'_> {
        Adjuster::new(&self.settings, &self.setup)
    }

    /// For series that have no dates, though the model's had. Their phases say nothing of the panel's.
    pub(super) fn for_series(&self, series: &[Series]) -> Cow<'_, Self> {
        if self.settings.frequency.kind == Unit::Integer || series.iter().all(|series| series.start.is_some())
        {
            return Cow::Borrowed(self);
        }
        let mut model = self.clone();
        (model.settings.frequency, model.settings.holiday_names) = (Frequency::default(), None);
        let terms = model.adjuster().design.terms;
        terms
            .iter()
            .filter(|term| term.basis.regressor().is_none())
            .for_each(|term| drop(model.setup.panel.terms.remove(&term.basis.name())));
        Cow::Owned(model)
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        Layout::new(self.settings.horizon, &self.setup.periods, &self.features)
    }

    /// What it was fitted with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The seasonal periods in use, shortest first.
    pub fn periods(&self) -> &[usize] {
        &self.setup.periods
    }

    /// How the backbone, each corrector and their blend did on held-back origins.
    pub fn scores(&self) -> &[Score] {
        &self.scores
    }
}
