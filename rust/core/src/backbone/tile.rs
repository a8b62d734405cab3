//! Series laid across lanes, so that one load reads a time step of them all.

use crate::simd::lanes::Lanes;

/// The series in each lane, and how far they run.
pub trait Rows<V: Lanes> {
    /// Every lane's value at step `t`; arbitrary in lanes that are shorter.
    fn at(&self, t: usize) -> V;
    fn lengths(&self) -> V;
    /// The steps that every lane has, and that any lane has.
    fn span(&self) -> (usize, usize);
}

/// Runs `$body` for each step from `$from`. In it, `$keep!(new, old)` is `new` in the lanes that have
/// that step, and costs nothing while they all do.
macro_rules! for_each_step {
    ($rows:expr, $t:ident in $from:literal.., $keep:ident, $body:block) => {
        let (shortest, longest) = $rows.span();
        for $t in $from..shortest {
            macro_rules! $keep {
                ($new:expr, $old:expr) => {
                    $new
                };
            }
            $body
        }
        let lengths = $rows.lengths();
        let mut step = lengths.splat(shortest as f64);
        for $t in shortest..longest {
            let live = step.lt(lengths);
            macro_rules! $keep {
                ($new:expr, $old:expr) => {
                    Lanes::select(live, $new, $old)
                };
            }
            $body
            step = step + step.splat(1.0);
        }
    };
}
pub(super) use for_each_step;

/// One series, read in place into every lane.
pub struct Repeated<'a, V>(pub &'a [f64], pub V);

impl<V: Lanes> Rows<V> for Repeated<'_, V> {
    #[inline(always)]
    fn at(&self, t: usize) -> V {
        self.1.splat(self.0[t])
    }
    #[inline(always)]
    fn lengths(&self) -> V {
        self.1.splat(self.0.len() as f64)
    }
    #[inline(always)]
    fn span(&self) -> (usize, usize) {
        (self.0.len(), self.0.len())
    }
}

/// A different series in each lane.
pub struct Tile<V> {
    rows: Vec<V>,
    lengths: V,
    counts: Vec<usize>,
    span: (usize, usize),
}

impl<V: Lanes> Tile<V> {
    #[inline(always)]
    pub fn new(zero: V) -> Self {
        Self { rows: Vec::new(), lengths: zero, counts: vec![0; V::LEN], span: (0, 0) }
    }

    /// Puts `series` in `lane`; an empty one frees the lane. Call [`measure`](Self::measure) afterwards.
    #[inline(always)]
    pub fn put(&mut self, lane: usize, series: &[f64]) {
        if self.rows.len() < series.len() {
            self.rows.resize(series.len(), self.lengths.splat(0.0));
        }
        for (row, &value) in self.rows.iter_mut().zip(series) {
            row.set(lane, value);
        }
        self.lengths.set(lane, series.len() as f64);
        self.counts[lane] = series.len();
    }

    #[inline(always)]
    pub fn measure(&mut self) {
        let used = self.counts.iter().copied().filter(|&count| count > 0);
        self.span = (used.clone().min().unwrap_or(0), used.max().unwrap_or(0));
    }

    /// Replaces every lane's series.
    #[inline(always)]
    pub fn fill<'a>(&mut self, mut series: impl Iterator<Item = &'a [f64]>) {
        for lane in 0..V::LEN {
            self.put(lane, series.next().unwrap_or_default());
        }
        self.measure();
    }
}

impl<V: Lanes> Rows<V> for Tile<V> {
    #[inline(always)]
    fn at(&self, t: usize) -> V {
        self.rows[t]
    }
    #[inline(always)]
    fn lengths(&self) -> V {
        self.lengths
    }
    #[inline(always)]
    fn span(&self) -> (usize, usize) {
        self.span
    }
}
