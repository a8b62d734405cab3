"""Finds the ids, times and values of a long, wide or single-series table, and returns it as a long one."""

import argparse
import re
from typing import Any

import numpy as np

from esrnn.cli.files.sheet import Sheet, pa, pc, read_sheet
from esrnn.cli.files.values import kind_of, read_numbers, read_times
from esrnn.cli.terminal import say
from esrnn.errors import DataError
from esrnn.forecaster.settings import Settings

# For each role, names that settle it, then names that suggest it.
_NAMES = {
    "time": ("ds", "date time timestamp datetime period month week day year quarter t step"),
    "id": ("uniqueid", "id series seriesid seriesname item itemid sku store storeid product productid name key"),
    "target": ("y", "value target sales demand quantity qty count amount"),
}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class _Roles:
    """Hands out each column at most once."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.free = sheet, {name: kind_of(column) for name, column in sheet.columns.items()}

    def take(self, wanted: str, option: str) -> str:
        found = [wanted] if wanted in self.free else [name for name in self.free if _plain(name) == _plain(wanted)]
        if len(found) != 1:
            raise DataError(
                f"{self.sheet.path} has no column {wanted!r}, which {option} names; it has {self.listing()}"
            )
        del self.free[found[0]]
        return found[0]

    def listing(self) -> list[str]:
        return list(self.sheet.columns)[:20]

    def named(self, role: str, rank: int) -> list[str]:
        return [name for name in self.free if _plain(name) in _NAMES[role][rank].split()]

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, own in self.free.items() if own == kind]

    def choose(self, role: str, *candidates: list[str]) -> str | None:
        """The column of the first list that has any, which must have only one."""
        found = next(filter(None, candidates), [])
        if len(found) > 1:
            raise DataError(f"{self.sheet.path}: any of {found[:20]} could be the {role} column; pass --{role}-col")
        return self.take(found[0], "") if found else None


def _find_time(roles: _Roles) -> str | None:
    dates, suggested = roles.of_kind("date"), roles.named("time", 1)
    index = [
        name
        for name in ["column 1"]
        if len(roles.free) > 1 and name in roles.free and name not in roles.of_kind("text")
    ]
    return roles.choose(
        "time", roles.named("time", 0), [name for name in suggested if name in dates], dates, suggested, index
    )


def _find_id(roles: _Roles, time: str | None) -> str | None:
    columns, rows = roles.sheet.columns, len(roles.sheet.row_numbers)
    texts, suggested = roles.of_kind("text"), roles.named("id", 1)
    if time is None or len(pc.unique(columns[time])) == rows:
        # No time repeats, so a column of notes or row numbers must not split the one series.
        texts = [name for name in texts if time is None or len(pc.unique(columns[name])) == 1 and suggested == [name]]
        most = {name: rows // 2 if time is None or roles.free[name] == "text" else 1 for name in suggested}
        suggested = [name for name in suggested if len(pc.unique(columns[name])) <= most[name]]
    return roles.choose("id", roles.named("id", 0), suggested, texts)


def _read_regressor(sheet: Sheet, name: str, decimal: str | None) -> Any:
    column = sheet.columns[name]
    if kind_of(column) == "number":
        return read_numbers(sheet, [name], decimal)[0]
    if pa.types.is_string(column.type) and set(pc.unique(pc.utf8_lower(column)).to_pylist()) <= {"true", "false", None}:
        return pc.equal(pc.utf8_lower(column), "true")
    return column


def read_series(path: str, args: argparse.Namespace, settings: Settings, *, future: bool = False) -> Any:
    """A long Arrow table with the column names of `settings`. The `future` of regressors has no target."""
    sheet = read_sheet(path, args)
    roles = _Roles(sheet)
    regressors = {name: roles.take(name, "--regressors") for name in settings.regressors}

    def given(role: str) -> str | None:
        option, own = getattr(args, f"{role}_col"), getattr(settings, f"{role}_col")
        return roles.take(option or own, f"--{role}-col") if option or own in roles.free else None

    target, ids = None if future else given("target"), given("id")
    time = given("time") or _find_time(roles)
    ids = ids or _find_id(roles, time)
    if time is None and (future or len(sheet.columns) > 1 + bool(ids) and not target and not roles.named("target", 0)):
        raise DataError(f"{path} has no column of dates among {roles.listing()}; pass --time-col or --target-col")
    if time is None and ids and len(pc.unique(sheet.columns[ids])) * 2 > len(sheet.row_numbers):
        raise DataError(
            f"{path}: column {ids!r} holds neither known dates nor repeated ids; pass --time-col and --date-format"
        )
    targets = [] if future else [target] if target else _find_targets(roles, long=ids is not None)

    count = len(sheet.row_numbers)
    table = {
        settings.time_col: read_times(sheet, time, args.date_format) if time else pa.array(_row_counts(sheet, ids))
    }
    table |= {name: _read_regressor(sheet, column, args.decimal) for name, column in regressors.items()}
    if ids:
        if sheet.columns[ids].null_count:
            raise sheet.fault(ids, pc.index(sheet.columns[ids].is_null(), True).as_py(), "; every row needs an id")
        table[settings.id_cols[0]] = sheet.columns[ids]
    values = read_numbers(sheet, targets, args.decimal)
    # Without an id column, any column that is left might have been meant as a series.
    if targets and not ids and (unused := [name for name in roles.free if name != "column 1"]):
        say(f"reading {', '.join(map(repr, targets[:5]))}; not using {', '.join(map(repr, unused[:20]))}")
    if len(targets) < 2:
        return pa.table(table | dict(zip([settings.target_col], values, strict=False)))
    names = pa.array(targets)
    long = pa.table(table).take(np.tile(np.arange(count), len(targets)))
    long = long.append_column(settings.id_cols[0], names.take(np.repeat(np.arange(len(targets)), count)))
    return long.append_column(
        settings.target_col, pa.chunked_array([chunk for column in values for chunk in column.chunks])
    )


def _find_targets(roles: _Roles, *, long: bool) -> list[str]:
    numbers = [name for name in roles.of_kind("number") if name != "column 1" or len(roles.sheet.columns) == 1]
    if long:
        found = roles.choose(
            "target", roles.named("target", 0), [name for name in roles.named("target", 1) if name in numbers], numbers
        )
    else:
        found = roles.choose(
            "target", roles.named("target", 0), [name for name in numbers if _plain(name) in ("value", "target")]
        )
    if not found and not numbers:
        raise DataError(f"{roles.sheet.path} has no column of numbers among {roles.listing()}; pass --target-col")
    return [found] if found else [roles.take(name, "") for name in numbers]


def _row_counts(sheet: Sheet, ids: str | None) -> Any:
    """Times for a table without any: each series' rows count from 1."""
    codes = np.zeros(len(sheet.row_numbers), int)
    if ids:
        codes = np.asarray(sheet.columns[ids].dictionary_encode().combine_chunks().indices.fill_null(-1))
    order = np.argsort(codes, kind="stable")
    counts = np.empty(len(codes), np.int64)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order]) + 1
    return counts
