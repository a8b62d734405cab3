//! Makes forecasts level off toward a bound.

/// Leaves a value alone within the range that the series has had, and bends it toward the bound beyond that.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub limits: [f64; 2],
    pub seen: (f64, f64),
}

impl Bounds {
    /// It never changes the order of two values, so it serves quantiles too. From its middle on, logistic growth
    /// is this curve of a straight line.
    #[inline]
    pub fn bend(&self, value: f64) -> f64 {
        let toward = |edge: f64, limit: f64| match limit - edge {
            0.0 => limit,
            room => edge + room * ((value - edge) / room).tanh(),
        };
        match self.limits {
            [_, high] if value > self.seen.1 && high.is_finite() => toward(self.seen.1.min(high), high),
            [low, _] if value < self.seen.0 && low.is_finite() => toward(self.seen.0.max(low), low),
            _ => value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_order_and_stay_within() {
        let bounds = Bounds { limits: [0.0, 10.0], seen: (0.0, 6.0) };
        let bent = [-3.0, 2.0, 6.1, 9.0, 1e9].map(|value| bounds.bend(value));
        assert!(bent.is_sorted() && (bent[0], bent[1], bent[4]) == (0.0, 2.0, 10.0));
        assert!((bent[2] - 6.1).abs() < 1e-3);
    }
}
