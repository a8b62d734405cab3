"""The three drivers. They are frozen: their numbers never change. Bad data is refused with a status."""

import operator

from esrnn import _core
from esrnn._arrays import Numbers, Values
from esrnn._record import Record
from esrnn.global_residual import ESRNN_METHOD_DAMPED, ESRNN_METHOD_HOLT, ESRNN_METHOD_THETA

__all__ = ["DriverFit", "ThetaFit", "TrendFit", "damped_fitted", "holt_fitted", "theta_fitted"]


class DriverFit(Record):
    """What every driver reports. A refusal has empty `values` and 0.0 in every fitted number.

    Attributes:
        status, status_name, has_forecast: Whether it worked, and if not, why.
        horizon, n_train: The steps forecast, and the values fitted.
        values: The forecast.
        insample_mae, sse: The mean absolute and the summed squared one-step error.
        alpha: The weight of the level.

    Example:
        >>> from esrnn.forecasting.fitted import holt_fitted
        >>> holt_fitted([], 1).status_name
        'empty_series'
    """

    __slots__ = ()
    status: int
    status_name: str
    has_forecast: bool
    horizon: int
    n_train: int
    values: Values
    insample_mae: float
    alpha: float
    sse: float


class TrendFit(DriverFit):
    """A Holt or Damped fit. `l0` and `b0` are the state before the series, `level` and `trend` after it.

    Attributes:
        beta, phi: The weight of the trend, and its damping. The rest are `DriverFit`'s.

    Example:
        >>> from esrnn.forecasting.fitted import holt_fitted
        >>> round(holt_fitted([10, 21, 29, 41, 50, 61], 1).trend)
        10
    """

    __slots__ = ()
    beta: float
    phi: float
    l0: float
    b0: float
    level: float
    trend: float


class ThetaFit(DriverFit):
    """A Theta fit.

    Attributes:
        theta: From 1 to 10; the line's slope counts by 1 - 1 / theta. The rest are `DriverFit`'s.

    Example:
        >>> from esrnn.forecasting.fitted import theta_fitted
        >>> 1 <= theta_fitted([10, 21, 29, 41, 50, 61], 1).theta <= 10
        True
    """

    __slots__ = ()
    theta: float


def _drive(y: Numbers, method_id: int, horizon: int) -> tuple[tuple[object, ...], tuple[float, ...]]:
    status, name, ok, _, length, values, mae, numbers = _core.drive(y, method_id, horizon)
    return (status, name, ok, operator.index(horizon), length, values, mae, *numbers[:2]), numbers[2:]


def holt_fitted(y: Numbers, horizon: int) -> TrendFit:
    """Fits a linear trend by exponential smoothing, and forecasts `horizon` steps.

    Args:
        y: The series, oldest value first.
        horizon: Steps to forecast.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.forecasting.fitted import holt_fitted
        >>> [round(value) for value in holt_fitted([10, 21, 29, 41, 50, 61], 2).values]
        [71, 81]
    """
    shared, own = _drive(y, ESRNN_METHOD_HOLT, horizon)
    return TrendFit(*shared, *own[1:])


def damped_fitted(y: Numbers, horizon: int) -> TrendFit:
    """Fits a trend that levels off, and forecasts `horizon` steps.

    Args:
        y: The series, oldest value first.
        horizon: Steps to forecast.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.forecasting.fitted import damped_fitted
        >>> [round(value) for value in damped_fitted([10, 21, 29, 41, 50, 61], 2).values]
        [70, 79]
    """
    shared, own = _drive(y, ESRNN_METHOD_DAMPED, horizon)
    return TrendFit(*shared, *own[1:])


def theta_fitted(y: Numbers, horizon: int) -> ThetaFit:
    """Fits the optimised Theta method, and forecasts `horizon` steps.

    Args:
        y: The series, oldest value first.
        horizon: Steps to forecast.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.forecasting.fitted import theta_fitted
        >>> [round(value) for value in theta_fitted([10, 21, 29, 41, 50, 61], 2).values]
        [70, 79]
    """
    shared, own = _drive(y, ESRNN_METHOD_THETA, horizon)
    return ThetaFit(*shared, own[0])
