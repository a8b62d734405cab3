"""Echo state networks: a fixed random reservoir and a ridge readout. There are no gradients.

Sequences are (batch, time, features). Having consumed `f[t]` and `d[t]`, a fitted model estimates `f[t + 1]`.
"""

from esrnn.esn.data import denormalize_data, normalize_data, prepare_esn_data
from esrnn.esn.layer import ESNLayer
from esrnn.esn.model import ESNModel, ESNTrainer, load
from esrnn.esn.premade import classic_esn, forecast_series, headless_esn, linear_esn, ott_esn
from esrnn.esn.readout import RidgeReadout

__all__ = [
    "ESNLayer",
    "ESNModel",
    "ESNTrainer",
    "RidgeReadout",
    "classic_esn",
    "denormalize_data",
    "forecast_series",
    "headless_esn",
    "linear_esn",
    "load",
    "normalize_data",
    "ott_esn",
    "prepare_esn_data",
]
