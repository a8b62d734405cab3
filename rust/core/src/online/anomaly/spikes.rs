//! The size beyond which a miss is a spike, however many there have been, unless they are common.

use serde::{Deserialize, Serialize};

const REMEMBERED: usize = 4096;
/// The share of events beyond which misses of any size are common, and so no news.
const COMMON: f64 = 0.0075;
/// The limit carries on the growth from this share to `COMMON`, twice over: 7 deviations for normal noise, and far more
/// for a heavy tail.
const ORDINARY: f64 = 0.1;
/// A few misses may show no tail by chance, so it is taken to grow at least as normal noise does.
const LEAST_GROWTH: f64 = 1.55;
/// Misses below this share of the value are only rounding, and set no limit.
const ROUNDING: f64 = 1e-9;
const LEAST_MISSES: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spikes {
    /// A ring of the last misses' sizes.
    sizes: Vec<f64>,
    seen: usize,
    next_measure: usize,
    pub limit: Option<f64>,
}

impl Spikes {
    #[inline(always)]
    pub fn learn(&mut self, miss: f64, y: f64) {
        match self.sizes.get_mut(self.seen % REMEMBERED) {
            Some(slot) => *slot = miss.abs(),
            None => self.sizes.push(miss.abs()),
        }
        self.seen += 1;
        if self.seen >= self.next_measure.max(LEAST_MISSES) {
            self.measure(y.abs());
        }
    }

    fn measure(&mut self, size: f64) {
        self.next_measure = self.seen + self.sizes.len() / 4;
        // The bits of sizes sort as they do.
        let mut sizes: Vec<u64> = self.sizes.iter().map(|size| size.to_bits()).collect();
        let (count, rank) = (sizes.len(), |share: f64| (share * self.sizes.len() as f64) as usize);
        let (_, &mut ordinary, above) =
            sizes.select_nth_unstable(count - 1 - rank(ORDINARY).max(1).min(count - 1));
        let common =
            above.len().checked_sub(1 + rank(COMMON)).map_or(ordinary, |at| *above.select_nth_unstable(at).1);
        let [ordinary, common] = [ordinary, common].map(f64::from_bits);
        let growth = (common / ordinary).max(LEAST_GROWTH);
        self.limit =
            Some(ordinary * growth.powi(3)).filter(|limit| limit.is_finite() && *limit > ROUNDING * size);
    }
}
