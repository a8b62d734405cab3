"""Columns and tables. Whatever is wrong with them is a `ValueError`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esrnn._arrays import Floats, as_floats
from esrnn._core import real


def column(name: str, values: Any) -> Floats:
    if isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object):
        return np.array([real(name, value) for value in values], dtype=np.float64)
    try:
        floats = as_floats(values, 1)
    except TypeError as error:
        raise ValueError(f"{name} must be a sequence of real numbers: {error}") from None
    if not np.isfinite(floats).all():
        row = int(np.argmin(np.isfinite(floats)))
        raise ValueError(f"{name} must hold finite real numbers, got {floats[row]} in row {row}")
    return floats


def table(name: str, events: Any) -> dict[Any, Any]:
    """The columns of a dict or a frame, unchecked."""
    if isinstance(events, Mapping):
        return dict(events)
    import narwhals as nw

    try:
        frame = nw.from_native(events, eager_only=True)
    except TypeError:
        raise ValueError(f"{name} must be a frame or a dict of columns, got {type(events).__name__}") from None
    return {series.name: series.to_numpy() for series in frame.iter_columns()}


def covariates(columns: Mapping[Any, Any], rows: int) -> dict[str, Floats]:
    checked = {name: column(f"column {name!r}", values) for name, values in columns.items()}
    for name, values in checked.items():
        if len(values) != rows:
            raise ValueError(f"column {name!r} has {len(values)} rows, but the target has {rows}")
    return checked


def rows_of(columns: Mapping[str, Floats], rows: int) -> list[dict[str, float]]:
    listed = {name: values.tolist() for name, values in columns.items()}
    return [{name: values[row] for name, values in listed.items()} for row in range(rows)]
