//! Splits a value into what the level, the seasons, the effects and the correctors give it.

use super::adjust::{Adjuster, Adjustment, Part};
use super::model::Model;

/// Which tables a value is split into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Breakdown {
    /// `backbone`, `season`, `correction` and `regressors`, which add up to it.
    Summary,
    /// `trend`, each [`Part`] and `correction`, which add up to it.
    Detail,
    /// `plain`: the value without what only this series is told, which a sum of series cannot be.
    Plain {
        /// Whether every series has the same holidays.
        shares_holidays: bool,
    },
}

impl Model {
    /// An adjuster that tells as much as the breakdown needs.
    pub(super) fn adjuster_for(&self, breakdown: Option<Breakdown>) -> Adjuster<'_> {
        match breakdown {
            None | Some(Breakdown::Summary) => self.adjuster(),
            _ => self.adjuster().with_detail(),
        }
    }
}

impl Breakdown {
    pub(super) fn names(self, adjuster: &Adjuster) -> Vec<String> {
        match self {
            Self::Summary => ["backbone", "season", "correction", "regressors"].map(String::from).into(),
            Self::Detail => {
                let parts = adjuster.parts.iter().map(|part| part.name());
                ["trend".into()].into_iter().chain(parts).chain(["correction".into()]).collect()
            }
            Self::Plain { .. } => vec!["plain".into()],
        }
    }

    /// Calls `take` with each table's share of `value`, at a step `t` where the backbone has `level`.
    pub(super) fn split(
        self,
        adjustment: &Adjustment,
        t: usize,
        level: f64,
        value: f64,
        mut take: impl FnMut(f64),
    ) {
        let (transform, effects, restored) =
            (&adjustment.transform, adjustment.at(t), adjustment.restore(level, t));
        let parts = adjustment.detail.iter().map(|(part, own)| (*part, f64::from(own[t - adjustment.first])));
        match self {
            Self::Summary => {
                let regressors = f64::from(effects.parts[3]);
                let seasonal = transform.shift(level, f64::from(effects.total()) - regressors);
                let plain = transform.shift(value, -regressors);
                [level, seasonal - level, plain - seasonal, value - plain].into_iter().for_each(take);
            }
            Self::Detail => {
                // Effects multiply, so what they do together is shared out in proportion, which needs no order.
                let total = f64::from(effects.total());
                let total = if total.abs() < 1e-6 { 1e-6 } else { total };
                let (gain, mut left) = ((transform.shift(level, total) - level) / total, value - level);
                take(level);
                for (_, effect) in parts {
                    take(gain * effect);
                    left -= gain * effect;
                }
                take(left);
            }
            Self::Plain { shares_holidays } => {
                let is_own = |part: Part| match part {
                    Part::Holidays => !shares_holidays,
                    _ => matches!(part, Part::Events | Part::Regressor(_)),
                };
                let own: f64 = parts.filter(|part| is_own(part.0)).map(|part| part.1).sum();
                // Undoing a drop by a ratio would blow up the noise, as on a closed day.
                let plain = if own < 0.0 {
                    value + transform.shift(restored, -own) - restored
                } else {
                    transform.shift(value, -own)
                };
                take(if transform.has_floor && value >= 0.0 { plain.max(0.0) } else { plain });
            }
        }
    }
}
