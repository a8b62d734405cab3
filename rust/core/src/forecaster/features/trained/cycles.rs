//! For each period, what the adjustment left of the last cycles, and how those cycles moved.

use super::row::{Block, Count, Row, View, autocorrelation, average, log_ratio};
use crate::stats::{mean, mean_abs_change, median, tail};

pub const BLOCK: Block = Block {
    name: "cycles",
    size: |sizes| Count { values: 6 * sizes.periods.len(), directions: 7 * sizes.periods.len() },
    write: |view, row| view.sizes.periods.iter().for_each(|&period| write(view, period, row)),
};

/// The numbers of cycles whose mean shape is a direction.
const AVERAGED: [usize; 3] = [1, 3, 8];
/// The cycles whose median shape is one.
const IN_MEDIAN: usize = 5;

fn write(view: &View, period: usize, row: &mut Row) {
    let z = view.z;
    let cycles: Vec<&[f64]> = z.rchunks_exact(period).take(AVERAGED[2]).collect();
    let means: Vec<f64> = cycles.iter().map(|cycle| average(cycle)).collect();
    let slope = if let [newer, older, ..] = means[..] { (newer - older) / period as f64 } else { 0.0 };
    let phases = period.min(view.sizes.horizon);
    let detrended = |age: usize| {
        let (newer, older) = (age.saturating_sub(1), (age + 1).min(cycles.len() - 1));
        let slope = (means[newer] - means[older]) / ((older - newer).max(1) * period) as f64;
        let line = |phase: usize| means[age] + slope * (phase as f64 - (period - 1) as f64 / 2.0);
        (0..phases).map(|phase| cycles[age][phase] - line(phase)).collect()
    };
    let shapes: Vec<Vec<f64>> = (0..cycles.len()).map(detrended).collect();
    for count in AVERAGED {
        let shapes = &shapes[..count.min(shapes.len())];
        row.pattern(&(0..phases).map(|phase| mean(shapes.iter().map(|shape| shape[phase]))).collect::<Vec<_>>());
    }
    let mut column = [0.0; IN_MEDIAN];
    let typical = |phase: usize| {
        column.iter_mut().zip(&shapes).for_each(|(slot, shape)| *slot = shape[phase]);
        // An odd count, so that the median leans neither way.
        median(&mut column[..if shapes.is_empty() { 0 } else { (shapes.len().min(IN_MEDIAN) - 1) | 1 }])
    };
    row.pattern(&(0..phases).map(typical).collect::<Vec<_>>());

    let level = means.first().map_or(0.0, |mean| mean + slope * (period - 1) as f64 / 2.0);
    row.direction(|_| level);
    row.direction(|step| slope * (step + 1) as f64);
    let differences: Vec<f64> = z.iter().skip(period).zip(z).map(|(now, before)| now - before).collect();
    let last_surprise = differences.last().map_or(0.0, |change| change - slope * period as f64);
    row.direction(|_| last_surprise);

    let seasonal_naive_errors = [z, tail(z, 2 * period)].map(|z| log_ratio(mean_abs_change(z, period) / 2.0));
    let difference_volatility = 2.0 * log_ratio(mean_abs_change(&differences, 1));
    let difference_change = log_ratio(mean_abs_change(&differences, period) / 2.0);
    let changes: Vec<f64> = z.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let correlations = [&changes[..], tail(&changes, 3 * period)].map(|changes| 4.0 * autocorrelation(changes, period));
    row.values(seasonal_naive_errors.into_iter().chain([difference_volatility, difference_change]).chain(correlations));
}
