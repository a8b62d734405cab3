//! The season that will be put back: some of its points, and the direction that makes it stronger.

use super::row::{Block, Count, Row, Sizes, View};

pub const BLOCK: Block = Block { name: "season_shape", size: |sizes| Count { values: points(sizes), directions: 1 }, write };

const MAX_POINTS: usize = 24;
/// Seasons are often many times the scale; this brings them near the other features.
const WEIGHT: f64 = 0.3;
/// Keeps the direction bounded where the season takes the series to nothing.
const LEAST_FACTOR: f64 = 0.3;

fn points(sizes: &Sizes) -> usize {
    sizes.periods.first().map_or(0, |&first| sizes.horizon.min(first).min(MAX_POINTS))
}

fn write(view: &View, row: &mut Row) {
    let (origin, transform) = (view.origin, view.origin.adjustment.transform);
    let season = |step: usize| f64::from(origin.adjustment.at(origin.length() + step).season());
    let swing = |step: usize| (transform.shift(view.path[step], season(step)) - view.path[step]) / origin.scale;
    let (span, points) = (view.sizes.horizon.min(view.sizes.periods.first().copied().unwrap_or(1)), points(view.sizes));
    row.values((0..points).map(|point| WEIGHT * swing(point * span / points)));
    row.direction(|step| WEIGHT * swing(step) / transform.gain(view.path[step], season(step)).max(LEAST_FACTOR));
}
