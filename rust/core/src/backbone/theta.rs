//! The Theta driver: a golden-section search over α, with θ in closed form.

use super::Fit;
use super::tile::{Rows, for_each_step};
use crate::simd::lanes::Lanes;

const STEPS: usize = 28;
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// The least SSE at `alpha`, and the weight w = 1 − 1/θ that gives it.
#[inline(always)]
fn profile<V: Lanes>(rows: &impl Rows<V>, slope: V, alpha: V) -> (V, V) {
    let (zero, one) = (alpha.splat(0.0), alpha.splat(1.0));
    let retained = one - alpha;
    // Smoothing errors of the series and of a line of unit slope.
    let (mut series, mut line) = (zero, zero);
    let (mut series_squares, mut cross, mut line_squares) = (zero, zero, zero);
    for_each_step!(rows, t in 1.., keep, {
        series = (rows.at(t) - rows.at(t - 1)) + retained * series;
        line = one + retained * line;
        series_squares = keep!(series_squares + series * series, series_squares);
        cross = keep!(cross + series * line, cross);
        line_squares = keep!(line_squares + line * line, line_squares);
    });
    let weight = V::select(slope.is(0.0), zero, (cross / (slope * line_squares)).within(0.0, 0.9));
    let drift = weight * slope;
    (series_squares - drift * (cross + cross - drift * line_squares), weight)
}

#[inline(always)]
fn best_alpha<V: Lanes>(rows: &impl Rows<V>, slope: V) -> V {
    let golden = slope.splat(GOLDEN);
    let (mut low, mut high) = (slope.splat(0.01), slope.splat(0.99));
    let (mut left, mut right) = (high - golden * (high - low), low + golden * (high - low));
    let (mut at_left, mut at_right) = (profile(rows, slope, left).0, profile(rows, slope, right).0);
    for _ in 0..STEPS {
        let go_left = at_left.lt(at_right);
        (low, high) = (V::select(go_left, low, left), V::select(go_left, right, high));
        let probe = V::select(go_left, high - golden * (high - low), low + golden * (high - low));
        let at_probe = profile(rows, slope, probe).0;
        (left, right) = (V::select(go_left, probe, right), V::select(go_left, left, probe));
        (at_left, at_right) = (V::select(go_left, at_probe, at_right), V::select(go_left, at_left, at_probe));
    }
    (low + high) * low.splat(0.5)
}

/// The recursion: the error of Z and its new smoothed value, after one value `y` with the line at `line`.
#[inline(always)]
pub fn step<V: Lanes>(alpha: V, theta: V, smoothed: V, y: V, line: V) -> (V, V) {
    let one = y.splat(1.0);
    let z = theta * y + (one - theta) * line;
    ((z - smoothed) / theta, alpha * z + (one - alpha) * smoothed)
}

/// The fit of each lane's series.
pub struct Fitted<V> {
    alpha: V,
    theta: V,
    intercept: V,
    slope: V,
    level: V,
    sse: V,
    mae: V,
}

impl<V: Lanes> Fitted<V> {
    /// `intercept` and `slope` are those of each series' least-squares line.
    #[inline(always)]
    pub fn new(rows: &impl Rows<V>, intercept: V, slope: V) -> Self {
        let (zero, one) = (slope.splat(0.0), slope.splat(1.0));
        let alpha = best_alpha(rows, slope);
        let theta = (one / (one - profile(rows, slope, alpha).1)).within(1.0, 10.0);
        let mut smoothed = step(one, theta, zero, rows.at(0), intercept).1;
        let (mut sse, mut absolute) = (zero, zero);
        for_each_step!(rows, t in 1.., keep, {
            let (error, next) = step(alpha, theta, smoothed, rows.at(t), intercept + slope * one.splat(t as f64));
            smoothed = keep!(next, smoothed);
            sse = keep!(sse + error * error, sse);
            absolute = keep!(absolute + error.abs(), absolute);
        });
        let last = rows.lengths() - one;
        let level = smoothed / theta + (one - one / theta) * (intercept + slope * last);
        Self { alpha, theta, intercept, slope, level, sse, mae: absolute / last }
    }

    #[inline(always)]
    pub fn fit(&self, lane: usize) -> Fit {
        let (theta, slope) = (self.theta.get(lane), self.slope.get(lane));
        Fit {
            alpha: self.alpha.get(lane),
            beta: 0.0,
            phi: 1.0,
            theta,
            l0: self.intercept.get(lane),
            b0: slope,
            level: self.level.get(lane),
            trend: (1.0 - 1.0 / theta) * slope,
            sse: self.sse.get(lane),
            mae: self.mae.get(lane),
        }
    }
}
