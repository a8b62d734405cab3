//! Life cycles, epidemics and decay, as they come or as running totals.

use super::dice::Dice;
use super::processes::{Pattern, accumulate, add, wandering};
use super::scene::{Scene, time_of_year};
use super::{Drawn, demand};

pub fn draw(scene: &Scene, dice: &mut Dice) -> Drawn {
    let (length, span) = (scene.len(), scene.len() as f64);
    let mut logs = match dice.count(0, 3) {
        0 => {
            let rate = dice.scale(1.0, 6.0) * dice.pick(&[(-1.0, 3.0), (1.0, 1.0)]) / span;
            (0..length).map(|t| rate * t as f64).collect()
        }
        1 => {
            let mut rates = wandering(length, (span / 30.0, span / 3.0), dice);
            let size = dice.scale(2.0, 20.0) / span;
            accumulate(&mut rates);
            rates.iter().map(|x| 5.0 * (size * x / 5.0).tanh()).collect()
        }
        2 if scene.year > 3.0 && span > 1.5 * scene.year => {
            // An illness or a product that has one short season, not the same each year.
            let (peak, late) = (
                Pattern::peaks(104, 1, (0.05, 0.2), (0.0, 1.0), dice),
                wandering(length, (scene.year / 2.0, scene.year), dice),
            );
            let (lateness, floor) = (dice.scale(0.002, 0.06), dice.scale(0.001, 0.3));
            scene
                .moments
                .iter()
                .zip(late)
                .map(|(moment, late)| (floor + peak.at(time_of_year(moment) + lateness * late)).ln())
                .collect()
        }
        _ => {
            let (lasting, mut means) =
                (dice.maybe(0.5) * dice.scale(0.02, 1.5), vec![dice.scale(1e-4, 0.1); length]);
            for _ in 0..dice.count(1, 3) {
                let (at, width, height) = (
                    span * (0.1 + dice.own_unit()),
                    span * dice.own_scale(0.02, 0.25),
                    dice.own_scale(0.2, 2.0),
                );
                let wave = |t: usize| {
                    Some((t as f64 - at) / width).map_or(0.0, |x| {
                        (-x * x / (1.0 + 0.2 * x.abs())).exp() + lasting / (1.0 + (-3.0 * x).min(50.0).exp())
                    })
                };
                add(&mut means, height, (0..length).map(wave));
            }
            means.iter().map(|mean| mean.ln()).collect::<Vec<f64>>()
        }
    };
    let noise = dice.scale(0.02, 0.5);
    add(&mut logs, noise * dice.scale(0.2, 1.5), wandering(length, (1.0, span / 5.0), dice));
    let weekdays: Vec<f64> = (0..7).map(|_| dice.kin()).collect();
    add(
        &mut logs,
        dice.maybe(0.5) * dice.scale(0.05, 0.5) * f64::from(scene.year > 100.0),
        scene.moments.iter().map(|moment| weekdays[usize::from(moment.weekday)]),
    );
    let mut values: Vec<f64> = logs.iter().map(|log| (log + noise * dice.noise()).exp()).collect();
    if dice.chance(0.6) {
        demand::count(&mut values, dice.scale(0.3, 3000.0), dice);
    }
    if dice.chance(0.45) {
        accumulate(&mut values);
    }
    Drawn { values, columns: Vec::new() }
}
