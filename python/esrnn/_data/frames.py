"""A pandas, polars or PyArrow frame as a `Table`."""

import contextlib
import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, cast

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers, as_floats
from esrnn._data.arrow import selectable, text_buffers
from esrnn._data.clock import Clock, name_zone
from esrnn._data.ids import Codes, ColumnType
from esrnn._data.rows import Backend, Column
from esrnn._data.schema import Schema
from esrnn._data.table import as_categories, distinct_values
from esrnn._data.zones import settle_offsets
from esrnn.errors import DataError, DataTypeError

_ADDRESS_SAMPLE = 200_000


def _keys_of_pandas(column: Any, threads: int | None) -> Any:
    if column.dtype.name == "category":
        return column.cat.codes.to_numpy()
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


def _factorize_keys(keys: Any, threads: int | None) -> tuple[Codes, Codes]:
    return _core.factorize(
        np.require(keys.view(np.int64) if keys.itemsize == 8 else keys, np.int64, ("C", "A")), threads
    )


def _factorize_arrow(column: Any, threads: int | None) -> tuple[Codes, Any]:
    """The values have a plain type, which Arrow can compute with."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        chunks = [
            chunk.dictionary.cast(selectable(column.type.value_type)).take(chunk.indices) for chunk in column.chunks
        ]
        column = pa.chunked_array(chunks)
    column = column.cast(selectable(column.type))
    kind = str(column.type)
    if not column.null_count and kind in ("string", "large_string"):
        codes, firsts = _core.factorize_texts(*text_buffers(column), threads)
    elif not column.null_count and kind.startswith(("timestamp", "date32", "int", "uint")):
        codes, firsts = _factorize_keys(column.to_numpy(), threads)
    else:
        stored = column.cast(getattr(column.type, "storage_type", column.type))
        indices = stored.dictionary_encode().combine_chunks().indices
        codes, firsts = _factorize_keys(indices.cast("int64").fill_null(-1).to_numpy(), threads)
    return codes, column.take(firsts)


def _factorize_polars(column: Any, threads: int | None) -> tuple[Codes, Any]:
    is_plain = column.dtype.is_temporal() or column.dtype.is_integer() and "128" not in str(column.dtype)
    if is_plain and not column.has_nulls():
        codes, firsts = _factorize_keys(column.to_physical().to_numpy(), threads)
        return codes, column.gather(firsts)
    codes, firsts = _factorize_keys(column.hash().to_numpy(), threads)
    if not column.gather(firsts).gather(codes).equals(column):  # two values share a hash
        codes, firsts = _factorize_keys(column.rank("dense").fill_null(0).to_numpy(), threads)
    return codes, column.gather(firsts)


def factorize(series: "nw.Series[Any]", threads: int | None) -> tuple[Codes, "nw.Series[Any]"]:
    """A code for each row, and a value for each code. Several codes may have one value."""
    native = series.to_native()
    if series.implementation.is_polars():
        codes, distinct = _factorize_polars(native, threads)
    elif series.implementation.is_pyarrow():
        codes, distinct = _factorize_arrow(native, threads)
    elif getattr(native.dtype, "storage", None) == "pyarrow":
        import pandas as pd

        codes, values = _factorize_arrow(native.array.__arrow_array__(), threads)
        distinct = pd.Series(pd.arrays.ArrowExtensionArray(values))
    else:
        codes, firsts = _factorize_keys(_keys_of_pandas(native, threads), threads)
        distinct = native.take(firsts)
    return codes, nw.from_native(distinct, series_only=True).alias(series.name)


def _refuse_nulls(codes: Codes, distinct: "nw.Series[Any]") -> None:
    nulls = distinct.is_null().to_numpy()
    if distinct.dtype.is_float():
        nulls = nulls | np.isnan(distinct.to_numpy())
    if nulls.any():
        raise DataError(f"column {distinct.name!r} is null in row {np.argmax(nulls[codes])}; fill or drop such rows")


def _listed(series: "nw.Series[Any]") -> list[Any]:
    """pandas would give the bytes of Arrow's UUIDs."""
    native = series.to_native()
    is_arrow_backed = hasattr(getattr(native, "dtype", None), "pyarrow_dtype")
    return list(native.array.__arrow_array__().to_pylist()) if is_arrow_backed else series.to_list()


def _categories(series: "nw.Series[Any]") -> tuple[Any, ...] | None:
    """Those by which the values sort."""
    native = series.to_native()
    if hasattr(order := getattr(getattr(native, "dtype", None), "categories", None), "to_list"):
        return tuple(cast(Any, order).to_list())
    if series.implementation.is_pandas() and hasattr(native.dtype, "pyarrow_dtype"):
        native = native.array.__arrow_array__()
    if getattr(getattr(native, "type", None), "ordered", False):
        listed = (value for chunk in native.chunks for value in chunk.dictionary.to_pylist() if value is not None)
        return tuple(dict.fromkeys(listed))
    return None


def _parse_time(value: Any, name: str) -> date:
    if isinstance(value, date):
        return value
    if isinstance(value, str):
        text = value.strip()
        with contextlib.suppress(ValueError):
            text += {4: "-01-01", 7: "-01"}[len(text)] if re.fullmatch(r"\d{4}(-\d\d)?", text) else ""
            return date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    raise DataTypeError(f"column {name!r} holds {value!r}, which is not an integer, a date or ISO text (2024-01-31)")


def _read_objects(values: list[Any], name: str, in_pandas: bool, settled: Clock | None) -> tuple[Integers, Clock]:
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
    ticks, clock = local.astype(np.int64), Clock("datetime", "us")
    if zones - {None} and not (settled and settled.zone is None):
        offsets = np.array([moment.utcoffset() for moment in moments], dtype="m8[us]").astype(np.int64)
        if settled or len(zones) == 1:
            ticks, clock = ticks - offsets, replace(clock, zone=settled.zone if settled else zones.pop())
        else:
            ticks, clock = settle_offsets(ticks, offsets)
    if in_pandas and np.datetime64("1700") < local.min() and local.max() < np.datetime64("2200"):
        return 1000 * ticks, replace(clock, unit="ns")
    return ticks, clock


def _read_ticks(distinct: "nw.Series[Any]", settled: Clock | None) -> tuple[Integers, Clock]:
    dtype, native, in_pandas = distinct.dtype, distinct.to_native(), distinct.implementation.is_pandas()
    own = str(native.type if distinct.implementation.is_pyarrow() else native.dtype)
    arrow_backed = own if own.endswith("[pyarrow]") else None
    if own == "date64[ms]":
        return native.cast("date32").cast("int32").to_numpy().astype(np.int64), Clock("date", dtype="date64")
    if own.startswith("period["):
        starts = native.dt.start_time.to_numpy().astype("M8[us]")
        return starts.astype(np.int64), Clock("period", "us", dtype=own[len("period[") : -1])
    if dtype.is_integer() or dtype.is_float():
        numbers = np.array(distinct.to_list(), object) if "128" in own else distinct.to_numpy()
        if (odd := np.flatnonzero(~(np.abs(numbers) < 2**63) | (numbers % 1 != 0))).size:
            raise DataTypeError(f"column {distinct.name!r} holds {numbers[odd[0]]}; times must be integers or dates")
        return numbers.astype(np.int64), Clock("integer", dtype=own)
    if isinstance(dtype, nw.Datetime):
        zone = name_zone(native.dtype.tz) if in_pandas and getattr(native.dtype, "tz", None) else dtype.time_zone
        utc = distinct.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if zone else distinct
        ticks = np.asarray(utc.to_numpy(), dtype=f"M8[{dtype.time_unit}]").astype(np.int64)
        return ticks, Clock("datetime", dtype.time_unit, zone, arrow_backed)
    if dtype == nw.Date:
        return np.asarray(distinct.to_numpy(), dtype="M8[D]").astype(np.int64), Clock("date", dtype=arrow_backed)
    ticks, clock = _read_objects(distinct.to_list(), distinct.name, in_pandas, settled)
    return (settled.convert(ticks, clock), settled) if settled else (ticks, clock)


@dataclass(frozen=True)
class Frame:
    frame: "nw.DataFrame[Any]"
    schema: Schema

    @classmethod
    def open(cls, data: Any, schema: Schema, what: str) -> "Frame":
        """With the ids and the time as columns."""
        if type(data).__name__ == "RecordBatch":
            import pyarrow as pa

            data = pa.table(data)
        try:
            frame = nw.from_native(nw.to_native(data, pass_through=True), eager_only=True)
        except TypeError:
            raise DataTypeError(
                f"{what} must be a pandas, polars or PyArrow frame in memory, "
                f"got {type(data).__name__}; collect it first"
            ) from None
        backend, native = str(frame.implementation), frame.to_native()
        if backend not in ("pandas", "polars", "pyarrow"):
            raise DataTypeError(f"{what} is a {backend} frame; convert it to pandas, polars or PyArrow")
        if backend == "pandas" and (
            indexed := {*schema.id_cols, schema.time_col} & set(native.index.names) - set(frame.columns)
        ):
            frame = nw.from_native(native.reset_index(sorted(indexed)), eager_only=True)
        return cls(frame, schema)

    @property
    def backend(self) -> Backend:
        return cast(Backend, str(self.frame.implementation))

    @property
    def names(self) -> list[str]:
        return self.frame.columns

    def __len__(self) -> int:
        return len(self.frame)

    def _distinct(self, name: str) -> tuple[Codes, "nw.Series[Any]"]:
        return factorize(self.frame.get_column(name), self.schema.threads)

    def type(self, name: str) -> ColumnType:
        native = (series := self.frame.get_column(name)).to_native()
        return ColumnType(native.type if self.backend == "pyarrow" else native.dtype, _categories(series))

    def ids(self, name: str) -> tuple[Codes, NDArray[Any]]:
        codes, distinct = self._distinct(name)
        _refuse_nulls(codes, distinct)
        if distinct.dtype.is_integer() and "128" not in str(distinct.dtype):
            return codes, np.asarray(distinct.to_numpy())
        return codes, np.fromiter(_listed(distinct), object, len(distinct))

    def labels(self, name: str) -> tuple[Integers, list[Any]]:
        codes, distinct = self._distinct(name)
        pairs = zip(_listed(distinct), distinct.is_null().to_list(), strict=True)
        return distinct_values(codes, [None if is_null else value for value, is_null in pairs])

    def times(self, name: str) -> tuple[Codes, Integers, Clock]:
        codes, distinct = self._distinct(name)
        _refuse_nulls(codes, distinct)
        return codes, *_read_ticks(distinct, self.schema.clock)

    def numbers(self, name: str) -> Floats:
        series = self.frame.get_column(name)
        if series.dtype.is_numeric() or series.dtype == nw.Boolean:
            plain = series.dtype.is_float() or series.dtype.is_integer() and "128" not in str(series.dtype)
            return as_floats((series if plain else series.cast(nw.Float64)).to_numpy(), 1)
        try:
            return as_floats(series.to_list(), 1)
        except TypeError as error:
            raise DataTypeError(f"column {name!r} must hold numbers: {error}") from None

    def regressor(self, name: str) -> Column:
        dtype = self.frame.get_column(name).dtype
        if dtype not in (nw.Categorical, nw.Enum):
            with contextlib.suppress(DataTypeError):
                return Column(self.numbers(name))
        if dtype.is_temporal() or dtype.is_nested():
            raise DataTypeError(f"regressor {name!r} is {dtype}; it must be numeric, boolean or categorical")
        return as_categories(*self.labels(name))
