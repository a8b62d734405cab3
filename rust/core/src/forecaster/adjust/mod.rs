//! Takes seasons, the calendar, holidays and regressors out of a series, and puts them back.
//!
//! The series is [transformed](transform) so that effects add, and [regressed](regression) on the [terms] of the
//! model's [design], from what its [panel] leads it to expect. [Profiles](profile) then take what is too fine
//! for that, and any [period](periods) of the series' own.

mod adjuster;
mod columns;
pub mod contrasts;
mod design;
mod estimate;
mod filter;
pub mod levels;
pub mod outliers;
pub mod panel;
mod parts;
mod periods;
pub mod profile;
mod regression;
mod remainder;
mod rows;
pub mod terms;
pub mod transform;

pub use adjuster::{Adjuster, Setup};
pub use estimate::Estimate;
pub use parts::Part;
use terms::Component;
use transform::Transform;

/// The effects at one step, on the transformed scale.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// One for each [`Component`].
    pub parts: [f32; 4],
    /// The variance of the holidays' and regressors' effects that the history left undecided.
    pub uncertainty: f32,
    pub is_weekend: bool,
    pub is_holiday: bool,
}

impl Effects {
    #[inline]
    pub fn total(&self) -> f32 {
        self.parts.iter().sum()
    }

    /// What the seasons and the calendar do.
    pub fn season(&self) -> f32 {
        self.parts[Component::Cycles as usize] + self.parts[Component::Calendar as usize]
    }
}

/// What was learned of one series from its values before some step. It serves any origin from there on.
pub struct Adjustment {
    pub transform: Transform,
    /// The first of the recent steps that it read.
    pub start: usize,
    /// The step at which `effects` start.
    pub first: usize,
    pub effects: Vec<Effects>,
    /// The same by each of the adjuster's parts, if it has any.
    pub detail: Vec<(Part, Vec<f32>)>,
    /// The periods that it found or was given, and has seen a whole cycle of; shortest first.
    pub periods: Vec<usize>,
    /// The share of the variation about the level that seasons, holidays and regressors explain.
    pub strength: f32,
    /// How much of its seasons and effects came from the panel, from 0 to 1.
    pub borrowed: f32,
    /// The noise that is typical of the panel.
    pub panel_noise: Option<f32>,
    /// How far the level of a short series is moved toward that of its like, on the transformed scale.
    pub level_shift: f32,
}

impl Adjustment {
    /// `t` counts from the series' first known value.
    #[inline]
    pub fn at(&self, t: usize) -> &Effects {
        &self.effects[t - self.first]
    }

    /// `value` without the effects of step `t`.
    pub fn remove(&self, value: f64, t: usize) -> f64 {
        self.transform.shift(value, -f64::from(self.at(t).total()))
    }

    /// The inverse of [`remove`](Self::remove).
    pub fn restore(&self, value: f64, t: usize) -> f64 {
        self.transform.shift(value, self.at(t).total().into())
    }

    /// The slope of [`restore`](Self::restore).
    pub fn gain(&self, value: f64, t: usize) -> f64 {
        self.transform.gain(value, self.at(t).total().into())
    }
}
