//! Fits a network with no hidden layer by ridge regression, reweighted toward absolute error.
//!
//! Reweighting each step's rows apart would need new normal equations for every step and round.
//! Instead one factorisation preconditions them all, and a round is one pass over the rows.

use super::cutoffs::Split;
use super::loss::PointLoss;
use super::samples::Samples;
use super::trainer::{Objective, by_importance};
use crate::Result;
use crate::forecaster::features::trained::GATES;
use crate::linalg::{Moments, Ridge};
use crate::nn::{BATCH, Network, Pass};
use crate::stats::mean;
use crate::threads::Workers;

const MAX_ROWS: usize = 24_000;
const ROUNDS: usize = 4;
/// Steps and gates move at once and explain partly the same errors, so neither goes all the way.
const STRIDE: f64 = 0.8;
/// Below this error, in units of the scale, rows gain no more weight.
const ROUNDING: f32 = 0.15;
/// The penalty, as a share of the total weight, with endless data.
const LEAST_PENALTY: f64 = 0.01;
/// With less, it weighs as much as this many horizons of rows.
const PRIOR_WINDOWS: f64 = 20.0;

/// Improves `network` on `split`. With `gated`, every direction gets gates that all series share.
pub fn fit(
    network: &mut Network,
    samples: &Samples,
    split: Split,
    gated: bool,
    workers: &Workers,
) -> Result<()> {
    let (layout, layer, serial) = (&samples.layout, network.shape.layers()[0], Workers::new(Some(1)));
    let rows = samples.rows(split);
    let rows = by_importance(&rows, |row| samples.cutoffs[row].importance, (2 * rows.len()).min(MAX_ROWS));
    let gate_count = GATES * layout.directions;
    let mut pass = Pass::new(&network.shape, BATCH);
    let (mut inputs, mut gates) = (Moments::new(layer.inputs, 0, None), Moments::new(gate_count, 0, None));
    let (mut total, mut gate_total) = (0.0, 0.0);
    for rows in rows.chunks(BATCH) {
        workers.check()?;
        pass.forward(network, &samples.inputs.features, rows);
        let weights: Vec<f64> = rows
            .iter()
            .map(|&row| mean(samples.weights(row).iter().filter(|w| **w > 0.0).map(|&w| f64::from(w))))
            .collect();
        inputs.add(
            pass.dense_inputs().chunks(layer.inputs).zip(&weights).map(|(x, &weight)| (x, &[][..], weight)),
            &serial,
        );
        total += weights.iter().sum::<f64>();
        // One step of each row is sample enough of how the directions overlap.
        let steps = rows.iter().enumerate().map(|(index, &row)| (row, index % layout.horizon));
        let gate_row = |(row, step): (usize, usize)| {
            let directions = samples.inputs.directions.row(row).chunks(layout.steps);
            directions.flat_map(move |direction| [direction[step], direction[step] * layout.fade[step]])
        };
        let gate_rows: Vec<f32> = steps.clone().flat_map(gate_row).collect();
        let weights = steps.map(|(row, step)| f64::from(samples.weights(row)[step]));
        gate_total += weights.clone().sum::<f64>();
        gates.add(gate_rows.chunks(gate_count).zip(weights).map(|(x, weight)| (x, &[][..], weight)), &serial);
    }
    let penalty = LEAST_PENALTY + PRIOR_WINDOWS * layout.horizon as f64 / rows.len() as f64;
    let factors =
        (inputs.factor(|_| penalty * total, &serial), gates.factor(|_| penalty * gate_total, &serial));
    let (Some(inputs), Some(gates), true) = (factors.0, factors.1, gate_total > 0.0) else { return Ok(()) };

    let mut slopes = vec![0.0; BATCH * layer.outputs];
    let (mut best, mut stride) = ((f64::INFINITY, network.parameters.clone()), STRIDE);
    for round in 0..=ROUNDS {
        let mut objective = PointLoss::new(samples, split, ROUNDING);
        let mut gradient = vec![0.0; network.parameters.len()];
        for rows in rows.chunks(BATCH) {
            workers.check()?;
            objective.slopes(rows, 1.0, pass.forward(network, &samples.inputs.features, rows), &mut slopes);
            // With one layer, no slope goes further back.
            pass.backward(network, &Default::default(), &slopes, &mut gradient);
        }
        // The preconditioner knows only typical rows, so a round can overshoot. It is then taken back.
        if objective.total < best.0 {
            best = (objective.total, network.parameters.clone());
        } else {
            (network.parameters, stride) = (best.1.clone(), stride / 4.0);
            continue;
        }
        if round == ROUNDS {
            break;
        }
        let mut descend = |indices: Vec<usize>, ridge: &Ridge, curvature: f64, total: f64| {
            let slope = |&i: &usize| {
                total * (f64::from(gradient[i]) / curvature + penalty * f64::from(network.parameters[i]))
            };
            let mut change: Vec<f64> = indices.iter().map(slope).collect();
            ridge.solve(&mut change);
            indices
                .into_iter()
                .zip(change)
                .for_each(|(i, change)| network.parameters[i] -= (stride * change) as f32);
        };
        let curvatures: Vec<f64> =
            objective.curvature[..layout.horizon].iter().map(|&sum| f64::from(sum)).collect();
        // A step that few rows reach is held back by the others' curvature, so it cannot run off.
        let floor = 0.5 * mean(curvatures.iter().copied()) + 1e-9;
        for (step, curvature) in curvatures.iter().enumerate() {
            let column = (0..layer.inputs).map(|input| layer.offset + input * layer.outputs + step);
            descend(column.collect(), &inputs, curvature.max(floor), total);
        }
        if gated {
            let first = layer.biases().start + layout.steps;
            descend(
                (first..first + gate_count).collect(),
                &gates,
                curvatures.iter().sum::<f64>() + floor,
                gate_total,
            );
        }
    }
    Ok(())
}
