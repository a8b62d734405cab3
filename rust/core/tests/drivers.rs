//! The batch engine against single fits, and both against hostile numbers.

use esrnn_core::backbone::{Method, batch, fit_many, fit_one, forecast, select};
use esrnn_core::forecaster::{Model, Request, Series, Settings};
use esrnn_core::simd::InstructionSet;
use esrnn_core::threads::Workers;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_prefix_in_a_batch_equals_its_single_fit(y in vec(-50.0..50.0, 3..130), threads in 1..4_usize) {
        let prefixes: Vec<&[f64]> = (3..=y.len()).map(|length| &y[..length]).collect();
        for method in Method::ALL {
            let expected: Vec<_> = prefixes.iter().map(|prefix| fit_one(method, prefix)).collect();
            for set in InstructionSet::available() {
                set.make_ceiling();
                prop_assert_eq!(&fit_many(&[(method, &prefixes)], threads, &Workers::new(Some(threads))).unwrap()[0], &expected);
            }
        }
    }

    #[test]
    fn any_numbers_give_a_finite_forecast_or_a_status(series in vec(vec(prop::num::f64::ANY, 0..9), 0..12), horizon in -1..4_i64) {
        let slices: Vec<&[f64]> = series.iter().map(Vec::as_slice).collect();
        let many = batch::select(&slices, horizon, &Workers::new(None)).unwrap();
        for (y, status) in slices.iter().zip(many.status) {
            prop_assert_eq!(select(y, horizon).is_ok(), status == 300);
            for fitted in Method::ALL.iter().flat_map(|&method| forecast(method, y, horizon)) {
                prop_assert!(fitted.values.iter().all(|value| value.is_finite()));
            }
        }
    }

    #[test]
    fn the_forecaster_takes_any_numbers(series in vec(vec(prop::num::f64::ANY, 0..40), 0..12), horizon in 1..6_usize) {
        let (series, workers): (Vec<_>, _) = (series.iter().map(|y| Series::new(y)).collect(), Workers::new(None));
        let model = Model::fit(Settings::new(horizon), &series, &workers).unwrap();
        let forecasts = model.predict(&series, &Request::default(), &workers).unwrap();
        for (row, report) in forecasts.tables.point.chunks(horizon).zip(&forecasts.reports) {
            prop_assert_eq!(row.iter().all(|value| value.is_finite()), report.approach.is_some());
        }
    }
}
