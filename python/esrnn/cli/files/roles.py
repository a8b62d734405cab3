"""Which columns of a sheet hold the times, the ids and the values."""

import re
from collections.abc import Sequence

from esrnn._data.ids import combine
from esrnn.cli.files.sheet import Kind, Sheet
from esrnn.cli.files.spellings import are_counted, is_date
from esrnn.errors import DataError

# For each role, names that settle it, then names that suggest it.
_NAMES = {
    "time": ("ds", "date time timestamp datetime period month week yearweek day year quarter t step"),
    "id": ("uniqueid", "id series seriesid seriesname item itemid sku store storeid product productid name key"),
    "target": ("y", "value target sales demand quantity qty count amount"),
}
_DATES_IN_PARTS = (("year", "month", "day"), ("year", "week"), ("year", "month"), ("year", "quarter"))
_FEW_REPEATS = 0.05
"""A column that keeps apart at most this share of the rows is no id; those rows are duplicates."""


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def has_known_name(name: str) -> bool:
    return any(plain(name) in names.split() for ranks in _NAMES.values() for names in ranks)


class Roles:
    """Hands out each column at most once."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.free = sheet, dict.fromkeys(sheet.columns)

    def matching(self, wanted: str) -> list[str]:
        names = self.sheet.columns
        return [wanted] if wanted in names else [name for name in names if plain(name) == plain(wanted)]

    def find(self, wanted: str, option: str) -> str:
        """The column that an option names, in any letter case."""
        if len(found := self.matching(wanted)) != 1:
            raise DataError(
                f"{self.sheet.path} has no column {wanted!r}, which {option} names; it has {self.listing()}"
            )
        return found[0]

    def take(self, names: Sequence[str]) -> list[str]:
        for name in names:
            self.free.pop(name, None)
        return list(names)

    def listing(self) -> list[str]:
        return list(self.sheet.columns)[:20]

    def named(self, role: str, rank: int) -> list[str]:
        names = _NAMES[role][rank].split()
        return [name for name in self.free if plain(name) in names]

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name in self.free if self.sheet.columns[name].kind == kind]

    def _only(self, role: str, *candidates: list[str]) -> list[str]:
        """The first list that has any column, which must have only one."""
        found = next(filter(None, candidates), [])
        if len(found) > 1:
            raise DataError(f"{self.sheet.path}: any of {found[:20]} could be the {role} column; pass --{role}-col")
        return self.take(found)

    def find_periods(self, *, is_told: bool, has_ids: bool) -> list[str]:
        """The columns that are each a period, if the periods go across."""
        numbers = [name for name in self.of_kind("number") if name not in self.sheet.unnamed]
        dated = [name for name in numbers if is_date(name)]
        counted = [name for name in numbers if name[-1].isdigit()]
        if is_told:
            return self.take(dated or counted)
        if len(dated) > 1 and not self.named("time", 0):
            return self.take(dated)
        if self.of_kind("date") or self.named("time", 0) or self.named("time", 1) or not are_counted(counted):
            return []
        are_dates = all(re.fullmatch(r"(1[89]|20)\d\d(\d\d){0,2}", name) for name in counted)
        has_ids = has_ids or bool(self.named("id", 0) or self.named("id", 1) or are_dates and self.of_kind("text"))
        return self.take(counted) if has_ids else []

    def find_times(self) -> list[str]:
        """One column, a date and a time of day, or a year and its parts."""
        dates, suggested, clocks = self.of_kind("date"), self.named("time", 1), self.of_kind("clock")
        by_name = {plain(name): name for name in self.free}
        for parts in () if dates or self.named("time", 0) else _DATES_IN_PARTS:
            if set(parts) <= by_name.keys():
                return self.take([by_name[part] for part in parts])
        index = [name for name in self.of_kind("number")[:1] if name == "column 1" and len(self.free) > 1]
        named_dates, suggested = (
            [name for name in suggested if name in dates],
            [name for name in suggested if name not in clocks],
        )
        found = self._only("time", self.named("time", 0), named_dates, dates, suggested, index)
        if found and found[0] in dates and ":" not in str(self.sheet.columns[found[0]].cell(0)).replace("00:00:00", ""):
            hours = [name for name in self.free if plain(name) == "hour"]
            found += self._only("time", [name for name in clocks if plain(name) == "time"], clocks, hours)
        return found

    def _count(self, names: Sequence[str]) -> int:
        """The distinct combinations of some columns."""
        labels = [self.sheet.columns[name].labels for name in names]
        if len(labels) < 2:
            return len(labels[0].names) if labels else 1
        return len(combine([own.codes for own in labels], len(self.sheet), None)[1])

    def find_ids(self, times: list[str] | None, described: Sequence[str]) -> list[str]:
        """The fewest columns that tell the series apart. `times` is `None` if a row has no place in time, and empty if
        each row is a series. A column that settings name as `described` may be an id too."""
        if settled := self.named("id", 0):
            return self._only("id", settled)
        rows, named, columns = len(self.sheet), self.named("id", 1), self.sheet.columns
        texts = [name for name in self.of_kind("text") if name not in named]
        if times is None:
            return self._only("id", [name for name in named if self._count([name]) <= rows // 2], texts)
        if (
            times and (named or texts or described) and self._count(times) == rows
        ):  # so a column of notes or row numbers must not split one series
            most = {name: rows // 2 if columns[name].kind == "text" else 1 for name in named}
            return self.take([name for name in named if self._count([name]) <= most[name]][:1])
        if times:
            named = [name for name in named if self._count([name]) < rows]
        others = [
            name
            for name in self.of_kind("number")
            if name not in named and (name in described or not times and name != "column 1")
        ]
        ids = [name for name in columns if name in (*named, *texts, *others)]
        if len(ids) > 1:
            # The least likely is dropped first: an unnamed one, a number, one with more values, a later one.
            ranks = {name: (name in named, name in texts, -self._count([name]), -at) for at, name in enumerate(ids)}
            for name in sorted(ranks, key=ranks.__getitem__):
                rest = [other for other in ids if other != name]
                # Series may follow each other in time, so a named id goes only if it says nothing of its own.
                beside, slack = ([], 0.0) if name in named else (times, _FEW_REPEATS * rows * bool(times))
                ids = rest if rest and self._count([*beside, *ids]) - self._count([*beside, *rest]) <= slack else ids
        return self.take(ids)

    def find_targets(self, *, is_long: bool) -> list[str]:
        """One column, or without ids perhaps one for each series."""
        numbers = [name for name in self.of_kind("number") if name != "column 1" or len(self.sheet.columns) == 1]
        suggested = [
            name
            for name in self.named("target", 1)
            if name in numbers and (is_long or plain(name) in ("value", "target"))
        ]
        found = self._only("target", self.named("target", 0), suggested, numbers if is_long else [])
        if not found and not numbers:
            raise DataError(f"{self.sheet.path} has no column of numbers among {self.listing()}; pass --target-col")
        return found or self.take(numbers)
