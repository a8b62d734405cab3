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
    """One layer, and a readout of `[f, d, h]`.

    Args:
        reservoir_size: The number of units.
        feedback_size: The features of the series.
        output_size: The features of the target.
        readout_alpha: The ridge penalty, or "auto".
        readout_bias: Whether the readout has a constant.
        readout_name: Its key among targets.
        **layer_options: Any other argument of `ESNLayer`.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> from esrnn import esn
        >>> esn.classic_esn(100, 3, 3).readout.in_features
        103
    """
    layer = ESNLayer(reservoir_size, feedback_size, **layer_options)
    width = layer.reservoir_size + layer.feedback_size + (layer.input_size or 0)
    return ESNModel(layer, RidgeReadout(width, output_size, alpha=readout_alpha, bias=readout_bias, name=readout_name))


def ott_esn(reservoir_size: int, feedback_size: int, output_size: int, **options: Any) -> ESNModel:
    """`classic_esn`, with every other unit squared for the readout.

    Args:
        reservoir_size: The number of units.
        feedback_size: The features of the series.
        output_size: The features of the target.
        **options: Any other argument of `classic_esn`.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> from esrnn import esn
        >>> esn.ott_esn(100, 3, 3).square_even
        True
    """
    classic = classic_esn(reservoir_size, feedback_size, output_size, **options)
    return ESNModel(classic.reservoirs, classic.readout, square_even=True)


def headless_esn(reservoir_size: int, feedback_size: int, **layer_options: Any) -> ESNModel:
    """One layer and no readout: the model returns states.

    Args:
        reservoir_size: The number of units.
        feedback_size: The features of the series.
        **layer_options: Any other argument of `ESNLayer`.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> data = np.sin(np.arange(400) / 5).reshape(1, -1, 1)
        >>> esn.headless_esn(20, 1)(data).shape
        (1, 400, 20)
    """
    return ESNModel(ESNLayer(reservoir_size, feedback_size, **layer_options), concat_input=False)


def linear_esn(reservoir_size: int, feedback_size: int, **layer_options: Any) -> ESNModel:
    """`headless_esn` with the identity activation.

    Args:
        reservoir_size: The number of units.
        feedback_size: The features of the series.
        **layer_options: Any other argument of `ESNLayer`.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> from esrnn import esn
        >>> esn.linear_esn(20, 1).reservoirs[0].activation
        'identity'
    """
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
    """The next `horizon` samples of a (T,), (T, F) or (B, T, F) series, with the same rank and units.

    Args:
        series: At least 10 samples.
        horizon: Samples to forecast.
        reservoir_size: The number of units.
        warmup_steps: The samples that only drive the state; by default a fifth, up to 200.
        readout_alpha: The ridge penalty. "auto" chooses it, and some training noise, by closed-loop error.
        **layer_options: Any other argument of `ESNLayer`.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> wave = np.sin(np.arange(420) / 5)
        >>> np.allclose(esn.forecast_series(wave[:400], 20, seed=0), wave[400:], atol=0.01)
        True
    """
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
