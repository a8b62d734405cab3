"""Building blocks for your own shared corrector. For accurate forecasts, use `esrnn.ESRNN`."""

import operator

from esrnn import _core
from esrnn._arrays import Numbers, Values
from esrnn._core import (
    esrnn_apply_correction,
    esrnn_method_name,
    esrnn_residual,
    esrnn_scaled_window,
    esrnn_window_scale,
)
from esrnn._record import Record

__all__ = [
    "ESRNN_METHOD_DAMPED",
    "ESRNN_METHOD_HOLT",
    "ESRNN_METHOD_THETA",
    "ESRNN_N_METHODS",
    "BackboneFit",
    "esrnn_apply_correction",
    "esrnn_backbone_forecast",
    "esrnn_method_name",
    "esrnn_residual",
    "esrnn_scaled_window",
    "esrnn_select_backbone",
    "esrnn_window_scale",
]

ESRNN_METHOD_HOLT = 0
ESRNN_METHOD_DAMPED = 1
ESRNN_METHOD_THETA = 2
ESRNN_N_METHODS = 3


class BackboneFit(Record):
    """One driver's forecast, or the status that says why there is none.

    Attributes:
        status, status_name, has_forecast: Whether it worked, and if not, why.
        method_id: The driver.
        values: The forecast.
        insample_mae: The mean absolute one-step error.

    Example:
        >>> from esrnn.global_residual import esrnn_select_backbone
        >>> esrnn_select_backbone([], 1).has_forecast
        False
    """

    __slots__ = ()
    status: int
    method_id: int
    has_forecast: bool
    values: Values
    insample_mae: float
    status_name: str


def esrnn_backbone_forecast(y: Numbers, method_id: int, horizon: int) -> BackboneFit:
    """The forecast of the driver with this id.

    Args:
        y: The series, oldest value first.
        horizon: Steps to forecast.
        method_id: 0 for Holt, 1 for Damped, 2 for Theta.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.global_residual import esrnn_backbone_forecast
        >>> round(esrnn_backbone_forecast([10, 21, 29, 41, 50, 61], 0, 1).values[0])
        71
    """
    method_id = operator.index(method_id)
    status, name, ok, _, _, values, mae, _ = _core.drive(y, method_id, horizon)
    return BackboneFit(status, method_id, ok, values, mae, name)


def esrnn_select_backbone(y: Numbers, horizon: int) -> BackboneFit:
    """The forecast of the driver with the lowest in-sample MAE; of equals, the lowest id.

    Args:
        y: The series, oldest value first.
        horizon: Steps to forecast.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.global_residual import esrnn_select_backbone
        >>> esrnn_select_backbone([10, 21, 29, 41, 50, 61], 1).status_name
        'ok'
    """
    status, name, ok, method_id, _, values, mae, _ = _core.drive(y, None, horizon)
    return BackboneFit(status, method_id, ok, values, mae, name)
