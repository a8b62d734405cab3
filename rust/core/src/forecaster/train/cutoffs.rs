//! Which past origins training uses, and which of their targets are held back.

use crate::Result;
use crate::forecaster::adjust::Adjuster;
use crate::forecaster::input::Prepared;
use crate::forecaster::origin::{Cut, Origin, fit_origins, task_size};
use crate::random::Rng;
use crate::stats::mean;
use crate::threads::Workers;

/// An origin this many horizons before the end counts half as much as the last.
const RECENCY: f64 = 4.0;
/// An origin has two cycles and six values before it, or else half of the series, and always four values.
const USUAL_HISTORY: (usize, usize) = (2, 6);
const LEAST_HISTORY: usize = 4;
/// With few series, several horizons of each are held back, to have this many in all.
const WANTED_WINDOWS: usize = 64;
/// A series' origins reach back twice their number, and this many horizons more.
const EXTRA_HORIZONS: usize = 8;
/// More held-back values than this, or than four horizons, would leave training too far from the end.
const MAX_HELD_BACK: usize = 1500;
/// From this length on, an adjustment serves the origins of up to this part of a series.
pub const SHARED_FROM: usize = 200;
const SHARED_PART: usize = 24;

/// A past origin.
#[derive(Clone, Copy, Default)]
pub struct Cutoff {
    pub series: usize,
    /// The values that follow the origin.
    pub remaining: usize,
    /// How many values at the end of the series are held back.
    pub held_back: usize,
    /// How likely training is to draw it: late origins count more, and those of long series less.
    pub importance: f64,
}

impl Cutoff {
    /// Origins of a long series share an adjustment with their neighbours: it costs more, and changes less.
    pub fn cut<'a>(&self, pool: &'a [Prepared]) -> Cut<'a> {
        let series = &pool[self.series];
        let (total, length) = (series.values.len(), series.values.len() - self.remaining);
        let shared =
            if total < SHARED_FROM { 1 } else { (total / SHARED_PART).min(self.held_back.max(SHARED_PART)) };
        // One adjustment is made just before the held-back values, as one will be at the end.
        let stale = (self.held_back + self.remaining * (shared - 1)) % shared;
        Cut { series, length, anchor: length.saturating_sub(stale).max(length.div_ceil(2)) }
    }

    /// Numbers the windows of held-back values that share no target: one for each series and horizon.
    pub fn window(&self, horizon: usize) -> (usize, usize) {
        (self.series, (self.remaining - 1) / horizon)
    }
}

/// How many values at the end of a series are held back. With few series it is several horizons.
pub fn held_back(length: usize, horizon: usize, series: usize) -> usize {
    (horizon * WANTED_WINDOWS.div_ceil(series.max(1)))
        .min(length / 4)
        .min(MAX_HELD_BACK.max(4 * horizon))
        .max(1)
}

/// Calls `visit` with each item and the backbone at its cutoff, on threads. `share` is this step's part of the fit.
pub fn visit_origins<T: Send>(
    adjuster: &Adjuster,
    pool: &[Prepared],
    items: &mut [(&Cutoff, T)],
    (share, workers): (f64, &Workers),
    visit: impl Fn(&mut T, &Cutoff, &Origin) + Sync,
) -> Result<()> {
    let longest =
        pool.iter().map(|series| series.values.len()).max().unwrap_or(0).min(adjuster.design.memory);
    let (count, size) = (items.len(), task_size(longest / 4, items.len(), workers));
    let visited = workers.try_map(items.chunks_mut(size), |items| {
        let cuts: Vec<_> = items.iter().map(|(cutoff, _)| cutoff.cut(pool)).collect();
        let origins = fit_origins(adjuster, &cuts, adjuster.settings.horizon, workers)?;
        items.iter_mut().zip(&origins).for_each(|((cutoff, item), origin)| visit(item, cutoff, origin));
        workers.advance(share * items.len() as f64 / count as f64);
        Ok(())
    });
    visited.map(drop)
}

/// A set of rows and targets.
#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    /// The targets before the held-back values.
    Training,
    /// The origins from which every target is held back.
    Validation,
    All,
}

impl Split {
    /// How many leading steps of a row belong to this split, at most.
    #[inline(always)]
    pub fn reach(self, cutoff: &Cutoff) -> usize {
        match self {
            Self::Training => cutoff.remaining.saturating_sub(cutoff.held_back),
            Self::Validation if cutoff.remaining > cutoff.held_back => 0,
            _ => cutoff.remaining,
        }
    }
}

/// Spreads `budget` origins over the series, densest near each one's end.
pub fn choose(first_period: usize, horizon: usize, pool: &[Prepared], budget: usize) -> Vec<Cutoff> {
    let available = |series: &Prepared| {
        let n = series.values.len();
        n.saturating_sub((USUAL_HISTORY.0 * first_period).max(USUAL_HISTORY.1).min(n / 2).max(LEAST_HISTORY))
    };
    // Short series leave their share to long ones.
    let mut supplies: Vec<usize> = pool.iter().map(available).collect();
    supplies.sort_unstable();
    let (mut left, mut quota) = (budget, 1);
    for (index, supply) in supplies.iter().enumerate() {
        quota = (left / (supplies.len() - index)).max(1);
        left = left.saturating_sub(quota.min(*supply));
    }
    let mut cutoffs = Vec::new();
    for (index, series) in pool.iter().enumerate() {
        let (n, supply) = (series.values.len(), available(series));
        let count = supply.min(quota);
        let held_back = held_back(n, horizon, pool.len());
        let span = supply.min((2 * count + EXTRA_HORIZONS * horizon).max(4 * held_back)).max(count);
        let mut rng = Rng::new(n as u64, index as u64);
        let first = cutoffs.len();
        for rank in 0..count {
            // Jitter keeps a regular stride from always landing on one phase of the season.
            let position = (rank as f64 + rng.unit()) / count as f64;
            let remaining = 1 + rank + ((span - count) as f64 * position * position) as usize;
            if !series.values[n - remaining - 1].is_nan() {
                let importance = 1.0 / (1.0 + remaining as f64 / (RECENCY * held_back.max(horizon) as f64));
                cutoffs.push(Cutoff { series: index, remaining, held_back, importance });
            }
        }
        let own = &mut cutoffs[first..];
        let total = mean(own.iter().map(|cutoff| cutoff.importance)) * (own.len() as f64).sqrt();
        own.iter_mut().for_each(|cutoff| cutoff.importance /= total);
    }
    cutoffs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::input::Series;

    #[test]
    fn short_series_leave_their_share_and_no_training_target_is_held_back() {
        let values = [vec![1.0; 12], vec![1.0; 500]];
        let pool = values
            .each_ref()
            .map(|values| Prepared::new(Series::new(values), 0, Default::default()).unwrap());
        let cutoffs = choose(1, 5, &pool, 100);
        assert_eq!(
            [0, 1].map(|series| cutoffs.iter().filter(|cutoff| cutoff.series == series).count()),
            [6, 94]
        );
        for cutoff in &cutoffs {
            assert!(cutoff.remaining - Split::Training.reach(cutoff) <= cutoff.held_back);
            assert_eq!(Split::Training.reach(cutoff) == 0, Split::Validation.reach(cutoff) > 0);
        }
    }
}
