//! What the next value should be: a seasonal profile, and levels that follow at several rates.
//!
//! There is no trend, and each part moves by a share of its own miss, so it is stable for any season.

use serde::{Deserialize, Serialize};

/// The first is the baseline, against which lasting changes show.
const LEVEL_RATES: [f64; 4] = [0.01, 0.06, 0.25, 0.8];
/// The levels' errors and the usual miss are averaged at this rate.
const ERROR_RATE: f64 = 0.005;
/// What the profile learns of a miss, once it has had a few cycles.
const PROFILE_RATE: f64 = 0.15;
/// From this period on, a quicker level would take the season for its own.
const LONG_PERIOD: usize = 50;
/// A miss teaches the profile no more than this many usual ones, so an anomaly does not return a cycle later.
const TAUGHT_MISSES: f64 = 4.0;
/// In choosing among levels, a miss counts as at most this many usual ones.
const COUNTED_MISSES: f64 = 12.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expectation {
    /// For each phase: its effect, and how often it was seen.
    profile: Vec<(f64, u32)>,
    levels: [f64; 4],
    errors: [f64; 4],
    usual_miss: f64,
    learned: u64,
}

impl Expectation {
    pub fn new(period: usize) -> Self {
        Self {
            profile: vec![(0.0, 0); period],
            levels: [0.0; 4],
            errors: [0.0; 4],
            usual_miss: 0.0,
            learned: 0,
        }
    }

    pub fn period(&self) -> usize {
        self.profile.len()
    }

    /// The forecast and the baseline, once this phase has been seen.
    #[inline(always)]
    pub fn at(&self, phase: usize) -> Option<[f64; 2]> {
        let (effect, visits) = self.profile[phase];
        let best = (1..4).fold(0, |best, at| if self.errors[at] < self.errors[best] { at } else { best });
        (visits > 0).then(|| [effect + self.levels[best], effect + self.levels[0]])
    }

    #[inline(always)]
    pub fn learn(&mut self, phase: usize, y: f64) {
        let (period, expected) = (self.period(), self.at(phase));
        let (effect, visits) = &mut self.profile[phase];
        *visits = visits.saturating_add(1);
        let Some([forecast, _]) = expected else {
            *effect = y - self.levels[1];
            return;
        };
        self.learned += 1;
        let (misses, young) = (self.levels.map(|level| y - *effect - level), (self.learned as f64).recip());
        let unit = if self.usual_miss > 0.0 && self.learned > 10 { self.usual_miss } else { f64::INFINITY };
        let (rate, most) = (young.max(ERROR_RATE), COUNTED_MISSES * unit);
        self.usual_miss += rate * ((y - forecast).abs().min(most) - self.usual_miss);
        for (at, miss) in misses.into_iter().enumerate() {
            self.errors[at] += rate * (miss.abs().min(most) - self.errors[at]);
            self.levels[at] += LEVEL_RATES[at].max(young / 2.0) * miss;
        }
        if period > 1 {
            let most = if *visits > 3 { TAUGHT_MISSES * unit } else { f64::INFINITY };
            let miss = misses[usize::from(period < LONG_PERIOD)].clamp(-most, most);
            *effect += PROFILE_RATE.max(f64::from(*visits).recip()) * miss;
        }
    }
}
