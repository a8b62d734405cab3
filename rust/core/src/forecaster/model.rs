//! What training produces.

use serde::{Deserialize, Serialize};

use super::adjust::regressors::Prior;
use super::correctors::Support;
use super::correctors::blend::Member;
use super::distribution::Intervals;
use super::features::{Layout, Recipe};
use super::origin::Context;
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
    /// The cycles in use, shortest first: those given and those detected.
    pub(super) periods: Vec<usize>,
    pub(super) effects: Vec<Prior>,
    pub(super) features: Recipe,
    pub(super) members: Vec<Member>,
    #[serde(default)]
    pub(super) support: Support,
    pub(super) intervals: Intervals,
    pub(super) scores: Vec<Score>,
}

impl Model {
    pub(super) fn context(&self) -> Context<'_> {
        Context { periods: &self.periods, effects: &self.effects, backbone: self.settings.backbone }
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        Layout::new(self.settings.horizon, &self.periods, &self.features)
    }

    /// What it was fitted with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The seasonal periods in use, shortest first.
    pub fn periods(&self) -> &[usize] {
        &self.periods
    }

    /// How the backbone, each corrector and their blend did on held-back origins.
    pub fn scores(&self) -> &[Score] {
        &self.scores
    }
}
