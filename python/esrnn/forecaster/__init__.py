"""The forecaster: many series in, a forecast for each out."""

from esrnn.forecaster.evaluation import evaluate
from esrnn.forecaster.model import ESRNN, forecast
from esrnn.forecaster.results import Forecasts, Summary

__all__ = ["ESRNN", "Forecasts", "Summary", "evaluate", "forecast"]
