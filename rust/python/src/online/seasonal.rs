//! The native base of `SeasonalNaive` and `HoltWinters`.

use std::collections::VecDeque;

use esrnn_core::online::{self, Score, Smoothing, Stored};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::forecast::Forecast;
use super::{not_initialised, real, spread};
use crate::call::{Call, OrRaise};

#[pyclass(subclass, module = "esrnn._core")]
pub struct SeasonalModel(Option<online::SeasonalModel>);

impl SeasonalModel {
    #[inline]
    fn model(&self) -> PyResult<&online::SeasonalModel> {
        self.0.as_ref().ok_or_else(not_initialised)
    }
}

#[pymethods]
impl SeasonalModel {
    /// Takes any arguments, since a subclass chooses its own; `_configure` does the work.
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Bound<'_, PyTuple>, _kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        Self(None)
    }

    fn _configure(
        &mut self,
        season_length: usize,
        horizon: usize,
        weights: Option<[f64; 3]>,
        errors: (f64, f64),
    ) -> PyResult<()> {
        let smoothing = weights.map(|[alpha, beta, gamma]| Smoothing { alpha, beta, gamma });
        self.0 =
            Some(online::SeasonalModel::new(season_length, horizon, smoothing, spread(errors)).or_raise()?);
        Ok(())
    }

    /// The arguments of `_configure`.
    #[getter]
    fn _settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (season_length, horizon, smoothing, spread) = self.model()?.settings();
        let weights = smoothing.map(|weights| (weights.alpha, weights.beta, weights.gamma));
        (season_length, horizon, weights, (spread.residual_alpha, spread.min_scale)).into_pyobject(py)
    }

    /// The number of values learned.
    #[getter]
    fn n_samples_seen(&self) -> PyResult<u64> {
        Ok(self.model()?.seen())
    }

    /// Whether two seasons have been learned.
    #[getter]
    fn is_ready(&self) -> PyResult<bool> {
        Ok(self.model()?.is_ready())
    }

    /// Learns the next value.
    fn learn_one(&mut self, y: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.as_mut().ok_or_else(not_initialised)?.learn(real("y", y)?).or_raise()
    }

    /// The forecast for leads 1 to `horizon`, or None until the model is ready.
    fn forecast_one(&self) -> PyResult<Option<Forecast>> {
        Ok(self.model()?.forecast().map(Forecast))
    }

    fn _learn_many(this: &Bound<'_, Self>, values: PyReadonlyArray1<f64>) -> PyResult<()> {
        let (mut model, values) = (this.try_borrow()?.model()?.clone(), values.as_slice()?);
        let call = Call { size: values.len() * model.settings().1 / 100, ..Call::default() };
        call.run(this.py(), |workers| online::learn_values(&mut model, values, workers))?;
        this.try_borrow_mut()?.0 = Some(model);
        Ok(())
    }

    /// The scores, and the forecasts to keep from then on. The model changes only if `learn`.
    fn _score_many<'py>(
        this: &Bound<'py, Self>,
        values: PyReadonlyArray1<f64>,
        kept: Vec<Option<PyRef<Forecast>>>,
        lead: usize,
        score: &str,
        learn: bool,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, mut model, values) = (this.py(), this.try_borrow()?.model()?.clone(), values.as_slice()?);
        let mut kept: VecDeque<_> = kept.iter().map(|forecast| Some(forecast.as_ref()?.0.clone())).collect();
        let rule = (lead, Score::parse(score, None).or_raise()?);
        let call = Call { size: values.len() * model.settings().1 / 100, ..Call::default() };
        let scores =
            call.run(py, |workers| online::score_values(&mut model, &mut kept, rule, values, workers))?;
        if learn {
            this.try_borrow_mut()?.0 = Some(model);
        }
        let kept: Vec<_> = kept.into_iter().map(|forecast| forecast.map(Forecast)).collect();
        (PyArray1::from_vec(py, scores), kept).into_pyobject(py)
    }

    fn _dump(&self) -> PyResult<String> {
        self.model()?.to_text().or_raise()
    }

    fn _restore(&mut self, state: &str) -> PyResult<()> {
        self.0 = Some(Stored::from_text(state).or_raise()?);
        Ok(())
    }
}
