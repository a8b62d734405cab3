//! Load, memory, requests and mentions: plateaus, timed jobs, bursts and regimes.

use super::Drawn;
use super::dice::Dice;
use super::processes::{Pattern, add, add_breaks, bursts, odd_cycle, regimes, walk, wandering};
use super::scene::Scene;
use super::{demand, seasons};

pub fn draw(scene: &Scene, dice: &mut Dice) -> Drawn {
    let (length, day, noise) = (scene.len(), scene.day, dice.scale(0.01, 0.7));
    let mut sum = vec![0.0; length];
    for memories in [(0.5, 20.0), (20.0, 2000.0)] {
        add(&mut sum, dice.maybe(0.7) * noise * dice.scale(0.1, 1.3), wandering(length, memories, dice));
    }
    if dice.chance(0.45) {
        seasons::add_days(&mut sum, noise * dice.scale(0.03, 0.5), scene, dice);
    }
    if day > 1.0 && dice.chance(0.25) {
        // A nightly job, which does not always run on time.
        let (job, size) = (
            Pattern::peaks(
                (day as usize).min(1440),
                dice.count(1, 3),
                (0.5 / day.min(1440.0), 0.03),
                (0.0, 1.0),
                dice,
            ),
            dice.scale(0.1, 3.0),
        );
        let (lateness, late) =
            (dice.maybe(0.5) * dice.scale(0.001, 0.02), wandering(length, (day / 3.0, day), dice));
        add(
            &mut sum,
            size,
            scene
                .moments
                .iter()
                .zip(late)
                .map(|(moment, late)| job.at(f64::from(moment.time_of_day) + lateness * late)),
        );
    }
    if dice.chance(0.4) {
        add(&mut sum, (noise * dice.scale(0.5, 30.0)).min(1.0), odd_cycle(scene, dice));
    }
    if dice.chance(0.4) {
        add(
            &mut sum,
            (noise * dice.scale(1.0, 30.0)).min(1.2),
            regimes(length, dice.scale(5.0, length as f64), dice),
        );
    }
    add(&mut sum, dice.maybe(0.3) * noise * dice.scale(0.003, 0.1), walk(length, 1.0, dice));
    add_breaks(&mut sum, noise, scene, dice);
    let (heaviness, skew) = (dice.uniform(0.0, 0.9), dice.uniform(0.0, 0.3));
    let error = |dice: &mut Dice| {
        Some(dice.heavy_noise(heaviness)).map_or(0.0, |error| error + skew * (error * error).min(9.0))
    };
    let size = noise * dice.scale(0.1, 1.0);
    let mut values: Vec<f64> = sum.iter().map(|x| (x + size * error(dice)).clamp(-9.0, 7.0).exp()).collect();
    if dice.chance(0.65) {
        let (rate, memory, size) =
            (dice.scale(0.001, 0.08), dice.scale(0.2, 15.0), dice.scale(2.0 * noise, 20.0));
        let (idle, by_level) = (1.0 - dice.maybe(0.15), dice.chance(0.5));
        let spikes = bursts(length, rate.min(0.15 / memory), memory, dice);
        values.iter_mut().zip(spikes).for_each(|(value, spike)| {
            *value =
                idle * *value + size * f64::from(spike > 0.02) * spike * if by_level { *value } else { 1.0 }
        });
    }
    match dice.pick(&[(0, 4.0), (1, 3.0), (2, 1.0), (3, 0.7), (4, 1.0)]) {
        1 => demand::count(&mut values, dice.scale(0.05, 300.0), dice),
        2 => {
            let ceiling = dice.scale(0.9, 4.0);
            values.iter_mut().for_each(|value| *value = value.min(ceiling));
        }
        3 => {
            // Memory that fills and is freed.
            let (capacity, mut used) = (dice.scale(10.0, 1000.0), 0.0);
            for value in &mut values {
                used = if used > capacity { 0.0 } else { used + *value };
                *value = capacity + used;
            }
        }
        4 => {
            let grain = noise * dice.scale(1.0, 10.0);
            values.iter_mut().for_each(|value| *value = (*value / grain).round() * grain);
        }
        _ => {}
    }
    Drawn { values, columns: Vec::new() }
}
