//! Training, from a pool of series to a model.

mod budget;
mod candidate;
mod cutoffs;
mod descent;
mod evidence;
mod examples;
mod linear;
mod loss;
mod pooling;
mod samples;
mod schedule;
mod setup;
mod spread;
mod trainer;
mod tuning;
mod verdict;

pub use budget::POOL_SERIES;
use budget::{Budget, PROGRESS, thinned};
use candidate::Candidate;
use cutoffs::Split;
pub use descent::Descent;
pub use examples::Lesson;
use samples::Samples;

use super::correctors::Support;
use super::correctors::blend::{Blend, Member};
use super::correctors::output::corrections;
use super::correctors::pretrained::Pretrained;
use super::features::trained::Recipe;
use super::input::{Prepared, Series};
use super::model::Model;
use super::settings::{CorrectorChoice, Settings};
use crate::Result;
use crate::random::Rng;
use crate::threads::Workers;

impl Model {
    /// Trains on the first [`POOL_SERIES`] series. Series that cannot be forecast are passed over.
    pub fn fit(settings: Settings, series: &[Series], workers: &Workers) -> Result<Self> {
        settings.check()?;
        let series = &series[..series.len().min(POOL_SERIES)];
        Series::check(series, settings.regressors.len(), 0)?;
        let pool = Prepared::usable(series, settings.regressors.len(), settings.frequency);
        let setup = setup::survey(&settings, &pool, workers)?;
        let uses_pretrained =
            matches!(settings.corrector, CorrectorChoice::Auto | CorrectorChoice::Pretrained);
        let mut model = Self {
            features: Recipe::new(&setup.periods),
            pretrained: uses_pretrained.then(Pretrained::built_in).transpose()?,
            settings,
            setup,
            blend: Blend::default(),
            intervals: None,
            scores: Vec::new(),
        };
        let lengths: Vec<usize> = pool.iter().map(|series| series.values.len()).collect();
        if model.settings.corrector != CorrectorChoice::Pretrained {
            // While correctors are judged, nothing is borrowed from the held-back values.
            let before = |&length: &usize| {
                (length - cutoffs::held_back(length, model.settings.horizon, pool.len())).max(1)
            };
            let earlier: Vec<usize> = lengths.iter().map(before).collect();
            model.setup = setup::with_panel(&model.settings, model.setup, &pool, &earlier, workers)?;
            model = model.with_correctors(&pool, workers)?;
        }
        model.setup = setup::with_panel(&model.settings, model.setup, &pool, &lengths, workers)?;
        Ok(model)
    }

    fn with_correctors(self, pool: &[Prepared], workers: &Workers) -> Result<Self> {
        let (settings, adjuster, layout) = (&self.settings, self.adjuster(), self.layout()?);
        let budget = Budget::new(&adjuster, &layout, pool);
        let choose =
            |origins: usize| cutoffs::choose(adjuster.first_period(), settings.horizon, pool, origins);
        let kinds = &budget.kinds;
        let cutoffs = if kinds.is_empty() && self.pretrained.is_some() {
            choose(budget.tuning_origins)
                .into_iter()
                .filter(|cutoff| Split::Validation.reach(cutoff) > 0)
                .collect()
        } else {
            choose(budget.origins)
        };
        let samples = Samples::build(&adjuster, layout, pool, cutoffs, (PROGRESS.samples, workers))?;
        let mut rows = thinned(samples.rows(Split::Validation), budget.held_back_rows);

        let tuning = self
            .pretrained
            .clone()
            .map(|network| tuning::tune(network, &adjuster, pool, &samples, &mut rows, &budget, workers))
            .transpose()?;

        let candidates = workers.try_map(kinds.iter().zip(1..), |(&kind, stream)| {
            let candidate =
                Candidate::train(kind, &samples, settings.effort, Rng::new(settings.seed, stream), workers)?;
            let held_back = corrections(&candidate.network, &samples.layout, &samples.inputs, &rows);
            workers.advance(PROGRESS.training / kinds.len() as f64);
            Ok((candidate, held_back))
        })?;
        let (mut blend, scores) = verdict::judge(&samples, &rows, &candidates, tuning.as_ref());
        // The intervals are calibrated on the correctors as they were before seeing the held-back values.
        let intervals = tuning
            .is_none()
            .then(|| spread::calibrate(&samples, &blend, &rows, settings.seed, workers))
            .transpose()?;
        let used = candidates.iter().zip(&mut blend.members).filter(|(_, member)| member.is_used());
        workers.try_map(used, |((candidate, _), member)| {
            member.network = candidate.finish(&samples, workers)?;
            workers.advance(PROGRESS.finishing / kinds.len() as f64);
            Ok(())
        })?;
        blend.members.retain(Member::is_used);
        blend.support = Support::of(
            &samples.inputs.features,
            &if blend.members.is_empty() { vec![] } else { samples.rows(Split::All) },
        );
        Ok(Self { pretrained: tuning.map(|tuning| tuning.network), blend, intervals, scores, ..self })
    }
}
