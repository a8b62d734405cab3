//! Patterns too fine for the regression, or so sharp that it took them for outliers: a shrunk mean for each phase, day of the month or day of the year.

use super::terms::{Component, Cycle};
use crate::forecaster::input::Moment;

/// A phase whose mean is this many standard errors from zero stands out by itself, as Christmas does.
const STANDS_OUT: f32 = 3.5;
/// A phase's own scatter and the common one count alike at this many cycles.
const PRIOR_CYCLES: f32 = 2.0;
/// What the phases have in common is measured on departures up to this many deviations.
const ORDINARY: f32 = 4.0;
/// The level is the mean of at least this many steps on each side.
const LEAST_REACH: usize = 14;

pub struct Profile {
    pub cycle: Cycle,
    values: Vec<f32>,
}

fn phase(cycle: Cycle, moment: &Moment) -> usize {
    match cycle {
        Cycle::Steps(period) => (moment.index % period as u64) as usize,
        Cycle::Month if moment.day_of_month + 1 == moment.month_length => 31,
        Cycle::Month => moment.day_of_month.into(),
        _ => moment.day_of_year.into(),
    }
}

/// The mean of the `2·reach + 1` values nearest to each, continued in a straight line at the end.
pub fn moving_mean(values: &[f32], reach: usize) -> Vec<f32> {
    let width = (2 * reach + 1).min(values.len());
    let (mut sum, share) =
        (values[..width].iter().map(|&value| f64::from(value)).sum::<f64>(), 1.0 / width as f64);
    let mut means = Vec::with_capacity(values.len());
    means.resize((reach + 1).min(values.len()), (sum * share) as f32);
    for (oldest, newest) in values.iter().zip(&values[width..]) {
        sum += f64::from(newest - oldest);
        means.push((sum * share) as f32);
    }
    let (last, run) = (means.len() - 1, width.min(means.len().saturating_sub(reach + 1)));
    let slope = (means[last] - means[last - run]) / run.max(width / 2).max(1) as f32;
    means.extend((1..values.len() - last).map(|step| (sum * share) as f32 + slope * step as f32));
    means
}

impl Profile {
    /// From the residuals at `moments`, the same without outliers, and their noise. `None` if nothing shows.
    pub fn estimate(
        cycle: Cycle,
        moments: &[Moment],
        residuals: &[f32],
        clean: &[f32],
        noise: f32,
    ) -> Option<Self> {
        let (phases, reach) = match cycle {
            Cycle::Steps(period) => (period, (period / 2).max(LEAST_REACH / 2)),
            Cycle::Month => (32, LEAST_REACH),
            _ => (366, LEAST_REACH),
        };
        #[derive(Clone, Copy, Default)]
        struct Sums {
            count: f32,
            plain: [f32; 2],
            ordinary: [f32; 2],
        }
        let mut all = vec![Sums::default(); phases];
        for ((moment, residual), level) in moments.iter().zip(residuals).zip(moving_mean(clean, reach)) {
            let (sums, departure) =
                (&mut all[phase(cycle, moment)], ((residual - level) / noise).clamp(-1e6, 1e6));
            let ordinary = departure.clamp(-ORDINARY, ORDINARY);
            sums.count += 1.0;
            sums.plain = [sums.plain[0] + departure, sums.plain[1] + departure * departure];
            sums.ordinary = [sums.ordinary[0] + ordinary, sums.ordinary[1] + ordinary * ordinary];
        }
        // Products of values from different cycles measure the pattern's variance, whatever the noise.
        let total = |term: fn(&Sums) -> f32| all.iter().map(term).sum::<f32>();
        let pairs = total(|sums| sums.count * (sums.count - 1.0));
        if pairs == 0.0 {
            return None;
        }
        let (shared, square) = (
            total(|sums| sums.ordinary[0].powi(2) - sums.ordinary[1]) / pairs,
            total(|sums| sums.ordinary[1]) / moments.len() as f32,
        );
        let (scatter, pattern) =
            ((square - shared).max(0.05), (shared - 2.0 * square * (2.0 / pairs).sqrt()).max(0.0));
        let shrunk = |sums: &Sums| {
            let mean = sums.plain[0] / sums.count.max(1.0);
            let own = (sums.plain[1] - mean * sums.plain[0]).max(0.0);
            let error = (own + PRIOR_CYCLES * scatter) / (sums.count - 1.0 + PRIOR_CYCLES) / sums.count;
            let variance = match sums.count {
                0.0 => return 0.0,
                1.0 => return noise * sums.ordinary[0] * pattern / (pattern + scatter),
                _ => pattern + (mean * mean - STANDS_OUT.powi(2) * error).max(0.0),
            };
            noise * mean * variance / (variance + error)
        };
        let values: Vec<f32> = all.iter().map(shrunk).collect();
        values.iter().any(|value| *value != 0.0).then_some(Self { cycle, values })
    }

    #[inline]
    pub fn at(&self, moment: &Moment) -> f32 {
        self.values[phase(self.cycle, moment)]
    }

    pub fn component(&self) -> Component {
        if matches!(self.cycle, Cycle::Steps(_)) { Component::Cycles } else { Component::Calendar }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::input::{Axis, Frequency, Time};
    use crate::random::Rng;

    #[test]
    fn a_peak_of_every_cycle_is_kept_and_one_of_a_single_cycle_is_not() {
        let moments = Axis::new(Frequency::default(), Time::default(), 0).moments(0..300);
        let mut rng = Rng::new(0, 0);
        let clean: Vec<f32> = (0..300).map(|_| 1.7 * rng.signed() as f32).collect();
        let mut residuals = clean.clone();
        [7, 107, 207, 150].into_iter().for_each(|t| residuals[t] += 20.0);
        let profile = Profile::estimate(Cycle::Steps(100), &moments, &residuals, &clean, 1.0).unwrap();
        assert!((profile.at(&moments[7]) - 20.0).abs() < 1.5 && profile.at(&moments[50]).abs() < 0.1);
    }
}
