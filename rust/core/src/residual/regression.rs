//! Ridge regression of one target on a matrix in memory.

use super::arithmetic::finite;
use crate::linalg::{Moments, add_dots};
use crate::stats::{all_finite, dot, mean, sum_pairs};
use crate::threads::Workers;

/// The most columns: their normal equations take 2 GiB.
pub const MAX_COLUMNS: usize = 1 << 14;
/// Rows are summed in shards that depend on the data's shape alone, so threads cannot change the bits.
const MAX_SHARDS: usize = 16;
const SHARD_VALUES: usize = 1 << 18;

/// A row-major matrix.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    /// `rows × columns` values.
    pub values: &'a [f64],
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
}

impl Matrix<'_> {
    fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }
}

/// A fitted line. The default is the empty result, which stands for a refusal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Regression {
    /// One for each column.
    pub coefficients: Vec<f64>,
    /// The constant term, which is not penalised.
    pub intercept: f64,
    /// The share of variance explained.
    pub r_squared: f64,
    /// `y − fitted`.
    pub residuals: Vec<f64>,
}

/// A mean that is exact for a constant column, which must centre to zeros.
fn centre(mut values: impl Iterator<Item = f64> + Clone) -> f64 {
    let all = values.clone();
    let first = values.next().unwrap_or_default();
    first + mean(all.map(|value| value - first))
}

/// Minimises the sum of squared errors plus `alpha` times the squared coefficients.
pub fn ridge_regression(x: Matrix, y: &[f64], alpha: f64, workers: &Workers) -> Option<Regression> {
    let shaped = x.rows > 0 && x.rows == y.len() && (1..=MAX_COLUMNS).contains(&x.columns);
    (shaped && alpha >= 0.0 && alpha.is_finite() && (alpha > 0.0 || x.rows > x.columns)).then_some(())?;
    let sample = (0..x.rows).step_by(x.rows.div_ceil(64));
    let mut typical: Vec<f64> = (0..x.columns).map(|j| centre(sample.clone().map(|i| x.row(i)[j]))).collect();
    typical.push(centre(sample.map(|i| y[i])));

    let shards = (x.values.len() / SHARD_VALUES).min(x.rows / (8 * x.columns)).clamp(1, MAX_SHARDS);
    let shard_rows = x.rows.div_ceil(shards);
    let serial = Workers::new(Some(1));
    let sums = workers.map((0..x.rows).step_by(shard_rows), |start| {
        let mut moments = Moments::new(x.columns, 1, Some(typical.clone()));
        let rows = (start..x.rows.min(start + shard_rows)).map(|i| (x.row(i), &y[i..=i], 1.0));
        moments.add(rows, if shards == 1 { workers } else { &serial });
        moments
    });
    let moments = sums.ok()?.into_iter().reduce(|mut total, shard| {
        total.merge(&shard);
        total
    })?;
    let ridge = moments.factor(|_| alpha, workers).filter(|ridge| alpha > 0.0 || !ridge.is_singular())?;
    let fitted = moments.fit(&ridge);

    let (coefficients, intercept) = (fitted.weights, fitted.intercepts[0]);
    let mut residuals: Vec<f64> = y.iter().map(|y| y - intercept).collect();
    let negated: Vec<f64> = coefficients.iter().map(|coefficient| -coefficient).collect();
    let shards = x.values.chunks(shard_rows * x.columns).zip(residuals.chunks_mut(shard_rows));
    workers.map(shards, |(rows, residuals)| add_dots(rows, &negated, residuals)).ok()?;
    let average = moments.mean(x.columns);
    let (unexplained, total) = (dot(&residuals, &residuals), sum_pairs(y, y, |y, _| (y - average).powi(2)));
    let r_squared = if total > 0.0 { 1.0 - unexplained / total } else { f64::from(unexplained == 0.0) };
    all_finite(&[intercept, r_squared, unexplained]).then_some(Regression {
        coefficients,
        intercept,
        r_squared,
        residuals,
    })
}

/// `x·coefficients + intercept`, each sum running first to last.
pub fn predict(x: Matrix, coefficients: &[f64], intercept: f64) -> Option<Vec<f64>> {
    (x.columns == coefficients.len()).then_some(())?;
    finite(
        (0..x.rows)
            .map(|i| x.row(i).iter().zip(coefficients).fold(0.0, |sum, (x, c)| sum + x * c) + intercept),
    )
}
