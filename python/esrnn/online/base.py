"""What an online model is: the bases to subclass, and the protocols that any object can fit."""

import contextlib
import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

from esrnn import _checks
from esrnn._core import Forecast
from esrnn.online import _arguments


@runtime_checkable
class ForecasterProtocol(Protocol):
    """Any object with these three members can be the forecaster of a `ResidualDetector`.

    Example:
        >>> from esrnn.online import ForecasterProtocol, SeasonalNaive
        >>> isinstance(SeasonalNaive(), ForecasterProtocol)
        True
    """

    @property
    def horizon(self) -> int: ...

    def learn_one(self, y: float) -> None: ...

    def forecast_one(self) -> Forecast | None: ...


@runtime_checkable
class RegressorProtocol(Protocol):
    """Any object with these two members can be the regressor of a `ResidualDetector`.

    Example:
        >>> from esrnn.online import RegressorProtocol, RLSRegressor
        >>> isinstance(RLSRegressor(), RegressorProtocol)
        True
    """

    def learn_one(self, x: dict[str, float], y: float) -> None: ...

    def predict_one(self, x: dict[str, float]) -> Forecast | None: ...


@contextlib.contextmanager
def restored_on_failure(model: Any) -> Iterator[None]:
    """Puts a model back as it was if the block raises. One that cannot be copied is left as the block left it."""
    backup = None
    with contextlib.suppress(TypeError, copy.Error):
        backup = copy.deepcopy(model)
    try:
        yield
    except BaseException:
        if backup is not None:
            state = backup.__getstate__()
            getattr(model, "__dict__", {}).clear()
            if hasattr(model, "__setstate__"):
                model.__setstate__(state)
            else:
                for part in state if isinstance(state, tuple) else (state,):
                    for name, value in (part or {}).items():
                        setattr(model, name, value)
        raise


class BaseForecaster(ABC):
    """Forecasts leads 1 to `horizon` of one stream. Each learned value is one time step.

    Args:
        horizon: The steps that are forecast.

    Raises:
        ValueError: If `horizon` is no positive integer.
        TypeError: If a subclass leaves a member abstract.

    Example:
        >>> from esrnn.online import BaseForecaster
        >>> sorted(BaseForecaster.__abstractmethods__)
        ['forecast_one', 'is_ready', 'learn_one', 'reset']
    """

    def __init__(self, horizon: int) -> None:
        self.horizon = _checks.count("horizon", horizon)

    @property
    @abstractmethod
    def is_ready(self) -> bool:
        """Whether it can forecast."""

    @abstractmethod
    def learn_one(self, y: float) -> None:
        """Learns the next value."""

    @abstractmethod
    def forecast_one(self) -> Forecast | None:
        """The forecast, which is `None` exactly while the model is not ready."""

    @abstractmethod
    def reset(self) -> None:
        """Restores the just-constructed state."""

    def learn_many(self, y: Any) -> None:
        """`learn_one` for each value. If it raises, nothing has changed."""
        values = _arguments.column("y", y).tolist()
        with restored_on_failure(self):
            for value in values:
                self.learn_one(value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(horizon={self.horizon})"


class BaseRegressor(ABC):
    """Predicts a target from the covariates of the same event, at lead 0.

    Raises:
        TypeError: If a subclass leaves a member abstract.

    Example:
        >>> from esrnn.online import BaseRegressor
        >>> sorted(BaseRegressor.__abstractmethods__)
        ['is_ready', 'learn_one', 'predict_one', 'reset']
    """

    @property
    @abstractmethod
    def is_ready(self) -> bool:
        """Whether it can predict."""

    @abstractmethod
    def learn_one(self, x: dict[str, float], y: float) -> None:
        """Learns one event."""

    @abstractmethod
    def predict_one(self, x: dict[str, float]) -> Forecast | None:
        """The prediction, which is `None` exactly while the model is not ready."""

    @abstractmethod
    def reset(self) -> None:
        """Restores the just-constructed state."""

    def learn_many(self, X: Any, y: Any) -> None:
        """`learn_one` for each row of a frame or a dict of columns. If it raises, nothing has changed."""
        targets = _arguments.column("y", y).tolist()
        rows = _arguments.rows_of(_arguments.covariates(_arguments.table("X", X), len(targets)), len(targets))
        with restored_on_failure(self):
            for x, target in zip(rows, targets, strict=True):
                self.learn_one(x, target)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
