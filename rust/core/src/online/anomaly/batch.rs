//! Runs detectors over arrays: one stream, or many on threads.

use super::{AnomalyDetector, Detection};
use crate::simd::dispatch;
use crate::threads::Workers;
use crate::{Result, ensure};

impl AnomalyDetector {
    /// Detects each value, which lies so many `steps` after the one before, or one if there are none.
    pub fn detect_many(
        &mut self,
        values: &[f64],
        steps: Option<&[i64]>,
        results: &mut DetectionColumns,
        workers: &Workers,
    ) -> Result<()> {
        dispatch!(_simd => self.detect_each(values, steps, results, workers))
    }

    #[inline(always)]
    fn detect_each(
        &mut self,
        values: &[f64],
        steps: Option<&[i64]>,
        results: &mut DetectionColumns,
        workers: &Workers,
    ) -> Result<()> {
        for (row, &y) in values.iter().enumerate() {
            workers.check()?;
            match steps.map_or(1, |steps| steps[row]) {
                1 => {}
                ..=0 => self.repeat_step(),
                steps => self.skip(steps as u64 - 1),
            }
            let Detection { score, threshold, is_anomaly, expected: [expected, lower, upper] } =
                self.detect(y);
            for (column, value) in results.numbers.iter_mut().zip([score, threshold, expected, lower, upper])
            {
                column[row] = value;
            }
            results.flags[row] = is_anomaly;
        }
        Ok(())
    }
}

/// Room for a [`Detection`] for each of some rows.
pub struct DetectionColumns<'a> {
    /// The score, the threshold, the expected value, and the lower and the upper end of its range.
    pub numbers: [&'a mut [f64]; 5],
    /// Which rows are anomalies.
    pub flags: &'a mut [bool],
}

/// Runs a copy of `fresh` over each series, and returns the season that each ends with. `steps` and `results` have the
/// series' rows end to end.
pub fn detect_all(
    fresh: &AnomalyDetector,
    series: &[&[f64]],
    steps: Option<&[i64]>,
    mut results: DetectionColumns,
    workers: &Workers,
) -> Result<Vec<u64>> {
    let rows: usize = series.iter().map(|values| values.len()).sum();
    let mut lengths = results
        .numbers
        .iter()
        .map(|column| column.len())
        .chain([results.flags.len()])
        .chain(steps.map(<[i64]>::len));
    ensure!(lengths.all(|length| length == rows), "each column needs {rows} rows");
    let mut first = 0;
    let tasks = series.iter().map(|&values| {
        let numbers =
            results.numbers.each_mut().map(|column| column.split_off_mut(..values.len()).unwrap_or_default());
        let own = DetectionColumns {
            numbers,
            flags: results.flags.split_off_mut(..values.len()).unwrap_or_default(),
        };
        first += values.len();
        (values, steps.map(|steps| &steps[first - values.len()..first]), own)
    });
    workers.try_map(tasks, |(values, steps, mut own)| {
        let mut detector = fresh.clone();
        detector.detect_many(values, steps, &mut own, workers).map(|()| detector.period() as u64)
    })
}
