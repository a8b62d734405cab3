"""Checks of arrays."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import as_floats

Array: TypeAlias = NDArray[Any]
SEQUENCE = ("batch", "time", "features")


def numbers(name: str, value: Any) -> Array:
    """Float32 stays float32, and any other real type becomes float64. Not a copy unless it must be."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array: {error}") from None
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError(f"{name} must not have masked values")
    try:
        return array.astype(np.float32, copy=False) if array.dtype.char == "f" else as_floats(array, array.ndim)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None


def array(name: str, value: Any, layout: tuple[str, ...], *sizes: int | None, dtype: Any = None) -> Array:
    """A finite, C-ordered array with this layout. `sizes` gives the axes whose length is known."""
    result = numbers(name, value)
    if result.ndim != len(layout):
        raise ValueError(f"{name} must have shape ({', '.join(layout)}), got shape {result.shape}")
    for axis, expected, found in zip(layout, sizes, result.shape, strict=False):
        if expected is not None and found != expected:
            raise ValueError(f"{name} must have {expected} along its {axis} axis, got shape {result.shape}")
    if layout[0] == "batch" and not len(result):
        raise ValueError(f"{name} must have a batch of at least 1, got shape {result.shape}")
    with np.errstate(over="ignore"):
        result = np.require(result, dtype, ("C", "A"))
    # The extremes tell as much as a mask would, without the memory for one.
    if result.size and not (math.isfinite(result.min()) and math.isfinite(result.max())):
        raise ValueError(f"{name} must be finite in {result.dtype}, but holds NaN or infinity")
    return result


def inputs(name: str, value: Any) -> tuple[Any, ...]:
    if isinstance(value, np.ndarray):
        return (value,)
    if not isinstance(value, tuple | list):
        raise TypeError(f"{name} must be an array, or a tuple or list of arrays; got {type(value).__name__}")
    return tuple(value)
