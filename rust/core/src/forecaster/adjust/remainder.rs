//! What the regression leaves, and the profiles and periods that are found in it.

use super::outliers::Screen;
use super::periods;
use super::profile::Profile;
use super::terms::Cycle;
use crate::forecaster::input::Moment;
use crate::stats;

/// What the terms left of the known recent values.
pub struct Remainder {
    moments: Vec<Moment>,
    raw: Vec<f64>,
    pub residuals: Vec<f32>,
    pub screen: Screen,
}

impl Remainder {
    pub fn new(moments: Vec<Moment>, raw: Vec<f64>, residuals: Vec<f32>) -> Self {
        Self { screen: Screen::new(&residuals, &raw), moments, raw, residuals }
    }

    pub fn take_profile(&mut self, cycle: Cycle) -> Option<Profile> {
        let clean = self.screen.clean(&self.residuals);
        let profile = Profile::estimate(cycle, &self.moments, &self.residuals, &clean, self.screen.noise)?;
        self.residuals
            .iter_mut()
            .zip(&self.moments)
            .for_each(|(residual, moment)| *residual -= profile.at(moment));
        self.screen = Screen::new(&self.residuals, &self.raw);
        Some(profile)
    }

    pub fn period(&self, base: usize) -> Option<usize> {
        /// Spikes are cut to this many deviations, at which a repeated one still shows and a lone one hides nothing.
        const LARGEST: f32 = 8.0;
        let (first, noise) = (self.moments[0].t, self.screen.noise);
        let mut filled = vec![f64::NAN; self.moments[self.moments.len() - 1].t + 1 - first];
        for ((moment, residual), level) in self.moments.iter().zip(&self.residuals).zip(&self.screen.level) {
            filled[moment.t - first] = ((level / noise).clamp(-1e6, 1e6)
                + ((residual - level) / noise).clamp(-LARGEST, LARGEST))
            .into();
        }
        stats::interpolate(&mut filled);
        periods::strongest(&filled.into_iter().map(|value| value as f32).collect::<Vec<_>>(), base)
    }
}
