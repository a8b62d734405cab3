//! All that is known of some series, read from the attributes of one Python object.

use esrnn_core::forecaster::{Event, Holidays, Series, Time};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::convert::Rows;

/// An empty array stands for something that no series has.
pub struct Inputs<'py> {
    values: Rows<'py>,
    regressors: Option<Rows<'py>>,
    starts: Vec<Time>,
    calendars: Vec<Holidays>,
    calendar_of: Vec<u32>,
    shared_events: Vec<Event>,
    events: Vec<Vec<Event>>,
    /// A row for each series.
    statics: Vec<u32>,
    bounds: [f64; 2],
    keys: Vec<u64>,
}

fn listed<T: numpy::Element + Copy>(array: Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

impl<'py> FromPyObject<'_, 'py> for Inputs<'py> {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let values: Rows = given.getattr("values")?.extract()?;
        let starts: Vec<i64> = listed(given.getattr("starts")?)?;
        let calendar = |pair: PyResult<Bound<'_, PyAny>>| {
            let (first_day, names) = pair?.extract()?;
            Ok(Holidays { first_day, names: listed(names)? })
        };
        let occurrences: Vec<i64> = listed(given.getattr("events")?)?;
        let mut events = vec![Vec::new(); if occurrences.is_empty() { 0 } else { values.slices().len() }];
        let mut shared_events = Vec::new();
        for &[series, name, first_day, first, last_day, last] in occurrences.as_chunks().0 {
            let (first, last) =
                (Time { day: first_day, nanosecond: first }, Time { day: last_day, nanosecond: last });
            events.get_mut(series as usize).unwrap_or(&mut shared_events).push(Event {
                name: name as usize,
                first,
                last,
            });
        }
        Ok(Self {
            values,
            regressors: given.getattr("regressors")?.extract()?,
            starts: starts.as_chunks().0.iter().map(|&[day, nanosecond]| Time { day, nanosecond }).collect(),
            calendars: given.getattr("calendars")?.try_iter()?.map(calendar).collect::<PyResult<_>>()?,
            calendar_of: listed(given.getattr("calendar_of")?)?,
            shared_events,
            events,
            statics: listed(given.getattr("statics")?)?,
            bounds: given.getattr("bounds")?.extract()?,
            keys: listed(given.getattr("keys")?)?,
        })
    }
}

impl Inputs<'_> {
    /// The series, and the work in them counted in values.
    pub fn series(&self) -> (Vec<Series<'_>>, usize) {
        let (values, regressors) =
            (self.values.slices(), self.regressors.as_ref().map(Rows::slices).unwrap_or_default());
        let statics = self.statics.len() / values.len().max(1);
        let one = |(index, values)| Series {
            values,
            regressors: regressors.get(index).copied().unwrap_or_default(),
            start: self.starts.get(index).copied(),
            holidays: self.calendar_of.get(index).and_then(|&calendar| self.calendars.get(calendar as usize)),
            events: [&self.shared_events, self.events.get(index).map_or(&[], Vec::as_slice)],
            statics: &self.statics[index * statics..][..statics],
            bounds: self.bounds,
            key: self.keys.get(index).copied().unwrap_or(0),
        };
        let series: Vec<Series> = values.into_iter().enumerate().map(one).collect();
        let size = series.iter().map(|one| 20 + one.values.len() + one.regressors.len()).sum();
        (series, size)
    }
}
