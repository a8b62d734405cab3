//! What each regressor is, which a fit settles, and its values in one series' own scale.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Prepared;
use crate::stats::{mean, median};

/// A column with this share of positive values, such as a price, acts in proportion to its usual value.
const MOSTLY_POSITIVE: f64 = 0.9;
/// Further from its usual value, in standard deviations, a regressor does no more.
const MAX_DEVIATION: f64 = 5.0;
/// A series' own spread and the panel's count alike at this many values.
const PRIOR_VALUES: f64 = 6.0;
/// The most values of each series that a fit looks at.
const SURVEYED: usize = 2048;

/// One column of regressors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Regressor {
    /// 0 or 1.
    Flag,
    /// The codes of this many categories. 0 is the baseline.
    Category(usize),
    Number {
        /// Whether series share its effect as an elasticity, and not for each unit. `None` leaves that to each series.
        relative: Option<bool>,
        /// The panel's typical mean, and its typical spread within a series, in those terms. Zero if unknown.
        usual: f64,
        spread: f64,
    },
}

/// The mean and the standard deviation, with a few wild values drawn in.
fn location(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let within = |low: f64, high: f64| {
        let centre = mean(values.clone().map(|x| x.max(low).min(high)));
        (centre, mean(values.clone().map(|x| (x.max(low).min(high) - centre).powi(2))).sqrt())
    };
    let (centre, deviation) = within(-1e150, 1e150);
    let (centre, deviation) = within(centre - 3.0 * deviation, centre + 3.0 * deviation);
    (centre, if deviation > 1e-12 * centre.abs() { deviation } else { 0.0 })
}

impl Regressor {
    /// 0 unless it is categorical.
    pub fn categories(&self) -> usize {
        if let Self::Category(count) = self { *count } else { 0 }
    }

    /// Looks at `column` across the pool. `categories` is 0 for a numeric one.
    pub fn survey(column: usize, categories: usize, pool: &[Prepared]) -> Self {
        if categories > 0 {
            return Self::Category(categories);
        }
        let recent = |series: &Prepared| series.values.len().saturating_sub(SURVEYED)..series.values.len();
        let own: Vec<Vec<f64>> = pool
            .iter()
            .map(|series| series.regressor(column, recent(series)).filter(|x| x.is_finite()).collect())
            .collect();
        if own.iter().flatten().all(|&x| x == 0.0 || x == 1.0) {
            return Self::Flag;
        }
        let signs = own.iter().flatten().map(|&x| f64::from(x > 0.0));
        let relative = mean(signs) >= MOSTLY_POSITIVE && own.iter().flatten().all(|&x| x >= 0.0);
        let locations: Vec<_> =
            own.iter().filter(|x| !x.is_empty()).map(|x| location(x.iter().copied())).collect();
        let spreads = locations
            .iter()
            .map(|&(centre, deviation)| if relative { deviation / centre } else { deviation });
        let spread = median(&mut spreads.filter(|spread| *spread > 0.0).collect::<Vec<_>>());
        let usual = median(&mut locations.iter().map(|location| location.0).collect::<Vec<_>>());
        Self::Number { relative: Some(relative), usual, spread }
    }
}

/// One regressor of one series, over a range of its steps.
pub struct Scaled {
    /// The step of the first entry.
    pub first: usize,
    /// A number in standard deviations from its mean, a flag, or a category's code. 0 is as usual.
    pub values: Vec<f32>,
    /// The smoothed values before each step.
    pub carryover: Vec<f32>,
    /// What 1 of `values` is, in the unit that series share.
    pub unit: f32,
    /// How far the series' mean is from the panel's, in that unit.
    pub offset: f32,
}

impl Scaled {
    /// Only the steps `past` set the scale. The newest value has the weight `carry` in the carryover.
    pub fn new(
        kind: Regressor,
        series: &Prepared,
        column: usize,
        steps: Range<usize>,
        past: Range<usize>,
        carry: f32,
    ) -> Self {
        let (mut centre, mut deviation, mut limit, mut unit, mut offset) =
            (0.0, 1.0, MAX_DEVIATION, 1.0, 0.0);
        match kind {
            Regressor::Flag => {}
            Regressor::Category(count) => limit = count as f64,
            Regressor::Number { relative, usual, spread } => {
                let past: Vec<f64> = series.regressor(column, past).filter(|x| x.is_finite()).collect();
                (centre, deviation) =
                    if past.is_empty() { (usual, 0.0) } else { location(past.iter().copied()) };
                let relative = relative.unwrap_or_else(|| past.iter().all(|&x| x > 0.0)) && centre > 0.0;
                let shared_unit = if relative { centre } else { 1.0 };
                let own = past.len() as f64 / (past.len() as f64 + PRIOR_VALUES);
                if spread > 0.0 {
                    deviation = (deviation * own.sqrt()).hypot(spread * shared_unit * (1.0 - own));
                }
                unit = deviation / shared_unit;
                offset = if relative && usual > 0.0 { (centre / usual).ln() } else { centre - usual };
            }
        }
        let scaled = |x: f64| {
            Some((x - centre) / deviation)
                .filter(|z| z.is_finite())
                .map_or(0.0, |z| z.clamp(-limit, limit) as f32)
        };
        let values: Vec<f32> = series.regressor(column, steps.clone()).map(scaled).collect();
        let mut level = 0.0;
        let carried = |&value: &f32| {
            // Flushing keeps a fading flag from becoming subnormal, and out of the sparse rows.
            let next =
                Some(level + carry * (value - level)).filter(|next: &f32| next.abs() > 1e-3).unwrap_or(0.0);
            std::mem::replace(&mut level, next)
        };
        let carryover = values.iter().map(carried).collect();
        Self {
            first: steps.start,
            values,
            carryover,
            unit: (unit as f32).clamp(1e-15, 1e15),
            offset: offset as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::input::{Frequency, Series};

    #[test]
    fn one_zero_does_not_change_a_prices_unit() {
        let scaled = [1e-9, 0.0].map(|closed| {
            let prices: Vec<f64> =
                (0..20).map(|t| if t == 3 { closed } else { 5.0 + f64::from(t % 3) }).collect();
            let series = Series { regressors: &prices, ..Series::new(&[1.0; 20]) };
            let pool = [Prepared::new(series, 1, Frequency::default()).unwrap()];
            Scaled::new(Regressor::survey(0, 0, &pool), &pool[0], 0, 0..22, 0..20, 1.0)
        });
        assert!((scaled[0].unit - scaled[1].unit).abs() < 1e-6 && scaled[0].unit < 0.3);
        assert_eq!((scaled[0].carryover[4], scaled[0].values[21]), (scaled[0].values[3], 0.0));
    }
}
