//! The ridge readout. Rows stream through in blocks, so memory does not grow with their number.

use std::ops::Range;

use crate::error::zeros;
use crate::linalg::{Linear, Moments};
use crate::residual::MAX_COLUMNS;
use crate::simd::Real;
use crate::threads::Workers;
use crate::{Error, Result, ensure};

const CANDIDATES: [f64; 6] = [100.0, 1.0, 1e-2, 1e-4, 1e-6, 1e-8];
const BLOCK: usize = 128;
/// Sequences are summed in shards that depend on the sizes alone, so threads cannot change the bits.
const MAX_SHARDS: usize = 8;
/// A wider product is threaded itself, and too large to hold once for each shard.
const MAX_SHARDED_WIDTH: usize = 1024;

/// The ridge penalty.
#[derive(Clone, Copy, Debug)]
pub enum Penalty {
    /// This one.
    Fixed(f64),
    /// The candidate with the least error on the last fifth of every sequence.
    Auto,
}

/// What to fit.
#[derive(Clone, Copy, Debug)]
pub struct Readout {
    /// The width of a row of features.
    pub inputs: usize,
    /// The width of a row of targets.
    pub outputs: usize,
    /// The penalty on the weights.
    pub penalty: Penalty,
    /// Whether there is an intercept.
    pub bias: bool,
}

/// Targets, batch × time × outputs, read in place in either precision.
#[derive(Clone, Copy)]
pub enum Targets<'a> {
    /// `f32`.
    Single(&'a [f32]),
    /// `f64`.
    Double(&'a [f64]),
}

impl Targets<'_> {
    fn len(self) -> usize {
        match self {
            Self::Single(values) => values.len(),
            Self::Double(values) => values.len(),
        }
    }

    fn read(self, row: usize, slots: &mut [f64]) {
        match self {
            Self::Single(values) => widen(&values[row * slots.len()..], slots),
            Self::Double(values) => widen(&values[row * slots.len()..], slots),
        }
    }
}

pub(super) fn widen<T: Real>(values: &[T], slots: &mut [f64]) {
    slots.iter_mut().zip(values).for_each(|(slot, &value)| *slot = value.into());
}

/// One sequence of feature rows. Steps are asked for once each, in order.
pub(super) trait Source: Clone + Send {
    fn read(&mut self, step: usize, features: &mut [f64]);
}

impl<T: Real> Source for &[T] {
    fn read(&mut self, step: usize, features: &mut [f64]) {
        widen(&self[step * features.len()..], features);
    }
}

/// Fits a readout to `batch` sequences of states. Returns it, and the penalty that it has.
pub fn fit_readout<T: Real>(
    readout: Readout,
    states: &[T],
    batch: usize,
    targets: Targets,
    workers: &Workers,
) -> Result<(Linear, f64)> {
    let steps = states.len() / (batch * readout.inputs).max(1);
    ensure!(
        steps > 0 && states.len() == batch * steps * readout.inputs,
        "states must hold at least one whole row"
    );
    readout.fit(&mut states.chunks(steps * readout.inputs).collect::<Vec<_>>(), steps, targets, workers)
}

/// The outputs for every row of `states`.
pub fn apply_readout<T: Real>(map: &Linear, states: &[T], workers: &Workers) -> Result<Vec<T>> {
    let (inputs, outputs) = map.shape()?;
    let mut results = zeros(&[states.len() / inputs, outputs])?;
    let rows = (1 << 20) / map.weights.len() + 1;
    workers.map(
        states.chunks(rows * inputs).zip(results.chunks_mut(rows * outputs)),
        |(states, results)| {
            let (mut features, mut exact) = (vec![0.0; inputs], vec![0.0; outputs]);
            for (state, result) in states.chunks(inputs).zip(results.chunks_mut(outputs)) {
                widen(state, &mut features);
                map.apply(&features, &mut exact);
                result.iter_mut().zip(&exact).for_each(|(slot, value)| *slot = T::of(*value));
            }
        },
    )?;
    Ok(results)
}

impl Readout {
    pub(super) fn fit(
        self,
        sources: &mut [impl Source],
        steps: usize,
        targets: Targets,
        workers: &Workers,
    ) -> Result<(Linear, f64)> {
        let Self { inputs, outputs, .. } = self;
        ensure!(
            inputs + outputs <= MAX_COLUMNS,
            "a readout of {inputs} + {outputs} columns is over the limit of {MAX_COLUMNS}"
        );
        let rows = sources.len() * steps;
        ensure!(
            rows > 0 && outputs > 0 && targets.len() == rows * outputs,
            "targets must have a row for each training row"
        );
        let mut first = vec![0.0; inputs + outputs];
        sources[0].clone().read(0, &mut first[..inputs]);
        targets.read(0, &mut first[inputs..]);
        let empty = || Moments::new(inputs, outputs, self.bias.then(|| first.clone()));
        let solve = |moments: &Moments, alpha: f64| {
            let fitted = moments.factor(|_| alpha, workers).map(|ridge| moments.fit(&ridge));
            workers.check()?;
            fitted.filter(Linear::is_finite).ok_or_else(|| {
                Error::Invalid("the reservoir states are not finite, or too large to fit; lower spectral_radius or scale the data".into())
            })
        };
        let pass = Pass { readout: self, steps, targets, workers };
        if let Penalty::Fixed(alpha) = self.penalty {
            return Ok((solve(&pass.run(sources, 0..steps, &[], empty)?.0, alpha)?, alpha));
        }
        ensure!(steps >= 2, "alpha='auto' needs at least 2 time steps, got {steps}");
        let split = steps - (steps / 5).max(1);
        let mut moments = pass.run(sources, 0..split, &[], empty)?.0;
        let candidates = workers.try_map(CANDIDATES, |alpha| solve(&moments, alpha))?;
        let (held_out, errors) = pass.run(sources, split..steps, &candidates, empty)?;
        moments.merge(&held_out);
        // Candidates run from the largest, and a later one must be strictly better.
        let alpha = CANDIDATES
            [(1..errors.len()).fold(0, |best, next| if errors[next] < errors[best] { next } else { best })];
        Ok((solve(&moments, alpha)?, alpha))
    }
}

struct Pass<'a> {
    readout: Readout,
    steps: usize,
    targets: Targets<'a>,
    workers: &'a Workers,
}

impl Pass<'_> {
    /// The sums of these steps of every sequence, and each candidate's squared error on them.
    fn run(
        &self,
        sources: &mut [impl Source],
        steps: Range<usize>,
        candidates: &[Linear],
        empty: impl Fn() -> Moments + Sync,
    ) -> Result<(Moments, Vec<f64>)> {
        let Readout { inputs, outputs, .. } = self.readout;
        let size = sources.len().div_ceil(if inputs > MAX_SHARDED_WIDTH { 1 } else { MAX_SHARDS });
        let serial = Workers::new(Some(1));
        let inner = if size == sources.len() { self.workers } else { &serial };
        let shards = self.workers.try_map(sources.chunks_mut(size).enumerate(), |(shard, sources)| {
            let (mut moments, mut errors) = (empty(), vec![0.0; candidates.len()]);
            let (mut block, mut predicted) = (vec![0.0; BLOCK * (inputs + outputs)], vec![0.0; outputs]);
            for (source, sequence) in sources.iter_mut().zip(shard * size..) {
                for start in steps.clone().step_by(BLOCK) {
                    self.workers.check()?;
                    let rows = &mut block[..BLOCK.min(steps.end - start) * (inputs + outputs)];
                    for (row, step) in rows.chunks_mut(inputs + outputs).zip(start..) {
                        let (features, target) = row.split_at_mut(inputs);
                        source.read(step, features);
                        self.targets.read(sequence * self.steps + step, target);
                        for (candidate, error) in candidates.iter().zip(&mut errors) {
                            candidate.apply(features, &mut predicted);
                            *error += crate::stats::sum_pairs(&predicted, target, |a, b| (a - b).powi(2));
                        }
                    }
                    moments.add(
                        rows.chunks(inputs + outputs).map(|row| (&row[..inputs], &row[inputs..], 1.0)),
                        inner,
                    );
                }
            }
            Ok((moments, errors))
        })?;
        let total = shards.into_iter().reduce(|mut total, (moments, errors)| {
            total.0.merge(&moments);
            total.1.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
            total
        });
        Ok(total.expect("there is at least one sequence"))
    }
}
