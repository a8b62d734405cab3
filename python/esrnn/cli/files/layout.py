"""A long, wide, transposed or single-series sheet, as the long table that the model reads."""

import argparse
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from esrnn._arrays import Integers
from esrnn._checks import several
from esrnn._data.clock import Clock
from esrnn._data.ids import combine
from esrnn._data.schema import Schema
from esrnn._data.table import Labels, PlainColumn, PlainTable, Times
from esrnn.cli.files.formats import read_sheet
from esrnn.cli.files.numbers import read_numbers, read_regressor
from esrnn.cli.files.roles import Roles
from esrnn.cli.files.sheet import Sheet, Text
from esrnn.cli.files.spellings import is_date
from esrnn.cli.files.times import TimeColumn, read_times
from esrnn.cli.terminal import note
from esrnn.errors import DataError


@dataclass(frozen=True)
class Series:
    """What a file holds."""

    table: PlainTable
    id_cols: tuple[str, ...]
    """The names of the table's ids. A lone one that was found has the model's name for it."""
    sources: tuple[str, ...]
    """What the file calls them."""
    week: str | None
    """How the file spells a week, if its times are weeks."""


@dataclass(frozen=True)
class _Layout:
    """Columns of the sheet. With `periods` there is no time column, and they hold the values."""

    ids: list[str]
    times: list[str]
    targets: list[str]
    periods: list[str]


def _given(roles: Roles, option: str, wanted: object, own: tuple[str, ...]) -> list[str]:
    """The columns that an option names, or else those that have the model's own names."""
    if wanted:
        return roles.take([roles.find(name, option) for name in several(wanted)])
    found = [roles.matching(name) if len(own) > 1 else [name] * (name in roles.free) for name in own]
    return roles.take([names[0] for names in found]) if all(found) else []


def _find_layout(
    roles: Roles, args: argparse.Namespace, schema: Schema, described: list[str], sources: tuple[str, ...] | None
) -> _Layout:
    sheet, is_future = roles.sheet, sources is not None
    ids = _given(roles, "--id-col", args.id_col, schema.id_cols) or _given(roles, "", None, sources or ())
    times = _given(roles, "--time-col", args.time_col, (schema.time_col,))
    targets = [] if is_future else _given(roles, "--target-col", args.target_col, (schema.target_col,))
    given, periods = {*ids, *times, *targets}, []
    if args.transposed or not times and not targets:
        periods = [] if is_future else roles.find_periods(is_told=args.transposed, has_ids=bool(ids))
    times = times or ([] if periods else roles.find_times())
    ids = ids or roles.find_ids(times if times or periods else None, described)
    if not times and not periods:
        if is_future or len(roles.free) > 1 and not targets and not roles.named("target", 0):
            raise DataError(
                f"{sheet.path} has no column of dates among {roles.listing()}; "
                "pass --time-col, --target-col or --transposed"
            )
        if ids and len(sheet.columns[ids[0]].labels.names) * 2 > len(sheet):
            raise DataError(
                f"{sheet.path}: column {ids[0]!r} holds neither known dates nor repeated ids; "
                "pass --time-col and --date-format"
            )
    roles.take(described)
    targets = targets or ([] if is_future or periods else roles.find_targets(is_long=bool(ids)))
    chosen = {"ids": ids, "times": times, "periods": periods, "values" if len(targets) < 2 else "series": targets}
    guesses = [f"{_listing(names)} as the {role}" for role, names in chosen.items() if set(names) - given]
    # Without an id column, any column that is left might have been meant as a series.
    unused = [name for name in roles.free if name != "column 1"]
    if guesses or unused and not ids and not is_future:
        reading = ", ".join(guesses) or _listing(targets)
        note(f"{sheet.path}: reading {reading}{f'; not using {_listing(unused)}' * bool(unused)}")
    return _Layout(ids, times, targets, periods)


def _listing(names: list[str]) -> str:
    return (
        " and ".join(map(repr, names)) if len(names) < 6 else f"{len(names)} columns from {names[0]!r} to {names[-1]!r}"
    )


def _read_periods(sheet: Sheet, names: list[str], date_format: str | None) -> TimeColumn:
    are_numbered = not date_format and not any(map(is_date, names))
    texts = [re.sub(r"^\D+", "", name) for name in names] if are_numbered else names
    header = Sheet(sheet.path, {"the header": Text.of(texts)}, np.full(len(names), sheet.lines[0] - 1))
    return read_times(header, ["the header"], date_format)


def _row_counts(sheet: Sheet, ids: list[Labels]) -> Integers:
    """Times for a table without any: each series' rows count from 1. In a lone column, so do blank lines."""
    if len(sheet.columns) == 1:
        return sheet.lines.astype(np.int64) - int(sheet.lines[0]) + 1
    codes = combine([labels.codes for labels in ids], len(sheet))[0]
    order = np.argsort(codes, kind="stable")
    counts = np.empty(len(codes), np.int64)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order]) + 1
    return counts


def _mention_lone_rows(sheet: Sheet, ids: list[Labels]) -> None:
    """A damaged id makes a series of one row."""
    codes = ids[0].codes if len(ids) == 1 else combine([labels.codes for labels in ids], len(sheet), None)[0]
    lengths = np.bincount(codes)
    if (lone := np.flatnonzero(lengths == 1)).size and lengths.max() > 2:
        row = int(np.argmax(codes == lone[0]))
        name = "/".join(str(labels.names[labels.codes[row]]) for labels in ids)
        note(f"{sheet.path}: {lone.size} series have only one row, such as {name!r:.60} in row {sheet.lines[row]}")


def _repeated(column: PlainColumn, count: int) -> PlainColumn:
    if isinstance(column, Labels):
        return replace(column, codes=np.tile(column.codes, count))
    return Times(np.tile(column.ticks, count)) if isinstance(column, Times) else np.tile(column, count)


def read_series(
    path: str,
    args: argparse.Namespace,
    schema: Schema,
    categorical: Mapping[str, bool],
    *,
    future_of: tuple[str, ...] | None = None,
    adds: bool = False,
) -> Series:
    """`categorical` tells what is settled about regressors. Rows that one `adds` to a model need no static columns.

    A future has no values, and may call its ids what the data's file did, which is `future_of`.
    """
    is_future = future_of is not None
    sheet = read_sheet(path, args, schema.threads, "future_sheet" if is_future else "sheet")
    roles, marks = Roles(sheet), () if is_future else several(schema.ignore)
    varying = {
        name: roles.find(name, "--ignore" if name in marks else "--regressors") for name in (*schema.regressors, *marks)
    }
    roles.take(list(varying.values()))
    wanted = () if is_future else [name for name in schema.attributes if not adds or roles.matching(name)]
    static = {name: roles.find(name, "--static, --hierarchy or --holidays") for name in wanted}
    layout = _find_layout(roles, args, schema, list(static.values()), future_of)

    ids = [sheet.filled(name, "; every row needs an id") for name in layout.ids]
    if ids and not layout.periods and not adds and not is_future:
        _mention_lone_rows(sheet, ids)
    own_names = {source: name for name, source in static.items()}
    id_cols = (
        schema.id_cols
        if len(ids) < 2 or len(ids) == len(schema.id_cols)
        else tuple(own_names.get(name, name) for name in layout.ids)
    )
    columns: dict[str, PlainColumn] = {name: sheet.columns[source].labels for name, source in static.items()}
    columns |= dict(zip(id_cols, ids, strict=False))
    for name, source in varying.items():
        columns[name] = read_regressor(
            sheet, source, args.decimal, is_categorical=False if name in marks else categorical.get(name)
        )
    if layout.periods:
        times = _read_periods(sheet, layout.periods, args.date_format)
    else:
        times = (
            read_times(sheet, layout.times, args.date_format)
            if layout.times
            else TimeColumn(_row_counts(sheet, ids), Clock("integer"))
        )
        columns[schema.time_col] = Times(times.ticks)

    stacked = layout.periods or layout.targets
    if len(stacked) > 1 or layout.periods:
        columns = {name: _repeated(column, len(stacked)) for name, column in columns.items()}
        if layout.periods:
            columns[schema.time_col] = Times(np.repeat(times.ticks, len(sheet)))
        if layout.targets:
            columns[id_cols[0]] = Labels(np.repeat(np.arange(len(stacked), dtype=np.uint32), len(sheet)), stacked)
        elif not ids and len(sheet) > 1:
            columns[id_cols[0]] = Labels(
                np.tile(np.arange(len(sheet)), len(stacked)), [f"row {line}" for line in sheet.lines]
            )
    if stacked:
        columns[schema.target_col] = read_numbers(sheet, stacked, args.decimal)
    return Series(PlainTable(columns, times.clock), id_cols, tuple(layout.ids), times.week)


def read_events(path: str, args: argparse.Namespace, keys: Mapping[str, str]) -> PlainTable:
    """`keys` has, for each id and static column, what the data's file calls it."""
    sheet = read_sheet(path, args, 1, "events_sheet")
    roles = Roles(sheet)
    columns: dict[str, PlainColumn] = {
        "name": sheet.filled(roles.find("name", "--events"), "; every event needs a name")
    }
    for name, source in keys.items():
        if found := roles.matching(name) or roles.matching(source):
            columns[name] = sheet.columns[found[0]].labels
    # Starts and ends share a spelling, so either can settle it for both.
    starts = sheet.filled(roles.find("start", "--events"), "; every event needs a start").expanded()
    ends = next((sheet.columns[name].labels.expanded() for name in roles.matching("end")), starts)
    texts = [str(own or start) for own, start in zip([*starts, *ends], [*starts, *starts], strict=True)]
    both = Sheet(path, {"start or end": Text.of(texts)}, np.tile(sheet.lines, 2))
    times = read_times(both, ["start or end"], args.date_format)
    columns |= {
        "start": Times(times.ticks[: len(sheet)]),
        "end": Times(times.ticks[len(sheet) :] + 6 * bool(times.week)),
    }
    return PlainTable(columns, times.clock)
