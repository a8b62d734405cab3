//! The like time in earlier years, or else in earlier cycles of the longest period, moved by the growth since.

use super::past::{Past, Step, log_size};
use super::row::{Block, Count, Writer};
use crate::forecaster::input::Resolution;

pub const BLOCK: Block = Block { name: "years", count: Count { context: 4, features: 11, levels: 3, shapes: 2, directions: 3 }, write };

const YEARS: usize = 4;
/// Growth is measured on at most this many of the last values, spread over a month or a third of the lag.
const COMPARED: usize = 12;

/// How the last values compare with those `lag` steps before them: in the mean, and in their scatter about that.
fn growth(past: &Past, lag: usize, reach: usize) -> Option<(f32, f32)> {
    let (origin, stride) = (past.origin, reach.div_ceil(COMPARED) | 1);
    let pairs = origin.known.times.iter().zip(&past.values).rev().take(reach).step_by(stride);
    let changes: Vec<f32> = pairs.filter_map(|(t, value)| Some(value - value_at(past, t.checked_sub(lag)?)?)).collect();
    let middle = super::past::middle(&super::past::sorted(&changes));
    let scatter = changes.iter().map(|change| (change - middle).abs()).sum::<f32>() / changes.len() as f32;
    (!changes.is_empty()).then_some((middle, scatter))
}

/// The value at any step of the history, also one before the memory.
fn value_at(past: &Past, t: usize) -> Option<f32> {
    let older = || past.origin.values.get(t).filter(|value| t < past.origin.recent.start && past.origin.is_cut && !value.is_nan());
    past.place(t).map(|place| past.values[place]).or_else(|| older().map(|&value| past.scaled(value)))
}

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (origin, end) = (past.origin, past.origin.recent.end);
    let longest = past.cycles.iter().flatten().last().map(|cycle| cycle.period);
    let year = origin.frequency.year_lag().filter(|&lag| end > lag && lag > 1);
    let Some(lag) = year.or(longest) else { return row.context([0.0; 4]) };
    let reach = if year.is_some() && lag > 12 { lag / 12 } else { lag.div_ceil(3) }.max(3);
    let grown = [1, 2].map(|years| growth(past, years * lag, reach));
    let (first, second) = (grown[0].unwrap_or_default(), grown[1].unwrap_or_default());
    row.context([if year.is_some() { 2.0 } else { 1.0 }, first.0, second.0 - first.0, log_size(first.1)]);

    // Residuals are smoothed over a week of days, and compared with those before the origin's like time.
    let width = if origin.frequency.resolution() == Resolution::Daily { 3 } else { (lag / 48).max(1) };
    let smoothed = |place: usize| past.mean_between(place.saturating_sub(width), (place + width + 1).min(past.z.len()));
    let level_then = |years: usize| {
        let t = (end - 1).checked_sub(years * lag)?;
        let place = origin.known.times.partition_point(|&known| known <= t);
        (place > 0).then(|| past.mean_between(place.saturating_sub(2 * width + 1), place))
    };
    let levels: [Option<f32>; YEARS] = std::array::from_fn(|index| level_then(index + 1));
    for (index, step) in steps.iter().enumerate() {
        let cycles = step.ahead.div_ceil(lag);
        let value = |years: usize| value_at(past, step.t.checked_sub(years * lag)?).map(|value| value - step.effect);
        let (last, before) = (value(cycles), value(cycles + 1));
        let moved = [last.map(|value| value + first.0 * cycles as f32), before.zip(grown[1]).map(|(value, grown)| value + grown.0)];
        // Each year's departure from its neighbours, and its course since the origin's like time.
        let (mut departures, mut courses, mut count) = ([0.0; 2], [0.0; 2], 0.0);
        for (years, level) in (1..).zip(levels).skip(cycles - 1) {
            let Some(place) = step.t.checked_sub(years * lag).and_then(|t| past.place(t)) else { continue };
            let (departure, course) = (past.z[place] - smoothed(place), level.map_or(0.0, |level| smoothed(place) - level));
            count += 1.0;
            departures = [if count == 1.0 { departure } else { departures[0] }, departures[1] + (departure.clamp(-12.0, 12.0) - departures[1]) / count];
            courses = [if count == 1.0 { course } else { courses[0] }, courses[1] + (course - courses[1]) / count];
        }
        let [known_last, known_before] = [last, before].map(|value| f32::from(value.is_some()));
        let [last, before, moved_last, moved_before] = [last, before, moved[0], moved[1]].map(Option::unwrap_or_default);
        let features = [last, before, moved_last, moved_before, departures[0], departures[1], courses[0], courses[1], known_last, known_before, 0.5 * count];
        row.step(index, &features, &[last, moved_last, moved_before], &departures, &[departures[1], courses[0], courses[1]]);
    }
}
