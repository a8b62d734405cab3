//! The native base of `RLSRegressor`.

use esrnn_core::online::{self, Rls, Score, Stored};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString, PyTuple};
use smallvec::SmallVec;

use super::forecast::Forecast;
use super::{not_initialised, number, real, spread, wrong};
use crate::call::{Call, OrRaise};

type Row = SmallVec<[f64; 16]>;

#[pyclass(subclass, module = "esrnn._core")]
pub struct Regressor {
    model: Option<Rls>,
    /// The model's names as Python strings, whose hashes are cached.
    keys: Vec<Py<PyString>>,
}

fn key_name(key: &Bound<'_, PyAny>) -> PyResult<String> {
    key.extract().map_err(|_| wrong("each key of x", "a string", key))
}

/// The sorted names of an event, and its values in that order.
fn read_event(x: &Bound<'_, PyAny>) -> PyResult<(Vec<String>, Row)> {
    let mut pairs = Vec::new();
    for item in x.cast::<PyMapping>().map_err(|_| wrong("x", "a dict", x))?.items()? {
        let name = key_name(&item.get_item(0)?)?;
        pairs.push((real(&format!("x[{name:?}]"), &item.get_item(1)?)?, name));
    }
    pairs.sort_by(|a, b| a.1.cmp(&b.1));
    Ok(pairs.into_iter().map(|(value, name)| (name, value)).unzip())
}

impl Regressor {
    fn model(&self) -> PyResult<&Rls> {
        self.model.as_ref().ok_or_else(not_initialised)
    }

    fn set(&mut self, py: Python<'_>, model: Rls) {
        self.keys = model.names().iter().map(|name| PyString::intern(py, name).unbind()).collect();
        self.model = Some(model);
    }

    /// The values of a dict that has exactly the fixed names, all real. Anything else takes the slow path.
    fn usual_row(&self, x: &Bound<'_, PyAny>) -> Option<Row> {
        let x = x.cast_exact::<PyDict>().ok().filter(|x| x.len() == self.keys.len() && !x.is_empty())?;
        let mut row = Row::new();
        for key in &self.keys {
            row.push(number(&x.get_item(key).ok()??).filter(|value| value.is_finite())?);
        }
        Some(row)
    }
}

#[pymethods]
impl Regressor {
    /// Takes any arguments, since a subclass chooses its own; `_configure` does the work.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self { model: None, keys: Vec::new() }
    }

    fn _configure(
        &mut self,
        py: Python<'_>,
        forgetting: f64,
        delta: f64,
        fit_intercept: bool,
        errors: (f64, f64),
    ) -> PyResult<()> {
        self.set(py, Rls::new(forgetting, delta, fit_intercept, spread(errors)).or_raise()?);
        Ok(())
    }

    /// The arguments of `_configure`.
    #[getter]
    fn _settings(&self) -> PyResult<(f64, f64, bool, (f64, f64))> {
        let (forgetting, delta, fit_intercept, spread) = self.model()?.settings();
        Ok((forgetting, delta, fit_intercept, (spread.residual_alpha, spread.min_scale)))
    }

    /// The number of events learned.
    #[getter]
    fn n_samples_seen(&self) -> PyResult<u64> {
        Ok(self.model()?.seen())
    }

    /// Whether more events have been learned than there are weights.
    #[getter]
    fn is_ready(&self) -> PyResult<bool> {
        Ok(self.model()?.is_ready())
    }

    /// The covariates that the first event fixed, sorted; None before it.
    #[getter]
    fn feature_names<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        (!self.keys.is_empty()).then(|| PyTuple::new(py, &self.keys)).transpose()
    }

    /// A new dict of each covariate's weight, then "intercept" if one is fitted.
    #[getter]
    fn coefficients<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (model, coefficients) = (self.model()?, PyDict::new(py));
        let names = model.names().iter().map(String::as_str).chain(["intercept"]);
        names.zip(model.weights()).try_for_each(|(name, weight)| coefficients.set_item(name, weight))?;
        Ok(coefficients)
    }

    /// Learns that the covariates `x` came with the target `y`.
    fn learn_one(&mut self, x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> PyResult<()> {
        if let (Some(row), Some(model)) = (self.usual_row(x), &mut self.model) {
            return model.learn(&row, real("y", y)?).or_raise();
        }
        let (names, row) = read_event(x)?;
        let mut model = self.model()?.with_names(names).or_raise()?;
        model.learn(&row, real("y", y)?).or_raise()?;
        self.set(x.py(), model);
        Ok(())
    }

    /// The prediction for `x`, at lead 0, or None until the model is ready.
    fn predict_one(&self, x: &Bound<'_, PyAny>) -> PyResult<Option<Forecast>> {
        let model = self.model()?;
        let unusual =
            || read_event(x).and_then(|(names, row)| model.check_names(&names).or_raise().map(|()| row));
        Ok(model.predict(&self.usual_row(x).map_or_else(unusual, Ok)?).or_raise()?.map(Forecast))
    }

    /// Learns every row of a dict of columns, and with `score`, scores each first. The model changes only if `learn`.
    fn _stream<'py>(
        this: &Bound<'py, Self>,
        columns: &Bound<'py, PyDict>,
        targets: PyReadonlyArray1<f64>,
        score: Option<&str>,
        learn: bool,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let named = columns.iter().map(|(key, column)| Ok((key_name(&key)?, column.extract()?)));
        let mut named: Vec<(String, PyReadonlyArray1<f64>)> = named.collect::<PyResult<_>>()?;
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let columns = named.iter().map(|(_, column)| column.as_slice()).collect::<Result<Vec<_>, _>>()?;
        let names = named.iter().map(|(name, _)| name.clone()).collect();
        let (py, mut model, targets) =
            (this.py(), this.try_borrow()?.model()?.with_names(names).or_raise()?, targets.as_slice()?);
        let score = score.map(|name| Score::parse(name, None)).transpose().or_raise()?;
        let call = Call { size: targets.len() * columns.len().pow(2) / 100, ..Call::default() };
        let scores = call.run(py, |workers| match score {
            Some(score) => online::score_rows(&mut model, score, &columns, targets, workers),
            None => online::learn_rows(&mut model, &columns, targets, workers).map(|()| Vec::new()),
        })?;
        if learn && !targets.is_empty() {
            this.try_borrow_mut()?.set(py, model);
        }
        Ok(PyArray1::from_vec(py, scores))
    }

    fn _dump(&self) -> PyResult<String> {
        self.model()?.to_text().or_raise()
    }

    fn _restore(&mut self, py: Python<'_>, state: &str) -> PyResult<()> {
        self.set(py, Stored::from_text(state).or_raise()?);
        Ok(())
    }
}
