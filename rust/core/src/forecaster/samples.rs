//! The training set: the backbone's errors at many past origins.

use super::features::Layout;
use super::intervals;
use super::origin::{Approach, Context, Origin, fit_origins};
use super::series::Prepared;
use crate::Result;
use crate::random::Rng;
use crate::stats::mean;
use crate::threads::Workers;

const MAX_TARGET: f64 = 200.0;
const MAX_WEIGHT: f32 = 6.0;
/// An origin this many horizons before the end counts half as much as the last.
const RECENCY: f64 = 4.0;

/// What a corrector reads, a row for each origin.
pub struct Inputs {
    features: Vec<f32>,
    directions: Vec<f32>,
    feature_count: usize,
    direction_count: usize,
}

impl Inputs {
    pub fn zeros(layout: &Layout, rows: usize) -> Self {
        let (feature_count, direction_count) = (layout.features, layout.directions * layout.steps);
        Self {
            features: vec![0.0; rows * feature_count],
            directions: vec![0.0; rows * direction_count],
            feature_count,
            direction_count,
        }
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = (&mut [f32], &mut [f32])> {
        self.features.chunks_mut(self.feature_count).zip(self.directions.chunks_mut(self.direction_count))
    }

    #[inline(always)]
    pub fn features(&self, row: usize) -> &[f32] {
        &self.features[row * self.feature_count..][..self.feature_count]
    }

    #[inline(always)]
    pub fn directions(&self, row: usize) -> &[f32] {
        &self.directions[row * self.direction_count..][..self.direction_count]
    }
}

/// Where a row comes from.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub series: usize,
    /// The values that follow the origin.
    pub remaining: usize,
    /// How many values at the end of the series are held back.
    pub held_back: usize,
    /// How likely training is to draw it: late origins count more, and those of long series less.
    pub importance: f64,
    pub intermittent: bool,
    /// Whether it has a corrected backbone and a target.
    usable: bool,
    pub doubt: intervals::Doubt,
}

/// A set of rows and targets.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// The targets before the held-back values.
    Early,
    /// The origins from which every target is held back.
    Late,
    All,
}

impl Part {
    /// How many leading steps of a row belong to this part, at most.
    #[inline(always)]
    pub fn reach(self, place: &Place) -> usize {
        match self {
            Self::Early => place.remaining.saturating_sub(place.held_back),
            Self::Late if place.remaining > place.held_back => 0,
            _ => place.remaining,
        }
    }
}

pub struct Samples {
    pub layout: Layout,
    pub inputs: Inputs,
    pub places: Vec<Place>,
    /// For each row, the backbone's error at each step, then the weight of each; zero where unknown.
    outcomes: Vec<f32>,
}

impl Samples {
    /// Refits the backbone at up to `budget` origins. `share` is this step's part of the whole fit.
    pub fn build(
        context: Context,
        layout: Layout,
        pool: &[Prepared],
        budget: usize,
        share: f64,
        workers: &Workers,
    ) -> Result<Self> {
        let mut places = choose_origins(context, layout.horizon, pool, budget);
        let (count, steps) = (places.len(), layout.steps);
        let mut inputs = Inputs::zeros(&layout, count);
        let mut outcomes = vec![0.0; count * 2 * steps];
        let mut relative = vec![0.0; count * steps];
        let targets = outcomes.chunks_mut(2 * steps).zip(relative.chunks_mut(steps));
        let mut rows: Vec<_> = places.iter_mut().zip(inputs.rows_mut().zip(targets)).collect();
        workers.try_map(rows.chunks_mut(context.task_size(count, workers)), |rows| {
            let cuts: Vec<_> = rows.iter().map(|(place, _)| place.cut(pool)).collect();
            let origins = fit_origins(context, &cuts, workers)?;
            for ((place, slots), origin) in rows.iter_mut().zip(origins) {
                let ((features, directions), (outcome, relative)) = slots;
                if origin.approach.is_corrected() {
                    let path = origin.path(layout.horizon);
                    layout.describe(&origin, &path, features, directions);
                    place.record(&layout, &origin, &path, place.cut(pool), outcome, relative);
                }
            }
            workers.advance(share * rows.len() as f64 / count as f64);
            Ok(())
        })?;
        let mut samples = Self { layout, inputs, places, outcomes };
        samples.balance(&relative);
        Ok(samples)
    }

    /// Weights errors so that their sum approximates OWA: half sMAPE and half MASE, each over the backbone's.
    fn balance(&mut self, relative: &[f32]) {
        let (steps, rows) = (self.layout.steps, self.rows(Part::All));
        let typical = |weights: &dyn Fn(usize) -> Vec<f32>| {
            let (mut sum, mut count) = (1e-9, 1e-9);
            for &row in rows.iter().step_by(rows.len() / 4096 + 1) {
                for (target, weight) in
                    self.targets(row).iter().zip(weights(row)).filter(|(_, weight)| *weight > 0.0)
                {
                    sum += self.places[row].importance * f64::from((target.abs() * weight).min(20.0));
                    count += self.places[row].importance;
                }
            }
            (sum / count) as f32
        };
        let mase = typical(&|row| self.weights(row).to_vec()).max(0.05);
        let smape = typical(&|row| relative[row * steps..][..steps].to_vec()).max(1e-12);
        for (outcome, relative) in self.outcomes.chunks_mut(2 * steps).zip(relative.chunks(steps)) {
            for ((weight, &relative), growth) in
                outcome[steps..].iter_mut().zip(relative).zip(&self.layout.growth)
            {
                let scaled = *weight / mase;
                let both = if relative > 0.0 { 0.5 * (scaled + relative / smape) } else { scaled };
                *weight = both.min(MAX_WEIGHT * *growth as f32);
            }
        }
    }

    /// The rows that have a target in `part`.
    pub fn rows(&self, part: Part) -> Vec<usize> {
        (0..self.places.len())
            .filter(|&row| self.places[row].usable && part.reach(&self.places[row]) > 0)
            .collect()
    }

    #[inline(always)]
    pub fn targets(&self, row: usize) -> &[f32] {
        &self.outcomes[2 * row * self.layout.steps..][..self.layout.steps]
    }

    #[inline(always)]
    pub fn weights(&self, row: usize) -> &[f32] {
        &self.outcomes[(2 * row + 1) * self.layout.steps..][..self.layout.steps]
    }

    /// The weighted error of a row's `correction`: absolute, or squared for intermittent demand.
    pub fn loss(&self, row: usize, correction: impl Iterator<Item = f32>) -> f64 {
        let errors = self.targets(row).iter().zip(correction).map(|(target, correction)| target - correction);
        let place = &self.places[row];
        let penalty = |error: f32, growth: &f64| {
            if place.intermittent { 0.5 * error * error * *growth as f32 } else { error.abs() }
        };
        f64::from(
            errors
                .zip(self.weights(row))
                .zip(&self.layout.growth)
                .map(|((error, weight), growth)| weight * penalty(error, growth))
                .sum::<f32>(),
        )
    }
}

impl Place {
    /// Its series, and how many values come before the origin.
    fn cut<'a>(&self, pool: &'a [Prepared]) -> (&'a Prepared<'a>, usize) {
        (&pool[self.series], pool[self.series].values.len() - self.remaining)
    }

    /// Writes the backbone's errors, and their weights in MASE and in sMAPE.
    fn record(
        &mut self,
        layout: &Layout,
        origin: &Origin,
        path: &[f64],
        (series, length): (&Prepared, usize),
        outcome: &mut [f32],
        relative: &mut [f32],
    ) {
        self.intermittent = origin.approach == Approach::Intermittent;
        self.doubt = intervals::Doubt::new(origin);
        let scaled_weight = (origin.scale / origin.yardstick.max(0.25 * origin.scale)).max(0.02);
        let (targets, weights) = outcome.split_at_mut(layout.steps);
        for (step, (actual, backbone)) in
            series.values[length..].iter().zip(path).enumerate().filter(|(_, pair)| !pair.0.is_nan())
        {
            let ((season, offset), (lift, addend)) =
                (origin.season.at(step as isize), origin.effect.at(series.regressors, length + step));
            let (actual, forecast, unit) =
                ((actual - addend) / lift, backbone * season + offset, season * layout.growth[step]);
            targets[step] =
                ((actual - forecast) / (unit * origin.scale)).clamp(-MAX_TARGET, MAX_TARGET) as f32;
            weights[step] = (unit * scaled_weight) as f32;
            if origin.range.0 > 0.0 && actual > 0.0 {
                // The slope of |y − f| / (y + f) in f.
                let slope = 2.0 * actual / (actual + forecast.max(0.2 * actual)).powi(2);
                relative[step] = (unit * origin.scale * slope.min(2.0 / forecast.abs())) as f32;
            }
            self.usable = true;
        }
    }
}

/// Spreads `budget` origins over the series, densest near each one's end.
fn choose_origins(context: Context, horizon: usize, pool: &[Prepared], budget: usize) -> Vec<Place> {
    let available = |series: &Prepared| {
        let n = series.values.len();
        n.saturating_sub((2 * context.first_period()).max(6).min(n / 2).max(4))
    };
    // Short series leave their share to long ones.
    let mut supplies: Vec<usize> = pool.iter().map(available).collect();
    supplies.sort_unstable();
    let (mut left, mut quota) = (budget, 1);
    for (index, supply) in supplies.iter().enumerate() {
        quota = (left / (supplies.len() - index)).max(1);
        left = left.saturating_sub(quota.min(*supply));
    }
    // With few series, several horizons of each are held back, to have enough evidence.
    let windows = 64_usize.div_ceil(pool.len().max(1));
    let mut places = Vec::new();
    for (index, series) in pool.iter().enumerate() {
        let (n, supply) = (series.values.len(), available(series));
        let count = supply.min(quota);
        let span = supply.min(2 * count + 8 * horizon).max(count);
        let held_back = (horizon * windows).min(n / 4).min(span / 3).max(1);
        let mut rng = Rng::new(n as u64, index as u64);
        let first = places.len();
        for rank in 0..count {
            // Jitter keeps a regular stride from always landing on one phase of the season.
            let position = (rank as f64 + rng.unit()) / count as f64;
            let remaining = 1 + rank + ((span - count) as f64 * position * position) as usize;
            if !series.values[n - remaining - 1].is_nan() {
                let importance = 1.0 / (1.0 + remaining as f64 / (RECENCY * held_back.max(horizon) as f64));
                places.push(Place { series: index, remaining, held_back, importance, ..Place::default() });
            }
        }
        let own = &mut places[first..];
        let total = mean(own.iter().map(|place| place.importance)) * (own.len() as f64).sqrt();
        own.iter_mut().for_each(|place| place.importance /= total);
    }
    places
}

impl Context<'_> {
    /// How many origins make one task: enough to fill the lanes, few enough to share out and to hold in memory.
    pub fn task_size(&self, origins: usize, workers: &Workers) -> usize {
        origins.div_ceil(workers.threads()).max(32).min((1 << 20) / self.memory()).clamp(1, 1024)
    }
}
