//! Sales, visits, calls, traffic and load: effects that multiply, and often counts.

use super::Drawn;
use super::dice::Dice;
use super::processes::{accumulate, add, add_breaks, bursts, odd_cycle, regimes, walk, wandering};
use super::scene::{Pace, Scene};
use super::{regressors, seasons};

/// Short and long swings, a walk and a trend, on a logarithmic scale.
fn level(noise: f64, scene: &Scene, dice: &mut Dice) -> Vec<f64> {
    let (length, day, year) = (scene.len(), scene.day, scene.year);
    let mut sum = vec![0.0; length];
    if dice.chance(0.1) {
        return sum;
    }
    let within_day = if day > 1.0 { 1.6 } else { 1.0 };
    let short = if day > 1.0 { (day / 24.0, day) } else { (0.5, 5.0) };
    for (chance, memories, sizes) in [
        (0.8, short, (0.2 * within_day, 1.5 * within_day)),
        (0.65, (2.0 * day.max(2.0), 35.0 * day), (0.12, 1.1)),
    ] {
        if dice.chance(chance) {
            add(&mut sum, noise.min(0.3) * dice.scale(sizes.0, sizes.1), wandering(length, memories, dice));
        }
    }
    if dice.chance(0.65) {
        add(
            &mut sum,
            noise.min(0.12) * dice.scale(0.15, 2.2) / year.powf(0.48),
            walk(length, dice.uniform(0.0, 0.6), dice),
        );
    }
    if dice.chance(0.7) {
        let (usual, mut slopes) =
            (0.5 + 0.8 * dice.kin(), wandering(length, (0.4 * year, 10.0 * year), dice));
        slopes.iter_mut().for_each(|slope| *slope += usual);
        accumulate(&mut slopes);
        add(&mut sum, dice.scale(0.005, (0.04 + 0.6 * noise).min(0.15)) / year, slopes);
    }
    if dice.chance(0.05) {
        add(&mut sum, noise * dice.scale(0.7, 4.0), regimes(length, dice.scale(3.0, 60.0) * day, dice));
    }
    if dice.chance(0.7) {
        add_breaks(&mut sum, noise, scene, dice);
    }
    sum
}

/// Turns means into counts: of orders that may each be for several, and may come in clumps.
pub fn count(means: &mut [f64], usual: f64, dice: &mut Dice) {
    let (clumping, order_size) =
        (dice.chance(0.5).then(|| dice.scale(0.7, 30.0)), dice.chance(0.15).then(|| dice.scale(2.0, 50.0)));
    for value in means {
        let mean = (*value * usual).min(1e9)
            * clumping.filter(|_| usual < 30.0).map_or(1.0, |shape| dice.gamma(shape));
        *value = dice.poisson(mean);
        if let Some(size) = order_size.filter(|_| *value > 0.0 && usual < 5.0) {
            *value = (*value * size * dice.gamma(1.5 * *value)).ceil();
        }
    }
}

pub fn draw(scene: &Scene, dice: &mut Dice) -> Drawn {
    let (length, is_fine) = (scene.len(), matches!(scene.pace, Pace::Daily | Pace::Intraday));
    let noise = dice.scale(0.012, if scene.pace == Pace::Intraday { 0.3 } else { 0.45 })
        * (0.25 * dice.own_normal()).exp();
    let (mut sum, mut open, mut off) = (level(noise, scene, dice), vec![1.0; length], vec![0.0; length]);
    if scene.pace != Pace::Yearly && dice.chance(0.92) {
        seasons::add_year(&mut sum, noise, scene, dice);
    }
    if (is_fine || scene.pace == Pace::Weekly) && dice.chance(0.2) {
        seasons::add_month(&mut sum, noise, scene, dice);
    }
    if is_fine || matches!(scene.pace, Pace::Weekly | Pace::Monthly) && dice.chance(0.5) {
        off = seasons::add_days(&mut sum, noise, scene, dice);
    }
    if dice.chance(0.04) {
        add(&mut sum, (noise * dice.scale(1.0, 20.0)).min(0.7), odd_cycle(scene, dice));
    }
    let has_regressors = scene.pace != Pace::Yearly && dice.chance(0.5);
    let mut columns =
        if has_regressors { regressors::draw(&mut sum, &mut open, noise, scene, dice) } else { Vec::new() };
    if dice.chance(0.25) {
        // What drives the series is not told.
        columns.clear();
    }
    if dice.chance(0.3) {
        let (rate, memory) =
            (dice.scale(0.003, 0.05) / scene.day.powf(0.7), dice.scale(0.2, 2.5) * scene.day.sqrt());
        let size = (noise * dice.scale(2.0, 10.0)).min(1.2) * dice.pick(&[(1.0, 3.0), (-1.0, 1.0)]);
        add(&mut sum, size, bursts(length, rate, memory, dice).iter().map(|burst| burst.ln_1p()));
    }
    let (heaviness, skew) =
        (dice.uniform(0.0, 0.6) * dice.maybe(0.7), dice.uniform(-0.1, 0.25) * dice.maybe(0.4));
    let (moods, when_off) = (dice.maybe(0.4) * 0.4, dice.scale(0.8, 2.5) - 1.0);
    let (size, mood) = (
        noise * if scene.day > 1.0 { dice.scale(0.15, 0.9) } else { dice.uniform(0.3, 1.0) },
        wandering(length, (5.0 * scene.day, 100.0 * scene.day), dice),
    );
    // What is small is noisier for its size, as a sum of fewer parts is.
    let (busy, when_quiet) = (
        sum.iter().sum::<f64>() / length as f64,
        dice.maybe(0.6) * dice.uniform(0.0, 0.5) * f64::from(is_fine),
    );
    for t in 0..length {
        let size = size * (when_quiet * (busy - sum[t]).clamp(-2.0, 3.0)).exp();
        let error = dice.heavy_noise(heaviness)
            * (1.0 + moods * mood[t]).max(0.3)
            * (1.0 + when_off * off[t].min(1.0));
        sum[t] += size * (error + skew * (error * error).min(9.0));
    }

    let centre = sum[..scene.history].iter().sum::<f64>() / scene.history as f64;
    let link = dice.pick(&[(0, 7.5), (1, 1.8), (2, 0.7)]);
    let offset = if link == 2 { dice.uniform(-0.5, 1.5) * 3.0 * noise } else { 1.0 };
    let linked = |x: f64| match link {
        0 => x.clamp(-9.0, 7.0).exp(),
        1 => (1.0 + x).max(0.0),
        _ => offset + x,
    };
    let mut values: Vec<f64> = sum.iter().map(|x| linked(x - centre)).collect();
    if link < 2 {
        if dice.chance(0.42) {
            let usual = if dice.chance(0.35) { dice.scale(0.015, 2.0) } else { dice.scale(1.5, 2000.0) };
            count(&mut values, usual * (0.5 * dice.own_normal()).exp(), dice);
        }
        close(&mut open, &off, scene, dice);
        let closed = if dice.chance(0.25) && !has_regressors { f64::NAN } else { 0.0 };
        values.iter_mut().zip(open).filter(|(_, open)| *open == 0.0).for_each(|(value, _)| *value = closed);
    }
    Drawn { values, columns }
}

/// Closed days, nights and seasons.
fn close(open: &mut [f64], off: &[f64], scene: &Scene, dice: &mut Dice) {
    let is_fine = matches!(scene.pace, Pace::Daily | Pace::Intraday);
    let (sundays, saturdays, holidays) = (dice.chance(0.1), dice.chance(0.4), dice.chance(0.08));
    let hours = dice.chance(0.12).then(|| (dice.uniform(0.25, 0.42) as f32, dice.uniform(0.7, 0.95) as f32));
    let season = dice.chance(0.025).then(|| (dice.uniform(0.0, 1.0), dice.uniform(0.05, 0.35)));
    for ((open, moment), off) in open.iter_mut().zip(&scene.moments).zip(off) {
        let is_day_off = sundays && (moment.weekday == 6 || saturdays && moment.weekday == 5)
            || (sundays || holidays) && *off > 0.6 && scene.holiday(moment, 0) > 0;
        let is_night =
            hours.is_some_and(|(from, to)| scene.day > 1.0 && !(from..to).contains(&moment.time_of_day));
        let is_off_season = season.is_some_and(|(at, width)| {
            scene.year > 2.0 && super::processes::around(super::scene::time_of_year(moment), at) < width
        });
        *open *= f64::from(!(is_fine && is_day_off || is_night || is_off_season));
    }
}
