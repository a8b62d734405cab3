//! Directions for the level and the slope.

use super::row::{Block, Count, Row, View, average};
use crate::stats::tail;

pub const BLOCK: Block = Block { name: "trend", size: |_| Count { values: 0, directions: 8 }, write };

/// Growth in proportion to the level fades out for a series this many scales above zero.
const FAR_FROM_ZERO: f64 = 200.0;

fn write(view: &View, row: &mut Row) {
    let (z, path, scale, [holt, _, theta]) = (view.recent(), view.path, view.origin.scale, view.origin.fits);
    for fit in [holt, theta] {
        let mut own = fit.path();
        row.direction(|step| (own.next().unwrap_or_default() - path[step]) / scale);
    }
    row.direction(|step| (path[step] - view.level) / scale);
    let (drift, height) = (average(&view.changes()), view.height());
    let tenth_of_level = 0.1 * height / (1.0 + (height / FAR_FROM_ZERO).powi(2)) / view.sizes.horizon as f64;
    for slope in [drift, tenth_of_level] {
        row.direction(|step| slope * (step + 1) as f64);
    }
    let (last, recent_mean, long_mean) = (z[z.len() - 1], average(tail(z, 6)), average(tail(z, 64)));
    row.direction(|_| last);
    row.direction(|_| recent_mean);
    let growth = row.growth;
    row.direction(|step| 0.2 * long_mean * growth[step]);
}
