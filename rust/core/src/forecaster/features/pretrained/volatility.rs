//! How much the residuals move, over which lags and lately.

use super::past::{LAGS, Past, Step, log_size, mean, mean_abs_change, sorted};
use super::row::{Block, Count, Writer};
use crate::stats::{sum_lanes, tail};

pub const BLOCK: Block = Block { name: "volatility", count: Count { context: LAGS + 25, features: 2, ..Count::NONE }, write };

/// The size of changes is measured between these ages.
const AGES: [usize; 6] = [0, 4, 16, 64, 256, 2048];
const SHARES: [f32; 4] = [0.05, 0.25, 0.75, 0.95];

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (z, count) = (&past.z, past.z.len());
    row.context(past.variogram.map(|change| 2.0 * log_size(change)));
    let between = |ages: &[usize]| &z[count.saturating_sub(ages[1] + 1)..count.saturating_sub(ages[0]).max(count.min(2))];
    row.context(AGES.windows(2).map(|ages| 2.0 * log_size(mean_abs_change(between(ages), 1))));
    let best = past.levels.likely(past.levels.errors) + 1e-30;
    row.context(past.levels.errors.map(|error| 4.0 * log_size(error / best)));

    let changes: Vec<f32> = tail(z, 41).windows(2).map(|pair| pair[1] - pair[0]).collect();
    let ordered = sorted(&changes);
    row.context(SHARES.map(|share| ordered.get((share * ordered.len() as f32) as usize).copied().unwrap_or_default()));
    let (recent, clean) = (tail(z, 1024), tail(&past.clean, 1024));
    let per_value = 100.0 / recent.len() as f32;
    let spikes = [1.0, -1.0].map(|side| per_value * sum_lanes(recent, clean, |value, clean| f32::from(side * (value - clean) > 1.0)));
    let excess = [1.0, -1.0].map(|side| per_value * sum_lanes(recent, clean, |value, clean| (side * (value - clean)).max(0.0)));
    let drift = mean(&changes);
    let centred: Vec<f32> = changes.iter().map(|change| (change - drift).clamp(-5.0, 5.0)).collect();
    let product = |lag: usize| sum_lanes(centred.get(lag..).unwrap_or_default(), &centred, |a, b| a * b);
    let correlations = [1, 2, 3, 4].map(|lag| 3.0 * product(lag) / (product(0) + 1e-6));
    row.context(spikes.into_iter().chain(excess).chain(correlations));

    for (index, step) in steps.iter().enumerate() {
        // How the level moved over the last stretch as long as this one.
        let moved = past.mean_at_ages(0, 1 + step.ahead / 4) - past.mean_at_ages(step.ahead, step.ahead + 1 + step.ahead / 4);
        row.step(index, &[2.0 * log_size(past.change_over(step.ahead)), moved], &[], &[], &[]);
    }
}
