//! The paths of Holt, Damped and Theta, and of the backbone that the settings make of them.

use super::past::{Past, Step, log_size, reach};
use super::row::{Block, Count, Writer};
use crate::forecaster::origin::Approach;

pub const BLOCK: Block = Block { name: "drivers", count: Count { context: 9, features: 4, levels: 4, shapes: 0, directions: 1 }, write };

/// About how many values a driver's slope rests on.
const USUAL_RUN: usize = 10;

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (origin, [holt, damped, theta]) = (past.origin, past.origin.fits);
    let weights = [2.0 * holt.alpha - 1.0, 8.0 * holt.beta, 2.0 * damped.alpha - 1.0, 8.0 * damped.beta, 10.0 * (damped.phi - 0.9).min(0.1), 2.0 * theta.alpha - 1.0];
    row.context(weights.map(|weight| weight as f32));
    row.context([holt, theta].map(|fit| 3.0 * log_size((fit.mae / origin.scale.max(1e-300)) as f32)));
    row.context([2.0 * f32::from(origin.approach == Approach::Intermittent)]);
    let least = if origin.adjustment.transform.has_floor { 0.0 } else { f64::NEG_INFINITY };
    for (index, step) in steps.iter().enumerate() {
        let own = origin.fits.map(|fit| fit.forecast(step.ahead));
        let [holt, damped, theta, backbone] = [own[0], own[1], own[2], origin.combine(own)].map(|value| past.scaled(value.max(least)));
        let paths = [holt, damped, theta, backbone];
        let faded = paths.map(|path| path * reach(USUAL_RUN, step.ahead));
        row.step(index, &faded, &paths, &[], &faded[3..]);
    }
}
