"""Chooses how to train a readout by its error when it is fed its own outputs.

One-step error cannot see a slow drift off the attractor. A little noise on the inputs teaches the way back.
"""

import warnings
from typing import NamedTuple

import numpy as np

from esrnn.esn._arguments import Array
from esrnn.esn.model import ESNModel, ESNTrainer
from esrnn.esn.readout import RidgeReadout

_HELD_SHARE, _LEAST_HELD = 0.2, 40
_ORIGINS, _LONGEST_RUN, _SETTLING = 12, 1000, 200
_CLEAR_GAIN = 0.1
"""In the logarithm of the error. On noisy data the recipes differ only by luck, and the plain one stays."""


class Recipe(NamedTuple):
    noise: float
    alpha: float | str

    def train(self, model: ESNModel, series: Array, warmup: int) -> ESNModel:
        """The model's layer with a new readout."""
        features = series.shape[2]
        trained = ESNModel(model.reservoirs, RidgeReadout(model._stack.features, features, alpha=self.alpha))
        inputs = series + (self.noise * np.random.default_rng(0).normal(size=series.shape)).astype(series.dtype)
        ESNTrainer(trained).fit(inputs[:, :warmup], inputs[:, warmup:-1], series[:, warmup + 1 :])
        return trained


_PLAIN = Recipe(0.0, "auto")
# The penalty is too small to undo what the noise teaches.
_NOISY = Recipe(1e-6, 1e-10), Recipe(1e-5, 1e-9), Recipe(1e-4, 1e-8), Recipe(1e-3, 1e-6), Recipe(1e-2, 1e-4)


def _error(model: ESNModel, series: Array, first: int) -> float:
    """The mean logarithm of the error of free runs from origins after `first`. Any run that is lost counts alike."""
    length = series.shape[1]
    steps, settling = min((length - first) // 2, _LONGEST_RUN), min(first, _SETTLING)
    origins = np.linspace(first, length - steps, -(-_ORIGINS // len(series))).astype(int)
    runs = np.concatenate([series[:_ORIGINS, origin - settling : origin + steps] for origin in origins])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        squares = ((model.forecast(runs[:, :settling], horizon=steps) - runs[:, settling:]) ** 2).mean(axis=2)
    worst_yet = np.maximum.accumulate(np.nan_to_num(squares, nan=np.inf), axis=1)
    return float(np.log(np.clip(worst_yet, 1e-24, 100)).mean() / 2)


def choose_recipe(model: ESNModel, series: Array, warmup: int) -> Recipe:
    """Trains each on the start of the standardised series, and runs it over the end."""
    held = int(_HELD_SHARE * series.shape[1])
    first = series.shape[1] - held
    if held < _LEAST_HELD or first - warmup < held or not series.any():
        return _PLAIN
    errors = {own: _error(own.train(model, series[:, :first], warmup), series, first) for own in (_PLAIN, *_NOISY)}
    errors[_PLAIN] -= _CLEAR_GAIN
    return min(errors, key=errors.__getitem__)
