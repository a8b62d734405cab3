"""Whatever a user passes as data, as `Rows`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, as_floats, as_rows
from esrnn._data.clock import Clock
from esrnn._data.rows import Backend, Rows, Source, rank_ids
from esrnn._data.schema import DEFAULT_ID, Schema
from esrnn._spelling import argument, setting
from esrnn.errors import DataError, DataTypeError


def read(data: Any, schema: Schema, *, keep: bool = False) -> Rows:
    """With `keep`, the result shares no memory with `data`, so that it can be stored."""
    if hasattr(data, "columns") or hasattr(data, "collect"):
        return read_frame(data, schema, keep=keep)
    if schema.regressors:
        raise DataTypeError("regressors= names columns, so the data must be a frame")
    try:
        if isinstance(data, Mapping):
            raise TypeError("got a dict")
        y, offsets, many = _read_arrays(data, keep)
    except TypeError as error:
        raise DataTypeError(f"data must be a long frame, a sequence of numbers or many of those: {error}") from None
    if not y.size:
        raise DataError("the data is empty")
    return Rows(Source("numpy", many), Clock("integer"), np.arange(len(offsets) - 1), offsets, y)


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


def read_frame(data: Any, schema: Schema, *, keep: bool = False, future: bool = False) -> Rows:
    """Reads a long frame. The `future` of the regressors needs no target."""
    import narwhals as nw

    from esrnn._data import columns

    what = argument("X_df") if future else "the data"
    try:
        frame = nw.from_native(data, eager_only=True)
    except TypeError:
        raise DataTypeError(
            f"{what} must be a pandas, polars or PyArrow frame in memory, got {type(data).__name__}; collect it first"
        ) from None
    backend = str(frame.implementation)
    if backend not in ("pandas", "polars", "pyarrow"):
        raise DataTypeError(f"{what} is a {backend} frame; convert it to pandas, polars or PyArrow")
    if backend == "pandas" and (
        indexed := {schema.id_col, schema.time_col} & set(data.index.names) - set(frame.columns)
    ):
        frame = nw.from_native(data.reset_index(sorted(indexed)), eager_only=True)
    targets = [] if future else [schema.target_col]
    needed = [schema.time_col, *targets, *schema.regressors]
    if absent := [name for name in needed if name not in frame.columns]:
        option = {schema.time_col: "time_col", schema.target_col: "target_col"}.get(absent[0], "regressors")
        raise DataError(
            f"{what} has no column {absent[0]!r}, which {setting(option)} names; it has {frame.columns[:20]}"
        )
    if len(frame) == 0:
        raise DataError(f"{what} is empty")

    threads = schema.threads
    source = Source(cast(Backend, backend), schema.id_col in frame.columns)
    if source.has_ids:
        native = frame.get_column(schema.id_col).to_native()
        dtype = native.type if backend == "pyarrow" else native.dtype
        order: Any = getattr(dtype, "categories", None)
        source = replace(source, id_dtype=dtype, id_order=tuple(order.to_list()) if hasattr(order, "to_list") else None)
        id_codes, ids = columns.read_ids(frame.get_column(schema.id_col), threads)
    elif schema.id_col != DEFAULT_ID:
        raise DataError(
            f"{what} has no column {schema.id_col!r}, which {setting('id_col')} names; it has {frame.columns[:20]}"
        )
    else:
        id_codes, ids = np.zeros(len(frame), np.uint32), np.zeros(1, np.int64)
    ids, id_ranks = rank_ids(ids, source.id_order)
    time_codes, ticks, clock = columns.read_times(frame.get_column(schema.time_col), threads)
    ticks, time_ranks = np.unique(ticks, return_inverse=True)
    order, offsets, times, repeat = _core.sort_rows(
        (id_codes, id_ranks), (time_codes, time_ranks.astype(np.uint32)), threads
    )

    def in_order(values: Floats) -> Floats:
        return _core.gather(values, order, threads) if order is not None else values.copy() if keep else values

    y = in_order(columns.read_numbers(frame.get_column(targets[0]))) if targets else np.zeros(len(frame))
    regressors = {name: columns.read_regressor(frame.get_column(name), threads) for name in schema.regressors}
    regressors = {name: replace(column, values=in_order(column.values)) for name, column in regressors.items()}
    ignored = tuple(str(name) for name in frame.columns if name not in (schema.id_col, *needed))
    rows = Rows(source, clock, ids, offsets, y, (ticks, times), regressors, ignored)
    if repeat is not None:
        hint = "" if source.has_ids else f"; if it holds many series, name their column with {setting('id_col')}"
        where = f"{rows.name(int(rows.series[repeat]))} at {clock.show(ticks[times[repeat]])}"
        raise DataError(f"{what} has duplicate rows for {where}{hint}")
    return rows
