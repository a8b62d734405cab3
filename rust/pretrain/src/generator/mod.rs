//! Invents panels of series. What it shows, the network learns to handle, so a fault is mended here.
//!
//! Its numbers are the ranges that sizes, rates and time scales are drawn from. They are wide on purpose.

mod demand;
mod dice;
mod economy;
mod flaws;
mod nature;
mod processes;
mod regressors;
mod scene;
mod seasons;
mod servers;
mod waves;

use dice::Dice;
use esrnn_core::forecaster::{Frequency, Lesson, Series, Settings};
use scene::{HOLIDAY_NAMES, Pace, Scene};

/// One series, and a column for each regressor that is told.
struct Drawn {
    values: Vec<f64>,
    columns: Vec<Vec<f64>>,
}

type Family = fn(&Scene, &mut Dice) -> Drawn;

/// Series of one kind, and the settings that a user would give.
pub struct Panel {
    scene: Scene,
    settings: Settings,
    /// Each series' values, and its rows of regressors.
    members: Vec<(Vec<f64>, Vec<f64>)>,
}

fn family(pace: Pace, dice: &mut Dice) -> Family {
    let weights = match pace {
        Pace::Yearly => [2.0, 7.5, 0.3, 0.0, 0.3],
        Pace::Quarterly => [4.5, 5.0, 0.2, 0.0, 0.3],
        Pace::Monthly => [6.2, 3.0, 0.4, 0.0, 0.4],
        Pace::Weekly => [7.3, 1.1, 0.6, 0.2, 0.8],
        Pace::Daily => [7.2, 0.7, 0.9, 0.4, 0.8],
        Pace::Intraday => [4.9, 0.15, 2.5, 2.4, 0.05],
    };
    let families: [Family; 5] = [demand::draw, economy::draw, nature::draw, servers::draw, waves::draw];
    dice.pick(&families.into_iter().zip(weights).collect::<Vec<_>>())
}

fn settings(scene: &Scene, regressors: usize, dice: &mut Dice) -> Settings {
    let mut settings = Settings::new(scene.horizon);
    (settings.seasons, settings.regressors) = (scene.seasons.clone(), vec![0; regressors]);
    if dice.chance(if scene.year < 13.0 { 0.4 } else { 0.12 }) {
        // An array, with its season's length or without.
        settings.seasons.retain(|&period| period != 365 && 2 * period < scene.history.max(30));
        settings.detect_seasons = settings.seasons.is_empty();
        if dice.chance(0.1) {
            settings.seasons = vec![1];
        }
    } else {
        settings.frequency = scene.frequency;
        settings.holiday_names = (scene.year > 13.0 && dice.chance(0.55)).then_some(HOLIDAY_NAMES);
    }
    settings.nonnegative = dice.chance(0.01).then_some(false);
    settings
}

impl Panel {
    pub fn draw(seed: u64, number: u64) -> Self {
        let mut dice = Dice::new(seed, 2 * number, 0);
        let scene = Scene::draw(&mut dice);
        let family = family(scene.pace, &mut dice);
        // Long series borrow little, and cost much.
        let is_panel =
            scene.pace != Pace::Yearly && dice.chance((25.0 / scene.history as f64).clamp(0.01, 0.3));
        let count = if is_panel { dice.count(3, 12) } else { 1 };
        let likeness = (1.0 - dice.scale(0.02, 1.0), dice.uniform(0.0, 0.6));
        let has_newcomers = is_panel && dice.chance(0.4);
        let member = |index: usize| {
            let mut dice = Dice::new(seed, 2 * number + 1, index as u64);
            dice.likeness = if is_panel { likeness } else { (0.0, 0.0) };
            let Drawn { mut values, columns } = family(&scene, &mut dice);
            flaws::mar(&mut values, &scene, &mut dice);
            let first = scene.history.saturating_sub(dice.own_scale(1.0, 30.0) as usize);
            if has_newcomers && index % 3 == 2 && !values[first].is_nan() {
                values[..first].fill(f64::NAN);
            }
            (
                values,
                (0..scene.len())
                    .flat_map(|t| columns.iter().map(move |column| column[t]))
                    .collect::<Vec<f64>>(),
            )
        };
        let members: Vec<_> = (0..count).map(member).collect();
        let settings = settings(&scene, members[0].1.len() / scene.len(), &mut dice);
        Self { scene, settings, members }
    }

    pub fn lesson(&self) -> Lesson<'_> {
        let is_dated = self.settings.frequency != Frequency::default();
        let series = |(values, regressors)| Series {
            regressors,
            start: is_dated.then_some(self.scene.start),
            holidays: self.settings.holiday_names.map(|_| &self.scene.holidays),
            ..Series::new(values)
        };
        let members = self.members.iter().map(|(values, regressors)| series((&values[..], &regressors[..])));
        Lesson {
            settings: self.settings.clone(),
            series: members.collect(),
            remaining: self.scene.remaining.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_of_a_panel_have_the_same_regressors_and_a_value_to_start_from() {
        for panel in (0..400).map(|number| Panel::draw(1, number)) {
            for (values, regressors) in &panel.members {
                assert_eq!(regressors.len(), values.len() * panel.settings.regressors.len());
                assert!(
                    values[..panel.scene.history].iter().any(|value| value.is_finite())
                        && !values.iter().any(|value| value.is_infinite())
                );
            }
        }
    }
}
