//! Aggregates that mostly grow: output, prices, populations, rates.

use super::Drawn;
use super::dice::Dice;
use super::processes::{accumulate, add, add_breaks, oscillating, smooth, walk, wandering};
use super::scene::{Pace, Scene};
use super::seasons;

pub fn draw(scene: &Scene, dice: &mut Dice) -> Drawn {
    // Series without a year of their own move on the scale of their length.
    let (length, year) = (scene.len(), scene.year.min(dice.scale(12.0, 400.0)));
    let (growth, mut sum) = (dice.scale(0.01, 0.12), vec![0.0; scene.len()]);
    // Most aggregates settle to a few percent a year, whatever they did before. Some keep a pace of their own.
    let usual = match dice.pick(&[(0, 6.5), (1, 2.5), (2, 1.0)]) {
        0 => 0.035 + 0.022 * dice.kin(),
        1 => growth * (0.5 + 0.8 * dice.kin()),
        _ => 0.0,
    };
    let (unsteadiness, early) =
        (growth * dice.scale(0.1, 1.0), dice.maybe(0.35) * dice.scale(0.03, 0.4) * (0.8 + 0.6 * dice.kin()));
    let (mut slopes, fading) =
        (wandering(length, (0.4 * year, 10.0 * year), dice), dice.scale(1.5, 6.0) / length as f64);
    slopes
        .iter_mut()
        .enumerate()
        .for_each(|(t, slope)| *slope = usual + early * (-fading * t as f64).exp() + unsteadiness * *slope);
    accumulate(&mut slopes);
    add(&mut sum, 1.0 / year, slopes);

    let volatility = growth * dice.scale(0.1, 3.5) / year.sqrt();
    let mut walked = if dice.chance(0.7) {
        walk(length, dice.uniform(0.0, 0.7), dice)
    } else {
        let memory = dice.scale(1.0, 8.0) * year;
        super::processes::autoregressive(length, memory, dice)
            .iter()
            .map(|x| x * (memory / 2.0).sqrt())
            .collect()
    };
    smooth(&mut walked, dice.uniform(0.5, 1.5).min(1.0));
    add(&mut sum, volatility, walked);
    if dice.chance(0.3) {
        add(
            &mut sum,
            growth * dice.scale(0.2, 1.5),
            oscillating(length, (dice.uniform(3.0, 10.0) * year).max(4.0), dice.scale(0.3, 2.0), dice),
        );
    }
    let noise = volatility * dice.scale(0.05, 2.0);
    if dice.chance(0.6) {
        add_breaks(&mut sum, volatility.hypot(noise).min(0.05), scene, dice);
    }
    if scene.pace != Pace::Yearly && dice.chance(if scene.year < 13.0 { 0.6 } else { 0.2 }) {
        seasons::add_year(&mut sum, volatility.hypot(noise), scene, dice);
    }
    let heaviness = dice.uniform(0.0, 0.6);
    sum.iter_mut().for_each(|value| *value += noise * dice.heavy_noise(heaviness));

    // Growth is seldom exponential for long: mostly it is between that and a straight line.
    let (bend, anchor) = (dice.uniform(-0.4, 1.0).clamp(0.02, 1.0), sum[scene.history / 2]);
    let (least, is_signed) = (sum.iter().copied().fold(anchor, f64::min), dice.chance(0.06));
    let bend = bend.min(0.9 / (anchor - least + 1e-9));
    let value =
        |x: &f64| if is_signed { x - anchor } else { ((bend * (x - anchor)).ln_1p() / bend).min(12.0).exp() };
    Drawn { values: sum.iter().map(value).collect(), columns: Vec::new() }
}
