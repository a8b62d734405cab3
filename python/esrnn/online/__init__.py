"""Models that learn one event at a time, and tools that turn their misses into anomaly scores and intervals."""

from esrnn._core import Detection, Forecast, interval, nonconformity
from esrnn.online.anomaly import AnomalyDetector
from esrnn.online.base import BaseForecaster, BaseRegressor, ForecasterProtocol, RegressorProtocol
from esrnn.online.calibrator import ScoreCalibrator
from esrnn.online.detector import ResidualDetector
from esrnn.online.models import HoltWinters, RLSRegressor, SeasonalNaive

__all__ = [
    "AnomalyDetector",
    "BaseForecaster",
    "BaseRegressor",
    "Detection",
    "Forecast",
    "ForecasterProtocol",
    "HoltWinters",
    "RLSRegressor",
    "RegressorProtocol",
    "ResidualDetector",
    "ScoreCalibrator",
    "SeasonalNaive",
    "interval",
    "nonconformity",
]
