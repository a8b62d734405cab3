//! Weather, promotions, prices and closures: their columns, and their effects on a logarithmic scale.

use std::f64::consts::TAU;

use super::dice::Dice;
use super::processes::{Pattern, add, autoregressive, smooth, wandering};
use super::scene::{Pace, Scene, time_of_year};

fn weather(sum: &mut [f64], size: f64, scene: &Scene, dice: &mut Dice) -> Vec<f64> {
    let mut heat = wandering(sum.len(), (scene.day, 4.0 * scene.day), dice);
    smooth(&mut heat, (8.0 / scene.day).min(1.0));
    let (phase, yearly, daily) =
        (dice.uniform(0.0, 1.0), dice.scale(0.4, 2.5), dice.uniform(0.5, 1.2) * f64::from(scene.day > 1.0));
    add(
        &mut heat,
        1.0,
        scene.moments.iter().map(|moment| {
            yearly * (TAU * (time_of_year(moment) + phase)).sin()
                - daily * (TAU * (f64::from(moment.time_of_day) - 0.15)).cos()
        }),
    );
    let mut felt = heat.clone();
    smooth(&mut felt, (dice.scale(0.4, 1.5) * (12.0 / scene.day).min(1.0)).min(1.0));
    let (hot, cold, power) = (dice.uniform(0.0, 1.3), dice.uniform(-1.0, 0.5), dice.uniform(1.0, 1.6));
    let [when_hot, when_cold] = [0.5 + dice.kin(), dice.kin()];
    let (by_hour, hours) = (dice.uniform(0.0, 0.5) * f64::from(scene.day > 1.0), Pattern::smooth(24, dice));
    let effect = |(x, moment): (&f64, &esrnn_core::forecaster::Moment)| {
        (when_hot * (x - hot).max(0.0).powf(power) + when_cold * (cold - x).max(0.0))
            * (1.0 + by_hour * hours.at(moment.time_of_day.into()))
    };
    add(sum, (size * dice.scale(0.4, 3.0)).min(0.25), felt.iter().zip(&scene.moments).map(effect));
    let offset = dice.uniform(5.0, 25.0);
    heat.iter().map(|x| offset + 5.0 * x).collect()
}

/// Runs of whole days, in this share of the time.
fn spells(scene: &Scene, dice: &mut Dice) -> Vec<f64> {
    let (days, threshold) = ((scene.len() as f64 / scene.day) as usize + 3, dice.uniform(0.2, 2.0));
    let latent = wandering(days, (0.3, if scene.pace == Pace::Daily { 15.0 } else { 3.0 }), dice);
    let day =
        |t: usize| if scene.day > 1.0 { (scene.moments[t].day - scene.moments[0].day) as usize } else { t };
    (0..scene.len()).map(|t| (latent[day(t)] - threshold).max(0.0)).collect()
}

/// Adds an effect that varies from one time to the next, and often brings sales forward.
fn add_lift(sum: &mut [f64], lift: f64, drive: &[f64], scene: &Scene, dice: &mut Dice) {
    let (sway, sways) =
        (dice.scale(0.03, 0.5), wandering(sum.len(), (0.5 * scene.day, 8.0 * scene.day), dice));
    let (drift, drifts) = (dice.scale(0.02, 0.3), autoregressive(sum.len(), scene.len() as f64 / 3.0, dice));
    add(sum, lift, (0..drive.len()).map(|t| drive[t] * (1.0 + sway * sways[t] + drift * drifts[t])));
    add(&mut sum[1..], lift * dice.uniform(-0.25, 0.15) * dice.maybe(0.5), drive.iter().copied());
}

/// Adds the effects of a few regressors, some of which do nothing, and returns their columns. A closure clears `open`.
pub fn draw(sum: &mut [f64], open: &mut [f64], noise: f64, scene: &Scene, dice: &mut Dice) -> Vec<Vec<f64>> {
    let (length, mut columns) = (sum.len(), Vec::new());
    let in_shops = if scene.pace == Pace::Intraday {
        0.3
    } else if scene.pace == Pace::Weekly {
        2.5
    } else {
        1.0
    };
    for _ in 0..dice.count(1, 3) {
        let size = noise * dice.maybe(0.8);
        match dice.pick(&[(0, 2.5), (1, 2.0 * in_shops), (2, 1.5 * in_shops), (3, 2.0), (4, 0.7), (5, 0.8)]) {
            0 => columns.push(weather(sum, size, scene, dice)),
            1 => {
                let flags: Vec<f64> =
                    spells(scene, dice).iter().map(|depth| f64::from(*depth > 0.0)).collect();
                add_lift(
                    sum,
                    (size * dice.scale(1.0, 12.0)).min(1.1) * (0.8 + 0.6 * dice.kin()),
                    &flags,
                    scene,
                    dice,
                );
                columns.push(flags);
            }
            2 => {
                let (depth, cuts, list) = (
                    dice.scale(0.1, 0.4),
                    spells(scene, dice),
                    super::processes::regimes(length, 20.0 * scene.day, dice),
                );
                let cuts: Vec<f64> =
                    cuts.iter().zip(list).map(|(cut, list)| depth * (cut.sqrt() + 0.15 * list)).collect();
                add_lift(
                    sum,
                    (size / 0.12).min(1.0) * dice.uniform(0.7, 3.8) * (1.0 + 0.2 * dice.own_normal()),
                    &cuts,
                    scene,
                    dice,
                );
                columns.push(cuts.iter().map(|cut| 3.0 * (-cut).exp()).collect());
                if dice.chance(0.5) {
                    // An advertisement that mostly goes with the cut.
                    let flags: Vec<f64> = cuts
                        .iter()
                        .map(|cut| f64::from(cut / depth + 0.2 * dice.own_normal() > 0.6))
                        .collect();
                    add_lift(sum, size.min(0.3) * dice.uniform(0.0, 2.5), &flags, scene, dice);
                    columns.push(flags);
                }
            }
            3 => {
                // Something that moves with the series, such as another forecast of it.
                let (own, shared) = (
                    wandering(length, (0.5 * scene.day, 40.0 * scene.day), dice),
                    dice.maybe(0.4) / (noise + 0.1),
                );
                let column = own.iter().zip(sum.iter()).map(|(own, sum)| 10.0 + own + shared * sum).collect();
                add(sum, (size * dice.scale(0.3, 6.0)).min(0.4) * (0.5 + dice.kin()), own);
                columns.push(column);
            }
            4 if scene.pace == Pace::Daily => {
                let (rate, on_sundays) = (dice.scale(0.005, 0.1), dice.chance(0.3));
                let closed = |moment: &esrnn_core::forecaster::Moment| {
                    f64::from(dice.own_unit() < rate || on_sundays && moment.weekday == 6)
                };
                let flags: Vec<f64> = scene.moments.iter().map(closed).collect();
                open.iter_mut().zip(&flags).for_each(|(open, closed)| *open *= 1.0 - closed);
                columns.push(flags);
            }
            _ => {
                let rain: Vec<f64> = wandering(length, (0.15 * scene.day, scene.day), dice)
                    .iter()
                    .map(|x| (x - 0.9).max(0.0).powi(2))
                    .collect();
                add(sum, -(size * dice.scale(0.5, 6.0)).min(0.9), rain.iter().map(|rain| rain.sqrt()));
                columns.push(rain);
            }
        }
    }
    columns
}
