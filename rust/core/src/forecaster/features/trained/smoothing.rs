//! How the drivers fitted, and how the series moves. Each number is shifted and scaled to lie near ±1.

use super::row::{Block, Count, Row, View, autocorrelation, average, log_ratio};
use crate::forecaster::origin::Approach;
use crate::stats::{mean, mean_abs_change, tail};

pub const BLOCK: Block = Block { name: "smoothing", size: |_| Count { values: 18, directions: 0 }, write };

fn write(view: &View, row: &mut Row) {
    let (origin, z, horizon) = (view.origin, view.recent(), view.sizes.horizon);
    let [holt, damped, theta] = origin.fits;
    let holt_weights = [2.0 * holt.alpha - 1.0, 8.0 * holt.beta];
    let damped_weights = [2.0 * damped.alpha - 1.0, 8.0 * damped.beta, 10.0 * (damped.phi - 0.9).min(0.1)];
    let theta_weight = 2.0 * theta.alpha - 1.0;
    let errors = [holt, theta].map(|fit| 3.0 * log_ratio(fit.mae / origin.scale));
    row.values(holt_weights.into_iter().chain(damped_weights).chain([theta_weight]).chain(errors));

    let height = (view.height() + 0.5).min(500.0).ln() - 2.5;
    let longest = (6 * view.sizes.periods.last().unwrap_or(&0)).max(512);
    let length = (origin.recent.len().min(longest) as f64).ln() - 4.0;
    let seasonal_strength = 2.0 * f64::from(origin.adjustment.strength);
    let intermittent = if origin.approach == Approach::Intermittent { 2.0 } else { 0.0 };
    row.values([height, length, seasonal_strength, intermittent]);

    let changes = view.changes();
    let drift = average(&changes);
    let centred: Vec<f64> = changes.iter().map(|change| change - drift).collect();
    row.values([1, 2].map(|lag| 3.0 * autocorrelation(&centred, lag)));

    let latest_volatility = log_ratio(mean_abs_change(tail(z, 7), 1));
    let recent_volatility = 2.0 * log_ratio(mean_abs_change(tail(z, 25), 1));
    let over_horizon = mean_abs_change(z, horizon.min(z.len() / 2).max(1));
    let variance_ratio = 2.0 * log_ratio(over_horizon / (horizon as f64).sqrt());
    let share_rising = 3.0 * mean(tail(&changes, 32).iter().map(|change| (8.0 * change).clamp(-1.0, 1.0)));
    row.values([latest_volatility, recent_volatility, variance_ratio, share_rising]);
}
