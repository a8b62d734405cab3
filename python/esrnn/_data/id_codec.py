"""Ids and their dtypes as JSON, so that storing them runs no code."""

import datetime as dt
import importlib
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from esrnn._data.clock import name_zone, parse_zone


def _pandas() -> Any:
    return importlib.import_module("pandas")


def _zone(moment: Any) -> str | None:
    return moment.tzinfo and name_zone(moment.tzinfo)


def _in_zone(moment: Any, zone: str | None) -> Any:
    return moment.astimezone(parse_zone(zone)) if zone else moment


# For the name of each type: its parts, and the value of those parts.
_CODECS: dict[str, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    "tuple": (tuple, lambda *parts: parts),
    "bytes": (lambda value: [value.hex()], bytes.fromhex),
    "Decimal": (lambda value: [str(value)], Decimal),
    "UUID": (lambda value: [str(value)], UUID),
    "date": (lambda value: [value.isoformat()], dt.date.fromisoformat),
    "time": (lambda value: [value.isoformat()], dt.time.fromisoformat),
    "timedelta": (lambda value: [value.days, value.seconds, value.microseconds], dt.timedelta),
    "datetime": (
        lambda value: [value.isoformat(), _zone(value)],
        lambda text, zone: _in_zone(dt.datetime.fromisoformat(text), zone),
    ),
    "Timestamp": (
        lambda value: [value.isoformat(), _zone(value)],
        lambda text, zone: _in_zone(_pandas().Timestamp(text), zone),
    ),
    "Timedelta": (lambda value: [str(value)], lambda text: _pandas().Timedelta(text)),
    "Period": (
        lambda value: [value.ordinal, value.freqstr],
        lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    ),
    "Interval": (lambda value: [value.left, value.right, value.closed], lambda *parts: _pandas().Interval(*parts)),
}


def encode_id(value: Any) -> Any:
    """Text and numbers stay as they are. Another value becomes a list: the name of its type, then its parts."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float | None):
        return value
    if (kind := type(value).__name__) not in _CODECS:
        raise TypeError(f"ids such as {value!r} cannot be saved; make them text or integers, or pass history=False")
    return [kind, *map(encode_id, _CODECS[kind][0](value))]


def decode_id(stored: Any) -> Any:
    return _CODECS[stored[0]][1](*map(decode_id, stored[1:])) if isinstance(stored, list) else stored


def _encode_arrow(dtype: Any) -> dict[str, Any]:
    if hasattr(dtype, "index_type"):
        return _encode_arrow(dtype.value_type) | {"index": str(dtype.index_type), "ordered": dtype.ordered}
    name = str(dtype)
    if name.startswith("timestamp"):
        return {"name": "timestamp", "arguments": [dtype.unit, dtype.tz]}
    if name.startswith("decimal"):
        return {"name": name.partition("(")[0], "arguments": [dtype.precision, dtype.scale]}
    if name.startswith("fixed_size_binary"):
        return {"name": "binary", "arguments": [dtype.byte_width]}
    return {"name": "uuid", "arguments": []} if "arrow.uuid" in name else {"name": name}


def _decode_arrow(stored: dict[str, Any]) -> Any:
    pa, name = importlib.import_module("pyarrow"), stored["name"]
    makers = ("timestamp", "binary", "uuid", "decimal32", "decimal64", "decimal128", "decimal256")
    values = (
        getattr(pa, name)(*stored["arguments"]) if "arguments" in stored and name in makers else pa.type_for_alias(name)
    )
    return pa.dictionary(pa.type_for_alias(stored["index"]), values, stored["ordered"]) if "index" in stored else values


def encode_dtype(backend: str, dtype: Any) -> dict[str, Any] | None:
    if dtype is None:
        return None
    if backend == "polars":
        arguments = [
            getattr(dtype, name) for name in ("time_unit", "time_zone", "precision", "scale") if hasattr(dtype, name)
        ]
        return {"name": dtype.base_type().__name__, "arguments": arguments}
    if backend == "pyarrow":
        return _encode_arrow(dtype)
    if hasattr(dtype, "pyarrow_dtype"):
        return {"arrow": _encode_arrow(dtype.pyarrow_dtype)}
    if hasattr(dtype, "categories"):
        return {
            "name": "category",
            "ordered": bool(dtype.ordered),
            "categories": encode_dtype(backend, dtype.categories.dtype),
        }
    return {"name": f"string[{dtype.storage}]" if str(dtype) == "string" else str(dtype)}


def decode_dtype(backend: str, stored: dict[str, Any] | None, order: tuple[Any, ...] | None) -> Any:
    """`order` holds the categories, if there are any."""
    if stored is None:
        return None
    library = importlib.import_module(backend)
    if backend == "polars":
        dtype = {dtype.__name__: dtype for dtype in vars(library.datatypes).values() if isinstance(dtype, type)}[
            stored["name"]
        ]
        return dtype(*stored["arguments"]) if stored.get("arguments") else dtype
    if backend == "pyarrow":
        return _decode_arrow(stored)
    if "arrow" in stored:
        return library.ArrowDtype(_decode_arrow(stored["arrow"]))
    if order is not None:
        values = decode_dtype(backend, stored.get("categories"), None)
        return library.CategoricalDtype(library.Index(order, dtype=values, tupleize_cols=False), stored["ordered"])
    name = stored["name"]
    return np.dtype(object) if name == "str" and library.__version__ < "3" else library.api.types.pandas_dtype(name)
