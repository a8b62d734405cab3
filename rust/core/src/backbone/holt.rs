//! Holt's linear trend (four parameters) and its damped form (five).
//!
//! A point of the search is `[alpha, beta, (phi,) l0, b0]`, and `D` is its length.

use super::Fit;
use super::nelder_mead::{Bounds, Objective, Search, Strategy};
use super::tile::{Repeated, Rows, for_each_step};
use crate::simd::lanes::Lanes;
use crate::stats;

pub const HOLT: usize = 4;
pub const DAMPED: usize = 5;

const ALPHA: f64 = 1e-4 + 0.2 * (0.9999 - 1e-4);
const BETA: f64 = 1e-4 + 0.1 * (ALPHA - 1e-4);
const PHI: f64 = 0.8 + 0.99 * (0.98 - 0.8);
pub const BOUNDS: Bounds = [(1e-4, 0.9999), (1e-4, ALPHA), (0.8, 0.98)];

fn point<const D: usize>(l0: f64, b0: f64) -> [f64; D] {
    let mut point = [PHI; D];
    (point[0], point[1], point[D - 2], point[D - 1]) = (ALPHA, BETA, l0, b0);
    point
}

/// Where the search starts.
pub fn start<const D: usize>(y: &[f64]) -> [f64; D] {
    let (first, slope) = stats::line(&y[..y.len().min(10)]);
    point(first - slope, slope)
}

/// The recursion: the error, the new level and the new trend after one value.
#[inline(always)]
pub fn step<V: Lanes, const D: usize>(point: &[V; D], level: V, trend: V, y: V) -> (V, V, V) {
    let carried = if D == DAMPED { point[2] * trend } else { trend };
    let forecast = level + carried;
    let error = y - forecast;
    (error, forecast + point[0] * error, carried + point[1] * error)
}

/// n·ln(SSE) of the series in each lane.
pub struct Likelihood<'a, R>(pub &'a R);

impl<V: Lanes, R: Rows<V>, const D: usize> Objective<V, D> for Likelihood<'_, R> {
    #[inline(always)]
    fn at(&self, point: &[V; D]) -> V {
        let (rows, point) = (self.0, *point);
        let (mut level, mut trend) = (point[D - 2], point[D - 1]);
        let mut sse = level.splat(0.0);
        for_each_step!(rows, t in 0.., keep, {
            let error;
            (error, level, trend) = step(&point, level, trend, rows.at(t));
            sse = keep!(sse + error * error, sse);
        });
        let infinity = sse.splat(f64::INFINITY);
        let objective = rows.lengths() * V::select(sse.is(0.0), sse.splat(1e-8), sse).log();
        V::select(sse.lt(infinity), objective, infinity)
    }
}

/// The state and the errors that each lane's best point leads to.
pub struct Smoothed<V, const D: usize> {
    point: [V; D],
    level: V,
    trend: V,
    sse: V,
    mae: V,
}

impl<V: Lanes, const D: usize> Smoothed<V, D> {
    #[inline(always)]
    pub fn new(rows: &impl Rows<V>, point: [V; D]) -> Self {
        let (error, mut level, mut trend) = step(&point, point[D - 2], point[D - 1], rows.at(0));
        let (mut sse, mut absolute) = (error * error, error.splat(0.0));
        for_each_step!(rows, t in 1.., keep, {
            let (error, new_level, new_trend) = step(&point, level, trend, rows.at(t));
            (level, trend) = (keep!(new_level, level), keep!(new_trend, trend));
            sse = keep!(sse + error * error, sse);
            absolute = keep!(absolute + error.abs(), absolute);
        });
        Self { point, level, trend, sse, mae: absolute / (rows.lengths() - sse.splat(1.0)) }
    }

    #[inline(always)]
    pub fn fit(&self, lane: usize) -> Fit {
        Fit {
            alpha: self.point[0].get(lane),
            beta: self.point[1].get(lane),
            phi: if D == DAMPED { self.point[2].get(lane) } else { 1.0 },
            theta: 0.0,
            l0: self.point[D - 2].get(lane),
            b0: self.point[D - 1].get(lane),
            level: self.level.get(lane),
            trend: self.trend.get(lane),
            sse: self.sse.get(lane),
            mae: self.mae.get(lane),
        }
    }
}

/// Fits one series of at least two values. `zero` needs four lanes.
#[inline(always)]
pub fn fit_alone<V: Lanes, const D: usize>(zero: V, y: &[f64], strategy: Strategy) -> Option<Fit> {
    let smooth = |point| Smoothed::<f64, D>::new(&Repeated(y, 0.0), point).fit(0);
    if let &[first, second] = y {
        let phi = if D == DAMPED { PHI } else { 1.0 };
        let b0 = (second - first) / (phi * phi);
        return Some(Fit { sse: 0.0, mae: 0.0, ..smooth(point(first - phi * b0, b0)) });
    }
    let mut search = Search::<f64, D>::new(0.0, BOUNDS, strategy);
    search.start(0, start(y));
    while search.idle() == 0 {
        search.speculate(zero, &Likelihood(&Repeated(y, zero)));
    }
    search.result(0).map(smooth)
}
