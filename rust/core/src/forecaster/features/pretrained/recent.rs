//! The level, at many time scales, and its slope.

use super::past::{Past, Step, mean, middle, reach, sorted};
use super::row::{Block, Count, Writer};
use crate::stats::tail;

pub const BLOCK: Block =
    Block { name: "recent", count: Count { context: 47, features: 3, levels: 11, shapes: 0, directions: 3 }, write };

const LAST_VALUES: usize = 10;
/// Means are taken between these ages.
const AGES: [usize; 13] = [0, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 8192];
const SHARES: [f32; 5] = [0.03, 0.2, 0.5, 0.8, 0.97];
/// Slopes compare the means of the last two runs of this many values.
const RUNS: [usize; 2] = [4, 24];

/// The quantiles of at most 48 evenly spaced values.
fn quantiles(values: &[f32]) -> [f32; 5] {
    let spaced: Vec<f32> = values.iter().rev().step_by(values.len().div_ceil(48) | 1).copied().collect();
    let values = sorted(&spaced);
    SHARES.map(|share| values[(share * values.len() as f32) as usize])
}

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (z, count) = (&past.z, past.z.len());
    row.context((0..LAST_VALUES).map(|age| z[count - 1 - age.min(count - 1)]));
    row.context(AGES.windows(2).map(|ages| past.mean_at_ages(ages[0], ages[1])));
    row.context(past.levels.levels);
    let medians = [3, 7, 15].map(|length| middle(&sorted(tail(z, length))));
    let [near, far] = [48, 1024].map(|length| quantiles(tail(z, length)));
    row.context(medians.into_iter().chain(near).chain(far));

    let slope = |run: usize| {
        let run = run.min(count / 2).max(1);
        (past.mean_at_ages(0, run) - past.mean_at_ages(run, 2 * run)) / run as f32
    };
    let slopes = [slope(RUNS[0]), slope(RUNS[1]), slope(count)];
    let signs: Vec<f32> = tail(z, 33).windows(2).map(|pair| (8.0 * (pair[1] - pair[0])).clamp(-1.0, 1.0)).collect();
    row.context(slopes.map(|slope| 5.0 * slope).into_iter().chain([3.0 * mean(&signs)]));

    let [slow, _, _, quick, ..] = past.levels.levels;
    let levels = [z[count - 1], medians[0], medians[2], near[2], far[2], slow, quick, past.mean_at_ages(0, 64), past.mean_at_ages(0, count)];
    for (index, step) in steps.iter().enumerate() {
        let trends = slopes.map(|slope| slope * step.ahead as f32);
        let mut candidates = [past.clean[count - 1] + trends[0]; 11];
        candidates[..9].copy_from_slice(&levels);
        candidates[10] = trends[1];
        let faded = [trends[0] * reach(RUNS[0], step.ahead), trends[1] * reach(RUNS[1], step.ahead), trends[2]];
        row.step(index, &faded, &candidates, &[], &faded);
    }
}
