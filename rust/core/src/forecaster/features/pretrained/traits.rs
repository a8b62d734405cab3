//! What kind of series it is, and how far ahead a step lies.

use super::past::{Past, Step, log_size};
use super::row::{Block, Count, Writer};
use crate::forecaster::input::Resolution;
use crate::stats::{self, tail};

pub const BLOCK: Block = Block { name: "traits", count: Count { context: 32, features: 8, levels: 3, ..Count::NONE }, write };

const RESOLUTIONS: [Resolution; 6] =
    [Resolution::Undated, Resolution::Intraday, Resolution::Daily, Resolution::Weekly, Resolution::Monthly, Resolution::Yearly];

fn share(values: impl ExactSizeIterator<Item = bool>) -> f32 {
    let count = values.len().max(1) as f32;
    3.0 * values.filter(|holds| *holds).count() as f32 / count
}

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (origin, raw) = (past.origin, tail(&past.origin.known.raw, 512));
    let (adjustment, count, span) = (&origin.adjustment, past.z.len() as f32, origin.recent.len() as f32);
    let has_floor = adjustment.transform.has_floor;
    let [short, long] = past.cycles.each_ref().map(|cycle| cycle.as_ref().map_or(1.0, |cycle| cycle.period as f32));
    let year = origin.frequency.steps_a_year().min(1e7) as f32;
    row.context(RESOLUTIONS.map(|resolution| 1.5 * f32::from(origin.frequency.resolution() == resolution)));
    let lengths = [count.ln() - 5.0, 4.0 / count.sqrt(), 0.5 * short.ln(), 0.5 * long.ln(), (span / short.max(long)).ln() - 2.0];
    row.context(lengths.into_iter().chain([(2.0 * span / year).min(12.0), 3.0 * (1.0 - count / span)]));

    let (low, high) = stats::range(raw);
    let run = raw.iter().rev().take_while(|value| **value == raw[raw.len() - 1]).count() as f32;
    row.context([8, 64, 512].map(|length| share(tail(raw, length).iter().map(|value| *value == 0.0))));
    let pairs = || tail(raw, 128).windows(2);
    let at_bounds = [low, high].map(|bound| share(raw.iter().map(|value| *value == bound)));
    let never_falls = 2.0 * f32::from(count > 8.0 && pairs().all(|pair| pair[1] >= pair[0]));
    row.context([share(pairs().map(|pair| pair[0] == pair[1])), never_falls, run.ln(), at_bounds[0], at_bounds[1]]);

    let height = |transformed: f32| if has_floor { transformed - adjustment.transform.floor() as f32 } else { 0.0 };
    let least_sale = raw.iter().copied().filter(|value| *value > 0.0).fold(high, f64::min);
    let least_sale = height(adjustment.transform.apply(least_sale) as f32);
    let panel = adjustment.panel_noise.map_or([0.0; 2], |noise| [1.0, 2.0 * log_size(noise / past.scale)]);
    let last = past.values[past.values.len() - 1];
    let (low, high) = (past.scaled(low), past.scaled(high));
    row.context([past.scale.max(1e-4).ln() + 2.5, f32::from(has_floor), height(past.level) - 1.5, least_sale, low, high]);
    row.context([panel[0], panel[1], 2.0 * adjustment.borrowed, 2.0 * adjustment.strength, last]);

    let floor = (has_floor && origin.range.0 == 0.0).then(|| past.floor());
    for (index, step) in steps.iter().enumerate() {
        let (ahead, above) = (step.ahead as f32, height(past.level + step.effects.total()));
        let log = ahead.ln();
        let distances = [log - 2.0, 2.0 / ahead, (2.0 * ahead / span).sqrt(), 2.0 * (ahead / year).sqrt(), (ahead / short).sqrt() - 1.0];
        let features = [distances[0], distances[1], distances[2], distances[3], distances[4], above - 1.5, (0.3 * above / past.scale).min(30.0), high - step.effect];
        // A series may stay exactly where it is, or be at its ceiling or at zero.
        let levels = [last - step.effect, if at_bounds[1] > 0.1 { high - step.effect } else { 0.0 }, floor.map_or(0.0, |floor| floor - step.effect)];
        row.step(index, &features, &levels, &[], &[]);
    }
}
