"""Reads one column of a frame. Ids and times are numbered first, so that slow work is done once for each value."""

import contextlib
import re
from datetime import date, datetime
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers, as_floats
from esrnn._data.clock import Clock, name_zone
from esrnn._data.ids import Codes, ColumnType, combine, join_ids
from esrnn._data.rows import Column
from esrnn.errors import DataError, DataTypeError

_ADDRESS_SAMPLE = 200_000


def _keys_of_pandas(column: Any, threads: int | None) -> Any:
    if column.dtype.name == "category":
        return column.cat.codes.to_numpy()
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return _keys_of_arrow(column.array.__arrow_array__(), threads)
    if getattr(column.dtype, "tz", None) is not None or column.dtype.name.startswith("period"):
        return column.array.asi8
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iubM":
        return column.to_numpy()
    if column.dtype == object or getattr(column.dtype, "storage", None) == "python":
        # Repeated text is mostly one object, and addresses are far quicker to hash than strings.
        objects = np.ascontiguousarray(column.array)
        sample = np.frombuffer(objects[:_ADDRESS_SAMPLE].data, dtype=np.intp).astype(np.int64)
        if len(_core.factorize(sample, threads)[1]) < 0.95 * len(sample):
            return np.frombuffer(objects.data, dtype=np.intp)
    return column.factorize()[0]


def _keys_of_arrow(column: Any, threads: int | None) -> Any:
    kind = str(column.type)
    if not column.null_count and kind.startswith(("timestamp", "date32", "int")):
        return column.cast("int32" if kind.startswith("date32") else "int64").to_numpy()
    if column.null_count or kind not in ("string", "large_string"):
        return column.dictionary_encode().combine_chunks().indices.cast("int64").fill_null(-1).to_numpy()
    text = column.cast("large_string")
    text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    _, ends, letters = text.buffers()
    own_ends = np.require(np.frombuffer(ends, np.int64, len(text) + 1, 8 * text.offset), requirements="A")
    return _core.hash_texts(np.frombuffer(letters or b"", np.uint8), own_ends, threads)


def factorize(series: "nw.Series[Any]", threads: int | None) -> tuple[Codes, "nw.Series[Any]"]:
    """A code for each row, and a value for each code. Several codes may have one value.

    Arrow and polars text is told apart by 64-bit hashes. Among a million ids, two collide 3 times in 100 million.
    """
    native = series.to_native()
    if series.implementation.is_pyarrow() and str(native.type) == "string_view":  # Arrow cannot select from views
        series = nw.from_native(native := native.cast("large_string"), series_only=True).alias(series.name)
    if series.implementation.is_polars():
        plain = (series.dtype.is_integer() or series.dtype.is_temporal()) and not native.has_nulls()
        keys = (native.to_physical() if plain else native.hash()).to_numpy()
    else:
        keys = (_keys_of_pandas if series.implementation.is_pandas() else _keys_of_arrow)(native, threads)
    keys = np.require(keys.view(np.int64) if keys.itemsize == 8 else keys, np.int64, ("C", "A"))
    codes, firsts = _core.factorize(keys, threads)
    return codes, series[firsts.astype(np.int64)]


def _refuse_nulls(codes: Codes, distinct: "nw.Series[Any]") -> None:
    nulls = distinct.is_null().to_numpy()
    if distinct.dtype.is_float():
        nulls = nulls | np.isnan(distinct.to_numpy())
    if nulls.any():
        raise DataError(f"column {distinct.name!r} is null in row {np.argmax(nulls[codes])}; fill or drop such rows")


def _read_id_column(series: "nw.Series[Any]", threads: int | None) -> tuple[Codes, NDArray[Any]]:
    codes, distinct = factorize(series, threads)
    _refuse_nulls(codes, distinct)
    if distinct.dtype.is_integer():
        return codes, np.asarray(distinct.to_numpy())
    return codes, np.fromiter(distinct.to_list(), object, len(distinct))


def read_ids(columns: "list[nw.Series[Any]]", threads: int | None) -> tuple[Codes, NDArray[Any]]:
    """A code for each row, and an id for each code."""
    read = [_read_id_column(column, threads) for column in columns]
    if len(read) == 1:
        return read[0]
    codes, firsts = combine([codes for codes, _ in read], len(columns[0]), threads)
    return codes, join_ids([values[own[firsts]] for own, values in read])


def read_type(series: "nw.Series[Any]") -> ColumnType:
    native = series.to_native()
    dtype = native.type if series.implementation.is_pyarrow() else native.dtype
    order: Any = getattr(dtype, "categories", None)
    return ColumnType(dtype, tuple(order.to_list()) if hasattr(order, "to_list") else None)


def read_labels(series: "nw.Series[Any]", threads: int | None) -> tuple[Integers, list[Any]]:
    """For each row, an index into the distinct values, or -1 for a null."""
    codes, distinct = factorize(series, threads)
    numbers: dict[Any, int] = {}
    pairs = zip(distinct.to_list(), distinct.is_null().to_list(), strict=True)
    indices = [-1 if is_null or value != value else numbers.setdefault(value, len(numbers)) for value, is_null in pairs]
    return np.array(indices, np.int64)[codes], list(numbers)


def _parse_time(value: Any, name: str) -> date:
    if isinstance(value, date):
        return value
    if isinstance(value, str):
        text = value.strip()
        with contextlib.suppress(ValueError):
            text += {4: "-01-01", 7: "-01"}[len(text)] if re.fullmatch(r"\d{4}(-\d\d)?", text) else ""
            return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    raise DataTypeError(f"column {name!r} holds {value!r}, which is not an integer, a date or ISO text (2024-01-31)")


def _read_objects(values: list[Any], name: str, in_pandas: bool) -> tuple[Integers, Clock]:
    if all(isinstance(value, int | np.integer) for value in values):
        if (largest := max(map(int, values), key=abs)) not in range(-(2**63), 2**63):
            raise DataTypeError(f"column {name!r} holds {largest}; integer times must fit in 64 bits")
        return np.array(values, dtype=np.int64), Clock("integer", dtype="int64" if in_pandas else "Int64")
    times = [_parse_time(value, name) for value in values]
    moments = [time for time in times if isinstance(time, datetime)]
    if not moments and not (in_pandas and isinstance(values[0], str)):
        return np.array(times, dtype="M8[D]").astype(np.int64), Clock("date")
    zones = {name_zone(moment.tzinfo) if moment.tzinfo else None for moment in moments}
    if zones - {None} and (None in zones or len(moments) < len(times)):
        raise DataError(f"column {name!r} mixes times with and without a time zone")
    local = np.array([time.replace(tzinfo=None) if isinstance(time, datetime) else time for time in times], "M8[us]")
    zone = "UTC" if len(zones) > 1 else next(iter(zones), None)
    if len(zones) > 1 and len({moment.time() for moment in moments}) == 1:
        zone = None  # local dates whose offset follows daylight saving
    if zone:
        local -= np.array([moment.utcoffset() for moment in moments], dtype="m8[us]")
    if in_pandas and np.datetime64("1700") < local.min() and local.max() < np.datetime64("2200"):
        return local.astype("M8[ns]").astype(np.int64), Clock("datetime", "ns", zone)
    return local.astype(np.int64), Clock("datetime", "us", zone)


def read_times(series: "nw.Series[Any]", threads: int | None) -> tuple[Codes, Integers, Clock]:
    """A code for each row, a tick for each code, and the clock of the ticks."""
    codes, distinct = factorize(series, threads)
    _refuse_nulls(codes, distinct)
    dtype, native, in_pandas = distinct.dtype, distinct.to_native(), distinct.implementation.is_pandas()
    own = str(native.type if distinct.implementation.is_pyarrow() else native.dtype)
    arrow_backed = own if own.endswith("[pyarrow]") else None
    if own == "date64[ms]":
        return codes, native.cast("date32").cast("int32").to_numpy().astype(np.int64), Clock("date", dtype="date64")
    if own.startswith("period["):
        starts = native.dt.start_time.to_numpy().astype("M8[us]")
        return codes, starts.astype(np.int64), Clock("period", "us", dtype=own[len("period[") : -1])
    if dtype.is_integer() or dtype.is_float():
        numbers = distinct.to_numpy()
        if (odd := np.flatnonzero(~(np.abs(numbers) < 2**63) | (np.floor(numbers) != numbers) & dtype.is_float())).size:
            raise DataTypeError(f"column {series.name!r} holds {numbers[odd[0]]}; times must be integers or dates")
        return codes, numbers.astype(np.int64), Clock("integer", dtype=own)
    if isinstance(dtype, nw.Datetime):
        zone = name_zone(native.dtype.tz) if in_pandas and getattr(native.dtype, "tz", None) else dtype.time_zone
        utc = distinct.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if zone else distinct
        ticks = np.asarray(utc.to_numpy(), dtype=f"M8[{dtype.time_unit}]").astype(np.int64)
        return codes, ticks, Clock("datetime", dtype.time_unit, zone, arrow_backed)
    if dtype == nw.Date:
        return codes, np.asarray(distinct.to_numpy(), dtype="M8[D]").astype(np.int64), Clock("date", dtype=arrow_backed)
    return codes, *_read_objects(distinct.to_list(), series.name, in_pandas)


def read_numbers(series: "nw.Series[Any]") -> Floats:
    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        plain = series.dtype.is_integer() or series.dtype.is_float()
        return as_floats((series if plain else series.cast(nw.Float64)).to_numpy(), 1)
    try:
        return as_floats(series.to_list(), 1)
    except TypeError as error:
        raise DataTypeError(f"column {series.name!r} must hold numbers: {error}") from None


def read_regressor(series: "nw.Series[Any]", threads: int | None) -> Column:
    if series.dtype not in (nw.Categorical, nw.Enum):
        with contextlib.suppress(DataTypeError):
            return Column(read_numbers(series))
    if series.dtype.is_temporal() or series.dtype.is_nested():
        raise DataTypeError(f"regressor {series.name!r} is {series.dtype}; it must be numeric, boolean or categorical")
    codes, distinct = factorize(series, threads)
    labels, inverse = np.unique([str(value) for value in distinct.to_list()], return_inverse=True)
    return Column(np.where(distinct.is_null().to_numpy(), np.nan, inverse)[codes], tuple(labels.tolist()))
