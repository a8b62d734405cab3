//! The schedule of the neural correctors: find the training length on held-back origins, then use every target.

use super::cutoffs::Split;
use super::loss::PointLoss;
use super::samples::Samples;
use super::trainer::{TRAINING_BATCH, Trainer};
use crate::Result;
use crate::forecaster::correctors::output::corrections;
use crate::nn::Network;
use crate::random::Rng;
use crate::threads::Workers;

const RATE: f32 = 5e-3;
/// Below this error, in units of the scale, the loss is rounded off.
const ROUNDING: f32 = 0.05;
const EPOCHS: f64 = 4.0;
/// A small set gets more epochs, until this many rows have been seen.
const SMALL_SET_ROWS: f64 = 60_000.0;
const MAX_EPOCHS: f64 = 20.0;
/// The held-back loss is noisy, so training goes on until it is this much above its best.
const TOLERANCE: f64 = 0.02;
const CHECKS: usize = 8;
const CHECKED_ROWS: usize = 3000;
/// Training with every target takes this share of the steps that the search found, while the rate falls.
const FINISHING_PERCENT: usize = 70;
const FINAL_RATE: f32 = 0.1 * RATE;

/// The last network that was near the best, and its number of steps.
pub fn search(
    network: Network,
    samples: &Samples,
    effort: f64,
    rng: &mut Rng,
    workers: &Workers,
) -> Result<(Network, usize)> {
    let (early, late) = (samples.rows(Split::Training), samples.rows(Split::Validation));
    let late: Vec<usize> = late.iter().copied().step_by(late.len() / CHECKED_ROWS + 1).collect();
    let seen = (effort.sqrt() * EPOCHS * early.len() as f64)
        .max(SMALL_SET_ROWS.min(MAX_EPOCHS * early.len() as f64) * effort);
    let steps = (seen as usize / TRAINING_BATCH).div_ceil(CHECKS);
    let objective = || PointLoss::new(samples, Split::Training, ROUNDING);
    let mut best = (f64::INFINITY, network.clone(), 0);
    let mut trainer = Trainer::new(network, samples, &early);
    for check in 1..=CHECKS {
        trainer.run(objective, steps, (RATE, RATE), rng, workers)?;
        let corrections = corrections(&trainer.average, &samples.layout, &samples.inputs, &late);
        let rows = late.iter().zip(corrections.chunks(samples.layout.steps));
        let loss: f64 = rows.map(|(&row, correction)| samples.loss(row, correction.iter().copied())).sum();
        if loss < best.0 * (1.0 + TOLERANCE) {
            best = (loss.min(best.0), trainer.average.clone(), check * steps);
        } else if check * steps >= best.2 + 2 * steps {
            break;
        }
    }
    Ok((best.1, best.2))
}

pub fn finish(
    network: Network,
    samples: &Samples,
    steps: usize,
    rng: &mut Rng,
    workers: &Workers,
) -> Result<Network> {
    let mut trainer = Trainer::new(network, samples, &samples.rows(Split::All));
    let steps = steps * FINISHING_PERCENT / 100;
    trainer.run(|| PointLoss::new(samples, Split::All, ROUNDING), steps, (RATE, FINAL_RATE), rng, workers)?;
    Ok(trainer.average)
}
