//! A distribution as its quantiles at fixed probabilities, with straight lines in the log-odds between and beyond.

pub const KNOTS: usize = 17;
pub const MEDIAN: usize = KNOTS / 2;
pub const PROBABILITIES: [f32; KNOTS] =
    [0.001, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.999];

/// The knot at 90%, above which the tail is no heavier than that of a Pareto distribution with this index.
pub const TAIL_KNOT: usize = 12;
const TAIL_INDEX: f64 = 3.0;

fn log_odds(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

/// Where a probability lies among the knots.
#[derive(Clone, Copy)]
pub struct Place {
    below: usize,
    share: f64,
    /// The most times that of the [`TAIL_KNOT`] that its quantile may be.
    pub tail_ratio: f64,
}

impl Place {
    pub fn of(probability: f64) -> Self {
        let below = PROBABILITIES[1..KNOTS - 1].partition_point(|&knot| f64::from(knot) <= probability);
        let [low, high] = [below, below + 1].map(|knot| log_odds(PROBABILITIES[knot].into()));
        let rarity = (1.0 - f64::from(PROBABILITIES[TAIL_KNOT])) / (1.0 - probability);
        Self {
            below,
            share: (log_odds(probability) - low) / (high - low),
            tail_ratio: rarity.max(1.0).powf(TAIL_INDEX.recip()),
        }
    }

    #[inline]
    pub fn quantile(self, knots: &[f64; KNOTS]) -> f64 {
        knots[self.below] + self.share * (knots[self.below + 1] - knots[self.below])
    }
}

/// The mean of `value` of the distribution, by Simpson's rule between the knots.
pub fn mean(knots: &[f64; KNOTS], value: impl Fn(f64) -> f64) -> f64 {
    static MIDDLES: std::sync::LazyLock<Vec<Place>> = std::sync::LazyLock::new(|| {
        PROBABILITIES.windows(2).map(|pair| Place::of(pair[0].midpoint(pair[1]).into())).collect()
    });
    let values = knots.map(&value);
    let between = MIDDLES.iter().enumerate().map(|(knot, middle)| {
        f64::from(PROBABILITIES[knot + 1] - PROBABILITIES[knot])
            * (values[knot] + 4.0 * value(middle.quantile(knots)) + values[knot + 1])
            / 6.0
    });
    between.sum::<f64>() + f64::from(PROBABILITIES[0]) * (values[0] + values[KNOTS - 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logistic_distribution_is_exact_and_its_exponential_has_the_right_mean() {
        let knots = PROBABILITIES.map(|probability| 0.3 * log_odds(probability.into()));
        for probability in [1e-5, 0.07, 0.5, 0.9999] {
            assert!((Place::of(probability).quantile(&knots) - 0.3 * log_odds(probability)).abs() < 1e-9);
        }
        let angle = 0.3 * std::f64::consts::PI;
        assert!((mean(&knots, f64::exp) / (angle / angle.sin()) - 1.0).abs() < 0.005);
    }
}
