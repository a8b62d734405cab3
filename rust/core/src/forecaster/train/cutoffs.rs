//! Which past origins training uses, and which of their targets are held back.

use crate::forecaster::input::Prepared;
use crate::random::Rng;
use crate::stats::mean;

/// An origin this many horizons before the end counts half as much as the last.
const RECENCY: f64 = 4.0;
/// An origin has two cycles and six values before it, or else half of the series, and always four values.
const USUAL_HISTORY: (usize, usize) = (2, 6);
const LEAST_HISTORY: usize = 4;
/// With few series, several horizons of each are held back, to have this many in all.
const WANTED_WINDOWS: usize = 64;
/// A series' origins reach back twice their number, and this many horizons more.
const EXTRA_HORIZONS: usize = 8;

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
    /// Its series, and how many values come before it.
    pub fn cut<'a>(&self, pool: &'a [Prepared]) -> (&'a Prepared<'a>, usize) {
        (&pool[self.series], pool[self.series].values.len() - self.remaining)
    }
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
    let windows = WANTED_WINDOWS.div_ceil(pool.len().max(1));
    let mut cutoffs = Vec::new();
    for (index, series) in pool.iter().enumerate() {
        let (n, supply) = (series.values.len(), available(series));
        let count = supply.min(quota);
        let span = supply.min(2 * count + EXTRA_HORIZONS * horizon).max(count);
        let held_back = (horizon * windows).min(n / 4).min(span / 3).max(1);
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
        let pool = values.each_ref().map(|values| Prepared::new(Series::new(values), 0).unwrap());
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
