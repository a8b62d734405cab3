//! Threads, cancellation and progress.
//!
//! Threads are scoped to one parallel region. Nothing outlives a call, so there is no pool for
//! `fork` to leave broken.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

/// The threads that a call may use, and the channel through which another thread watches it.
#[derive(Debug)]
pub struct Workers {
    threads: usize,
    cancelled: AtomicBool,
    millionths_done: AtomicU64,
}

fn cores() -> usize {
    // Cached, because the query reads cgroup files; an atomic, because a lock could be held across `fork`.
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(Relaxed) == 0 {
        CORES.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    CORES.load(Relaxed)
}

impl Workers {
    /// At most `threads` threads; `None` means one for each core.
    pub fn new(threads: Option<usize>) -> Self {
        let threads = threads.unwrap_or_else(cores).clamp(1, 4 * cores());
        Self { threads, cancelled: AtomicBool::new(false), millionths_done: AtomicU64::new(0) }
    }

    /// The most threads that a region starts.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Asks the running call to return [`Error::Interrupted`] soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once [`cancel`](Self::cancel) was called.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Records that a further `share` of the call is done.
    pub fn advance(&self, share: f64) {
        self.millionths_done.fetch_add((share * 1e6) as u64, Relaxed);
    }

    /// The share of the call that is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.millionths_done.load(Relaxed) as f64 / 1e6).min(1.0)
    }

    /// Runs `work` on up to `wanted` threads, the caller's among them, and returns each thread's result.
    /// `work` must draw from a shared queue: a thread that the system refuses is done without.
    pub fn broadcast<R: Send>(&self, wanted: usize, work: impl Fn() -> R + Sync) -> Vec<R> {
        let helpers = wanted.min(self.threads).saturating_sub(1);
        if helpers == 0 {
            return vec![work()];
        }
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, &work).ok();
            let handles: Vec<_> = (0..helpers).filter_map(spawn).collect();
            let mut results = vec![work()];
            for handle in handles {
                results.push(handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        })
    }

    /// Applies `work` to every task, starting them in order, and returns the results in order.
    pub fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>> {
        let tasks: Vec<T> = tasks.into_iter().collect();
        let count = tasks.len();
        let queue = Mutex::new(tasks.into_iter().enumerate());
        let next = || self.check().ok().and_then(|()| queue.lock().ok()?.next());
        let drain = || std::iter::from_fn(next).map(|(index, task)| (index, work(task))).collect::<Vec<_>>();
        let mut results: Vec<_> = self.broadcast(count, drain).into_iter().flatten().collect();
        self.check()?;
        results.sort_unstable_by_key(|result| result.0);
        Ok(results.into_iter().map(|result| result.1).collect())
    }

    /// Runs `work` on each item, on this call's share of the threads when `sharers` such calls run at once.
    pub fn for_each_in_share<T: Send>(&self, sharers: usize, items: &mut [T], work: impl Fn(&mut T) + Sync) {
        let (wanted, queue) =
            ((self.threads / sharers.max(1)).min(items.len()), Mutex::new(items.iter_mut()));
        self.broadcast(wanted, || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work));
    }

    /// [`map`](Self::map) for work that can fail.
    pub fn try_map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map(tasks, work)?.into_iter().collect()
    }
}
