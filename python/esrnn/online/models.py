"""The built-in models. Their state, and the calls made for each event, are native."""

import warnings
from typing import Any

from esrnn import _checks, _core
from esrnn._core import real
from esrnn.online import _arguments
from esrnn.online._state import NativeState
from esrnn.online.base import BaseForecaster, BaseRegressor


def runs_natively(model: Any, native: type) -> bool:
    """Whether `model` is built on `native`, with none of its calls for each event overridden."""
    names = [name for name in ("learn_one", "forecast_one", "predict_one") if hasattr(native, name)]
    return isinstance(model, native) and all(
        getattr(type(model), name) is getattr(native, name) and name not in vars(model) for name in names
    )


def _blank(cls: Any) -> Any:
    """Pickles of version 1 may call this by its name."""
    return cls.__new__(cls)


def _spread(residual_alpha: float, min_scale: float) -> tuple[float, float]:
    return real("residual_alpha", residual_alpha), real("min_scale", min_scale)


class _Native(NativeState):
    """What the built-in models have alike."""

    @property
    def residual_alpha(self) -> float:
        return float(self._settings[-1][0])

    @property
    def min_scale(self) -> float:
        return float(self._settings[-1][1])


class _Unset(float):
    """A default that shows as its number, but can be told from the same number given."""


_USUAL_BETA = _Unset(0.05)
_SAFE_SHARE = 0.1
"""Of the unstable beta. Nearer to it, the trend rings with the season and swells the misses."""


class _Seasonal(_core.SeasonalModel, _Native, BaseForecaster):
    @property
    def season_length(self) -> int:
        return int(self._settings[0])

    @property
    def horizon(self) -> int:  # type: ignore[override]
        return int(self._settings[1])

    def learn_many(self, y: Any) -> None:
        """`learn_one` for each value. If it raises, nothing has changed."""
        if runs_natively(self, _core.SeasonalModel):
            self._learn_many(_arguments.column("y", y))
        else:
            super().learn_many(y)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(season_length={self.season_length}, horizon={self.horizon})"


class SeasonalNaive(_Seasonal):
    """Repeats the last season. It is ready after two seasons.

    Args:
        season_length: The steps of a cycle.
        horizon: The steps that are forecast.
        residual_alpha: The weight of the latest miss in the spread.
        min_scale: The least spread.

    Raises:
        ValueError: If an argument is out of range, or a value is no finite number.
        OverflowError: If a value would make the state infinite. A call that raises changes nothing.

    Example:
        >>> from esrnn.online import SeasonalNaive
        >>> model = SeasonalNaive(2, horizon=3)
        >>> model.learn_many([10, 20, 12, 17])
        >>> model.forecast_one().mean
        (12.0, 17.0, 12.0)
    """

    def __init__(
        self, season_length: int = 1, *, horizon: int = 1, residual_alpha: float = 0.05, min_scale: float = 1e-6
    ) -> None:
        sizes = _checks.count("season_length", season_length), _checks.count("horizon", horizon)
        self._configure(*sizes, None, _spread(residual_alpha, min_scale))


class HoltWinters(_Seasonal):
    """An additive level, trend and season. It is ready after two seasons.

    Args:
        season_length: The steps of a cycle.
        horizon: The steps that are forecast.
        alpha: The weight of a miss in the level.
        beta: That in the trend, as a share of `alpha`. The default is lowered where it would be unstable; a given one
            that is unstable raises a `RuntimeWarning`.
        gamma: That in the season; at most 1 - `alpha`.
        residual_alpha: The weight of the latest miss in the spread.
        min_scale: The least spread.

    Raises:
        ValueError: If an argument is out of range, or a value is no finite number.
        OverflowError: If a value would make the state infinite. A call that raises changes nothing.

    Example:
        >>> from esrnn.online import HoltWinters
        >>> model = HoltWinters(2)
        >>> model.learn_many([10, 20, 10, 20])
        >>> model.forecast_one().mean
        (10.0,)
    """

    def __init__(
        self,
        season_length: int,
        *,
        horizon: int = 1,
        alpha: float = 0.2,
        beta: float = _USUAL_BETA,
        gamma: float = 0.1,
        residual_alpha: float = 0.05,
        min_scale: float = 1e-6,
    ) -> None:
        sizes = _checks.count("season_length", season_length), _checks.count("horizon", horizon)
        weights = real("alpha", alpha), real("beta", beta), real("gamma", gamma)
        self._configure(*sizes, weights, spread := _spread(residual_alpha, min_scale))
        if weights[1] >= (limit := _core.unstable_beta(weights[0], weights[2], sizes[0])):
            if beta is _USUAL_BETA:
                self._configure(*sizes, (weights[0], _SAFE_SHARE * limit, weights[2]), spread)
            else:
                message = f"with a season of {sizes[0]}, beta is unstable from {limit:.3g} up: the misses will grow"
                warnings.warn(message, RuntimeWarning, stacklevel=2)

    @property
    def alpha(self) -> float:
        return float(self._settings[2][0])

    @property
    def beta(self) -> float:
        return float(self._settings[2][1])

    @property
    def gamma(self) -> float:
        return float(self._settings[2][2])


class RLSRegressor(_core.Regressor, _Native, BaseRegressor):
    """Recursive least squares with forgetting, whose covariance cannot wind up.

    Args:
        forgetting: What is left of an event's weight after each further one.
        delta: The prior variance of the coefficients.
        fit_intercept: Whether there is a constant.
        residual_alpha: The weight of the latest miss in the spread.
        min_scale: The least spread.

    Raises:
        ValueError: If an argument is out of range, or a value is no finite number.
        OverflowError: If a value would make the state infinite. A call that raises changes nothing.

    Example:
        >>> from esrnn.online import RLSRegressor
        >>> model = RLSRegressor()
        >>> model.learn_many({"price": [1, 2, 3, 4]}, [8, 6, 4, 2])
        >>> round(model.coefficients["price"], 1)
        -2.0
    """

    def __init__(
        self,
        *,
        forgetting: float = 0.999,
        delta: float = 1000.0,
        fit_intercept: bool = True,
        residual_alpha: float = 0.05,
        min_scale: float = 1e-6,
    ) -> None:
        if not isinstance(fit_intercept, bool):
            raise ValueError(f"fit_intercept must be True or False, got {fit_intercept!r}")
        spread = _spread(residual_alpha, min_scale)
        self._configure(real("forgetting", forgetting), real("delta", delta), fit_intercept, spread)

    @property
    def forgetting(self) -> float:
        return float(self._settings[0])

    @property
    def delta(self) -> float:
        return float(self._settings[1])

    @property
    def fit_intercept(self) -> bool:
        return bool(self._settings[2])

    def learn_many(self, X: Any, y: Any) -> None:
        """`learn_one` for each row of a frame or a dict of columns. If it raises, nothing has changed."""
        if runs_natively(self, _core.Regressor):
            targets = _arguments.column("y", y)
            self._stream(_arguments.covariates(_arguments.table("X", X), len(targets)), targets, None, True)
        else:
            super().learn_many(X, y)

    def __repr__(self) -> str:
        settings = f"forgetting={self.forgetting:g}, delta={self.delta:g}, fit_intercept={self.fit_intercept}"
        return f"{type(self).__name__}({settings})"
