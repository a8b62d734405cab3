//! Which steps of a history the regression reads, so that its cost does not grow with the history.

use std::ops::Range;

use crate::forecaster::input::{Prepared, Regressor, Scaled};
use crate::random::scramble;

/// The most rows from the recent steps, and from all those before them.
const MAX_RECENT: usize = 2688;
const MAX_OLDER: usize = 1536;
/// How far back older rows come from: over ten years of hours.
pub const MAX_AGE: usize = 100_000;
/// A step near a holiday or an event, or with an unusual regressor, is this much likelier to be read.
const NOTABLE: f32 = 10.0;
/// A number is unusual from this many deviations, and a flag or category if it is set in less than this share.
const UNUSUAL: (f32, f32) = (2.0, 0.15);

/// At most `most` of `times`, each as likely as its weight asks. A fixed stride would keep to some phases.
fn thin(times: Vec<usize>, weights: impl Fn(usize) -> f32, most: usize) -> Vec<usize> {
    if times.len() <= most {
        return times;
    }
    let weights: Vec<f32> = times.iter().map(|&t| weights(t)).collect();
    let rate = most as f32 / weights.iter().sum::<f32>();
    let is_drawn =
        |(t, weight): &(usize, f32)| ((scramble(*t as u64) >> 40) as f32) < rate * weight * (1 << 24) as f32;
    times.into_iter().zip(weights).filter(is_drawn).map(|drawn| drawn.0).collect()
}

/// The known steps to read, in order: those of `recent`, and some `older` ones that can show rare effects.
pub fn choose(
    series: &Prepared,
    kinds: &[Regressor],
    regressors: &[Scaled],
    older: Range<usize>,
    recent: Range<usize>,
) -> Vec<usize> {
    let known = |steps: Range<usize>| steps.filter(|&t| !series.values[t].is_nan()).collect::<Vec<_>>();
    let last = recent.end - 1;
    let mut times = Vec::new();
    if !older.is_empty() {
        let unusual_from = |(kind, scaled): (&Regressor, &Scaled)| match kind {
            Regressor::Number { .. } => UNUSUAL.0,
            _ if (scaled.values[older.start - scaled.first..][..older.len()]
                .iter()
                .filter(|x| **x != 0.0)
                .count() as f32)
                < UNUSUAL.1 * older.len() as f32 =>
            {
                0.5
            }
            _ => f32::INFINITY,
        };
        let limits: Vec<f32> = kinds.iter().zip(regressors).map(unusual_from).collect();
        let mut in_event = vec![false; older.len()];
        for event in &series.events {
            // The steps around an event show the level that it departs from.
            let margin = (event.end - event.first).clamp(2, MAX_RECENT);
            let [first, end] = [event.first.saturating_sub(margin), event.end.saturating_add(margin)]
                .map(|t| t.clamp(older.start, older.end) - older.start);
            in_event[first..end].fill(true);
        }
        let weight = |t: usize| {
            let near_holiday = series.holidays.is_some_and(|holidays| {
                let day = series.axis.day(t).0;
                (day - 1..=day + 1).any(|day| holidays.name(day) > 0)
            });
            let unusual = regressors
                .iter()
                .zip(&limits)
                .any(|(scaled, limit)| scaled.values[t - scaled.first].abs() > *limit);
            if near_holiday || unusual || in_event[t - older.start] { NOTABLE } else { 1.0 }
        };
        times = thin(known(older.clone()), weight, MAX_OLDER);
    }
    // The last quarter of the memory is read twice as densely.
    let latest = recent.end - recent.len() / 4;
    times.extend(thin(known(recent.start..last), |t| if t < latest { 1.0 } else { 2.0 }, MAX_RECENT));
    times.push(last);
    times
}
