//! What happens to a series between the world and the file: typos, stock-outs, launches, outages and gaps.

use super::dice::Dice;
use super::scene::Scene;

fn fill_run(values: &mut [f64], first: usize, steps: f64, value: f64) {
    values[first..].iter_mut().take(steps as usize).for_each(|slot| *slot = value);
}

/// Each flaw is a series' own.
pub fn mar(values: &mut [f64], scene: &Scene, dice: &mut Dice) {
    let (history, has_floor) = (scene.history, values.iter().all(|value| *value >= 0.0 || value.is_nan()));
    let is_total = values.windows(2).all(|pair| pair[1] >= pair[0]);
    let longest = (history as f64 / 10.0).max(2.0);
    if dice.own_unit() < 0.07 && !is_total {
        for _ in 0..dice.own_scale(1.0, 4.0) as usize {
            let factor = dice.own_scale(1.5, 100.0);
            values[scene.some_step(dice)] *= if dice.own_unit() < 0.65 { factor } else { 1.0 / factor };
        }
    }
    if has_floor && !is_total && dice.own_unit() < 0.09 {
        for _ in 0..dice.own_scale(1.0, 6.0) as usize {
            fill_run(values, scene.some_step(dice), dice.own_scale(1.0, longest), 0.0);
        }
    }
    if has_floor && dice.own_unit() < 0.05 {
        let (launch, ramp) = (scene.some_step(dice).min(history - 1), dice.own_scale(0.3, 2.0 * longest));
        values
            .iter_mut()
            .enumerate()
            .for_each(|(t, value)| *value *= ((t as f64 + 1.0 - launch as f64) / ramp).clamp(0.0, 1.0));
    }
    if has_floor && !is_total && dice.own_unit() < 0.012 {
        fill_run(values, scene.some_step(dice), f64::INFINITY, 0.0);
    }
    if dice.own_unit() < 0.01 {
        let stuck = scene.some_step(dice);
        fill_run(values, stuck, dice.own_scale(2.0, longest), values[stuck]);
    }
    let first = values[0];
    if dice.own_unit() < 0.08 {
        let share = dice.own_scale(0.005, 0.4);
        values.iter_mut().for_each(|value| *value = if dice.own_unit() < share { f64::NAN } else { *value });
    }
    if dice.own_unit() < 0.1 {
        for _ in 0..dice.own_scale(1.0, 4.0) as usize {
            fill_run(values, scene.some_step(dice), dice.own_scale(1.0, 3.0 * longest), f64::NAN);
        }
    }
    values[0] = if values[..history].iter().all(|value| value.is_nan()) {
        if first.is_nan() { 1.0 } else { first }
    } else {
        values[0]
    };
}
