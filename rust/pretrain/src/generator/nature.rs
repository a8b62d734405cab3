//! Temperature, pressure, wind, sunshine, rain, rivers and pollution, and the machines that follow them.

use std::f64::consts::TAU;

use super::Drawn;
use super::dice::Dice;
use super::processes::{Pattern, add, autoregressive, bursts, odd_cycle, regimes, smooth, wandering};
use super::scene::{Scene, time_of_year};

/// Swings at every time scale up to a few days, the slower the larger. Unit size.
fn turbulence(scene: &Scene, dice: &mut Dice) -> Vec<f64> {
    let (mut sum, roughness) = (vec![0.0; scene.len()], dice.uniform(0.15, 0.7));
    let longest = dice.scale(0.3, 12.0) * scene.day;
    let memories: Vec<f64> =
        std::iter::successors(Some(longest), |memory| Some(memory / 7.0).filter(|memory| *memory > 0.3))
            .collect();
    for memory in memories {
        add(&mut sum, (memory / longest).powf(roughness), autoregressive(scene.len(), memory, dice));
    }
    add(&mut sum, dice.scale(0.1, 1.2), wandering(scene.len(), (4.0 * longest, 60.0 * longest), dice));
    if dice.chance(0.6) {
        smooth(&mut sum, (1.0 / dice.scale(0.7, (scene.day / 8.0).clamp(1.0, 20.0))).min(1.0));
    }
    sum
}

pub fn draw(scene: &Scene, dice: &mut Dice) -> Drawn {
    let (length, mut sum) = (scene.len(), turbulence(scene, dice));
    let (phase, yearly) = (
        dice.uniform(0.0, 1.0),
        dice.maybe(0.8) * dice.scale(0.2, 3.0) * if scene.year < 60.0 { 2.0 } else { 1.0 },
    );
    let summer: Vec<f64> = scene
        .moments
        .iter()
        .map(|moment| (TAU * (time_of_year(moment) + phase)).sin() * f64::from(scene.year > 1.5))
        .collect();
    let kind = dice.pick(&[(0, 5.0), (1, 2.0), (2, 1.5), (3, 1.0), (4, 1.5), (5, 0.6)]);
    if kind == 4 && scene.day > 1.0 {
        // Sunshine: zero at night, and under a clear sky's ceiling.
        let (latitude, clear, contrast) =
            (dice.uniform(0.05, 0.5), dice.uniform(0.0, 3.0), dice.scale(0.5, 3.0));
        let sun = |t: usize| {
            (latitude * summer[t] - (TAU * f64::from(scene.moments[t].time_of_day)).cos()).max(0.0)
        };
        let values =
            (0..length).map(|t| sun(t) * (0.08 + 1.0 / (1.0 + (-contrast * sum[t] - clear).exp()))).collect();
        return Drawn { values, columns: Vec::new() };
    }
    let columns = if dice.chance(0.12) {
        vec![sum.iter().zip(turbulence(scene, dice)).map(|(own, other)| own + 0.5 * other).collect()]
    } else {
        Vec::new()
    };
    add(&mut sum, yearly, summer.iter().copied());
    if scene.day > 1.0 && dice.chance(0.85) {
        let (shape, size) = (Pattern::smooth(48, dice), dice.scale(0.1, 2.5));
        let (sway, sways, weekend) = (
            dice.scale(0.1, 0.6),
            wandering(length, (0.5 * scene.day, 10.0 * scene.day), dice),
            dice.maybe(0.3) * dice.uniform(0.0, 1.0),
        );
        let strength = |t: usize| {
            (1.0 + sway * sways[t] + 0.2 * summer[t]).max(0.0)
                * (1.0 - weekend * f64::from(scene.moments[t].is_weekend()))
        };
        add(
            &mut sum,
            size,
            (0..length).map(|t| strength(t) * (1.0 + shape.at(scene.moments[t].time_of_day.into()))),
        );
    }
    if dice.chance(0.1) {
        add(&mut sum, dice.scale(0.3, 5.0), odd_cycle(scene, dice));
    }
    if dice.chance(0.2) {
        add(&mut sum, dice.scale(0.3, 2.5), regimes(length, dice.scale(0.3, 30.0) * scene.day, dice));
    }
    let (noise, heaviness) = (dice.scale(0.005, 0.6), dice.uniform(0.0, 0.8));
    sum.iter_mut().for_each(|value| *value += noise * dice.heavy_noise(heaviness));
    let (offset, gain, threshold) = (dice.scale(0.3, 300.0), dice.scale(0.15, 1.0), dice.uniform(-0.5, 2.0));
    let values = match kind {
        1 => sum.iter().map(|x| (gain * x).min(8.0).exp()).collect(),
        2 => sum
            .iter()
            .map(|x| (1.1 / (1.0 + (threshold - 0.7 - 2.0 * gain * x).exp()) - 0.04).clamp(0.0, 1.0))
            .collect(),
        3 => sum.iter().map(|x| (x - threshold).max(0.0).powf(1.5) * dice.gamma(2.0)).collect(),
        5 => {
            let floods =
                bursts(length, dice.scale(0.02, 0.15) / scene.day, dice.scale(1.0, 12.0) * scene.day, dice);
            floods
                .iter()
                .zip(&sum)
                .map(|(flood, x)| (0.3 + flood) * (0.3 * gain * x).min(5.0).exp())
                .collect()
        }
        _ => sum.iter().map(|x| offset + x).collect(),
    };
    Drawn { values, columns }
}
