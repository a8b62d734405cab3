//! [`forecast`](super::forecast) and [`select`](super::select) for many series, with the same bits.

use super::{Fit, MAX_HORIZON, Method, NO_ERROR, fit_many, lowest_error};
use crate::error::room;
use crate::threads::Workers;
use crate::{Result, Status};

/// Series fitted together. It bounds working memory, and is large enough to keep the lanes full.
const BLOCK: usize = 1 << 16;

/// One row for each series.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// [`Status`] codes.
    pub status: Vec<i64>,
    /// The driver's id; −1 where none could be selected.
    pub method_id: Vec<i64>,
    /// In-sample MAE; where refused, what the single call reports.
    pub mae: Vec<f64>,
    /// Forecasts, row by row; NaN in refused rows.
    pub values: Vec<f64>,
    /// The length of a row: the horizon, or 0 if that is out of range.
    pub width: usize,
}

type Outcome = std::result::Result<Fit, Status>;

impl Batch {
    fn new(rows: usize, horizon: i64) -> Result<Self> {
        let width = if (1..=MAX_HORIZON as i64).contains(&horizon) { horizon as usize } else { 0 };
        Ok(Self { values: room(&[rows, width])?.0, width, ..Self::default() })
    }

    fn push(&mut self, method_id: i64, outcome: Outcome, refused_mae: f64) {
        self.method_id.push(method_id);
        self.status.push(outcome.err().unwrap_or(Status::Ok) as i64);
        self.mae.push(outcome.map_or(refused_mae, |fit| fit.mae));
        match outcome {
            Ok(fit) => self.values.extend(fit.path().take(self.width)),
            Err(_) => self.values.extend(std::iter::repeat_n(f64::NAN, self.width)),
        }
    }

    /// For each method, the outcome for each series.
    fn outcomes(
        &self,
        methods: &[Method],
        series: &[&[f64]],
        horizon: i64,
        workers: &Workers,
    ) -> Result<Vec<Vec<Outcome>>> {
        let admit = |method: &Method| series.iter().map(|&y| method.admit(y, horizon).map(|()| y)).collect();
        let admitted: Vec<Vec<_>> = methods.iter().map(admit).collect();
        let jobs: Vec<Vec<_>> =
            admitted.iter().map(|own| own.iter().map(|y| y.unwrap_or_default()).collect()).collect();
        let batches: Vec<_> = methods.iter().copied().zip(jobs.iter().map(Vec::as_slice)).collect();
        let check = |(y, fit): (std::result::Result<_, _>, _)| y.and_then(|_| Fit::checked(fit, self.width));
        let fits = fit_many(&batches, workers.threads(), workers)?;
        Ok(admitted
            .into_iter()
            .zip(fits)
            .map(|(own, fits)| own.into_iter().zip(fits).map(check).collect())
            .collect())
    }
}

/// Forecasts every series with the driver that has this id.
pub fn forecast(series: &[&[f64]], method_id: i64, horizon: i64, workers: &Workers) -> Result<Batch> {
    let mut batch = Batch::new(series.len(), horizon)?;
    let Some(method) = Method::from_id(method_id) else {
        series.iter().for_each(|_| batch.push(method_id, Err(Status::Method), NO_ERROR));
        return Ok(batch);
    };
    for block in series.chunks(BLOCK) {
        for outcome in batch.outcomes(&[method], block, horizon, workers)?.remove(0) {
            batch.push(method_id, outcome, 0.0);
        }
    }
    Ok(batch)
}

/// Forecasts every series with the driver that fits it best.
pub fn select(series: &[&[f64]], horizon: i64, workers: &Workers) -> Result<Batch> {
    let mut batch = Batch::new(series.len(), horizon)?;
    for block in series.chunks(BLOCK) {
        let by_method = batch.outcomes(&Method::ALL, block, horizon, workers)?;
        for row in 0..block.len() {
            let fitted =
                by_method.iter().zip(0..).filter_map(|(outcomes, id)| Some((id, outcomes[row].ok()?)));
            match lowest_error(fitted, |(_, fit)| fit.mae) {
                Some((id, fit)) => batch.push(id, Ok(fit), NO_ERROR),
                None => batch.push(-1, Err(Status::AllUndefined), NO_ERROR),
            }
        }
    }
    Ok(batch)
}
