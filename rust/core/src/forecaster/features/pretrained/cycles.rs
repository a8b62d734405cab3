//! The same phase of the last cycles, for two periods: what the adjustment left there, and the values themselves.

use super::past::{Cycle, Past, Step, log_size, mean, mean_abs_change, middle};
use super::row::{Block, Count, Writer};
use crate::stats::{sum_lanes, tail};

pub const BLOCK: Block =
    Block { name: "cycles", count: Count { context: 2 * CONTEXT, features: 2 * FEATURES, levels: 10, shapes: 10, directions: 4 }, write };

const CONTEXT: usize = 13;
const FEATURES: usize = 17;
/// The most cycles that are read, and the most that are looked through for so many known values.
const CYCLES: (usize, usize) = (9, 24);
/// Neighbouring phases are averaged over this share of a cycle on each side.
const NEIGHBOURHOOD: usize = 24;

/// What is known of one phase. `values` are still to have a step's effect taken off.
#[derive(Clone, Copy, Default)]
struct Phase {
    count: usize,
    /// The last, the mean of two and of four, the median, and the mean with the neighbouring phases.
    departures: [f32; 5],
    /// The last two, the medians of three and of all, the least and the greatest.
    values: [f32; 6],
    /// The residuals, level and all: the last, and the mean of all.
    residuals: [f32; 2],
    scatter: f32,
    zeros: f32,
}

/// Sorts the first `count` values, with no branch on them.
fn sort(values: &mut [f32; CYCLES.0], count: usize) -> &[f32] {
    for end in 1..count {
        for at in (0..end).rev() {
            let (a, b) = (values[at], values[at + 1]);
            (values[at], values[at + 1]) = (if a < b { a } else { b }, if a < b { b } else { a });
        }
    }
    &values[..count]
}

/// `latest` is the phase's last step before the origin.
fn read(past: &Past, cycle: &Cycle, latest: usize) -> Phase {
    let times = (0..CYCLES.1).map_while(|age| latest.checked_sub(age * cycle.period));
    let (mut departures, mut values, mut phase) = ([0.0; CYCLES.0], [0.0; CYCLES.0], Phase::default());
    let (reach, mut around) = ((cycle.period / NEIGHBOURHOOD).clamp(1, 32), (0.0, 0.0));
    for place in times.filter_map(|t| past.place(t)).take(CYCLES.0) {
        (departures[phase.count], values[phase.count]) = (cycle.departures[place], past.values[place]);
        let (neighbours, weight) = (&cycle.departures[place.saturating_sub(reach)..past.z.len().min(place + reach + 1)], 1.0 / (phase.count + 3) as f32);
        around = (around.0 + weight * neighbours.iter().sum::<f32>() / neighbours.len() as f32, around.1 + weight);
        phase.residuals = [if phase.count == 0 { past.z[place] } else { phase.residuals[0] }, phase.residuals[1] + past.clean[place]];
        phase.scatter += cycle.departures[place].abs();
        phase.zeros += f32::from(past.origin.known.raw[place] == 0.0);
        phase.count += 1;
    }
    let (count, share) = (phase.count, 1.0 / phase.count.max(1) as f32);
    if count > 0 {
        let [last, two, four] = [1, 2, 4].map(|most| departures[..count.min(most)].iter().sum::<f32>() / count.min(most) as f32);
        phase.departures = [last, two, four, middle(sort(&mut departures, count)), around.0 / around.1];
        let (last, second, of_three) = (values[0], values[1.min(count - 1)], middle(sort(&mut values.clone(), count.min(3))));
        let values = sort(&mut values, count);
        phase.values = [last, second, of_three, middle(values), values[0], values[count - 1]];
    }
    (phase.residuals[1], phase.scatter, phase.zeros) = (phase.residuals[1] * share, phase.scatter * share, phase.zeros * share);
    phase
}

/// The mean residual of a cycle at its busy times, which say more of the next peak than its quiet ones do.
fn busy_level(past: &Past, period: usize, age: usize) -> f32 {
    let end = past.z.len().saturating_sub(age * period).max(1);
    let (z, values) = (&past.z[end.saturating_sub(period)..end], &past.values[end.saturating_sub(period)..end]);
    let usual = mean(values) - mean(z);
    let weight = |z: f32, value: f32| (value - z - usual).max(0.0) + 0.1;
    sum_lanes(z, values, |z, value| weight(z, value) * z) / sum_lanes(z, values, weight)
}

/// How well the last cycles foretold each other.
fn context(past: &Past, cycle: &Cycle) -> [f32; CONTEXT] {
    let period = (cycle.period * past.z.len() / past.origin.recent.len()).max(1);
    let departures = tail(&cycle.departures, 8 * period);
    let correlation = |values: &[f32], lag: usize| {
        let product = |lag: usize| sum_lanes(values.get(lag..).unwrap_or_default(), values, |a, b| a.clamp(-8.0, 8.0) * b.clamp(-8.0, 8.0)) / values.len().saturating_sub(lag).max(1) as f32;
        4.0 * product(lag) / (product(0) + 1e-3)
    };
    let seasonal_naive = |values: &[f32], cycles: usize| if values.len() > period { 2.0 * log_size(mean_abs_change(tail(values, cycles * period), period)) } else { 0.0 };
    let means = [0, 1, 2, 3].map(|age| past.mean_at_ages(age * period, (age + 1) * period));
    let last_cycle = tail(departures, period).iter().map(|departure| departure.abs()).collect::<Vec<_>>();
    let correlations = [correlation(departures, period), correlation(tail(departures, 3 * period), period), correlation(departures, 2 * period)];
    let busy = [0, 1, 2].map(|age| busy_level(past, period, age));
    [busy[0], busy[1], busy[2], means[0], means[1], means[2], means[3], correlations[0], correlations[1], correlations[2], seasonal_naive(&past.values, 6), seasonal_naive(&past.values, 2), log_size(mean(&last_cycle))]
}

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (end, block) = (past.origin.recent.end, row.before);
    for (slot, cycle) in past.cycles.iter().enumerate() {
        row.context(cycle.as_ref().map_or([0.0; CONTEXT], |cycle| context(past, cycle)));
        let Some(cycle) = cycle else { continue };
        let own = Count { context: 0, features: slot * FEATURES, levels: slot * 5, shapes: slot * 5, directions: slot * 2 };
        row.before = Count { context: row.before.context, ..block.plus(own) };
        let mut phases: Vec<Option<Phase>> = vec![None; if steps.len() > cycle.period { cycle.period } else { 0 }];
        let known_period = (cycle.period * past.z.len() / past.origin.recent.len()).max(1);
        let (level, busy) = (past.mean_at_ages(0, known_period), busy_level(past, known_period, 0));
        for (index, step) in steps.iter().enumerate() {
            let number = (step.ahead - 1) % cycle.period;
            let read = || (end + number).checked_sub(cycle.period).map(|latest| read(past, cycle, latest)).unwrap_or_default();
            let phase = phases.get_mut(number).map_or_else(read, |known| *known.get_or_insert_with(read));
            let (d, r) = (phase.departures, phase.residuals);
            let v = phase.values.map(|value| if phase.count > 0 { value - step.effect } else { 0.0 });
            let evidence = [log_size(phase.scatter), 3.0 * phase.zeros, phase.count as f32 / 4.0 - 1.0, number as f32 / cycle.period as f32];
            let features = [d[0], d[1], d[2], d[3], d[4], v[0], v[1], v[2], v[3], v[4], v[5], r[0], r[1], evidence[0], evidence[1], evidence[2], evidence[3]];
            row.step(index, &features, &[v[0], v[2], v[3], level, busy], &d, &[d[2], d[4]]);
        }
    }
}
