"""Whatever a user passes as data, as `Rows`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, as_floats, as_rows
from esrnn._checks import several
from esrnn._data.clock import Clock
from esrnn._data.ids import Attribute, Codes, ColumnType, rank_ids
from esrnn._data.rows import Backend, Rows, Source, changing_attribute
from esrnn._data.schema import DEFAULT_ID, Schema
from esrnn._spelling import argument, setting
from esrnn.errors import DataError, DataTypeError


def read(data: Any, schema: Schema, *, keep: bool = False, adds: bool = False) -> Rows:
    """With `keep`, the result shares no memory with `data`, so that it can be stored. Rows that one `adds` to
    others may lack the columns that are constant in a series."""
    if hasattr(data, "columns") or hasattr(data, "collect"):
        return read_frame(data, schema, keep=keep, adds=adds)
    if named := (*schema.regressors, *schema.attributes, *several(schema.ignore)):
        raise DataTypeError(f"the settings name the column {named[0]!r}, so the data must be a frame")
    try:
        if isinstance(data, Mapping):
            raise TypeError("got a dict")
        y, offsets, many = _read_arrays(data, keep)
    except TypeError as error:
        raise DataTypeError(f"data must be a long frame, a sequence of numbers or many of those: {error}") from None
    if not y.size:
        raise DataError("the data is empty")
    return Rows(Source("numpy", (ColumnType(),) * many), Clock("integer"), np.arange(len(offsets) - 1), offsets, y)


def _read_arrays(data: Any, keep: bool) -> tuple[Floats, Any, bool]:
    if isinstance(data, _core.Ragged):
        return np.array(data.values) if keep else data.values, data.offsets, True
    rows = as_rows(data)
    if isinstance(rows, np.ndarray):
        y = as_floats(rows, min(max(rows.ndim, 1), 2))
        y = y.copy() if keep and np.may_share_memory(y, rows) else y
        return y.ravel(), np.arange(len(np.atleast_2d(y)) + 1) * y.shape[-1], y.ndim == 2
    if rows and (isinstance(rows[0], Sequence) or np.ndim(rows[0])):
        series = [as_floats(row, 1) for row in rows]
        return np.concatenate(series), np.cumsum([0, *map(len, series)]), True
    return as_floats(rows, 1), np.array([0, len(rows)]), False


def open_frame(data: Any, schema: Schema, what: str = "the data") -> Any:
    """A narwhals frame, with the ids and the time as columns."""
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except TypeError:
        raise DataTypeError(
            f"{what} must be a pandas, polars or PyArrow frame in memory, got {type(data).__name__}; collect it first"
        ) from None
    backend, native = str(frame.implementation), frame.to_native()
    if backend not in ("pandas", "polars", "pyarrow"):
        raise DataTypeError(f"{what} is a {backend} frame; convert it to pandas, polars or PyArrow")
    if backend == "pandas" and (
        indexed := {*schema.id_cols, schema.time_col} & set(native.index.names) - set(frame.columns)
    ):
        return nw.from_native(native.reset_index(sorted(indexed)), eager_only=True)
    return frame


def read_frame(data: Any, schema: Schema, *, keep: bool = False, adds: bool = False, future: bool = False) -> Rows:
    """Reads a long frame. The `future` of the regressors needs no target."""
    from esrnn._data import columns

    what = argument("X_df") if future else "the data"
    frame = open_frame(data, schema, what)
    id_cols = () if schema.id_cols == (DEFAULT_ID,) and DEFAULT_ID not in frame.columns else schema.id_cols
    targets = [] if future else [schema.target_col]
    attributes = [name for name in schema.attributes if not future and (not adds or name in frame.columns)]
    marks = several(None if future else schema.ignore)
    roles = {"time_col": [schema.time_col], "target_col": targets, "regressors": schema.regressors, "ignore": marks}
    for option, names in ({"id_col": id_cols} | roles | {"static": attributes}).items():
        if absent := [name for name in names if name not in frame.columns]:
            naming = (
                f"{setting(option)}, {setting('hierarchy')} or {setting('holidays')}"
                if option == "static"
                else setting(option)
            )
            raise DataError(f"{what} has no column {absent[0]!r}, which {naming} names; it has {frame.columns[:20]}")
    needed = [schema.time_col, *targets, *schema.regressors, *marks, *attributes]
    if len(frame) == 0:
        raise DataError(f"{what} is empty")

    threads = schema.threads
    id_columns = [frame.get_column(name) for name in id_cols]
    source = Source(cast(Backend, str(frame.implementation)), tuple(map(columns.read_type, id_columns)))
    id_codes, ids = (
        columns.read_ids(id_columns, threads) if id_cols else (np.zeros(len(frame), np.uint32), np.zeros(1, np.int64))
    )
    ids, id_ranks = rank_ids(ids, source.id_types)
    time_codes, ticks, clock = columns.read_times(frame.get_column(schema.time_col), threads)
    ticks, time_ranks = np.unique(ticks, return_inverse=True)
    order, offsets, times, repeat = _core.sort_rows(
        (id_codes, id_ranks), (time_codes, time_ranks.astype(np.uint32)), threads
    )

    def in_order(values: Floats) -> Floats:
        return _core.gather(values, order, threads) if order is not None else values.copy() if keep else values

    y = in_order(columns.read_numbers(frame.get_column(targets[0]))) if targets else np.zeros(len(frame))
    for name in marks:
        y = np.where(np.nan_to_num(in_order(columns.read_numbers(frame.get_column(name)))) != 0, np.nan, y)
    regressors = {name: columns.read_regressor(frame.get_column(name), threads) for name in schema.regressors}
    regressors = {name: replace(column, values=in_order(column.values)) for name, column in regressors.items()}
    ignored = tuple(str(name) for name in frame.columns if name not in (*id_cols, *needed))
    rows = Rows(source, clock, ids, offsets, y, (ticks, times), regressors, ignored)
    if repeat is not None:
        hint = "" if source.has_ids else f"; if it holds many series, name their column with {setting('id_col')}"
        where = f"{rows.name(int(rows.series[repeat]))} at {clock.show(ticks[times[repeat]])}"
        raise DataError(f"{what} has duplicate rows for {where}{hint}")
    return replace(
        rows, attributes={name: _read_attribute(frame.get_column(name), rows, order, threads) for name in attributes}
    )


def _read_attribute(column: Any, rows: Rows, order: Codes | None, threads: int | None) -> Attribute:
    """A null says nothing, so a series may have its value in some rows only."""
    from esrnn._data import columns

    indices, values = columns.read_labels(column, threads)
    indices, starts = indices if order is None else indices[order], rows.offsets[:-1]
    highest, lowest = (
        np.maximum.reduceat(indices, starts),
        np.minimum.reduceat(indices.view(np.uint64), starts).view(np.int64),
    )
    if (changing := np.flatnonzero(highest != lowest)).size:
        raise changing_attribute(
            column.name, rows.name(changing[0]), values[lowest[changing[0]]], values[highest[changing[0]]]
        )
    return Attribute(np.fromiter([*values, None], object)[highest], columns.read_type(column))
