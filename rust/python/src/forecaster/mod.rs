//! The trained forecaster, on flat arrays.

mod inputs;

use std::collections::BTreeMap;

use esrnn_core::forecaster::{self, Components, Report, Request, Series, Settings, Stored};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::{Call, OrRaise};
use crate::convert::Rows;
use inputs::Inputs;

type Tensors<'py> = BTreeMap<String, Bound<'py, PyArray1<f32>>>;

fn parse_settings(json: &str) -> PyResult<Settings> {
    let settings: Settings =
        serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
    settings.check().or_raise()?;
    Ok(settings)
}

/// Raises if a setting, given as JSON, is out of range.
#[pyfunction]
fn check_settings(settings: &str) -> PyResult<()> {
    parse_settings(settings).map(drop)
}

/// The status that each series will get.
#[pyfunction]
fn series_statuses<'py>(py: Python<'py>, series: Rows) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(py, series.slices().into_iter().map(|values| Series::new(values).status() as i64))
}

/// Adds a column for each fact of the reports. A method is an index into `method_names`.
fn add_report(named: &Bound<'_, PyDict>, reports: &[Report]) -> PyResult<()> {
    let (py, reports, mut methods) = (named.py(), reports.iter(), Vec::new());
    let method_codes = reports.clone().map(|report| {
        let name = report.approach.map_or("none", |approach| approach.name());
        methods.extend((!methods.contains(&name)).then_some(name));
        methods.iter().position(|method| *method == name).unwrap_or(0) as u8
    });
    named.set_item("method", PyArray1::from_iter(py, method_codes))?;
    named.set_item("method_names", methods)?;
    named.set_item("status", PyArray1::from_iter(py, reports.clone().map(|report| report.status as i64)))?;
    named.set_item(
        "season_length",
        PyArray1::from_iter(py, reports.clone().map(|report| report.period as i64)),
    )?;
    named.set_item("insample_mae", PyArray1::from_iter(py, reports.clone().map(|report| report.mae)))?;
    named.set_item("clipped", PyArray1::from_iter(py, reports.map(|report| report.clipped)))
}

#[pyclass(frozen, module = "esrnn._core")]
struct Model(forecaster::Model);

#[pymethods]
impl Model {
    /// Rebuilds a model from the result of `__getnewargs__`.
    #[new]
    fn new(
        description: String,
        tensors: BTreeMap<String, PyReadonlyArray1<f32>>,
        version: u32,
    ) -> PyResult<Self> {
        let tensors = tensors.into_iter().map(|(name, values)| (name, values.as_array().to_vec())).collect();
        forecaster::Model::restore(Stored { description, tensors }, version).map(Self).or_raise()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(String, Tensors<'py>, u32)> {
        let Stored { description, tensors } = self.0.store().or_raise()?;
        let tensors = tensors.into_iter().map(|(name, values)| (name, PyArray1::from_vec(py, values)));
        Ok((description, tensors.collect(), forecaster::FORMAT_VERSION))
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        settings: &str,
        inputs: Inputs,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let (settings, (series, size)) = (parse_settings(settings)?, inputs.series());
        // Training reads each value at many origins.
        let size = size * 100 * settings.effort.ceil() as usize;
        let call = Call { size, threads, progress: progress.as_ref() };
        call.run(py, |workers| forecaster::Model::fit(settings, &series, workers)).map(Self)
    }

    /// Tables of series × steps, and the columns of the report, each by name.
    #[allow(clippy::too_many_arguments)]
    fn predict<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        horizon: usize,
        quantiles: Vec<f64>,
        components: bool,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (series, size) = inputs.series();
        let call = Call {
            size: size + 50 * series.len().saturating_mul(horizon),
            threads,
            progress: progress.as_ref(),
        };
        let result = call.run(py, |workers| {
            self.0.predict(&series, &Request { horizon: Some(horizon), quantiles, components }, workers)
        })?;
        let table = |values| PyArray1::from_vec(py, values).reshape([series.len(), horizon]);
        let (named, parts) = (PyDict::new(py), PyDict::new(py));
        if let Some(Components { backbone, season, correction, regressors }) = result.components {
            for (name, values) in [
                ("backbone", backbone),
                ("season", season),
                ("correction", correction),
                ("regressors", regressors),
            ] {
                parts.set_item(name, table(values)?)?;
            }
        }
        named.set_item("point", table(result.point)?)?;
        named
            .set_item("quantiles", result.quantiles.into_iter().map(table).collect::<PyResult<Vec<_>>>()?)?;
        named.set_item("components", parts)?;
        add_report(&named, &result.reports)?;
        Ok(named)
    }

    fn fitted_values<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (series, size) = inputs.series();
        let values = Call { size, threads, progress: None }
            .run(py, |workers| self.0.fitted_values(&series, workers))?;
        Ok(PyArray1::from_vec(py, values))
    }

    #[getter]
    fn horizon(&self) -> usize {
        self.0.settings().horizon
    }

    #[getter]
    fn periods(&self) -> Vec<usize> {
        self.0.periods().to_vec()
    }

    #[getter]
    fn scores(&self) -> Vec<(String, f64, f64)> {
        self.0.scores().iter().map(|score| (score.name.clone(), score.error, score.weight)).collect()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: check_settings, series_statuses);
    module.add("POOL_SERIES", forecaster::POOL_SERIES)?;
    module.add("FORECASTER_VERSION", forecaster::FORMAT_VERSION)?;
    module.add_class::<Model>()
}
