//! Joint draws of a forecast's steps: a Gaussian copula over each step's own distribution.

use std::sync::LazyLock;

use super::dependence::{Dependence, PERSISTENCE, STATES};
use super::marginal::Marginal;
use crate::random::Rng;
use crate::simd::dispatch;
use crate::stats::normal_score;

/// The paths behind a total's quantiles. They err by about a twentieth of its standard deviation at 95%.
const TOTAL_PATHS: usize = 2048;

/// The distribution of one series' path.
pub struct Process {
    /// For each step, in units of `unit`.
    pub marginals: Vec<Marginal>,
    pub dependence: Dependence,
    pub unit: f64,
    /// The least and the greatest value.
    pub limits: [f64; 2],
    /// Whether values are rounded.
    pub is_whole: bool,
}

/// The shocks of the paths behind every series' total. Being the same for all, they cost nothing to draw, and two
/// what-ifs differ only by what was changed. Each step has one from each stratum, so its own quantiles are exact.
pub struct SharedShocks(Vec<f32>);

impl SharedShocks {
    pub fn new(steps: usize) -> Self {
        static STRATA: LazyLock<Vec<f32>> = LazyLock::new(|| {
            (0..TOTAL_PATHS)
                .map(|path| normal_score((path as f64 + 0.5) / TOTAL_PATHS as f64) as f32)
                .collect()
        });
        let (mut shocks, mut rng) = (STRATA.repeat(steps), Rng::new(0, 0));
        shocks.chunks_mut(TOTAL_PATHS).for_each(|step| rng.shuffle(step));
        Self(shocks)
    }
}

impl Process {
    /// For each step, has `shock` fill a shock for each path, and passes their values to `take`.
    fn run(
        &self,
        paths: usize,
        mut shock: impl FnMut(usize, &mut [f32]),
        mut take: impl FnMut(usize, &[f64]),
    ) {
        let (mut scores, mut values) = (vec![0.0; paths], vec![0.0; paths]);
        let mut states: [Vec<f32>; STATES] = std::array::from_fn(|_| vec![0.0; paths]);
        let [low, high] =
            if self.is_whole { [self.limits[0].ceil(), self.limits[1].floor()] } else { self.limits };
        for (step, (marginal, transition)) in
            self.marginals.iter().zip(self.dependence.transitions()).enumerate()
        {
            shock(step, &mut scores);
            dispatch!(_simd => {
                let [quick, slow, lasting] = &mut states;
                for (((score, quick), slow), lasting) in scores.iter_mut().zip(quick).zip(slow).zip(lasting) {
                    let shock = *score;
                    *score = (*quick + *slow + *lasting + transition.own * shock) * transition.precision;
                    for (state, value) in [quick, slow, lasting].into_iter().enumerate() {
                        *value = PERSISTENCE[state] as f32 * (*value + transition.gains[state] * shock);
                    }
                }
                for (value, &score) in values.iter_mut().zip(&scores) {
                    let exact = marginal.at(score) * self.unit;
                    *value = if self.is_whole { exact.round_ties_even() } else { exact }.max(low).min(high);
                }
            });
            take(step, &values);
        }
    }

    /// Fills a table of steps × paths.
    pub fn sample(&self, rng: &mut Rng, table: &mut [f64]) {
        let paths = table.len() / self.marginals.len();
        self.run(
            paths,
            |_, shocks| shocks.fill_with(|| rng.normal() as f32),
            |step, values| table[step * paths..][..paths].copy_from_slice(values),
        );
    }

    /// The quantiles of the sum over all steps.
    pub fn total_quantiles(&self, shocks: &SharedShocks, probabilities: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; TOTAL_PATHS];
        self.run(
            TOTAL_PATHS,
            |step, own| own.copy_from_slice(&shocks.0[step * TOTAL_PATHS..][..TOTAL_PATHS]),
            |_, values| totals.iter_mut().zip(values).for_each(|(total, value)| *total += value),
        );
        let quantile = |probability: &f64| {
            let rank = ((probability * TOTAL_PATHS as f64) as usize).min(TOTAL_PATHS - 1);
            totals.select_nth_unstable_by(rank, f64::total_cmp).1.clamp(f64::MIN, f64::MAX)
        };
        probabilities.iter().map(quantile).collect()
    }
}
