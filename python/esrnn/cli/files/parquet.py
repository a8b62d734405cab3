"""Parquet, with what pandas and Dask put in it."""

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from esrnn._core import Cells
from esrnn._data.arrow import selectable, text_buffers
from esrnn._data.read import open_table
from esrnn._data.schema import Schema
from esrnn._data.table import Labels, PlainTable
from esrnn._data.write import Index, write
from esrnn._extras import require
from esrnn.cli.files.sheet import Kind, Sheet, Text, Typed
from esrnn.errors import DataError

pa, pq = require("pyarrow", "cli"), require("pyarrow.parquet", "cli")
_ROW_NUMBERS = re.compile(r"__index_level_\d+__|__null_dask_index__")


def _plain(field: Any, column: Any) -> Any:
    """Without a dictionary, and with pandas' periods as their first moments."""
    told = field.metadata or {}
    if told.get(b"ARROW:extension:name") == b"pandas.period" or hasattr(field.type, "freq"):
        freq = getattr(field.type, "freq", None) or json.loads(told[b"ARROW:extension:metadata"])["freq"]
        ordinals = column.cast(pa.int64()).fill_null(-(2**63)).to_numpy()
        return pa.chunked_array([require("pandas", "pandas").PeriodIndex.from_ordinals(ordinals, freq=freq).start_time])
    return column.cast(selectable(field.type.value_type)) if pa.types.is_dictionary(field.type) else column


def _columns(table: Any) -> list[tuple[str, Any]]:
    """A named range index is only in the metadata, and an unnamed index of integers counts rows."""
    ranges = [
        index for index in (table.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(index, dict)
    ]
    steps = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in ranges
        if index["name"] is not None
    }
    indices = [
        (name, pa.chunked_array([np.arange(own.start, own.stop, own.step)]))
        for name, own in steps.items()
        if len(own) == len(table)
    ]
    return indices + [
        (field.name, _plain(field, column))
        for field, column in zip(table.schema, table.columns, strict=True)
        if not (_ROW_NUMBERS.fullmatch(field.name) and pa.types.is_integer(field.type))
    ]


def _kind(dtype: Any) -> Kind:
    if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype):
        return "date"
    numeric = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null
    return "number" if any(test(dtype) for test in numeric) else "text"


def read_parquet(path: str, threads: int | None) -> Sheet:
    """One file, or a folder of them."""
    try:
        if os.path.isdir(path):
            table = pq.read_table(os.path.abspath(path))
        else:
            with open(path, "rb") as file:
                table = pq.ParquetFile(file).read()
        named = _columns(table)
    except (pa.ArrowException, KeyError) as error:
        raise DataError(f"cannot read {path} as Parquet: {error}") from None

    def column_of(name: str, column: Any) -> Text | Typed:
        if str(column.type).removeprefix("large_").startswith(("string", "time32", "time64")):
            return Text(
                Cells.of_texts(*text_buffers(column.cast("large_string").fill_null("")), threads), 0, (0, len(table))
            )
        return Typed(
            open_table(pa.table({name: column}), Schema((), "", "", threads=threads)), name, _kind(column.type)
        )

    return Sheet.of(path, [name for name, _ in named], [column_of(*pair) for pair in named], np.arange(len(table)) + 1)


def write_parquet(table: PlainTable, path: Path) -> None:
    def column_of(column: Any) -> Any:
        if isinstance(column, Labels):
            return pa.array(column.names).take(column.codes)
        return write(Index("pyarrow", table.clock, {}), np.empty(0, np.int64), {"": column})[""]

    with path.open("wb") as file:
        pq.write_table(pa.table({name: column_of(column) for name, column in table.columns.items()}), file)
