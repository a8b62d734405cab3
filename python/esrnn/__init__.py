"""Fast, accurate forecasts for many series: exponential smoothing with one shared corrector."""

import importlib
from typing import TYPE_CHECKING, Any

from esrnn._core import __version__

if TYPE_CHECKING:
    from esrnn.anomalies import detect, plot_anomalies
    from esrnn.forecaster import ESRNN, Forecasts, evaluate, forecast
    from esrnn.runtime import Runtime

__all__ = ["ESRNN", "Forecasts", "Runtime", "__version__", "detect", "evaluate", "forecast", "plot_anomalies"]

# Everything loads on first use, which keeps `import esrnn` quick.
_HOMES = {
    "ESRNN": "forecaster",
    "Forecasts": "forecaster",
    "detect": "anomalies",
    "plot_anomalies": "anomalies",
    "evaluate": "forecaster",
    "forecast": "forecaster",
    "Runtime": "runtime",
}
_MODULES = (
    "adapters",
    "batch",
    "bias_correction",
    "errors",
    "esn",
    "forecaster",
    "forecasting",
    "global_residual",
    "metrics",
    "online",
    "per_frequency",
    "regression",
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"esrnn.{_HOMES[name]}"), name)
    if name in _MODULES:
        return importlib.import_module(f"esrnn.{name}")
    raise AttributeError(f"module 'esrnn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
