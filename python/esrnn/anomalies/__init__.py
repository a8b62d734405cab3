"""Anomalies in many series at once."""

from esrnn.anomalies.detection import detect
from esrnn.anomalies.plot import plot_anomalies

__all__ = ["detect", "plot_anomalies"]
