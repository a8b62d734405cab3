//! Fits many series at once: SIMD across fits, threads across lanes.
//!
//! A job is a borrowed slice, so the prefixes of one series are as many jobs with no copy of it.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{Simd, f64x4};

use super::holt::{self, DAMPED, HOLT, Likelihood, Smoothed};
use super::nelder_mead::{Objective, Search, Strategy};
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
    fit_alone(method, y, Strategy::STANDARD)
}

fn fit_alone(method: Method, y: &[f64], strategy: Strategy) -> Option<Fit> {
    match method {
        Method::Holt => dispatch!(simd => holt::fit_alone::<_, HOLT>(four_lanes(simd), y, strategy)),
        Method::Damped => dispatch!(simd => holt::fit_alone::<_, DAMPED>(four_lanes(simd), y, strategy)),
        Method::Theta => {
            let (intercept, slope) = stats::line(y);
            Some(theta::Fitted::new(&Repeated(y, 0.0), intercept, slope).fit(0))
        }
    }
}

/// [`fit_one`] for every series of every batch, bit for bit, on at most `threads` threads. A series that is
/// too short for its method gets `None`.
pub fn fit_many(
    batches: &[(Method, &[&[f64]])],
    threads: usize,
    workers: &Workers,
) -> Result<Vec<Vec<Option<Fit>>>> {
    fit_with(Strategy::STANDARD, batches, threads, workers)
}

/// [`fit_many`], with another strategy for the searches.
pub fn fit_with(
    strategy: Strategy,
    batches: &[(Method, &[&[f64]])],
    threads: usize,
    workers: &Workers,
) -> Result<Vec<Vec<Option<Fit>>>> {
    let queues: Vec<_> =
        batches.iter().map(|&(method, series)| queues(method, series, strategy, workers)).collect();
    let values: usize = batches.iter().flat_map(|batch| batch.1).map(|y| y.len()).sum();
    let started = AtomicUsize::new(0);
    let finished = workers.broadcast(threads.min(values / VALUES_PER_THREAD), || {
        // Lanes stand empty while a thread's last fits of a batch finish. Threads that start on
        // different batches share fewer of them, so they pay for that less often.
        let first = started.fetch_add(1, Relaxed);
        let turns = (first..first + batches.len()).map(|turn| turn % batches.len());
        turns.map(|batch| (batch, drain(batches[batch].0, &queues[batch]))).collect::<Vec<_>>()
    });
    workers.check()?;
    let mut fits: Vec<_> = batches.iter().map(|batch| vec![None; batch.1.len()]).collect();
    for (batch, found) in finished.into_iter().flatten() {
        found.into_iter().for_each(|(job, fit)| fits[batch][job] = Some(fit));
    }
    Ok(fits)
}

/// The jobs to fit one by one, and those to fit in lanes.
fn queues<'a>(
    method: Method,
    series: &'a [&'a [f64]],
    strategy: Strategy,
    workers: &'a Workers,
) -> [Queue<'a>; 2] {
    let mut order: Vec<usize> =
        (0..series.len()).filter(|&i| series[i].len() >= method.min_length()).collect();
    order.sort_by_cached_key(|&i| Reverse(series[i].len()));
    let length = |rank: usize| order.get(rank).map_or(0, |&i| series[i].len());
    let pairs_from = order.partition_point(|&i| series[i].len() > 2);
    let lanes_from =
        (0..pairs_from).take_while(|&rank| 2 * length(rank + MIN_COMPANY - 1) < length(rank)).count();
    let together = order.drain(lanes_from..pairs_from).collect();
    [order, together].map(|order| Queue { series, order, next: AtomicUsize::new(0), strategy, workers })
}

fn drain(method: Method, [alone, together]: &[Queue; 2]) -> Vec<(usize, Fit)> {
    let mut fits = Vec::new();
    while let Some(&[job]) = alone.take(1) {
        fits.extend(fit_alone(method, alone.series[job], alone.strategy).map(|fit| (job, fit)));
    }
    match method {
        Method::Holt => dispatch!(simd => search_lanes::<_, HOLT>(Wide::zero(simd), together, &mut fits)),
        Method::Damped => dispatch!(simd => search_lanes::<_, DAMPED>(Wide::zero(simd), together, &mut fits)),
        Method::Theta => dispatch!(simd => theta_lanes(Wide::zero(simd), together, &mut fits)),
    }
    fits
}

/// Jobs that threads share, longest first.
struct Queue<'a> {
    series: &'a [&'a [f64]],
    order: Vec<usize>,
    next: AtomicUsize,
    strategy: Strategy,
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
    let mut search = Search::<V, D>::new(zero, holt::BOUNDS, queue.strategy);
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
