"""Whatever a user passes as data, as `Rows`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, as_floats, as_rows
from esrnn._checks import several
from esrnn._data.clock import Clock
from esrnn._data.ids import Attribute, Codes, ColumnType, combine, join_ids, rank_ids
from esrnn._data.rows import Rows, Source, changing_attribute
from esrnn._data.schema import DEFAULT_ID, Schema
from esrnn._data.table import PlainTable, Table
from esrnn._data.zones import with_calendar
from esrnn._spelling import argument, setting
from esrnn.errors import DataError, DataTypeError


def read(data: Any, schema: Schema, *, keep: bool = False, adds: bool = False) -> Rows:
    """With `keep`, the result shares no memory with `data`, so that it can be stored. Rows that one `adds` to
    others may lack the columns that are constant in a series."""
    if isinstance(data, Rows):
        return data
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


def open_table(data: Any, schema: Schema, what: str = "the data") -> Table:
    if isinstance(data, PlainTable):
        return data
    from esrnn._data.frames import Frame

    return Frame.open(data, schema, what)


def find_id_columns(
    names: Sequence[str], schema: Schema, *, adds: bool = False, future: bool = False
) -> tuple[str, ...]:
    """Raises unless a table with these columns has all that the schema needs. One series needs no id."""
    id_cols = () if schema.id_cols == (DEFAULT_ID,) and DEFAULT_ID not in names else schema.id_cols
    needed = {
        setting("id_col"): id_cols,
        setting("time_col"): (schema.time_col,),
        setting("regressors"): schema.regressors,
    }
    if not future:
        needed |= {setting("target_col"): (schema.target_col,), setting("ignore"): several(schema.ignore)}
        needed[f"{setting('static')}, {setting('hierarchy')} or {setting('holidays')}"] = (
            () if adds else schema.attributes
        )
    for naming, wanted in needed.items():
        if absent := [name for name in wanted if name not in names]:
            what = argument("X_df") if future else "the data"
            raise DataError(f"{what} has no column {absent[0]!r}, which {naming} names; it has {list(names)[:20]}")
    return id_cols


def _read_ids(table: Table, names: Sequence[str], threads: int | None) -> tuple[Codes, NDArray[Any]]:
    """A code for each row, and an id for each code."""
    read = [table.ids(name) for name in names]
    if len(read) < 2:
        return read[0] if read else (np.zeros(len(table), np.uint32), np.zeros(1, np.int64))
    codes, firsts = combine([codes for codes, _ in read], len(table), threads)
    return codes, join_ids([values[own[firsts]] for own, values in read])


def read_frame(data: Any, schema: Schema, *, keep: bool = False, adds: bool = False, future: bool = False) -> Rows:
    """Reads a long frame. The `future` of the regressors needs no target."""
    what, threads = argument("X_df") if future else "the data", schema.threads
    table = open_table(data, schema, what)
    id_cols = find_id_columns(table.names, schema, adds=adds, future=future)
    if len(table) == 0:
        raise DataError(f"{what} is empty")
    source = Source(table.backend, tuple(map(table.type, id_cols)))
    id_codes, ids = _read_ids(table, id_cols, threads)
    ids, id_ranks = rank_ids(ids, source.id_types)
    time_codes, ticks, clock = table.times(schema.time_col)
    is_sorted = (ticks[1:] > ticks[:-1]).all()
    ticks, time_ranks = (ticks, np.arange(len(ticks))) if is_sorted else np.unique(ticks, return_inverse=True)
    order, offsets, times, repeat = _core.sort_rows(
        (id_codes, id_ranks), (time_codes, time_ranks.astype(np.uint32)), threads
    )

    def in_order(values: Floats) -> Floats:
        return _core.gather(values, order, threads) if order is not None else values.copy() if keep else values

    y = np.zeros(len(table)) if future else in_order(table.numbers(schema.target_col))
    if schema.ignore is not None and not future:
        y = np.where(np.nan_to_num(in_order(table.numbers(schema.ignore))) != 0, np.nan, y)
    regressors = {name: table.regressor(name) for name in schema.regressors}
    regressors = {name: replace(column, values=in_order(column.values)) for name, column in regressors.items()}
    ignored = (*(str(name) for name in table.names if name not in schema.columns), *schema.unread)
    rows = Rows(source, with_calendar(clock, ticks), ids, offsets, y, (ticks, times), regressors, ignored)
    if repeat is not None and not schema.may_repeat:
        hint = "" if source.has_ids else f"; if it holds many series, name their column with {setting('id_col')}"
        where = f"{rows.name(int(rows.series[repeat]))} at {clock.show(ticks[times[repeat]])}"
        raise DataError(f"{what} has duplicate rows for {where}{hint}")
    attributes = [name for name in schema.attributes if name in table.names and not future]
    return replace(rows, attributes={name: _read_attribute(table, name, rows, order) for name in attributes})


def _read_attribute(table: Table, name: str, rows: Rows, order: Codes | None) -> Attribute:
    """A null says nothing, so a series may have its value in some rows only."""
    indices, values = table.labels(name)
    indices, starts = indices if order is None else indices[order], rows.offsets[:-1]
    highest, lowest = (
        np.maximum.reduceat(indices, starts),
        np.minimum.reduceat(indices.view(np.uint64), starts).view(np.int64),
    )
    if (changing := np.flatnonzero(highest != lowest)).size:
        raise changing_attribute(
            name, rows.name(changing[0]), values[lowest[changing[0]]], values[highest[changing[0]]]
        )
    return Attribute(np.fromiter([*values, None], object)[highest], table.type(name))
