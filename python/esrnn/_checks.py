"""Checks of single arguments."""

import math
import numbers
import operator
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

import numpy as np

from esrnn._arrays import as_number

T = TypeVar("T")


def several(value: Any) -> tuple[Any, ...]:
    """No value, one, or many, as a tuple."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def is_integer(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool | np.timedelta64)


def count(name: str, value: Any) -> int:
    """As `integer`, for the online models, which raise only `ValueError`."""
    try:
        return integer(name, value)
    except TypeError as error:
        raise ValueError(str(error)) from None


def integer(name: str, value: Any, least: int = 1, most: int = 2**63 - 1) -> int:
    if not is_integer(value):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(
            f"{name} must be {f'at least {least}' if int(value) < least else f'at most {most}'}, got {value}"
        )
    return int(value)


def thread_limit(n_jobs: int | None) -> int | None:
    """The most threads that `n_jobs` allows; `None` is every core."""
    if n_jobs is None or operator.index(n_jobs) == -1:
        return None
    if n_jobs < 1:
        raise ValueError(f"n_jobs must be at least 1, or -1 or None for every core; got {n_jobs}")
    return min(int(n_jobs), 2**16)


def nonnegative(name: str, value: Any) -> float:
    try:
        number = as_number(value)
    except TypeError:
        raise TypeError(f"{name} must be a real number, got {value!r}") from None
    if not 0 <= number < math.inf:
        raise ValueError(f"{name} must be finite and at least 0, got {value}")
    return number


def choice(name: str, value: Any, options: Collection[T]) -> T:
    """The option that equals `value`, so that NumPy's `True` becomes Python's."""
    for option in options if isinstance(value, str | int | np.generic | None) else ():
        if value == option:
            return option
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}")
