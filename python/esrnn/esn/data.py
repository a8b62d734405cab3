"""Splitting and scaling sequences."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from esrnn import _checks
from esrnn._checks import integer
from esrnn.esn import _arguments
from esrnn.esn._arguments import SEQUENCE, Array

_POOLED: dict[str, Any] = {"axis": (0, 1), "keepdims": True}
_KEYS = {
    "minmax": ("min", "range"),
    "standard": ("mean", "std"),
    "noncentered": ("scale",),
    "meanpreserving": ("mean", "maxdev"),
}


def _mean(x: Array) -> Array:
    # Averaging differences from the first sample makes the mean of a constant exact.
    mean: Array = x[:1, :1] + (x - x[:1, :1]).mean(**_POOLED)
    return mean


def _largest(x: Array) -> Array:
    largest: Array = np.abs(x).max(**_POOLED)
    return largest


def _deviation(x: Array) -> Array:
    centred = x - _mean(x)
    unit = np.maximum(_largest(centred), np.finfo(float).tiny)  # squares of huge or tiny data stay in range
    deviation: Array = unit * np.sqrt(((centred / unit) ** 2).sum(**_POOLED) / max(x[..., 0].size - 1, 1))
    return deviation


_STATISTICS: dict[str, Callable[[Array], Array]] = {
    "min": lambda x: x.min(**_POOLED),
    "range": lambda x: np.ptp(x, **_POOLED),
    "mean": _mean,
    "std": _deviation,
    "scale": _largest,
    "maxdev": lambda x: _largest(x - _mean(x)),
}


def _usable(divisor: Array) -> Array:
    return np.where(np.isfinite(divisor) & (divisor != 0), divisor, 1)


def _terms(data: Array, method: str, stats: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """The map is (x - centre) / divisor + shift."""
    keys = _KEYS[_checks.choice("method", method, _KEYS)]
    if not isinstance(stats, Mapping) or any(key not in stats for key in keys):
        raise ValueError(f"stats for method {method!r} must have the keys {keys}")
    *centres, divisor = (_arguments.numbers(f"stats[{key!r}]", stats[key]).astype(data.dtype) for key in keys)
    if any(part.size not in (1, data.shape[2]) for part in (*centres, divisor)):
        raise ValueError(f"stats must have one value for each of the {data.shape[2]} features")
    centre, divisor = centres[0] if centres else 0, _usable(divisor)
    if method == "minmax":
        return centre, divisor / 2, -1
    return centre, divisor, centre if method == "meanpreserving" else 0


def normalize_data(
    data: Any, method: str = "minmax", stats: Mapping[str, Any] | None = None
) -> tuple[Array, dict[str, Array]]:
    """Scales each feature, by `stats` or else by its own statistics over batch and time. Returns both.

    Args:
        data: An array of (batch, time, features).
        method: "minmax", "standard", "noncentered" or "meanpreserving".
        stats: Those of an earlier call.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> esn.normalize_data([[[0.0], [5.0], [10.0]]])[0].ravel()
        array([-1.,  0.,  1.])
    """
    data = _arguments.array("data", data, SEQUENCE)
    if stats is None:
        keys = _KEYS[_checks.choice("method", method, _KEYS)]
        if not data.size:
            raise ValueError(f"data must have a sample to take statistics from, got shape {data.shape}")
        stats = {key: _STATISTICS[key](data.astype(np.float64, copy=False)).astype(data.dtype) for key in keys}
        stats = {**stats, keys[-1]: _usable(stats[keys[-1]])}
    centre, divisor, shift = _terms(data, method, stats)
    return (data - centre) / divisor + shift, {key: np.array(value) for key, value in stats.items()}


def denormalize_data(data: Any, method: str, stats: Mapping[str, Any]) -> Array:
    """The inverse of `normalize_data`.

    Args:
        data: An array of (batch, time, features).
        method: "minmax", "standard", "noncentered" or "meanpreserving".
        stats: What `normalize_data` returned.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> scaled, stats = esn.normalize_data([[[0.0], [10.0]]])
        >>> esn.denormalize_data(scaled, "minmax", stats).ravel()
        array([ 0., 10.])
    """
    return rescale(_arguments.array("data", data, SEQUENCE), method, stats)


def rescale(data: Array, method: str, stats: Mapping[str, Any]) -> Array:
    centre, divisor, shift = _terms(data, method, stats)
    with np.errstate(over="ignore"):
        restored: Array = (data - shift) * divisor + centre
    return restored


def prepare_esn_data(
    data: Any,
    warmup_steps: int,
    train_steps: int,
    val_steps: int | None = None,
    discard_steps: int = 0,
    normalize: bool = False,
    norm_method: str = "minmax",
) -> tuple[Array, Array, Array, Array, Array]:
    """Splits a sequence into `(warmup, train, target, forecast_warmup, val)`.

    `target` is `train` shifted by one step, the only shift in the whole workflow. With `normalize`, all five are
    scaled by the statistics of `train` alone.

    Args:
        data: An array of (batch, time, features).
        warmup_steps: The samples that only drive the state.
        train_steps: Those that are trained on.
        val_steps: Those kept to judge a forecast; by default the rest.
        discard_steps: Those dropped from the start.
        normalize: Whether to scale.
        norm_method: As for `normalize_data`.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> data = np.sin(np.arange(400) / 5).reshape(1, -1, 1)
        >>> [part.shape[1] for part in esn.prepare_esn_data(data, 50, 300)]
        [50, 300, 300, 50, 50]
    """
    data = _arguments.array("data", data, SEQUENCE)
    start, length = integer("warmup_steps", warmup_steps, 0), integer("train_steps", train_steps)
    if integer("discard_steps", discard_steps, 0) >= data.shape[1]:
        raise ValueError(f"discard_steps must be below the {data.shape[1]} samples of data, got {discard_steps}")
    _checks.choice("norm_method", norm_method, _KEYS)
    data, end = data[:, discard_steps:], start + length
    samples = data.shape[1]
    last = samples if val_steps is None else end + integer("val_steps", val_steps, 0)
    if end >= samples:
        raise ValueError(
            f"warmup_steps + train_steps must be below the {samples} samples, as the target needs one more; got {end}"
        )
    if last > samples:
        raise ValueError(f"warmup_steps + train_steps + val_steps must be at most the {samples} samples, got {last}")
    if normalize:
        data = normalize_data(
            data[:, : max(last, end + 1)], norm_method, normalize_data(data[:, start:end], norm_method)[1]
        )[0]
    lead_in = end - start if 0 < start <= length else start
    warmup, train, target, forecast_warmup, val = (
        data[:, first:stop].copy()
        for first, stop in ((0, start), (start, end), (start + 1, end + 1), (lead_in, end), (end, last))
    )
    return warmup, train, target, forecast_warmup, val
