"""Turns whatever users hold numbers in into float64 arrays. A missing element becomes NaN."""

import math
import numbers
import operator
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Values: TypeAlias = list[float] | Floats
"""A list if the call's first sequence was a list or tuple, else an array."""
Numbers: TypeAlias = Any
"""A list, tuple, NumPy array, or pandas or polars Series."""


def as_number(value: Any) -> float:
    if not isinstance(value, numbers.Real | Decimal | np.bool_) or isinstance(value, np.timedelta64):
        if isinstance(value, np.ndarray) and value.ndim == 0:
            return float(as_floats(value.reshape(1), 1)[0])
        raise TypeError(f"expected a real number, got {type(value).__name__} {value!r:.40}")
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _element(value: Any) -> float:
    missing = value is None or value is np.ma.masked or type(value).__name__ == "NAType"
    return math.nan if missing else as_number(value)


def _as_array(values: Any) -> NDArray[Any]:
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "__array__"):
        return np.asarray(values)
    if isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray):
        return np.fromiter(values, dtype=object, count=len(values))
    raise TypeError(f"expected a sequence of numbers, got {type(values).__name__}")


def as_floats(values: Any, rank: int) -> Floats:
    """A C-ordered, aligned float64 array of this rank, copied only if it must be."""
    array = _as_array(values)
    if array.ndim != rank:
        raise TypeError(f"expected {rank}-D numbers, got an array of shape {array.shape}")
    if array.dtype.kind not in "biufO":
        raise TypeError(f"expected real numbers, got dtype {array.dtype}")
    result = np.asarray(array)
    if result.dtype.kind == "O":
        result = np.array([_element(value) for value in result.flat], dtype=np.float64).reshape(array.shape)
    with np.errstate(over="ignore"):
        result = np.require(result, np.float64, ("C", "A"))
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        return np.where(np.ma.getmaskarray(array), np.nan, result)
    return result


def as_rows(rows: Any) -> NDArray[Any] | list[Any]:
    """A 2-D array, or a list of rows whose lengths may differ."""
    array = _as_array(rows)
    return list(array) if array.ndim == 1 and (array.dtype.kind == "O" or array.size == 0) else array


def as_offsets(offsets: Any) -> Integers:
    array = _as_array(offsets)
    if array.dtype.kind == "O":
        array = np.array([min(max(operator.index(offset), -1), 2**62) for offset in array], dtype=np.int64)
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise TypeError(f"offsets must be 1-D integers, got dtype {array.dtype} and shape {array.shape}")
    return np.require(array, np.int64, ("C", "A"))


def runs(starts: Integers, counts: Integers) -> Integers:
    """So many consecutive indices from each start, end to end."""
    indices: Integers = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return indices
