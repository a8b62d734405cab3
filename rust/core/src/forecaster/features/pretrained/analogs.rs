//! What happened at the past steps that were most like each step ahead: in their effects, kind of day and age.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::past::{Past, Step, log_size};
use super::row::{Block, Count, Writer};
use crate::forecaster::adjust::Effects;
use crate::forecaster::adjust::profile::moving_mean;
use crate::simd::dispatch;
use crate::simd::math::line;

pub const BLOCK: Block = Block { name: "analogs", count: Count { context: 0, features: 9, levels: 2, shapes: 1, directions: 1 }, write };

const LANES: usize = 16;
/// The most past steps that are compared: the last ones or, for a period above `BY_PHASE`, those of the same phase.
const COMPARED: (usize, usize) = (448, 112);
const BY_PHASE: usize = 12;
/// What each difference adds to the distance: for each typical change in the total effect and in the regressors',
/// for a day off against a working day, a holiday against another day, and for another phase of the longer period.
const WEIGHTS: [f32; 5] = [0.6, 0.8, 2.0, 1.5, 0.6];
/// No one effect adds more than this, and the oldest step that is compared adds that.
const MAX_DISTANCE: (f32, f32) = (5.0, 2.5);

type Lanes = [f32; LANES];

/// Sixteen past steps.
#[derive(Clone, Copy)]
struct Group {
    keys: [Lanes; 5],
    /// The distance that age adds; huge where there is no step.
    age: Lanes,
    /// The departure from the local level, its size, the residual, the value, and whether that is zero.
    outcomes: [Lanes; 5],
}

struct Library<'a> {
    past: &'a Past<'a>,
    departures: Vec<f32>,
    per_change: f32,
    longer: usize,
}

impl Library<'_> {
    fn keys(&self, t: usize, effects: &Effects) -> [f32; 5] {
        let kinds = [effects.is_weekend || effects.is_holiday, effects.is_holiday].map(f32::from);
        let sizes = [effects.total(), effects.parts[3]].map(|effect| effect * self.per_change);
        [WEIGHTS[0] * sizes[0], WEIGHTS[1] * sizes[1], WEIGHTS[2] * kinds[0], WEIGHTS[3] * kinds[1], (t % self.longer) as f32]
    }

    /// `places` run from the newest, and `oldest` is the age at which that adds the most.
    fn groups(&self, places: impl Iterator<Item = usize>, oldest: usize) -> Vec<Group> {
        let (past, mut groups) = (self.past, Vec::<Group>::new());
        let (known, per_age) = (&past.origin.known, MAX_DISTANCE.1 / oldest as f32);
        for (index, place) in places.enumerate() {
            if index % LANES == 0 {
                groups.push(Group { keys: [[0.0; LANES]; 5], age: [1e4; LANES], outcomes: [[0.0; LANES]; 5] });
            }
            let (group, lane, t) = (&mut groups[index / LANES], index % LANES, known.times[place]);
            let departure = self.departures[place].clamp(-15.0, 15.0);
            let outcomes = [departure, departure.abs(), past.clean[place], past.values[place], f32::from(known.raw[place] == 0.0)];
            group.keys.iter_mut().zip(self.keys(t, past.origin.adjustment.at(t))).for_each(|(lanes, key)| lanes[lane] = key);
            group.outcomes.iter_mut().zip(outcomes).for_each(|(lanes, outcome)| lanes[lane] = outcome);
            group.age[lane] = (per_age * (past.origin.recent.end - t) as f32).min(2.0 * MAX_DISTANCE.1);
        }
        groups
    }
}

/// The least distance, the total weight, and the weighted means of the outcomes and of the value's distance from `base`.
#[inline(always)]
fn weigh<S: Simd>(simd: S, groups: &[Group], keys: [f32; 5], base: f32, distances: &mut Vec<Lanes>) -> (f32, f32, [f32; 6]) {
    let splat = |value: f32| f32x16::splat(simd, value);
    let (mut nearest, farthest, other_phase) = (splat(f32::INFINITY), splat(MAX_DISTANCE.0), splat(WEIGHTS[4]));
    distances.clear();
    for group in groups {
        let mut distance = line(simd, &group.age);
        for key in 0..5 {
            distance += (line(simd, &group.keys[key]) - keys[key]).abs().min(if key < 4 { farthest } else { other_phase });
        }
        nearest = nearest.min(distance);
        distances.push(distance.into());
    }
    let nearest = Lanes::from(nearest).into_iter().fold(f32::INFINITY, f32::min);
    let (mut sums, one) = ([splat(0.0); 7], splat(1.0));
    for (group, distance) in groups.iter().zip(distances.iter()) {
        // Close to e^(-3·distance), with a heavier tail.
        let mut weight = one / ((line(simd, distance) - nearest) * 0.5 + one);
        for _ in 0..3 {
            weight *= weight;
        }
        for outcome in 0..5 {
            sums[outcome] += weight * line(simd, &group.outcomes[outcome]);
        }
        sums[5] += weight * (line(simd, &group.outcomes[3]) - base).abs();
        sums[6] += weight;
    }
    let mut totals = [0.0; 7];
    for (total, sums) in totals.iter_mut().zip(sums) {
        *total = crate::stats::fold_lanes(sums.into());
    }
    let share = 1.0 / totals[6];
    (nearest, totals[6], [totals[0] * share, totals[1] * share, totals[2] * share, totals[3] * share, totals[4] * share, totals[5] * share])
}

fn write(past: &Past, steps: &[Step], row: &mut Writer) {
    let (count, recent) = (past.z.len(), &past.origin.recent);
    let [short, long] = past.cycles.each_ref().map(|cycle| cycle.as_ref().map(|cycle| cycle.period));
    let by_phase = short.filter(|&period| period > BY_PHASE && recent.len() >= 3 * period && past.origin.frequency.days() < 1.0);
    let reach = by_phase.map_or(7, |period| 2 * period);
    let departures = past.z.iter().zip(moving_mean(&past.clean, reach)).map(|(z, level)| z - level).collect();
    let per_change = 1.0 / (past.scale * past.change_over(short.unwrap_or(4).min(reach)).max(1.0));
    let library = Library { past, departures, per_change, longer: long.or(short).unwrap_or(1) };

    let period = by_phase.unwrap_or(1);
    let mut order: Vec<usize> = (0..steps.len()).collect();
    order.sort_by_key(|&index| steps[index].t % period);
    let mut distances = Vec::new();
    for alike in order.chunk_by(|&a, &b| steps[a].t % period == steps[b].t % period) {
        let groups = match by_phase {
            None => library.groups((0..count).rev().take(COMPARED.0), recent.len().min(COMPARED.0)),
            Some(period) => {
                let latest = recent.end + (steps[alike[0]].ahead - 1) % period - period;
                let times = (0..COMPARED.1).map_while(|age| latest.checked_sub(age * period));
                library.groups(times.filter_map(|t| past.place(t)), recent.len().min(COMPARED.1 * period))
            }
        };
        for &index in alike.iter().filter(|_| !groups.is_empty()) {
            let (step, keys) = (&steps[index], library.keys(steps[index].t, steps[index].effects));
            let (nearest, weight, means) = dispatch!(simd => weigh(simd, &groups, keys, step.effect, &mut distances));
            let [departure, size, residual, value, zeros, miss] = means;
            let value = value - step.effect;
            let features = [departure, log_size(size), residual, value, 3.0 * zeros, log_size(miss), nearest, weight.sqrt() - 2.0, 1.0];
            row.step(index, &features, &[residual, value], &[departure], &[departure]);
        }
    }
}
