"""Writes results. No file is replaced until all of them are ready."""

import contextlib
import gzip
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from esrnn import _core
from esrnn._arrays import Integers
from esrnn._data.clock import Clock
from esrnn._data.table import Labels, PlainTable, Times
from esrnn._storage import replacing
from esrnn.cli.files.formats import PARQUET
from esrnn.cli.files.spellings import spell_week

_ENDINGS = (".csv", ".txt", ".csv.gz", ".xlsx", *PARQUET)
_QUICK_COMPRESSION = 3


def _spell_times(ticks: Integers, clock: Clock) -> list[Any]:
    if not clock.dated:
        return list(ticks.tolist())
    offsets = replace(clock, calendar=None).offsets(ticks)
    local = (ticks + offsets).view(f"M8[{clock.unit}]")
    unit: Any = clock.unit if clock.unit == "D" or (ticks % (clock.day // 86_400)).any() else "s"
    texts = np.char.replace(np.datetime_as_string(local, unit), "T", " ").tolist()
    if not clock.zone:
        return list(texts)
    minutes = (offsets // (clock.day // 1440)).tolist()
    return [
        f"{text}{'-' if own < 0 else '+'}{abs(own) // 60:02}:{abs(own) % 60:02}"
        for text, own in zip(texts, minutes, strict=True)
    ]


def _for_core(table: PlainTable, name: str) -> Any:
    column = table.columns[name]
    if isinstance(column, Times):
        codes, ticks, clock = table.times(name)
        return codes, _spell_times(ticks, clock), clock.dated
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return np.ascontiguousarray(column, float)
    if isinstance(column, np.ndarray) and column.dtype.kind == "b":
        return column.astype(np.uint32), [False, True], False
    labels = table.coded(name)
    return labels.codes.astype(np.uint32), labels.names, False


def _in_weeks(table: PlainTable, example: str) -> PlainTable:
    columns = dict(table.columns)
    for name in (name for name, column in table.columns.items() if isinstance(column, Times)):
        codes, days, _ = table.times(name)
        columns[name] = Labels(codes, [spell_week(date(1970, 1, 1) + timedelta(day), example) for day in days.tolist()])
    return replace(table, columns=columns)


def _encode(table: PlainTable, threads: int | None, *, as_workbook: bool = False) -> list[bytes]:
    return _core.encode_table(table.names, [_for_core(table, name) for name in table.names], as_workbook, threads)


def _write(table: PlainTable, name: str, path: Path, threads: int | None) -> None:
    if name.endswith(PARQUET):
        from esrnn.cli.files.parquet import write_parquet

        return write_parquet(table, path)
    pieces = _encode(table, threads, as_workbook=name.endswith(".xlsx"))
    with path.open("wb") as file:
        packed = gzip.GzipFile("", "wb", _QUICK_COMPRESSION, file, mtime=0) if name.endswith(".gz") else file
        with packed:
            return packed.writelines(pieces)


def check_destinations(inputs: list[str | None], output: str | None, others: list[str | None]) -> None:
    """Fails early, before any long work, if an output cannot be written or would replace an input."""
    if output and Path(output).suffix and not output.lower().endswith(_ENDINGS):
        raise ValueError(f"cannot write {output}: its name must end with one of {', '.join(_ENDINGS)}")
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, [output, *others]):
        if (real := os.path.realpath(path)) in taken:
            raise ValueError(f"{path} is also an input or another output; choose a different file")
        if os.path.isdir(real) or not os.path.isdir(os.path.dirname(real)):
            raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")
        taken.add(real)


def check_room(output: str | None, rows: int) -> None:
    if output and output.lower().endswith(".xlsx") and rows > _core.MAX_SHEET_ROWS:
        raise ValueError(f"a sheet holds {_core.MAX_SHEET_ROWS} rows, not {rows}; write CSV or Parquet")


def write_results(
    table: PlainTable | None,
    output: str | None,
    others: Mapping[str | None, Callable[[Path], object]],
    week: str | None,
    threads: int | None,
) -> None:
    """Writes any `table` to `output` or standard output, and each of `others` whose path is given."""
    table = _in_weeks(table, week) if table is not None and week else table
    with contextlib.ExitStack() as stack:
        for path, write in others.items():
            if path:
                write(stack.enter_context(replacing(path)))
        if output and table is not None:
            _write(table, output.lower(), stack.enter_context(replacing(output)), threads)
    if not output and table is not None:
        sys.stdout.buffer.writelines(_encode(table, threads))
        sys.stdout.buffer.flush()


def save_figure(figure: Any, path: Path) -> None:
    figure.savefig(path, format=path.suffix[1:].lower() or "png", dpi=110)
