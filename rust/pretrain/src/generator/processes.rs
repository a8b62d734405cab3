//! Random processes that every kind of series is built from.

use std::f64::consts::TAU;

use super::dice::Dice;
use super::scene::Scene;

/// Adds `size` times a process.
pub fn add(sum: &mut [f64], size: f64, process: impl IntoIterator<Item = f64>) {
    sum.iter_mut().zip(process).for_each(|(sum, value)| *sum += size * value);
}

/// Stationary, with unit variance, forgetting over `memory` steps.
pub fn autoregressive(length: usize, memory: f64, dice: &mut Dice) -> Vec<f64> {
    let (kept, mut level) = ((-1.0 / memory).exp(), dice.noise());
    let fresh = (1.0 - kept * kept).sqrt();
    let next = |_| {
        level = kept * level + fresh * dice.noise();
        level
    };
    (0..length).map(next).collect()
}

/// As [`autoregressive`], with a memory between these.
pub fn wandering(length: usize, memories: (f64, f64), dice: &mut Dice) -> Vec<f64> {
    autoregressive(length, dice.scale(memories.0, memories.1), dice)
}

/// With unit variance, swinging with about this period for about this many cycles.
pub fn oscillating(length: usize, period: f64, cycles: f64, dice: &mut Dice) -> Vec<f64> {
    let (kept, (sin, cos)) = ((-1.0 / (period * cycles)).exp(), (TAU / period).sin_cos());
    let (fresh, mut state) = ((1.0 - kept * kept).sqrt(), [dice.noise(), dice.noise()]);
    let next = |_| {
        state = [
            kept * (cos * state[0] - sin * state[1]) + fresh * dice.noise(),
            kept * (sin * state[0] + cos * state[1]) + fresh * dice.noise(),
        ];
        state[0]
    };
    (0..length).map(next).collect()
}

pub fn smooth(values: &mut [f64], alpha: f64) {
    (1..values.len()).for_each(|t| values[t] = values[t - 1] + alpha * (values[t] - values[t - 1]));
}

pub fn accumulate(values: &mut [f64]) {
    (1..values.len()).for_each(|t| values[t] += values[t - 1]);
}

pub fn walk(length: usize, heaviness: f64, dice: &mut Dice) -> Vec<f64> {
    let mut steps: Vec<f64> = (0..length).map(|_| dice.heavy_noise(heaviness)).collect();
    accumulate(&mut steps);
    steps
}

/// Level shifts, shocks that fade, and spells at another level, each about `size`.
pub fn add_breaks(sum: &mut [f64], size: f64, scene: &Scene, dice: &mut Dice) {
    let (shifts, shocks, spells) = (dice.maybe(0.3), dice.maybe(0.2), dice.maybe(0.15));
    let how_many = |dice: &mut Dice, present: f64| (present * (0.6 + 2.5 * dice.own_unit())) as usize;
    for _ in 0..how_many(dice, shifts) {
        let (at, by) = (scene.some_step(dice), size * dice.own_normal() * dice.own_scale(1.0, 8.0));
        sum[at..].iter_mut().for_each(|value| *value += by.clamp(-1.5, 1.5));
    }
    let longest = (scene.year / 3.0).clamp(3.0, 20.0 * scene.day.max(6.0));
    for _ in 0..how_many(dice, shocks) {
        let (at, memory) = (scene.some_step(dice), dice.own_scale(1.0, longest));
        let by = (dice.own_normal() - 0.3) * dice.own_scale((2.0 * size).min(0.5), 1.2);
        add(
            &mut sum[at..],
            by,
            std::iter::successors(Some(1.0), |left| {
                Some(left * (1.0 - 1.0 / (memory + 0.5))).filter(|left| *left > 1e-3)
            }),
        );
    }
    for _ in 0..how_many(dice, spells) {
        let (at, steps) = (scene.some_step(dice), dice.own_scale(2.0, longest) as usize);
        let by = size * dice.own_normal() * dice.own_scale(2.0, 10.0);
        add(&mut sum[at..], by.clamp(-1.5, 1.5), std::iter::repeat_n(1.0, steps));
    }
}

/// A level that switches among a few, staying for about `stay` steps. Unit size.
pub fn regimes(length: usize, stay: f64, dice: &mut Dice) -> Vec<f64> {
    let (levels, returns) =
        ((0..dice.count(2, 4)).map(|_| dice.kin()).collect::<Vec<_>>(), dice.uniform(0.0, 1.2));
    let (spread, mut values) = (dice.uniform(1.5, 20.0), Vec::with_capacity(length));
    while values.len() < length {
        let known = levels[(dice.own_unit().powi(2) * levels.len() as f64) as usize];
        let level = if dice.own_unit() < returns { known } else { dice.own_normal() };
        values.extend(std::iter::repeat_n(level, 1 + dice.own_scale(stay / spread, stay * spread) as usize));
    }
    values.truncate(length);
    values
}

/// Spikes that come at this rate, feed on each other and fade. Their sizes are positive, about 1, and heavy-tailed.
pub fn bursts(length: usize, rate: f64, memory: f64, dice: &mut Dice) -> Vec<f64> {
    let (kept, tail, contagion) =
        ((-1.0 / memory).exp(), dice.uniform(0.3, 1.3), dice.uniform(0.0, 0.8) * dice.maybe(0.6));
    let (mut level, mut excitement) = (0.0, 0.0);
    let next = |_| {
        (level, excitement) = (level * kept + 1e-12, 0.9 * excitement + 1e-12);
        if dice.own_unit() < rate + excitement {
            (level, excitement) = (level + (tail * dice.own_normal()).exp(), excitement + 0.1 * contagion);
        }
        level
    };
    (0..length).map(next).collect()
}

/// The distance between two places on a cycle of length 1.
pub fn around(a: f64, b: f64) -> f64 {
    ((a - b + 0.5).rem_euclid(1.0) - 0.5).abs()
}

/// A function on a cycle of length 1.
pub struct Pattern(pub Vec<f64>);

impl Pattern {
    pub fn of(points: usize, value: impl FnMut(f64) -> f64) -> Self {
        Self((0..points).map(|point| point as f64 / points as f64).map(value).collect())
    }

    /// A few harmonics, of about unit size.
    pub fn smooth(points: usize, dice: &mut Dice) -> Self {
        let (falloff, count) = (dice.uniform(0.5, 2.5), (points / 2).clamp(1, 6));
        let waves: Vec<_> = (1..=count)
            .map(|k| (k as f64, [dice.kin(), dice.kin()].map(|size| size / (k as f64).powf(falloff))))
            .collect();
        Self::of(points, |x| {
            waves
                .iter()
                .map(|(k, sizes)| (sizes, (TAU * k * x).sin_cos()))
                .map(|(sizes, (sin, cos))| sizes[0] * sin + sizes[1] * cos)
                .sum()
        })
    }

    /// A few peaks and plateaus between 0 and about 1, with widths in this range.
    pub fn peaks(
        points: usize,
        count: usize,
        widths: (f64, f64),
        places: (f64, f64),
        dice: &mut Dice,
    ) -> Self {
        let peak = |_| {
            (
                dice.uniform(places.0, places.1),
                dice.scale(widths.0, widths.1),
                dice.pick(&[(2, 2.0), (4, 1.0), (12, 1.0)]),
                (0.5 * dice.kin()).exp(),
            )
        };
        let peaks: Vec<_> = (0..count).map(peak).collect();
        Self::of(points, |x| {
            peaks
                .iter()
                .map(|&(at, width, power, height)| {
                    height * (-(around(x, at) / width).powi(power)).max(-40.0).exp()
                })
                .sum()
        })
    }

    #[inline]
    pub fn at(&self, position: f64) -> f64 {
        let (points, place) = (self.0.len(), (position + 2.0) * self.0.len() as f64 + 1e-4);
        let before = place as usize;
        self.0[before % points]
            + (place - before as f64) * (self.0[(before + 1) % points] - self.0[before % points])
    }
}

/// A cycle of any period, often not a whole number of steps and with nothing to do with the calendar. Unit size.
pub fn odd_cycle(scene: &Scene, dice: &mut Dice) -> Vec<f64> {
    let usual =
        [5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 240.0].map(|minutes| (minutes * scene.day / 1440.0, 1.0));
    let (any, timed) = (dice.scale(2.5, (scene.history as f64 / 3.0).clamp(3.0, 1000.0)), dice.pick(&usual));
    let period = if dice.chance(0.6) && timed >= 2.0 {
        timed
    } else if dice.chance(0.7) {
        any.round()
    } else {
        any
    };
    let points = (period as usize).min(288);
    let pattern = match dice.count(0, 4) {
        0 => Pattern::smooth(points, dice),
        1 => Pattern::of(points, |x| 3.0 * x),
        2 => Pattern::of(points, |x| 3.0 * f64::from(x == 0.0)),
        3 => Pattern::peaks(points, dice.count(1, 3), (0.01, 0.25), (0.0, 1.0), dice),
        _ => return oscillating(scene.len(), period.max(4.0), dice.scale(0.5, 20.0), dice),
    };
    let (offset, jitter, sway) =
        (dice.count(0, 1000) as f64, dice.maybe(0.25) * dice.scale(0.005, 0.1), dice.scale(0.02, 0.4));
    let (drift, sizes) =
        (walk(scene.len(), 0.0, dice), wandering(scene.len(), (period / 2.0, 20.0 * period), dice));
    (0..scene.len())
        .map(|t| {
            (1.0 + sway * sizes[t])
                * pattern.at(((t as f64 + offset + jitter * drift[t]) / period).rem_euclid(1.0))
        })
        .collect()
}
