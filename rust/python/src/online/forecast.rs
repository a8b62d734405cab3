//! `Forecast` and the scores. Tuples are built only when they are read.

use esrnn_core::online::{self, Lookup, Score};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyTuple};

use super::{number, real, wrong};
use crate::call::OrRaise;

type Any<'py> = Bound<'py, PyAny>;
type Tuple<'py> = PyResult<Bound<'py, PyTuple>>;

/// Point forecasts for some leads, with optional spreads and quantiles. Immutable and hashable.
///
/// Args:
///     origin: The number of values seen when it was issued.
///     leads: Rising steps ahead; 0 is the event itself.
///     mean: A point for each lead.
///     scale: A spread for each lead, or `None`.
///     levels: Rising probabilities.
///     quantiles: For each lead, a value for each level.
///
/// Raises:
///     ValueError: If a field is no tuple of finite numbers, or the lengths disagree.
///
/// Example:
///     >>> from esrnn.online import Forecast
///     >>> Forecast(7, (1, 3), (50, 54)).point(3)
///     54.0
#[pyclass(frozen, module = "esrnn.online")]
pub struct Forecast(pub online::Forecast);

/// An argument that may be left out, which is not the same as `None`.
pub struct Given<'py>(Option<Any<'py>>);

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Some(value.to_owned())))
    }
}

fn natural(name: &str, value: &Any) -> PyResult<u64> {
    let plain = value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>();
    value
        .extract()
        .ok()
        .filter(|_| plain)
        .ok_or_else(|| wrong(name, "made of ints from 0 to 2^64 - 1", value))
}

fn items<T>(name: &str, value: &Any, item: impl Fn(&str, &Any) -> PyResult<T>) -> PyResult<Vec<T>> {
    value
        .cast::<PyTuple>()
        .map_err(|_| wrong(name, "a tuple", value))?
        .iter()
        .map(|each| item(name, &each))
        .collect()
}

fn floats(name: &str, value: &Any) -> PyResult<Vec<f64>> {
    items(name, value, |name, each| {
        let plain = each.is_instance_of::<PyFloat>()
            || each.is_instance_of::<PyInt>() && !each.is_instance_of::<PyBool>();
        number(each).filter(|_| plain).ok_or_else(|| wrong(name, "made of ints and floats", each))
    })
}

/// Asks about a lead, which may be any object.
fn at_lead<T>(lead: &Any, ask: impl FnOnce(Option<u64>) -> Result<T, Lookup>) -> PyResult<T> {
    let whole = || number(lead).filter(|lead| *lead >= 0.0 && lead.fract() == 0.0).map(|lead| lead as u64);
    ask(lead.extract().ok().or_else(whole)).or_else(|failure| match failure {
        Lookup::NoSuchLead => Err(PyKeyError::new_err((lead.clone().unbind(),))),
        Lookup::Invalid(error) => Err(error).or_raise(),
    })
}

#[pymethods]
impl Forecast {
    #[new]
    #[pyo3(signature = (origin, leads, mean, scale=None, levels=Given(None), quantiles=Given(None)))]
    #[pyo3(text_signature = "(origin, leads, mean, scale=None, levels=(), quantiles=())")]
    fn new(
        origin: &Any,
        leads: &Any,
        mean: &Any,
        scale: Option<&Any>,
        levels: Given,
        quantiles: Given,
    ) -> PyResult<Self> {
        let (origin, leads, mean) =
            (natural("origin", origin)?, items("leads", leads, natural)?, floats("mean", mean)?);
        let scale = scale.map(|scale| floats("scale", scale)).transpose()?;
        let levels = levels.0.map_or(Ok(Vec::new()), |levels| floats("levels", &levels))?;
        let quantiles = quantiles.0.map_or(Ok(Vec::new()), |rows| items("quantiles", &rows, floats))?;
        online::Forecast::new(origin, leads, &mean, scale.as_deref(), levels, quantiles).map(Self).or_raise()
    }

    #[getter]
    fn origin(&self) -> u64 {
        self.0.origin()
    }

    #[getter]
    fn leads<'py>(&self, py: Python<'py>) -> Tuple<'py> {
        PyTuple::new(py, self.0.leads())
    }

    #[getter]
    fn mean<'py>(&self, py: Python<'py>) -> Tuple<'py> {
        PyTuple::new(py, self.0.mean())
    }

    #[getter]
    fn scale<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        self.0.scale().map(|scale| PyTuple::new(py, scale)).transpose()
    }

    #[getter]
    fn levels<'py>(&self, py: Python<'py>) -> Tuple<'py> {
        PyTuple::new(py, self.0.levels())
    }

    #[getter]
    fn quantiles<'py>(&self, py: Python<'py>) -> Tuple<'py> {
        PyTuple::new(
            py,
            self.0.quantiles().iter().map(|row| PyTuple::new(py, row)).collect::<PyResult<Vec<_>>>()?,
        )
    }

    /// The last lead.
    #[getter]
    fn horizon(&self) -> Option<u64> {
        self.0.leads().next_back()
    }

    /// The mean at a lead.
    fn point(&self, lead: &Any) -> PyResult<f64> {
        at_lead(lead, |lead| self.0.point(lead))
    }

    /// The scale at a lead, or None if the forecast has no scale.
    fn spread(&self, lead: &Any) -> PyResult<Option<f64>> {
        at_lead(lead, |lead| self.0.spread(lead))
    }

    /// The quantile at a lead, interpolated between the neighbouring levels.
    fn quantile(&self, lead: &Any, level: &Any) -> PyResult<f64> {
        at_lead(lead, |lead| self.0.quantile(lead, number(level).unwrap_or(f64::NAN)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Tuple<'py> {
        (
            self.origin(),
            self.leads(py)?,
            self.mean(py)?,
            self.scale(py)?,
            self.levels(py)?,
            self.quantiles(py)?,
        )
            .into_pyobject(py)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Tuple<'py> {
        (this.get_type(), this.get().__getnewargs__(this.py())?).into_pyobject(this.py())
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        self.__getnewargs__(py)?.eq(other.__getnewargs__(py)?)
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.__getnewargs__(py)?.hash()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let fields =
            ["origin", "leads", "mean", "scale", "levels", "quantiles"].iter().zip(self.__getnewargs__(py)?);
        let shown = fields
            .map(|(name, value)| Ok(format!("{name}={}", value.repr()?)))
            .collect::<PyResult<Vec<_>>>()?;
        Ok(format!("Forecast({})", shown.join(", ")))
    }
}

fn parse_score(score: &Given, alpha: Option<&Any>) -> PyResult<Score> {
    let Some(score) = &score.0 else { return Ok(Score::Absolute) };
    let name: &str = score.extract().map_err(|_| wrong("score", "'absolute', 'scaled' or 'cqr'", score))?;
    Score::parse(name, alpha.and_then(number)).or_raise()
}

/// How far `y` is from the forecast at `lead`: "absolute", "scaled" by the spread, or "cqr".
///
/// Args:
///     forecast: A `Forecast`.
///     lead: One of its leads.
///     y: The value that came.
///     score: "absolute", "scaled" or "cqr".
///     alpha: For "cqr", the share that lies outside its two quantiles.
///
/// Raises:
///     ValueError: If an argument is out of range, or the forecast lacks what the score needs.
///     KeyError: If the forecast lacks the lead.
///
/// Example:
///     >>> from esrnn.online import Forecast, nonconformity
///     >>> nonconformity(Forecast(7, (1,), (50,), (2,)), 1, 44, "scaled")
///     3.0
#[pyfunction]
#[pyo3(signature = (forecast, lead, y, score=Given(None), *, alpha=None))]
#[pyo3(text_signature = "(forecast, lead, y, score='absolute', *, alpha=None)")]
pub fn nonconformity(
    forecast: &Any,
    lead: &Any,
    y: &Any,
    score: Given,
    alpha: Option<&Any>,
) -> PyResult<f64> {
    let (score, y) = (parse_score(&score, alpha)?, real("y", y)?);
    let forecast = forecast.cast::<Forecast>().map_err(|_| wrong("forecast", "a Forecast", forecast))?;
    at_lead(lead, |lead| score.nonconformity(&forecast.get().0, lead, y))
}

/// The range of values whose `nonconformity` is at most `threshold`.
///
/// Args:
///     forecast: A `Forecast`.
///     lead: One of its leads.
///     threshold: The greatest score inside the range.
///     score: "absolute", "scaled" or "cqr".
///     alpha: For "cqr", the share that lies outside its two quantiles.
///
/// Raises:
///     ValueError: If an argument is out of range, or the forecast lacks what the score needs.
///     KeyError: If the forecast lacks the lead.
///
/// Example:
///     >>> from esrnn.online import Forecast, interval
///     >>> interval(Forecast(7, (1,), (50,), (2,)), 1, 1.5, "scaled")
///     (47.0, 53.0)
#[pyfunction]
#[pyo3(signature = (forecast, lead, threshold, score=Given(None), *, alpha=None))]
#[pyo3(text_signature = "(forecast, lead, threshold, score='absolute', *, alpha=None)")]
pub fn interval(
    forecast: &Any,
    lead: &Any,
    threshold: &Any,
    score: Given,
    alpha: Option<&Any>,
) -> PyResult<(f64, f64)> {
    let score = parse_score(&score, alpha)?;
    let limit = number(threshold).ok_or_else(|| wrong("threshold", "a number", threshold))?;
    let forecast = forecast.cast::<Forecast>().ok().map(|forecast| &forecast.get().0);
    at_lead(lead, |lead| score.interval(forecast, lead, limit))
}
