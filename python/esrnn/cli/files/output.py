"""Writes results. No file is replaced until all of them are ready."""

import contextlib
import csv
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from esrnn._extras import require
from esrnn._storage import replacing
from esrnn.cli.files.sheet import is_parquet, pa, pc

# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA, _NUMBER = r"^[\s]*[-+=@]|^[\t\r]", r"^[-+]?[0-9]+(\.[0-9]+)?$"


def _as_text(column: Any) -> Any:
    risky = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def _for_csv(column: Any) -> Any:
    if pa.types.is_timestamp(column.type):
        encoded = column.dictionary_encode().combine_chunks()
        return pa.array([moment.isoformat(" ") for moment in encoded.dictionary.to_pylist()]).take(encoded.indices)
    return _as_text(column) if pa.types.is_string(column.type) or pa.types.is_large_string(column.type) else column


def _write_csv(table: Any, path: Path | None) -> None:
    # DuckDB takes names that differ only in case for one column, so it never sees them.
    safe = pa.table({f"c{at}": _for_csv(column) for at, column in enumerate(table.columns)})
    csv.writer(header := io.StringIO(), lineterminator="\n").writerow(
        _as_text(pa.array(table.column_names)).to_pylist()
    )
    with tempfile.TemporaryDirectory() as folder, require("duckdb", "cli").connect() as connection:
        connection.execute("set enable_progress_bar = false")
        connection.from_arrow(safe).write_csv(written := os.path.join(folder, "table.csv"), header=False)
        with (
            open(written, "rb") as source,
            open(path, "wb") if path else contextlib.nullcontext(sys.stdout.buffer) as target,
        ):
            target.write(header.getvalue().encode())
            shutil.copyfileobj(source, target)
            target.flush()


def check_destinations(inputs: list[str | None], outputs: list[str | None]) -> None:
    """Fails early, before any long work, if an output cannot be written or would replace an input."""
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if (real := os.path.realpath(path)) in taken:
            raise ValueError(f"{path} is also an input or another output; choose a different file")
        if os.path.isdir(real) or not os.path.isdir(os.path.dirname(real)):
            raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")
        taken.add(real)


def write_results(table: Any, output: str | None, others: Mapping[str | None, Callable[[Path], None]]) -> None:
    """Writes `table` to `output` or standard output, and each of `others` whose path is given."""
    with contextlib.ExitStack() as stack:
        for path, write in others.items():
            if path:
                write(stack.enter_context(replacing(path)))
        if output and is_parquet(output):
            with stack.enter_context(replacing(output)).open("wb") as file:
                require("pyarrow.parquet", "cli").write_table(table, file)
        elif output:
            _write_csv(table, stack.enter_context(replacing(output)))
    if not output:
        _write_csv(table, None)


def save_figure(figure: Any, path: Path) -> None:
    figure.savefig(path, format=path.suffix[1:].lower() or "png", dpi=110)
