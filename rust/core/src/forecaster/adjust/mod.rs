//! Takes regressors and seasons out of a series, and puts them back.

pub mod periods;
pub mod regressors;
pub mod season;

use regressors::Effect;
use season::Season;

/// `value · factor + addend`, and its inverse.
#[derive(Clone, Copy)]
pub struct Affine {
    pub factor: f64,
    pub addend: f64,
}

impl Affine {
    pub fn restore(self, value: f64) -> f64 {
        value * self.factor + self.addend
    }

    pub fn remove(self, value: f64) -> f64 {
        (value - self.addend) / self.factor
    }
}

/// What was taken out of one series at one origin.
pub struct Adjustment<'a> {
    pub season: Season,
    pub effect: Effect,
    pub regressors: &'a [f64],
    /// How many values come before the origin.
    pub length: usize,
}

/// The adjustment of one time. The season goes back first, then the regressors.
pub struct Effects {
    pub season: Affine,
    pub regressors: Affine,
}

impl Effects {
    pub fn together(&self) -> Affine {
        Affine {
            factor: self.season.factor * self.regressors.factor,
            addend: self.regressors.restore(self.season.addend),
        }
    }
}

impl Adjustment<'_> {
    /// `t` counts from the series' first value, and may be past the origin.
    pub fn at(&self, t: usize) -> Effects {
        Effects {
            season: self.season.at(t as isize - self.length as isize),
            regressors: self.effect.at(self.regressors, t),
        }
    }
}
