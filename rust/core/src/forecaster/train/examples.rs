//! Examples for the pretrained network, from series whose future is known.

use super::setup;
use crate::Result;
use crate::forecaster::adjust::Adjuster;
use crate::forecaster::correctors::pretrained::Pretrained;
use crate::forecaster::features::pretrained::{Example, Layout};
use crate::forecaster::input::{Prepared, Series};
use crate::forecaster::origin::{self, Approach, Cut, Origin};
use crate::forecaster::settings::Settings;
use crate::random::Rng;
use crate::threads::Workers;

/// At most `most` of the first `reach` steps after an origin, all with a known value. Early steps are a little likelier.
pub fn sample_steps(future: &[f64], reach: usize, most: usize, rng: &mut Rng) -> Vec<usize> {
    let reach = reach.min(future.len());
    let drawn = (0..reach.min(most)).map(|rank| {
        let position = (rank as f64 + rng.unit()) / reach.min(most) as f64;
        rank + (reach.saturating_sub(most) as f64 * position.powf(1.25)) as usize
    });
    drawn.filter(|&step| !future[step].is_nan()).collect()
}

/// `None` if there is nothing to learn from these steps. `future` starts at the origin.
pub fn example(layout: &Layout, origin: &Origin, future: &[f64], steps: &[usize]) -> Option<Example> {
    let is_usable = origin.approach != Approach::Constant && !steps.is_empty();
    is_usable.then(|| layout.describe(origin, steps).with_outcomes(steps.iter().map(|&step| future[step])))
}

/// Series that one model would be fitted on, for pretraining. They end together.
pub struct Lesson<'a> {
    /// Its horizon is how far ahead examples reach.
    pub settings: Settings,
    /// Each with a finite value before the first origin.
    pub series: Vec<Series<'a>>,
    /// How many values follow each origin, the earliest first. All are adjusted as at that one.
    pub remaining: Vec<usize>,
}

impl Pretrained {
    /// An example of at most `steps` steps for each origin of each series.
    pub fn examples(&self, lessons: &[Lesson], steps: usize, rng: &mut Rng) -> Result<Vec<Example>> {
        let (serial, layout) = (Workers::new(Some(1)), self.reader()?.layout);
        let pools: Vec<Vec<Prepared>> = lessons
            .iter()
            .map(|lesson| {
                Prepared::usable(&lesson.series, lesson.settings.regressors.len(), lesson.settings.frequency)
            })
            .collect();
        let (mut origins, mut futures) = (Vec::new(), Vec::new());
        for (Lesson { settings, remaining, .. }, pool) in lessons.iter().zip(&pools) {
            let anchors: Vec<usize> =
                pool.iter().map(|series| series.values.len().saturating_sub(remaining[0]).max(1)).collect();
            let setup = setup::with_panel(
                settings,
                setup::survey(settings, pool, &serial)?,
                pool,
                &anchors,
                &serial,
            )?;
            let mut cuts = Vec::new();
            for (series, &anchor) in pool.iter().zip(&anchors) {
                let lengths =
                    remaining.iter().map(|after| series.values.len().saturating_sub(*after).max(anchor));
                cuts.extend(lengths.map(|length| Cut { series, length, anchor }));
            }
            futures.extend(cuts.iter().map(|cut| (&cut.series.values[cut.length..], settings.horizon)));
            origins.extend(origin::adjust(
                &Adjuster::new(settings, &setup),
                &cuts,
                settings.horizon,
                &serial,
            )?);
        }
        origin::fit_drivers(&mut origins, &serial)?;
        let pairs = origins.iter().zip(futures);
        Ok(pairs
            .filter_map(|(origin, (future, horizon))| {
                example(&layout, origin, future, &sample_steps(future, horizon, steps, rng))
            })
            .collect())
    }
}
