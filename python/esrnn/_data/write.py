"""Builds results in the library, and with the id and time dtypes, of the data."""

import importlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Integers
from esrnn._data.arrow import repeated
from esrnn._data.clock import Clock, parse_zone
from esrnn._data.ids import Attribute
from esrnn._data.rows import Backend, Rows
from esrnn._data.table import Labels, PlainColumn, PlainTable, Times

T = TypeVar("T")


@dataclass(frozen=True)
class Index:
    """What names the series of a result, and how their times are written."""

    backend: Backend
    clock: Clock
    columns: dict[str, Attribute]
    nullable: bool = False
    """Whether the columns get a type that can hold a null, though they may have none."""

    @classmethod
    def of(cls, rows: Rows, id_cols: Sequence[str]) -> "Index":
        return cls(rows.source.backend, rows.clock, rows.id_columns(id_cols))

    def name(self, series: int) -> str:
        """For a title."""
        labels = (column.take(np.array([series])).labels()[0] for column in self.columns.values())
        return " ".join(label for label in labels if label is not None)


def nullable_dtype(dtype: Any) -> Any:
    """The pandas dtype that holds these values and a null."""
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "iub"
    return dtype.name.replace("uint", "UInt").replace("int", "Int").replace("bool", "boolean") if is_plain else dtype


def _plain_times(ticks: Integers, clock: Clock) -> NDArray[Any]:
    return ticks.view(f"M8[{clock.unit}]") if clock.dated else ticks


class _NumPy:
    """Arrays give a dict of columns. The other libraries override what differs."""

    def __init__(self, index: Index) -> None:
        self.index = index

    @property
    def library(self) -> Any:
        return importlib.import_module(self.index.backend)

    def labels(self, column: Labels) -> Any:
        return self.values(column.expanded().ravel())

    def ids(self, column: Attribute, series: Integers) -> Any:
        return column.values[series]

    def times(self, ticks: Integers, clock: Clock) -> Any:
        return _plain_times(ticks, clock)

    def values(self, values: NDArray[Any]) -> Any:
        return values

    def frame(self, columns: dict[str, Any]) -> Any:
        return columns


class _Plain(_NumPy):
    def ids(self, column: Attribute, series: Integers) -> Any:
        return Labels(series, column.values.tolist())

    def labels(self, column: Labels) -> Any:
        return column

    def times(self, ticks: Integers, clock: Clock) -> Any:
        return Times(ticks)

    def frame(self, columns: dict[str, Any]) -> Any:
        return PlainTable(columns, self.index.clock)


class _Pandas(_NumPy):
    def ids(self, column: Attribute, series: Integers) -> Any:
        pd, order = self.library, column.type.order
        dtype: Any = object if column.type.dtype is None else column.type.dtype
        if hasattr(dtype, "pyarrow_dtype"):
            return pd.Series(
                pd.arrays.ArrowExtensionArray(repeated(column.values.tolist(), series, dtype.pyarrow_dtype, order))
            )
        if order is not None and len(order) != len(dtype.categories):
            dtype = pd.CategoricalDtype(order, dtype.ordered)
        dtype = nullable_dtype(dtype) if self.index.nullable else dtype
        return pd.Series(pd.Series(column.values.tolist(), dtype=dtype).array.take(series), dtype=dtype, copy=False)

    def times(self, ticks: Integers, clock: Clock) -> Any:
        pd, plain = self.library, _plain_times(ticks, clock)
        if clock.kind == "date":
            return pd.Series(plain.astype(object), dtype=clock.dtype or object)
        column = pd.Series(plain, copy=False)
        if clock.kind == "period":
            return column.dt.to_period(pd.PeriodDtype(clock.dtype).freq)
        if clock.zone:
            zone = parse_zone(clock.zone) if clock.zone[0] in "+-" else clock.zone
            column = column.dt.tz_localize("UTC").dt.tz_convert(zone)
        return column.astype(clock.dtype) if clock.dtype else column

    def frame(self, columns: dict[str, Any]) -> Any:
        return self.library.DataFrame(columns, copy=False)


class _Polars(_NumPy):
    def ids(self, column: Attribute, series: Integers) -> Any:
        pl, order = self.library, column.type.order
        return pl.Series(column.values.tolist(), dtype=column.type.dtype if order is None else pl.Enum(order)).gather(
            series
        )

    def times(self, ticks: Integers, clock: Clock) -> Any:
        pl = self.library
        if not clock.dated:
            return pl.Series(ticks).cast(getattr(pl, clock.dtype or "Int64"))
        fixed = clock.zone and clock.zone[0] in "+-"  # polars has named zones only
        dtype = pl.Date if clock.kind == "date" else pl.Datetime(clock.unit, "UTC" if fixed else clock.zone)
        return pl.Series(ticks).cast(dtype)

    def values(self, values: NDArray[Any]) -> Any:
        return self.library.Series(values.tolist() if values.dtype == object else values, nan_to_null=True)

    def frame(self, columns: dict[str, Any]) -> Any:
        return self.library.DataFrame(columns)


class _PyArrow(_NumPy):
    def ids(self, column: Attribute, series: Integers) -> Any:
        return repeated(column.values.tolist(), series, column.type.dtype, column.type.order)

    def times(self, ticks: Integers, clock: Clock) -> Any:
        pa = self.library
        if clock.kind == "datetime":
            return pa.array(ticks).cast(pa.timestamp(clock.unit, clock.zone))
        return pa.array(_plain_times(ticks, clock)).cast(
            (clock.dtype or ("date32" if clock.dated else "int64")).lower()
        )

    def values(self, values: NDArray[Any]) -> Any:
        return self.library.array(values, from_pandas=True)

    def frame(self, columns: dict[str, Any]) -> Any:
        return self.library.table(columns)


_WRITERS = {"numpy": _NumPy, "plain": _Plain, "pandas": _Pandas, "polars": _Polars, "pyarrow": _PyArrow}


def beside(given: Collection[str], own: Mapping[str, T]) -> dict[str, T]:
    """A result's own columns. One that has the name of a `given` column, the user's, gains an underscore."""
    renamed: dict[str, T] = {}
    for name, column in own.items():
        while name in given or name in renamed:
            name += "_"
        renamed[name] = column
    return renamed


def write(index: Index, series: Integers, columns: Mapping[str, PlainColumn]) -> Any:
    """A frame with a row for each entry of `series`, a place in the index. NaN becomes the library's null."""
    writer = _WRITERS[index.backend](index)
    built = {name: writer.ids(column, series) for name, column in index.columns.items()}
    for name, column in columns.items():
        if isinstance(column, Times):
            built[name] = writer.times(column.ticks.astype(np.int64, order="C").ravel(), index.clock)
        else:
            built[name] = writer.labels(column) if isinstance(column, Labels) else writer.values(column.ravel())
    return writer.frame(built)
