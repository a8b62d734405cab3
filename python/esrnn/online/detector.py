"""Anomaly scores from the misses of any online model."""

import copy
from collections import deque
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from esrnn import _checks, _core
from esrnn._arrays import Floats
from esrnn._core import Forecast, nonconformity, real
from esrnn.online import _arguments
from esrnn.online.base import ForecasterProtocol, RegressorProtocol, restored_on_failure
from esrnn.online.models import runs_natively


class ResidualDetector:
    """Scores each event by how far its `target` is from what `model` expected. Score first, then learn.

    Args:
        model: Any forecaster or regressor. From here on, feed it only through the detector.
        target: The key of the value in each event.
        lead: How many steps ahead a forecaster's expectation is made; 1 by default.
        score: The miss itself ("absolute"), or the miss over the model's spread ("scaled").

    Raises:
        ValueError: If an argument is out of range, or an event lacks a finite target.
        TypeError: If the model fits neither protocol.

    Example:
        >>> from esrnn.online import ResidualDetector, SeasonalNaive
        >>> detector = ResidualDetector(SeasonalNaive(), "load", score="absolute")
        >>> detector.score_many({"load": [3, 5, 4, 20]}).tolist()
        [0.0, 0.0, 1.0, 16.0]
    """

    def __init__(
        self, model: Any, target: str, *, lead: int | None = None, score: Literal["absolute", "scaled"] = "scaled"
    ) -> None:
        if not isinstance(target, str) or not target:
            raise ValueError(f"target must be a non-empty string, got {target!r}")
        if not isinstance(score, str) or score not in ("absolute", "scaled"):
            raise ValueError(f"score must be 'absolute' or 'scaled', got {score!r}")
        self.model: Any = model
        self.target, self.score, self.lead = target, score, 0
        self._kept: deque[Forecast | None] = deque()
        if isinstance(model, ForecasterProtocol):
            horizon = _checks.count("the model's horizon", model.horizon)
            self.lead = 1 if lead is None else _checks.count("lead", lead)
            if self.lead > horizon:
                raise ValueError(f"lead must be at most the model's horizon, {horizon}; got {lead}")
            self._kept = deque([model.forecast_one()], maxlen=self.lead)
        elif not isinstance(model, RegressorProtocol):
            raise TypeError(f"model must be a forecaster or a regressor, got {type(model).__name__}")
        elif lead is not None and not (_checks.is_integer(lead) and lead == 0):
            raise ValueError(f"lead must be None or 0 for a regressor, got {lead!r}")

    def _target(self, x: Mapping[str, float]) -> float:
        if not (type(x) is dict or isinstance(x, Mapping)) or self.target not in x:
            raise ValueError(f"x must be a dict with the target {self.target!r}")
        return real(self.target, x[self.target])

    def _rest(self, x: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(x, Mapping):
            raise ValueError(f"x must be a dict, got {type(x).__name__}")
        return {key: value for key, value in x.items() if key != self.target}

    def forecast_for(self, x: Mapping[str, float]) -> Forecast | None:
        """What the event is held against. Its target may be absent."""
        if self.lead:
            return self._kept[0] if len(self._kept) == self.lead else None
        forecast: Forecast | None = self.model.predict_one(self._rest(x))
        return forecast

    def explain_one(self, x: Mapping[str, float]) -> tuple[float, float | None, float | None]:
        """The score, the expected value and the miss; `(0.0, None, None)` until there is a forecast."""
        y, forecast = self._target(x), self.forecast_for(x)
        if forecast is None:
            return 0.0, None, None
        point = forecast.point(self.lead)
        return nonconformity(forecast, self.lead, y, self.score), point, y - point

    def score_one(self, x: Mapping[str, float]) -> float:
        """The score of the event `x`; 0.0 until there is a forecast."""
        return self.explain_one(x)[0]

    def learn_one(self, x: Mapping[str, float]) -> None:
        """Teaches the model the event, however anomalous."""
        y = self._target(x)
        if not self.lead:
            self.model.learn_one(self._rest(x), y)
            return
        self.model.learn_one(y)
        forecast = None
        try:
            forecast = self.model.forecast_one()
        finally:
            self._kept.append(forecast)

    def score_many(self, events: Any, *, learn: bool = True) -> Floats:
        """Scores, then learns, each row of a frame or a dict of columns. With `learn=False`, a copy does."""
        columns = _arguments.table("events", events)
        if self.target not in columns:
            raise ValueError(f"events has no column {self.target!r}, the target")
        targets = _arguments.column(self.target, columns[self.target])
        rest = {} if self.lead else _arguments.covariates(self._rest(columns), len(targets))
        scores: Floats
        if runs_natively(self.model, _core.SeasonalModel):
            scores, kept = self.model._score_many(targets, list(self._kept), self.lead, self.score, learn)
            self._kept = deque(kept, maxlen=self.lead) if learn else self._kept
        elif runs_natively(self.model, _core.Regressor):
            scores = self.model._stream(rest, targets, self.score, learn)
        else:
            rows = _arguments.rows_of({**rest, self.target: targets}, len(targets))
            scores = (self if learn else copy.deepcopy(self))._score_rows(rows)
        return scores

    def _score_rows(self, rows: list[dict[str, float]]) -> Floats:
        scores, kept = np.zeros(len(rows)), self._kept.copy()
        try:
            with restored_on_failure(self.model):
                for index, row in enumerate(rows):
                    scores[index] = self.score_one(row)
                    self.learn_one(row)
        except BaseException:
            self._kept = kept
            raise
        return scores

    def reset(self) -> None:
        """Resets the model, and forgets the forecasts that were kept."""
        self.model.reset()
        if self.lead:
            self._kept = deque([self.model.forecast_one()], maxlen=self.lead)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model!r}, target={self.target!r}, lead={self.lead}, score={self.score!r})"
