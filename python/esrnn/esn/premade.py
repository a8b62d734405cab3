"""Common models, and a forecast in one call. `layer_options` go to `ESNLayer`."""

from typing import Any

from esrnn._checks import integer
from esrnn.esn import _arguments
from esrnn.esn._arguments import Array
from esrnn.esn._closed_loop import Recipe, choose_recipe
from esrnn.esn.data import normalize_data, rescale
from esrnn.esn.layer import ESNLayer
from esrnn.esn.model import ESNModel
from esrnn.esn.readout import RidgeReadout


def classic_esn(
    reservoir_size: int,
    feedback_size: int,
    output_size: int,
    *,
    readout_alpha: float | str = "auto",
    readout_bias: bool = True,
    readout_name: str = "output",
    **layer_options: Any,
) -> ESNModel:
    """One layer, and a readout of `[f, d, h]`."""
    layer = ESNLayer(reservoir_size, feedback_size, **layer_options)
    width = layer.reservoir_size + layer.feedback_size + (layer.input_size or 0)
    return ESNModel(layer, RidgeReadout(width, output_size, alpha=readout_alpha, bias=readout_bias, name=readout_name))


def ott_esn(reservoir_size: int, feedback_size: int, output_size: int, **options: Any) -> ESNModel:
    """`classic_esn`, with every other unit squared for the readout."""
    classic = classic_esn(reservoir_size, feedback_size, output_size, **options)
    return ESNModel(classic.reservoirs, classic.readout, square_even=True)


def headless_esn(reservoir_size: int, feedback_size: int, **layer_options: Any) -> ESNModel:
    """One layer and no readout: the model returns states."""
    return ESNModel(ESNLayer(reservoir_size, feedback_size, **layer_options), concat_input=False)


def linear_esn(reservoir_size: int, feedback_size: int, **layer_options: Any) -> ESNModel:
    """`headless_esn` with the identity activation."""
    return headless_esn(reservoir_size, feedback_size, activation="identity", **layer_options)


def forecast_series(
    series: Any,
    horizon: int,
    *,
    reservoir_size: int = 500,
    warmup_steps: int | None = None,
    readout_alpha: float | str = "auto",
    **layer_options: Any,
) -> Array:
    """The next `horizon` samples of a (T,), (T, F) or (B, T, F) series, with the same rank and units."""
    given, horizon = _arguments.numbers("series", series), integer("horizon", horizon)
    if not 1 <= given.ndim <= 3:
        raise ValueError(
            f"series must have shape (time,), (time, features) or (batch, time, features), got {given.shape}"
        )
    data = given if given.ndim == 3 else given[None] if given.ndim == 2 else given[None, :, None]
    _, length, features = _arguments.array("series", data, _arguments.SEQUENCE).shape
    if length < 10:
        raise ValueError(f"series must have at least 10 samples, got {length}")
    start = min(200, length // 5) if warmup_steps is None else integer("warmup_steps", warmup_steps, 0, length - 3)
    scaled, stats = normalize_data(data, "standard")
    model = classic_esn(reservoir_size, features, features, readout_alpha=readout_alpha, **layer_options)
    recipe = choose_recipe(model, scaled, start) if isinstance(readout_alpha, str) else Recipe(0.0, readout_alpha)
    ahead = rescale(recipe.train(model, scaled, start).forecast(scaled, horizon=horizon), "standard", stats)
    return ahead if given.ndim == 3 else ahead.reshape(horizon, *given.shape[1:])
