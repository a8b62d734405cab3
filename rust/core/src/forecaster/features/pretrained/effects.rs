//! What the adjustment expects of each step, and how far it has been right lately.

use super::past::{Past, Step, log_size};
use super::row::{Block, Count, Writer};
use crate::stats::tail;

pub const BLOCK: Block =
    Block { name: "effects", count: Count { context: 16, features: 13, levels: 0, shapes: 0, directions: 5 }, write };

/// The effects' size, and how the residuals follow them, are measured on this many of the last values.
const MEASURED: usize = 384;

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (origin, per_scale) = (past.origin, 1.0 / past.scale);
    let (times, clean) = (tail(&origin.known.times, MEASURED), tail(&past.clean, MEASURED));
    let parts = |t: usize| origin.adjustment.at(t).parts.map(|part| part * per_scale);
    // An error in an effect that has been in force is already in the level, so only its change matters.
    let alpha = past.levels.likely(crate::forecaster::adjust::levels::ALPHAS).max(0.05);
    let (mut usual, mut sizes, mut squares, mut products, mut level) = (parts(times[0]), [0.0; 4], [0.0; 4], [0.0; 4], clean[0]);
    let fading = 1.0 - 1.0 / (times.len() as f32 / 3.0).max(8.0);
    for (&t, value) in times.iter().zip(clean) {
        for (part, effect) in parts(t).into_iter().enumerate() {
            let change = effect - usual[part];
            sizes[part] += change.abs();
            squares[part] = fading * squares[part] + change * change;
            products[part] = fading * products[part] + change * (value - level);
            usual[part] += alpha * change;
        }
        level += alpha * (value - level);
    }
    let slopes: [f32; 4] = std::array::from_fn(|part| products[part] / (squares[part] + 10.0));
    row.context(usual.into_iter().chain(parts(times[times.len() - 1])));
    row.context(sizes.map(|size| log_size(size / times.len() as f32)).into_iter().chain(slopes.map(|slope| 8.0 * slope)));

    for (index, step) in steps.iter().enumerate() {
        let own = parts(step.t);
        let [cycles, calendar, holidays, regressors] = std::array::from_fn(|part| own[part] - usual[part]);
        let missed = slopes[0] * cycles + slopes[1] * calendar + slopes[2] * holidays + slopes[3] * regressors;
        let before = origin.adjustment.at(step.t - 1);
        let (effects, change) = (step.effects, step.effect - before.total() * per_scale);
        let days = [f32::from(effects.is_weekend), 2.0 * f32::from(effects.is_holiday), f32::from(before.is_holiday)];
        let features = [cycles, calendar, holidays, regressors, own[0], own[2], own[3], missed, change, effects.uncertainty.sqrt() * per_scale, days[0], days[1], days[2]];
        row.step(index, &features, &[], &[], &[cycles, calendar, holidays, regressors, missed]);
    }
}
