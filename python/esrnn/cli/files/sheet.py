"""A file as named columns. DuckDB works out a CSV file's dialect, and every cell stays text."""

import argparse
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from esrnn._arrays import Integers
from esrnn._extras import require
from esrnn.cli.files.cells import is_date, is_value
from esrnn.errors import DataError

pa, pc = require("pyarrow", "cli"), require("pyarrow.compute", "cli")

MAX_FILE_BYTES = 64 * 2**30
_HEADER_WITHIN = 30
_DIALECT = "header = false, all_varchar = true, null_padding = true, comment = '', quote = '\"', escape = '\"'"


def is_parquet(path: str) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


@dataclass(frozen=True)
class Sheet:
    path: str
    columns: dict[str, Any]
    row_numbers: Integers
    """Where each row is in the file, counting from 1 and leaving out blank lines."""
    delimiter: str | None = None

    def fault(self, name: str, row: int, problem: str) -> DataError:
        value = self.columns[name][int(row)].as_py()
        shown = "is empty" if value is None else f"holds {value!r:.60}"
        return DataError(f"{self.path}, row {self.row_numbers[row]}: column {name!r} {shown}{problem}")


def _read_cells(path: str, args: argparse.Namespace) -> tuple[Any, str]:
    duckdb = require("duckdb", "cli")
    # DuckDB gets a decoded copy, so it never takes the user's path for a pattern or a URL.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        copy = os.path.join(folder, "table.csv")
        try:
            with open(path, encoding=args.encoding) as source, open(copy, "w", encoding="utf-8", newline="") as target:
                shutil.copyfileobj(source, target)
        except (UnicodeError, LookupError) as error:
            raise DataError(
                f"{path} is not {args.encoding} text ({error}); name its encoding with --encoding"
            ) from None
        if not os.path.getsize(copy):
            raise DataError(f"{path} is empty")
        try:
            connection.execute("set enable_progress_bar = false")
            sniff = f"select Delimiter from sniff_csv(?, {_DIALECT})"
            delimiter = args.delimiter or connection.execute(sniff, [copy]).fetchall()[0][0]
            query = f"from read_csv(?, delim = ?, parallel = false, {_DIALECT})"
            return pa.table(connection.sql(query, params=[copy, delimiter])), delimiter
        except duckdb.Error as error:
            cause = " ".join(str(error).replace(copy, path).split("\n")[:3])
            raise DataError(f"cannot read {path} as CSV; check its quotes, or pass --delimiter: {cause:.300}") from None


def _find_header(top: list[list[str | None]]) -> int:
    """The first row with the most words, unless a row of nothing but values comes before it."""
    best, most = 0, -1
    for index, row in enumerate(top):
        cells = [cell for cell in row if cell]
        words = sum(not is_value(cell) for cell in cells)
        if len(cells) >= min(2, len(row)):  # a title is one cell
            best, most = (index, words) if words > most else (best, most)
            if not words:
                break
    return best


def _read_csv(path: str, args: argparse.Namespace) -> Sheet:
    table, delimiter = _read_cells(path, args)
    trimmed = (pc.utf8_trim_whitespace(column) for column in table.columns)
    columns = [
        pc.if_else(pc.equal(column, ""), None, column) for column in trimmed if pc.any(pc.not_equal(column, "")).as_py()
    ]
    if not columns:
        raise DataError(f"{path} is empty")
    filled = np.sum([np.asarray(column.is_valid()) for column in columns], axis=0)
    rows = np.flatnonzero(filled)
    top = [
        list(row) for row in zip(*(column.take(rows[:_HEADER_WITHIN]).to_pylist() for column in columns), strict=True)
    ]
    first = _find_header(top)
    header = top[first]
    if any(is_date(cell) for cell in header if cell) or all(is_value(cell) for cell in header if cell):
        first = next(index for index, row in enumerate(top) if any(is_value(cell) for cell in row if cell))
        header = [f"column {number}" for number in range(1, len(columns) + 1)]
    else:
        first += 1
        if (
            first + 1 < len(top)
            and len(columns) > 1
            and not any(cell and any(map(str.isdigit, cell)) for cell in top[first])
        ):
            first += 1  # a row of units
    rows = rows[first:]
    if len(columns) == 1 and rows.size:
        rows = np.arange(rows[0], rows[-1] + 1)  # with no time column, a blank line is a missing value
    while len(columns) > 1 and rows.size and filled[rows[-1]] == 1 and _is_note(columns[0][int(rows[-1])].as_py()):
        rows = rows[:-1]
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    sheet = _named(path, names, [column.take(rows) for column in columns], rows + 1, delimiter)
    for name, given in list(zip(names, header, strict=True))[1:]:
        if not given and (used := np.flatnonzero(sheet.columns[name].is_valid())).size:
            raise sheet.fault(
                name, used[0], ", but has no name; if that is a decimal comma, quote it or use semicolons"
            )
    return sheet


def _is_note(cell: str | None) -> bool:
    return cell is not None and not is_value(cell)


def _named(
    path: str, names: list[str], columns: list[Any], row_numbers: Integers, delimiter: str | None = None
) -> Sheet:
    named = dict(zip(names, columns, strict=True))
    if len(named) < len(names):
        raise DataError(f"{path} has two columns named {next(name for name in names if names.count(name) > 1)!r}")
    if not row_numbers.size:
        raise DataError(f"{path} has no rows of data")
    return Sheet(path, named, row_numbers, delimiter)


def read_sheet(path: str, args: argparse.Namespace) -> Sheet:
    if (size := os.stat(path).st_size) > MAX_FILE_BYTES:
        raise DataError(f"{path} has {size} bytes, over the limit of {MAX_FILE_BYTES >> 30} GiB; use Dask from Python")
    if not is_parquet(path):
        return _read_csv(path, args)
    try:
        with open(path, "rb") as file:
            table = require("pyarrow.parquet", "cli").ParquetFile(file).read()
    except pa.ArrowException as error:
        raise DataError(f"cannot read {path} as Parquet: {error}") from None
    table = table.select(
        [
            index
            for index, name in enumerate(table.column_names)
            if name != "__index_level_0__" or not pa.types.is_integer(table.field(index).type)
        ]
    )
    plain = (
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    )
    return _named(path, table.column_names, list(plain), np.arange(len(table)) + 1)
