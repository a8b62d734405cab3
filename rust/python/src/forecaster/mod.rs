//! The trained forecaster, on flat arrays.

mod inputs;
mod request;

use std::collections::BTreeMap;

use esrnn_core::forecaster::{self, Cause, Effect, Report, Series, Settings, Stored};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

use crate::call::{Call, OrRaise};
use crate::convert::Rows;
use inputs::Inputs;
use request::Request;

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
fn series_statuses<'py>(py: Python<'py>, series: Rows, bounds: [f64; 2]) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(
        py,
        series.slices().into_iter().map(|values| Series { bounds, ..Series::new(values) }.status() as i64),
    )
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
    let limits = PyArray1::from_iter(py, reports.clone().flat_map(|report| report.limits));
    named.set_item("limits", limits.reshape([reports.len(), 2])?)?;
    named.set_item("is_count", PyArray1::from_iter(py, reports.clone().map(|report| report.is_count)))?;
    named.set_item("clipped", PyArray1::from_iter(py, reports.map(|report| report.clipped)))
}

/// A row of estimate, standard error and sign for each effect, end to end.
fn effect_rows<'py>(py: Python<'py>, effects: &[Effect]) -> Bound<'py, PyArray1<f64>> {
    PyArray1::from_iter(py, effects.iter().flat_map(|effect| [effect.mean, effect.error, effect.sign.into()]))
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

    /// Tables with a row for each series, and the columns of the report, each by name.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        request: Request,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let ((series, size), horizon, request) = (inputs.series(), request.horizon, request.for_core()?);
        let ahead = series.len().saturating_mul(horizon).saturating_mul(request.paths.saturating_add(50));
        let call = Call { size: size.saturating_add(ahead), threads, progress: progress.as_ref() };
        let result = call.run(py, |workers| self.0.predict(&series, &request, workers))?;
        let table = |values: Vec<f64>| {
            let width = values.len() / series.len().max(1);
            PyArray1::from_vec(py, values).reshape([series.len(), width])
        };
        let tables = |group: Vec<Vec<f64>>| group.into_iter().map(table).collect::<PyResult<Vec<_>>>();
        let (named, own) = (PyDict::new(py), result.tables);
        named.set_item("point", table(own.point)?)?;
        named.set_item("quantiles", tables(own.quantiles)?)?;
        named.set_item(
            "components",
            result.component_names.iter().zip(tables(own.components)?).into_py_dict(py)?,
        )?;
        named.set_item("moments", tables(own.moments)?)?;
        named.set_item("totals", tables(own.totals)?)?;
        named.set_item("paths", own.paths.map(table).transpose()?)?;
        add_report(&named, &result.reports)?;
        Ok(named)
    }

    /// The one-step values, and their components by name.
    fn fitted<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        breakdown: Option<String>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let ((series, size), breakdown) = (inputs.series(), request::breakdown(breakdown)?);
        let fitted = Call { size, threads, progress: None }
            .run(py, |workers| self.0.fitted(&series, breakdown, workers))?;
        let components =
            fitted.components.into_iter().map(|(name, values)| (name, PyArray1::from_vec(py, values)));
        (PyArray1::from_vec(py, fitted.values), components.into_py_dict(py)?).into_pyobject(py)
    }

    /// Each cause's kind, index and category; then their pooled effects, and each series'.
    fn effects<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (series, size) = inputs.series();
        let effects =
            Call { size, threads, progress: None }.run(py, |workers| self.0.effects(&series, workers))?;
        let causes = effects.causes.iter().map(|cause| match *cause {
            Cause::Holiday(name) => ("holiday", name, 0),
            Cause::Event(name) => ("event", name, 0),
            Cause::Flag(index) => ("flag", index, 0),
            Cause::Category(index, code) => ("category", index, code),
            Cause::Elasticity(index) => ("elasticity", index, 0),
            Cause::Slope(index) => ("slope", index, 0),
        });
        (causes.collect::<Vec<_>>(), effect_rows(py, &effects.pooled), effect_rows(py, &effects.by_series))
            .into_pyobject(py)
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
