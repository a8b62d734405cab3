//! Random draws for one series of a panel.
//!
//! The series of a panel roll the same *shared* dice, so they make the same choices, and differ by their *own*.
//! No choice that decides how many shared draws follow may depend on an own one.

use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson, StandardNormal};
use rand_pcg::Pcg64;

pub struct Dice {
    shared: Pcg64,
    own: Pcg64,
    /// The share of the variance of patterns, and of noise, that the panel has in common.
    pub likeness: (f64, f64),
}

impl Dice {
    pub fn new(seed: u64, panel: u64, member: u64) -> Self {
        let stream = |number: u64| {
            let state = [seed, panel].map(esrnn_core::random::scramble);
            Pcg64::new(
                u128::from(state[0] ^ state[1].rotate_left(17)) << 64
                    | u128::from(esrnn_core::random::scramble(state[1] ^ number)),
                number.into(),
            )
        };
        Self { shared: stream(0), own: stream(member + 1), likeness: (0.0, 0.0) }
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.shared.random::<f64>() < probability
    }

    /// 1 with this probability, else 0.
    pub fn maybe(&mut self, probability: f64) -> f64 {
        f64::from(self.chance(probability))
    }

    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.shared.random::<f64>()
    }

    /// Uniform in the logarithm.
    pub fn scale(&mut self, low: f64, high: f64) -> f64 {
        self.uniform(low.ln(), high.max(low).ln()).exp()
    }

    /// From `low` to `high`, both included.
    pub fn count(&mut self, low: usize, high: usize) -> usize {
        self.shared.random_range(low..=high)
    }

    /// One of these, each as likely as its weight.
    pub fn pick<T: Copy>(&mut self, options: &[(T, f64)]) -> T {
        let mut left = self.uniform(0.0, options.iter().map(|option| option.1).sum());
        let is_drawn = |option: &&(T, f64)| {
            left -= option.1;
            left < 0.0
        };
        options.iter().find(is_drawn).unwrap_or(&options[0]).0
    }

    pub fn normal(&mut self) -> f64 {
        self.shared.sample(StandardNormal)
    }

    /// A normal draw that the panel shares in part: an entry of a pattern.
    pub fn kin(&mut self) -> f64 {
        self.likeness.0.sqrt() * self.normal() + (1.0 - self.likeness.0).sqrt() * self.own_normal()
    }

    /// A normal draw of noise.
    #[inline]
    pub fn noise(&mut self) -> f64 {
        match self.likeness.1 {
            0.0 => self.own_normal(),
            common => common.sqrt() * self.normal() + (1.0 - common).sqrt() * self.own_normal(),
        }
    }

    /// Noise whose size is itself random: `heaviness` is the spread of its logarithm.
    pub fn heavy_noise(&mut self, heaviness: f64) -> f64 {
        self.noise()
            * if heaviness > 0.0 { (heaviness * (self.own_normal() - 0.5 * heaviness)).exp() } else { 1.0 }
    }

    pub fn own_normal(&mut self) -> f64 {
        self.own.sample(StandardNormal)
    }

    pub fn own_unit(&mut self) -> f64 {
        self.own.random()
    }

    pub fn own_scale(&mut self, low: f64, high: f64) -> f64 {
        low * (high.max(low) / low).powf(self.own_unit())
    }

    pub fn poisson(&mut self, mean: f64) -> f64 {
        match mean {
            ..1e-9 => 0.0,
            ..100.0 => Poisson::new(mean).map_or(0.0, |poisson| poisson.sample(&mut self.own)),
            _ => (mean + mean.sqrt() * self.own_normal()).round(),
        }
    }

    /// With mean 1.
    pub fn gamma(&mut self, shape: f64) -> f64 {
        Gamma::new(shape, 1.0 / shape).map_or(1.0, |gamma| gamma.sample(&mut self.own))
    }
}
