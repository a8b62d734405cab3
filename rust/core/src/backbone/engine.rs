//! Fits many series at once: SIMD across fits, threads across lanes.
//!
//! A job is a borrowed slice, so the prefixes of one series are as many jobs with no copy of it.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Simd, f64x4};

use super::holt::{self, DAMPED, HOLT, Likelihood, Smoothed};
use super::nelder_mead::{Objective, Search};
use super::tile::{Repeated, Tile};
use super::{Fit, Method, theta};
use crate::simd::dispatch;
use crate::simd::lanes::{Lanes, Pack};
use crate::threads::Workers;
use crate::{Result, stats};

/// Four vectors in flight cover the latency of one step of the recursion.
type Wide<S> = Pack<S, <S as Simd>::f64s, 4>;

/// Fewer fits than this, of like length, are quicker one by one than in mostly empty lanes.
const MIN_COMPANY: usize = 6;
/// The values that make a further thread worth starting.
const VALUES_PER_THREAD: usize = 4000;

#[inline(always)]
fn four_lanes<S: Simd>(simd: S) -> Pack<S, f64x4<S>, 1> {
    Pack::zero(simd)
}

/// Fits one series that is long enough for `method`. `None` if no trial point had a finite objective.
pub fn fit_one(method: Method, y: &[f64]) -> Option<Fit> {
    match method {
        Method::Holt => dispatch!(simd => holt::fit_alone::<_, HOLT>(four_lanes(simd), y)),
        Method::Damped => dispatch!(simd => holt::fit_alone::<_, DAMPED>(four_lanes(simd), y)),
        Method::Theta => {
            let (intercept, slope) = stats::line(y);
            Some(theta::Fitted::new(&Repeated(y, 0.0), intercept, slope).fit(0))
        }
    }
}

/// [`fit_one`] for every series, bit for bit, on at most `threads` threads. A series that is too short
/// for `method` gets `None`.
pub fn fit_many(
    method: Method,
    series: &[&[f64]],
    threads: usize,
    workers: &Workers,
) -> Result<Vec<Option<Fit>>> {
    let mut order: Vec<usize> =
        (0..series.len()).filter(|&i| series[i].len() >= method.min_length()).collect();
    order.sort_unstable_by_key(|&i| Reverse(series[i].len()));
    let length = |rank: usize| order.get(rank).map_or(0, |&i| series[i].len());
    let pairs_from = order.partition_point(|&i| series[i].len() > 2);
    let lanes_from =
        (0..pairs_from).take_while(|&rank| 2 * length(rank + MIN_COMPANY - 1) < length(rank)).count();
    let alone = [&order[..lanes_from], &order[pairs_from..]].concat();
    let alone = Queue { series, order: &alone, next: AtomicUsize::new(0), workers };
    let together = Queue { order: &order[lanes_from..pairs_from], next: AtomicUsize::new(0), ..alone };

    let values: usize = series.iter().map(|y| y.len()).sum();
    let finished = workers.broadcast(threads.min(values / VALUES_PER_THREAD), || {
        let mut fits = Vec::new();
        while let Some(&[job]) = alone.take(1) {
            fits.extend(fit_one(method, series[job]).map(|fit| (job, fit)));
        }
        match method {
            Method::Holt => {
                dispatch!(simd => search_lanes::<_, HOLT>(Wide::zero(simd), &together, &mut fits))
            }
            Method::Damped => {
                dispatch!(simd => search_lanes::<_, DAMPED>(Wide::zero(simd), &together, &mut fits))
            }
            Method::Theta => dispatch!(simd => theta_lanes(Wide::zero(simd), &together, &mut fits)),
        }
        fits
    });
    workers.check()?;
    let mut fits = vec![None; series.len()];
    for (job, fit) in finished.into_iter().flatten() {
        fits[job] = Some(fit);
    }
    Ok(fits)
}

/// Jobs that threads share, longest first.
struct Queue<'a> {
    series: &'a [&'a [f64]],
    order: &'a [usize],
    next: AtomicUsize,
    workers: &'a Workers,
}

impl Queue<'_> {
    fn take(&self, count: usize) -> Option<&[usize]> {
        self.workers.check().ok()?;
        let rest = self.order.get(self.next.fetch_add(count, Relaxed)..)?;
        (!rest.is_empty()).then(|| &rest[..count.min(rest.len())])
    }
}

/// Each lane runs its own search, and takes the next job when it is done.
#[inline(always)]
fn search_lanes<V: Lanes, const D: usize>(zero: V, queue: &Queue, fits: &mut Vec<(usize, Fit)>) {
    let mut search = Search::<V, D>::new(zero, holt::BOUNDS);
    let mut tile = Tile::new(zero);
    let mut jobs = vec![None; V::LEN];
    let mut found = Vec::new();
    let mut open = (1_u64 << V::LEN) - 1;
    loop {
        let mut free = search.idle() & open;
        if free != 0 {
            while free != 0 {
                let lane = free.trailing_zeros() as usize;
                free &= free - 1;
                found.extend(jobs[lane].and_then(|job| Some((job, search.result(lane)?))));
                jobs[lane] = queue.take(1).map(|taken| taken[0]);
                let y = jobs[lane].map_or(&[][..], |job| queue.series[job]);
                tile.put(lane, y);
                if y.is_empty() { open &= !(1 << lane) } else { search.start(lane, holt::start(y)) }
            }
            tile.measure();
        }
        if open == 0 || queue.workers.check().is_err() {
            break;
        }
        search.tell(Likelihood(&tile).at(&search.trial));
    }
    for group in found.chunks(V::LEN) {
        tile.fill(group.iter().map(|(job, _)| queue.series[*job]));
        let mut points = [zero; D];
        for (lane, (_, point)) in group.iter().enumerate() {
            for j in 0..D {
                points[j].set(lane, point[j]);
            }
        }
        let smoothed = Smoothed::new(&tile, points);
        for (lane, (job, _)) in group.iter().enumerate() {
            fits.push((*job, smoothed.fit(lane)));
        }
    }
}

/// Theta's search has a fixed length, so lanes move in lockstep.
#[inline(always)]
fn theta_lanes<V: Lanes>(zero: V, queue: &Queue, fits: &mut Vec<(usize, Fit)>) {
    let mut tile = Tile::new(zero);
    while let Some(group) = queue.take(V::LEN) {
        tile.fill(group.iter().map(|&job| queue.series[job]));
        let (mut intercepts, mut slopes) = (zero, zero);
        for (lane, &job) in group.iter().enumerate() {
            let (intercept, slope) = stats::line(queue.series[job]);
            intercepts.set(lane, intercept);
            slopes.set(lane, slope);
        }
        let fitted = theta::Fitted::new(&tile, intercepts, slopes);
        for (lane, &job) in group.iter().enumerate() {
            fits.push((job, fitted.fit(lane)));
        }
    }
}
