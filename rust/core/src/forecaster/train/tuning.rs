//! Tunes the pretrained network on the user's past, as far as held-back origins support.

use std::sync::Arc;

use super::budget::{Budget, PROGRESS, TUNED_STEPS, thinned};
use super::cutoffs::{self, Cutoff, Split};
use super::descent::Descent;
use super::examples::{example, sample_steps};
use super::samples::{MAX_TARGET, Samples};
use super::trainer::by_importance;
use crate::Result;
use crate::forecaster::adjust::Adjuster;
use crate::forecaster::correctors::pretrained::Pretrained;
use crate::forecaster::distribution::quantiles::{KNOTS, MEDIAN, PROBABILITIES};
use crate::forecaster::features::pretrained::Example;
use crate::forecaster::features::trained::Layout;
use crate::forecaster::input::Prepared;
use crate::forecaster::outlook::{Point, value_of};
use crate::forecaster::settings::Settings;
use crate::random::Rng;
use crate::threads::Workers;

const BATCH: usize = 32;
const RATE: f64 = 3e-4;
const EPOCHS: f64 = 3.0;
const MAX_UPDATES: f64 = 200.0;
/// The rate is lower for a past with few windows that share no target: with this many, by the root of 2.
const RATE_WINDOWS: f64 = 100.0;
/// The share of the tuning that is judged, and all that a few series keep: the rest is mostly their period's quirks.
const JUDGED_SHARE: f64 = 0.5;
/// Many series make tuning likely to help, though one period, in which they all moved together, shows a loss of up
/// to this. So many windows earn half of that credit, which is also the share that they keep.
const TOLERANCE: f64 = 0.04;
const CREDIT_WINDOWS: f64 = 100.0;
/// Batches are drawn from an urn this many times the cases.
const URN_SIZE: usize = 4;
/// A longer season is not waited for before an origin is tuned on.
const MAX_AWAITED_PERIOD: usize = 24;

/// One origin: its example, the step of each of its rows, and what turns a forecast of those into a correction.
struct Case {
    cutoff: Cutoff,
    example: Example,
    steps: Vec<usize>,
    /// The backbone's forecast, and the unit of a correction, at each of those steps.
    backbone: Vec<(f64, f64)>,
    point: Point,
}

/// A case, if there is one, for each cutoff. A training cutoff gets no held-back target.
fn cases(
    network: &Pretrained,
    adjuster: &Adjuster,
    pool: &[Prepared],
    cutoffs: &[Cutoff],
    progress: (f64, &Workers),
) -> Result<Vec<Option<Case>>> {
    let (layout, horizon) = (network.reader()?.layout, adjuster.settings.horizon);
    let mut cases: Vec<_> = cutoffs.iter().map(|cutoff| (cutoff, None)).collect();
    cutoffs::visit_origins(adjuster, pool, &mut cases, progress, |case, cutoff, origin| {
        let future = &pool[cutoff.series].values[origin.length()..];
        let reach =
            Some(Split::Training.reach(cutoff)).filter(|reach| *reach > 0).unwrap_or(cutoff.remaining);
        let steps = sample_steps(
            future,
            reach.min(horizon),
            TUNED_STEPS,
            &mut Rng::new(cutoff.remaining as u64, cutoff.series as u64),
        );
        let path = origin.path(steps.last().map_or(0, |last| last + 1));
        let backbone = |&step: &usize| {
            let (adjustment, t) = (&origin.adjustment, origin.length() + step);
            (adjustment.restore(path[step], t), adjustment.gain(path[step], t) * origin.scale)
        };
        let (backbone, point) = (steps.iter().map(backbone).collect(), Point::of(origin));
        *case = example(&layout, origin, future, &steps).map(|example| Case {
            cutoff: *cutoff,
            example,
            steps,
            backbone,
            point,
        });
    })?;
    Ok(cases.into_iter().map(|case| case.1).collect())
}

/// The network `share` of the way from one to another.
fn between(from: &Pretrained, to: &Pretrained, share: f64) -> Pretrained {
    let mut parameters = (*from.parameters).clone();
    parameters
        .iter_mut()
        .zip(to.parameters.iter())
        .for_each(|(from, to)| *from += share as f32 * (to - *from));
    Pretrained { parameters: Arc::new(parameters), ..from.clone() }
}

fn descend(
    network: &Pretrained,
    cases: &[&Case],
    epochs: f64,
    settings: &Settings,
    rng: &mut Rng,
    workers: &Workers,
) -> Result<Pretrained> {
    let (mut descent, rows) = (Descent::new(network, 0.0), (0..cases.len()).collect::<Vec<_>>());
    let urn = by_importance(&rows, |row| cases[row].cutoff.importance, URN_SIZE * cases.len());
    let span = |own: &[&Case]| own[own.len() - 1].cutoff.remaining.abs_diff(own[0].cutoff.remaining);
    let windows = cases
        .chunk_by(|a, b| a.cutoff.series == b.cutoff.series)
        .map(|own| 1 + span(own) / settings.horizon)
        .sum::<usize>() as f64;
    let rate = RATE * (windows / (windows + RATE_WINDOWS)).sqrt();
    let updates = ((epochs * cases.len() as f64 / BATCH as f64).min(MAX_UPDATES * epochs / EPOCHS)
        * settings.effort) as usize;
    for _ in 0..updates {
        let batch: Vec<&Example> = (0..BATCH).map(|_| &cases[urn[rng.below(urn.len())]].example).collect();
        descent.step(&batch, rate as f32, workers)?;
    }
    Ok(descent.averaged())
}

/// Each case's knots, on threads.
fn forecast(network: &Pretrained, cases: &[&Case], workers: &Workers) -> Result<Vec<Vec<[f64; KNOTS]>>> {
    let reader = network.reader()?;
    let knots = workers.map(cases.chunks(64), |cases| {
        reader.quantiles(&cases.iter().map(|case| &case.example).collect::<Vec<_>>())
    })?;
    Ok(knots.into_iter().flatten().collect())
}

/// The pinball loss of the deciles, in the series' own units.
fn loss(case: &Case, knots: &[[f64; KNOTS]]) -> f64 {
    let example = &case.example;
    let value = |transformed: f64| value_of(transformed, &example.transform);
    let step_loss = |(step, knots): (usize, &[f64; KNOTS])| {
        let actual = value(example.transformed(step, example.targets[step]));
        let pinball = |knot: usize| {
            let (error, probability) = (actual - value(knots[knot]), f64::from(PROBABILITIES[knot]));
            (probability * error).max((probability - 1.0) * error)
        };
        (MEDIAN - 4..=MEDIAN + 4).step_by(2).map(pinball).sum::<f64>()
    };
    knots.iter().enumerate().map(step_loss).sum()
}

/// A network that was tuned without the held-back values.
struct Tuned {
    pretrained: Pretrained,
    tuned: Pretrained,
    /// How much of the tuning is used.
    pub share: f64,
    /// The held-back cases' knots: without tuning, and with that share of it.
    pub knots: [Vec<Vec<[f64; KNOTS]>>; 2],
}

impl Tuned {
    fn new(
        pretrained: Pretrained,
        training: &[&Case],
        held_back: &[&Case],
        adjuster: &Adjuster,
        workers: &Workers,
    ) -> Result<Self> {
        let settings = adjuster.settings;
        let tuned = descend(
            &pretrained,
            training,
            EPOCHS,
            settings,
            &mut Rng::new(settings.seed, u64::MAX),
            workers,
        )?;
        let knots_with = |share| forecast(&between(&pretrained, &tuned, share), held_back, workers);
        let knots = [knots_with(0.0)?, knots_with(JUDGED_SHARE)?];
        let losses: Vec<Vec<f64>> = knots
            .iter()
            .map(|knots| held_back.iter().zip(knots).map(|(case, knots)| loss(case, knots)).collect())
            .collect();
        // Every series counts alike, whatever the size of its errors.
        let (mut totals, mut first) = ([0.0; 2], 0);
        for own in held_back.chunk_by(|a, b| a.cutoff.series == b.cutoff.series) {
            let sums: Vec<f64> =
                losses.iter().map(|losses| losses[first..][..own.len()].iter().sum()).collect();
            totals
                .iter_mut()
                .zip(&sums)
                .for_each(|(total, sum)| *total += sum / (sums.iter().sum::<f64>() + 1e-300));
            first += own.len();
        }
        let windows = held_back
            .chunk_by(|a, b| a.cutoff.window(settings.horizon) == b.cutoff.window(settings.horizon))
            .count() as f64;
        let credit = windows / (windows + CREDIT_WINDOWS);
        let ([untuned, judged], loses) = (knots, totals[1] >= totals[0] * (1.0 + TOLERANCE * credit));
        let (share, kept) = match credit {
            _ if training.is_empty() || loses => (0.0, untuned.clone()),
            ..=JUDGED_SHARE => (JUDGED_SHARE, judged),
            _ => (credit, knots_with(credit)?),
        };
        let knots = [untuned, kept];
        Ok(Self { pretrained, tuned, share, knots })
    }

    /// Goes on with every case, if tuning gains.
    fn finish(self, cases: &[&Case], adjuster: &Adjuster, workers: &Workers) -> Result<Pretrained> {
        if self.share == 0.0 {
            return Ok(self.pretrained);
        }
        let mut rng = Rng::new(adjuster.settings.seed, u64::MAX - 1);
        let tuned = descend(&self.tuned, cases, EPOCHS / 2.0, adjuster.settings, &mut rng, workers)?;
        Ok(between(&self.pretrained, &tuned, self.share))
    }
}

/// Forecasts as corrections of the backbone, `layout.steps` values for each case; NaN at a step that it lacks.
fn as_corrections(cases: &[&Case], knots: &[Vec<[f64; KNOTS]>], layout: &Layout) -> Vec<f32> {
    let mut corrections = vec![f32::NAN; cases.len() * layout.steps];
    for ((case, knots), row) in cases.iter().zip(knots).zip(corrections.chunks_mut(layout.steps)) {
        for ((&step, knots), (backbone, unit)) in case.steps.iter().zip(knots).zip(&case.backbone) {
            let correction = (case.point.value(knots, &case.example.transform, || *backbone) - backbone)
                / (unit * layout.growth[step]);
            row[step] = correction.clamp(-MAX_TARGET, MAX_TARGET) as f32;
        }
    }
    corrections
}

/// The outcome of tuning.
pub struct Tuning {
    pub network: Pretrained,
    /// How much of the change it keeps.
    pub share: f64,
    /// Its forecasts of the held-back rows as corrections, before it saw them: untuned, and tuned.
    pub references: [Vec<f32>; 2],
}

/// `rows` are the held-back ones of `samples`. Those that have nothing to forecast are taken out.
pub fn tune(
    network: Pretrained,
    adjuster: &Adjuster,
    pool: &[Prepared],
    samples: &Samples,
    rows: &mut Vec<usize>,
    budget: &Budget,
    workers: &Workers,
) -> Result<Tuning> {
    let (period, progress) = (adjuster.first_period(), (PROGRESS.tuning / 4.0, workers));
    let mut training = cutoffs::choose(period, adjuster.settings.horizon, pool, budget.tuning_origins);
    // An origin that has seen barely a cycle is too unlike the series' end to learn from.
    let least = period.min(MAX_AWAITED_PERIOD) * 5 / 4;
    training.retain(|cutoff| {
        budget.can_judge && Split::Training.reach(cutoff) > 0 && cutoff.cut(pool).length > least
    });
    let held_back: Vec<Cutoff> = rows.iter().map(|&row| samples.cutoffs[row]).collect();
    let (training, held_back) = (
        cases(&network, adjuster, pool, &training, progress)?,
        cases(&network, adjuster, pool, &held_back, progress)?,
    );
    *rows = rows.iter().zip(&held_back).filter(|(_, case)| case.is_some()).map(|(&row, _)| row).collect();

    let [early, late] = [&training, &held_back].map(|cases| cases.iter().flatten().collect::<Vec<&Case>>());
    let tuned = Tuned::new(network, &early, &late, adjuster, workers)?;
    let references = tuned.knots.each_ref().map(|knots| as_corrections(&late, knots, &samples.layout));
    let mut all: Vec<&Case> = early.into_iter().chain(thinned(late, budget.tuning_origins / 2)).collect();
    all.sort_by_key(|case| (case.cutoff.series, case.cutoff.remaining));
    workers.advance(PROGRESS.tuning / 2.0);
    Ok(Tuning { share: tuned.share, network: tuned.finish(&all, adjuster, workers)?, references })
}
