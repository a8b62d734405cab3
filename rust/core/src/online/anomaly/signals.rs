//! Ways in which a stream can be unusual, and the range that each has kept to.

use std::array::from_fn;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// The value and its average, the miss, averages of the distance from the baseline, and of the size of the misses.
pub const COUNT: usize = 8;
const VALUE: usize = 0;
pub const MISS: usize = 2;
const RATES: Signals = [1.0, 1.0 / 4.0, 1.0, 1.0 / 4.0, 1.0 / 16.0, 1.0 / 64.0, 1.0 / 16.0, 1.0 / 64.0];
/// Extremes are gathered over up to this many events before they count, so that a ramp is not its own excuse.
const LONGEST_BLOCK: u64 = 16;
/// The window is cut into this many stretches, and each keeps only its extremes.
const STRETCHES: usize = 32;
/// The most extreme stretch is set aside, so that an anomaly does not hide the next. From this many on, two are.
const MANY_STRETCHES: usize = 13;
/// The blocks that count as just now.
const RECENT_BLOCKS: usize = 3;
const CENTRE_RATE: f64 = 0.001;
/// On the short side of a skewed signal, the unit is at least this share of its whole range.
const LEAST_SIDE: f64 = 0.5;
/// And never less than these shares of the values' range and of their size, which are only rounding.
const ROUNDING: [f64; 2] = [1e-7, 1e-12];

pub type Signals = [f64; COUNT];

/// No signal is NaN, so these need not look for one, and become single vector instructions.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The least and the greatest of each signal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Extremes([Signals; 2]);

impl Extremes {
    const NONE: Self = Self([[f64::MAX; COUNT], [f64::MIN; COUNT]]);

    #[inline(always)]
    fn with(self, Self([lows, highs]): Self) -> Self {
        Self([from_fn(|at| lesser(self.0[0][at], lows[at])), from_fn(|at| greater(self.0[1][at], highs[at]))])
    }
}

/// The usual range of each signal, and the unit of an excess below and above it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Range {
    ends: Extremes,
    units: [Signals; 2],
}

impl Range {
    #[inline(always)]
    fn new(ends: Extremes, centres: &Signals) -> Self {
        let [lows, highs] = ends.0;
        let least = ROUNDING[0] * (highs[VALUE] - lows[VALUE]) + ROUNDING[1] * highs[VALUE].abs() + 1e-150;
        let unit = |end: f64, at: usize| {
            greater((end - centres[at]).abs(), greater(LEAST_SIDE * (highs[at] - lows[at]), least))
        };
        Self { ends, units: ends.0.map(|side| from_fn(|at| unit(side[at], at))) }
    }

    /// The mean of the two greatest excesses, since a real change shows in more than one signal.
    #[inline(always)]
    pub fn score(&self, signals: &Signals) -> f64 {
        let ([lows, highs], [below, above]) = (&self.ends.0, &self.units);
        let excesses: Signals = from_fn(|at| {
            greater((lows[at] - signals[at]) / below[at], (signals[at] - highs[at]) / above[at])
        });
        let (first, second) = excesses.into_iter().fold((-1.0_f64, -1.0_f64), |(first, second), excess| {
            (greater(first, excess), greater(second, lesser(first, excess)))
        });
        let tamed = |excess: f64| if excess > 1.0 { 1.0 + lesser(excess, f64::MAX).ln() } else { excess };
        (tamed(first) + tamed(second)) / 2.0
    }

    /// The values of one signal that exceed its range by at most `excess`.
    #[inline(always)]
    pub fn allowed(&self, signal: usize, excess: f64) -> [f64; 2] {
        [
            self.ends.0[0][signal] - excess * self.units[0][signal],
            self.ends.0[1][signal] + excess * self.units[1][signal],
        ]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Norms {
    pub events: u64,
    /// The events of a block, and the blocks of a stretch.
    sizes: (u64, u64),
    /// The events of the growing block.
    in_block: u64,
    signals: Signals,
    centres: Signals,
    block: Extremes,
    recent: VecDeque<Extremes>,
    /// The last is still growing.
    stretches: VecDeque<Extremes>,
    /// Of the stretches before it: the extremes of the rank that counts, and of the rank beyond that.
    ranked: [Extremes; 2],
    /// Known after the first block.
    pub usual: Option<Range>,
}

impl Norms {
    /// It remembers about `window` events.
    pub fn new(window: u64) -> Self {
        let stretch = window.div_ceil(STRETCHES as u64);
        let block = stretch.min(LONGEST_BLOCK);
        let (signals, centres, recent, stretches) = Default::default();
        Self {
            events: 0,
            sizes: (block, (stretch + block / 2) / block),
            in_block: 0,
            signals,
            centres,
            block: Extremes::NONE,
            recent,
            stretches,
            ranked: [Extremes::NONE; 2],
            usual: None,
        }
    }

    /// The signals as they would be after this value.
    #[inline(always)]
    pub fn after(&self, y: f64, [forecast, baseline]: [f64; 2]) -> Signals {
        let (miss, distance, young) = (y - forecast, y - baseline, ((self.events + 1) as f64).recip());
        let inputs = [y, y, miss, distance, distance, distance, miss.abs(), miss.abs()];
        from_fn(|at| {
            let rate = greater(RATES[at], young);
            (1.0 - rate) * self.signals[at] + rate * inputs[at]
        })
    }

    /// The usual range, widened by all that has just happened.
    pub fn lately(&self) -> Option<Range> {
        let ends =
            self.recent.iter().fold(self.usual?.ends.with(self.block), |ends, &block| ends.with(block));
        Some(Range::new(ends, &self.centres))
    }

    #[inline(always)]
    pub fn learn(&mut self, signals: Signals) {
        self.events += 1;
        let rate = (self.events as f64).recip().max(CENTRE_RATE);
        self.centres = from_fn(|at| self.centres[at] + rate * (signals[at] - self.centres[at]));
        (self.signals, self.block) = (signals, self.block.with(Extremes([signals; 2])));
        self.in_block += 1;
        if self.in_block >= self.sizes.0 {
            self.in_block = 0;
            self.end_block();
        }
    }

    #[inline(always)]
    fn end_block(&mut self) {
        let block = std::mem::replace(&mut self.block, Extremes::NONE);
        self.recent.truncate(RECENT_BLOCKS - 1);
        self.recent.push_front(block);
        if (self.events / self.sizes.0).wrapping_sub(1).is_multiple_of(self.sizes.1) {
            self.stretches.drain(..self.stretches.len().saturating_sub(STRETCHES - 1));
            self.rank();
            self.stretches.push_back(Extremes::NONE);
        }
        let Some(stretch) = self.stretches.back_mut() else { return };
        *stretch = stretch.with(block);
        // The growing stretch moves the extreme of that rank as far as the one beyond it.
        let [[lows, highs], [lowest, highest], [own_lows, own_highs]] =
            [self.ranked[0].0, self.ranked[1].0, stretch.0];
        let ends = [
            from_fn(|at| lesser(greater(own_lows[at], lowest[at]), lows[at])),
            from_fn(|at| greater(lesser(own_highs[at], highest[at]), highs[at])),
        ];
        self.usual = Some(Range::new(Extremes(ends), &self.centres));
    }

    #[inline(always)]
    fn rank(&mut self) {
        let set_aside =
            usize::from(!self.stretches.is_empty()) + usize::from(self.stretches.len() >= MANY_STRETCHES);
        // Beyond the first rank lies everything.
        let mut ranks = [
            Extremes([Extremes::NONE.0[1], Extremes::NONE.0[0]]),
            Extremes::NONE,
            Extremes::NONE,
            Extremes::NONE,
        ];
        for &(mut stretch) in &self.stretches {
            for kept in &mut ranks[1..] {
                let inner = [
                    from_fn(|at| greater(kept.0[0][at], stretch.0[0][at])),
                    from_fn(|at| lesser(kept.0[1][at], stretch.0[1][at])),
                ];
                (*kept, stretch) = (kept.with(stretch), Extremes(inner));
            }
        }
        self.ranked = [ranks[set_aside + 1], ranks[set_aside]];
    }

    pub fn is_whole(&self) -> bool {
        self.stretches.len() <= STRETCHES && self.sizes.0 > 0
    }
}
