"""esrnn as a model inside other libraries."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from esrnn._arrays import Floats, as_floats
from esrnn._data.read import read
from esrnn._data.rows import Column
from esrnn.forecaster import ESRNN
from esrnn.forecaster.query import Query
from esrnn.forecaster.regressors import Future
from esrnn.forecaster.report import complain
from esrnn.forecaster.results import Bands

__all__ = ["StatsForecastModel"]


class StatsForecastModel:
    """Stands in `StatsForecast(models=[...])`.

    Args:
        model: A trained `ESRNN`, whose corrector is then applied to each series. By default, the bare backbone.
        season_length: The backbone's season; detected by default.
        alias: The name of the forecast column.
        prediction_intervals: statsforecast's `ConformalIntervals`, to use in place of the model's own.

    Raises:
        ValueError: If the model needs dates, ids or categories, which StatsForecast does not pass.

    Example:
        >>> from esrnn.adapters import StatsForecastModel
        >>> StatsForecastModel(season_length=2).forecast([10, 20] * 12, 2)["mean"].round()
        array([10., 20.])
    """

    def __init__(
        self,
        model: ESRNN | None = None,
        *,
        season_length: Any = None,
        alias: str = "ESRNN",
        prediction_intervals: Any = None,
    ) -> None:
        if model is not None and season_length is not None:
            raise ValueError("a trained model has its own seasons; pass model or season_length, not both")
        # Only the trained part is kept, so that StatsForecast's workers are not sent the history.
        self._trained = None if model is None else model._fitted().trained
        if self._trained and any(labels is not None for labels in self._trained.encoding.values()):
            raise ValueError("StatsForecast passes only numbers, so the model may not have categorical regressors")
        if model and (model.holidays or model.events or model.static or model.ignore or model.hierarchy):
            raise ValueError(
                "StatsForecast passes no dates or ids, so the model may not have holidays, events, static, ignore "
                "or a hierarchy"
            )
        self.season_length, self.alias, self.prediction_intervals = season_length, alias, prediction_intervals
        self.uses_exog = bool(self._trained and self._trained.encoding)
        if season_length is None:
            del self.season_length  # MSTL refuses a trend model that has one other than 1
        self._history: tuple[Floats, Floats | None] | None = None

    def __repr__(self) -> str:
        return self.alias

    def new(self) -> Self:
        """A copy, for the next series."""
        return copy.copy(self)

    def fit(self, y: Any, X: Any = None) -> Self:
        """Keeps the series `y` and its regressors `X`."""
        self._history = np.array(as_floats(y, 1)), None if X is None else np.array(as_floats(X, 2))
        return self

    def _fitted(self) -> tuple[Floats, Floats | None]:
        if self._history is None:
            raise ValueError("the model is not fitted; call fit(y) first")
        return self._history

    def predict(self, h: int, X: Any = None, level: Any = None) -> dict[str, Floats]:
        """Forecasts `h` steps of that series, with future regressors `X` and intervals at each `level`."""
        y, past = self._fitted()
        return self.forecast(y, h, past, X, level)

    def predict_in_sample(self, level: Any = None) -> dict[str, Floats]:
        """Its one-step values, with intervals at each `level`."""
        y, past = self._fitted()
        result = self.forecast(y, 1, past, None if past is None else past[-1:], level, fitted=True)
        return {name: values for name, values in result.items() if name.startswith("fitted")}

    def forecast(
        self, y: Any, h: int, X: Any = None, X_future: Any = None, level: Any = None, fitted: bool = False
    ) -> dict[str, Floats]:
        """`fit(y, X)` and `predict(h, X_future, level)` at once. With `fitted`, the one-step values too."""
        bands = Bands.parse(level)
        backbone = ESRNN(
            h, season_length=getattr(self, "season_length", None), corrector="none", n_jobs=1, progress=False
        )
        trained = self._trained or backbone.fit(y)._fitted().trained
        trained = trained.reaching(h)
        rows, future = read(y, backbone.settings.schema), None
        if self.uses_exog:
            names = list(trained.encoding)
            if X is None or X_future is None or np.shape(X)[1] != len(names):
                raise ValueError(f"the frame and X_df must have exactly the model's regressors, in order: {names}")
            rows = replace(rows, regressors=dict(zip(names, map(Column, as_floats(X, 2).T), strict=True)))
            future = Future(as_floats(X_future, 2)[None])
        grid = trained.sampling.grid(rows)
        prediction, report = trained.predict(grid, Query(bands), future)
        complain(rows, report.status, trained.settings.errors)
        result = {name.lstrip("-") or "mean": table[0] for name, table in prediction.tables.columns("").items()}
        bounds = list(result)[1:]
        if fitted:
            values = result["fitted"] = trained.fitted(grid)[0]
            result |= {f"fitted-{name}": values + result[name][0] - result["mean"][0] for name in bounds}
        return self._add_conformal_intervals(result, y, X, level)

    forward = forecast

    # MSTL calls these by name.

    @property
    def model_(self) -> tuple[Floats, Floats | None]:
        if self._history is None:
            raise AttributeError("model_")
        return self._history

    def _add_conformal_intervals(self, fcst: dict[str, Floats], y: Any, X: Any, level: Any) -> dict[str, Floats]:
        if self.prediction_intervals is None or not level:
            return fcst
        from statsforecast.models import _TS

        conformal = _TS()
        conformal.prediction_intervals, conformal.forecast = self.prediction_intervals, self.forecast
        return dict(conformal._add_conformal_intervals(fcst, np.asarray(y, float), X, sorted(level)))

    def _add_predict_conformal_intervals(self, fcst: dict[str, Floats], level: Any) -> dict[str, Floats]:
        return self._add_conformal_intervals(fcst, *self._fitted(), level)
