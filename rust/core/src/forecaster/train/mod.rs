//! Training, from a pool of series to a model.

mod candidate;
mod cutoffs;
mod evidence;
mod linear;
mod loss;
mod samples;
mod schedule;
mod spread;
mod trainer;

use std::sync::OnceLock;

use candidate::Candidate;
use cutoffs::Split;
use evidence::Evidence;
use samples::Samples;
use spread::Errors;

use super::adjust::periods;
use super::adjust::regressors::{self, Prior};
use super::correctors::blend::{self, Member};
use super::correctors::output::corrections;
use super::correctors::{Kind, Support};
use super::distribution::Intervals;
use super::features::{Layout, Recipe};
use super::input::{Prepared, Series};
use super::model::{Model, Score};
use super::origin::Context;
use super::settings::{CorrectorChoice, Settings};
use crate::Result;
use crate::random::Rng;
use crate::threads::Workers;

/// The most series that training looks at, so that its time stops growing with their number.
pub const POOL_SERIES: usize = 4096;
/// With fewer held-back windows than this, no gain could be told from luck.
const MIN_WINDOWS: usize = 4;
/// The windows that the neural correctors, and the network of the intervals, need.
const MIN_NEURAL_WINDOWS: usize = 12;
const INTERVAL_ROWS: usize = 16_000;
/// The training set takes at most 400 MB.
const MAX_SAMPLE_VALUES: usize = 100_000_000;
const MAX_VALUES_READ: f64 = 8e7;

fn thinned(rows: Vec<usize>, most: usize) -> Vec<usize> {
    (0..rows.len().min(most)).map(|rank| rows[rank * rows.len() / rows.len().min(most)]).collect()
}

/// The most origins to train on, within bounds on the memory of their rows and on the values that they read.
fn origin_budget(settings: &Settings, context: Context, layout: &Layout, pool: &[Prepared]) -> usize {
    let row_values = layout.features + (layout.directions + 3) * layout.steps;
    let longest = pool.iter().map(|series| series.values.len()).max().unwrap_or(0);
    let passes = if context.effects.iter().any(Prior::is_active) { 3 + settings.regressors } else { 1 };
    let reading = context.memory().min(longest).max(1) * passes;
    let wanted: f64 = match settings.corrector {
        CorrectorChoice::None => 10_000.0,
        CorrectorChoice::Bias | CorrectorChoice::Linear => 40_000.0,
        _ => 50_000.0,
    };
    let affordable =
        wanted.min(MAX_VALUES_READ / reading as f64).min(2000.0 * (pool.len() as f64).sqrt() + 4000.0);
    ((affordable * settings.effort.sqrt()) as usize).min(MAX_SAMPLE_VALUES / row_values).max(64)
}

/// The correctors to try, slowest first. Networks come in pairs, whose average is steadier than either.
fn kinds(choice: CorrectorChoice, windows: usize) -> Vec<Kind> {
    match choice {
        _ if windows < MIN_WINDOWS => vec![],
        CorrectorChoice::None => vec![],
        CorrectorChoice::Bias => vec![Kind::Bias],
        CorrectorChoice::Linear => vec![Kind::Linear],
        CorrectorChoice::Esn => vec![Kind::Esn],
        CorrectorChoice::Lstm => vec![Kind::Lstm; 2],
        CorrectorChoice::Auto if windows < MIN_NEURAL_WINDOWS => vec![Kind::Linear],
        CorrectorChoice::Auto => vec![Kind::Lstm, Kind::Lstm, Kind::Mlp, Kind::Mlp, Kind::Linear],
    }
}

impl Model {
    /// Trains on the first [`POOL_SERIES`] series. Series that cannot be forecast are passed over.
    pub fn fit(settings: Settings, series: &[Series], workers: &Workers) -> Result<Self> {
        settings.check()?;
        let series = &series[..series.len().min(POOL_SERIES)];
        Series::check(series, settings.regressors, 0)?;
        let pool: Vec<Prepared> =
            series.iter().filter_map(|&one| Prepared::new(one, settings.regressors).ok()).collect();
        let periods = periods::choose(&settings.seasons, &pool, workers)?;
        let context = Context { periods: &periods, effects: &[], backbone: settings.backbone };
        let effects = pool_effects(context, settings.regressors, &pool, workers)?;
        let context = Context { effects: &effects, ..context };
        let features = Recipe::new(&periods);
        let layout = Layout::new(settings.horizon, &periods, &features)?;
        let budget = origin_budget(&settings, context, &layout, &pool);
        let samples = Samples::build(context, layout, &pool, budget, 0.3, workers)?;

        let late = samples.rows(Split::Validation);
        let windows = late.chunk_by(|&a, &b| samples.window(a) == samples.window(b)).count();
        let late = thinned(late, INTERVAL_ROWS);
        let kinds = kinds(settings.corrector, windows);
        let candidates = workers.try_map(kinds.iter().zip(1..), |(&kind, stream)| {
            let candidate =
                Candidate::train(kind, &samples, settings.effort, Rng::new(settings.seed, stream), workers)?;
            let held_back = corrections(&candidate.network, &samples.layout, &samples.inputs, &late);
            workers.advance(0.4 / kinds.len() as f64);
            Ok((candidate, held_back))
        })?;
        let (mut members, scores) = judge(&Evidence::new(&samples, &late, &candidates), &candidates);

        // The intervals are calibrated on the correctors as they were before seeing the held-back values.
        // That is one more task beside those that finish them.
        let intervals = OnceLock::new();
        let finished = workers.try_map(0..=candidates.len(), |task| {
            let network = candidates.get(task).map(|(candidate, _)| match members[task].is_used() {
                true => candidate.finish(&samples, workers),
                false => Ok(candidate.network.clone()),
            });
            if network.is_none() {
                let fitted = calibrate(&samples, &members, &late, windows, settings.seed, workers)?;
                intervals.get_or_init(|| fitted);
            }
            workers.advance(0.3 / (candidates.len() + 1) as f64);
            network.transpose()
        })?;
        members
            .iter_mut()
            .zip(finished.into_iter().flatten())
            .for_each(|(member, network)| member.network = network);
        members.retain(Member::is_used);
        let support = Support::of(&samples.inputs.features, &samples.rows(Split::All));
        let intervals = intervals.into_inner().expect("the last task fits the intervals");
        Ok(Self { settings, periods, effects, features, members, support, intervals, scores })
    }
}

/// What each regressor does across the pool.
fn pool_effects(
    context: Context,
    columns: usize,
    pool: &[Prepared],
    workers: &Workers,
) -> Result<Vec<Prior>> {
    let estimates = workers.map(pool.iter().filter(|_| columns > 0), |series| {
        let start = series.values.len().saturating_sub(context.memory());
        regressors::least_squares(
            &series.values[start..],
            &series.regressors[start * columns..],
            columns,
            context.first_period(),
        )
    })?;
    Ok((0..columns).map(|column| Prior::pool(estimates.iter().filter_map(|series| series[column]))).collect())
}

/// Weighs the candidates, and scores each kind and their blend.
fn judge(evidence: &Evidence, candidates: &[(Candidate, Vec<f32>)]) -> (Vec<Member>, Vec<Score>) {
    let weights = [false, true].map(|intermittent| evidence.weigh(intermittent));
    let total = |weights: [&[f64]; 2]| {
        evidence.losses(false, weights[0]).into_iter().chain(evidence.losses(true, weights[1])).sum::<f64>()
            + 1e-12
    };
    let main = &weights[usize::from(evidence.losses(true, &[]).len() > evidence.losses(false, &[]).len())];
    let backbone = total([&[], &[]]);
    let score = |name: &str, loss: f64, weight| Score { name: name.into(), error: loss / backbone, weight };
    let (mut members, mut scores) = (Vec::new(), vec![score("backbone", backbone, 1.0)]);
    for (index, alike) in candidates.chunk_by(|a, b| a.0.kind == b.0.kind).enumerate() {
        let alone: Vec<f64> = (0..=index).map(|other| f64::from(other == index)).collect();
        scores.push(score(evidence.kinds[index].name(), total([&alone, &alone]), main[index]));
        let weights = weights.each_ref().map(|class| (class[index] / alike.len() as f64) as f32);
        members.extend(alike.iter().map(|(candidate, _)| Member {
            kind: candidate.kind,
            weights,
            network: candidate.network.clone(),
        }));
    }
    if !members.is_empty() {
        scores.push(score("blend", total([&weights[0], &weights[1]]), main.iter().sum()));
    }
    (members, scores)
}

fn calibrate(
    samples: &Samples,
    members: &[Member],
    late: &[usize],
    windows: usize,
    seed: u64,
    workers: &Workers,
) -> Result<Intervals> {
    let errors = |split, rows| {
        let intermittent = |row: usize| samples.traits[row].intermittent;
        Errors::new(
            samples,
            split,
            rows,
            blend::correct(
                members,
                &Support::default(),
                &samples.layout,
                &samples.inputs,
                rows,
                intermittent,
            ),
        )
    };
    let rng = Rng::new(seed, 0);
    if windows < 4 * MIN_NEURAL_WINDOWS {
        // So little data earns little correction, and the backbone's errors are out of sample at every origin.
        let rows = thinned(samples.rows(Split::All), INTERVAL_ROWS);
        return spread::fit(None, &errors(Split::All, &rows), rng, workers);
    }
    let early = thinned(samples.rows(Split::Training), INTERVAL_ROWS);
    let (early, late) = (errors(Split::Training, &early), errors(Split::Validation, late));
    spread::fit(Some(early), &late, rng, workers)
}
