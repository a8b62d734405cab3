//! The inputs that training saw. A network's output on others means nothing.

use serde::{Deserialize, Serialize};

use crate::nn::Table;

/// The distance from the box of training's features at which a correction is halved. Features are squashed,
/// so 1 is a factor of about e.
const HALVING_DISTANCE: f32 = 2.0;

/// The least and the greatest value of each feature. With none, every row is trusted.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Support(Vec<[f32; 2]>);

impl Support {
    pub fn of(features: &Table, rows: &[usize]) -> Self {
        let mut bounds: Vec<_> =
            rows.first().map_or(&[][..], |&row| features.row(row)).iter().map(|&value| [value; 2]).collect();
        for &row in rows {
            for ([low, high], &value) in bounds.iter_mut().zip(features.row(row)) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        Self(bounds)
    }

    /// The share of a correction to apply: 1 inside the box, and falling fast outside it.
    pub fn trust(&self, features: &[f32]) -> f32 {
        let beyond =
            self.0.iter().zip(features).map(|([low, high], value)| (low - value).max(value - high).max(0.0));
        let squared_distance: f32 = beyond.map(|distance| (distance / HALVING_DISTANCE).powi(2)).sum();
        1.0 / (1.0 + squared_distance * squared_distance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_is_whole_inside_and_gone_far_outside() {
        let mut features = Table::zeros(2, 2);
        features
            .rows_mut()
            .zip([[-1.0, 0.0], [1.0, 2.0]])
            .for_each(|(row, values)| row.copy_from_slice(&values));
        let support = Support::of(&features, &[0, 1]);
        assert_eq!([[0.5, 2.0], [3.0, 1.0]].map(|row| support.trust(&row)), [1.0, 0.5]);
        assert!(support.trust(&[-7.0, 8.0]) < 0.01);
    }
}
