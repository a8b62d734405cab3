"""Columns as times. What can be read in two ways is refused or named."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import TypeAlias

import numpy as np

from esrnn._arrays import Integers
from esrnn._checks import several
from esrnn._data.clock import Clock
from esrnn._data.ids import combine
from esrnn._data.table import Labels
from esrnn._data.zones import settle_offsets
from esrnn.cli.files.roles import plain
from esrnn.cli.files.sheet import Sheet, Text
from esrnn.cli.files.spellings import YEAR_FIRST, parse_clock, parse_date, spellings, without_clock
from esrnn.cli.terminal import note

_MICROSECOND, _EPOCH, _CLOCK = timedelta(microseconds=1), datetime(1970, 1, 1), Clock("datetime", "us")
_YEARS_AHEAD = 10
"""Years of two digits are placed so that the last is at most this far in the future."""
_NO_OFFSET = np.iinfo(np.int64).min
_EMPTY = "; every row needs a time (a totals row?)"
_Fault: TypeAlias = Callable[[int, str], Exception]
"""The error for one of the distinct texts."""


@dataclass(frozen=True)
class TimeColumn:
    ticks: Integers
    clock: Clock
    week: str | None = None
    """One of the texts, if they are weeks."""


def _spellings_of_digits(texts: list[str], name: str, fault: _Fault) -> tuple[str, ...]:
    """How whole numbers are dates, if they are."""
    for options, tail in (
        (("%Y%m%d",), r"(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"),
        (("%Y%m", "week"), r"(0[1-9]|[1-4]\d|5[0-3])"),
    ):
        if all(re.fullmatch(rf"(19|20)\d\d{tail}", text) for text in texts):
            return options
    if all(re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text) for text in texts):
        raise fault(0, ", which may be a spreadsheet's day number; pass --date-format serial or integer")
    if "week" in plain(name) and all(re.fullmatch(r"(19|20)\d{4}", text) for text in texts):
        return ("week",)
    return ()


def _in_centuries(dates: list[datetime]) -> list[datetime]:
    """Years of two digits, placed in the shortest span that has them all."""
    years = sorted({moment.year % 100 for moment in dates})
    last = max(zip(years, [*years[1:], years[0] + 100], strict=True), key=lambda pair: pair[1] - pair[0])[0]
    latest = date.today().year + _YEARS_AHEAD
    last = latest - (latest - last) % 100
    return [moment.replace(year=last - (last - moment.year) % 100) for moment in dates]


def _is_ordered(dates: list[datetime]) -> bool:
    return sorted(dates) in (dates, dates[::-1])


def _plausible(readings: dict[str, list[datetime]], name: str) -> dict[str, list[datetime]]:
    """Weeks that could be months, and years of two digits that come first, need evidence."""
    usual = {spelling: dates for spelling, dates in readings.items() if spelling not in ("week", *YEAR_FIRST)}
    if "week" in readings and ("week" in plain(name) or not usual):
        return {"week": readings["week"]}

    def is_better(dates: list[datetime]) -> bool:
        span = max(dates) - min(dates)
        return _is_ordered(dates) and all(not _is_ordered(own) or span < max(own) - min(own) for own in usual.values())

    return usual | {
        own: readings[own] for own in YEAR_FIRST if own in readings and (not usual or is_better(readings[own]))
    }


def _read_dates(texts: list[str], options: tuple[str, ...], name: str, fault: _Fault) -> tuple[str, list[datetime]]:
    """The one spelling that suits them all, and their dates."""
    parsed = {spelling: [parse_date(text, spelling) for text in texts] for spelling in options}
    whole = {spelling: list(filter(None, dates)) for spelling, dates in parsed.items() if None not in dates}
    if not whole:
        worst = max(dates.index(None) for dates in parsed.values())
        raise fault(worst, ", which is not a date like the others; fix it, or pass --date-format")
    whole = {spelling: _in_centuries(dates) if "%y" in spelling else dates for spelling, dates in whole.items()}
    (spelling, dates), *others = _plausible(whole, name).items()
    for other, rivals in others:
        if differing := [at for at, pair in enumerate(zip(dates, rivals, strict=True)) if pair[0] != pair[1]]:
            readings = " or ".join(f"{own[differing[0]]:%d %B %Y}" for own in (dates, rivals))
            raise fault(
                differing[0],
                f", which is ambiguous: {readings}? Pass --date-format {spelling} or --date-format {other}",
            )
    if len(options) > 1 and "week" in whole and (len(whole) > 1 or texts[0].isdigit()):
        note(f"reading {texts[0]} as a {'week' if spelling == 'week' else 'month'}; --date-format can say otherwise")
    elif "%y" in spelling and min(dates).year < 2000:
        note(f"reading the years of two digits as {min(dates).year} to {max(dates).year}")
    return spelling, dates


def _offset(offset: timedelta | None) -> int:
    return _NO_OFFSET if offset is None else offset // _MICROSECOND


def _read_clocks(texts: list[str], fault: _Fault) -> tuple[Integers, Integers]:
    """The microseconds since midnight, and the offsets."""
    clocks = []
    for at, text in enumerate(texts):
        if (clock := parse_clock(text)) is None:
            raise fault(at, ", which has no known time of day; fix it, or pass --date-format")
        clocks.append(clock)
    since = [((clock.hour * 60 + clock.minute) * 60 + clock.second) * 10**6 + clock.microsecond for clock in clocks]
    return np.array(since), np.array([_offset(clock.utcoffset()) for clock in clocks])


def _joined_dates(sheet: Sheet, names: list[str]) -> tuple[Labels, tuple[str, ...]]:
    """A year and its month and perhaps day, or its quarter or week, as one text; and its possible spellings."""
    columns = [sheet.filled(name, _EMPTY) for name in names]
    codes, firsts = combine([column.codes for column in columns], len(sheet))
    parts = [[str(column.names[code]) for code in column.codes[firsts]] for column in columns]
    if (unit := plain(names[1])) in ("quarter", "week"):
        letter = unit[0].upper()
        return Labels(
            codes, [f"{year}-{letter}{own.upper().lstrip(letter)}" for year, own in zip(*parts, strict=True)]
        ), (unit,)
    options = tuple(f"%Y {month}{' %d' * (len(names) - 2)}" for month in ("%m", "%b", "%B"))
    return Labels(codes, list(map(" ".join, zip(*parts, strict=True)))), options


def _fault(sheet: Sheet, name: str, labels: Labels, code: int, problem: str) -> Exception:
    row = int(np.argmax(labels.codes == code))
    return sheet.fault(name, row, _EMPTY if sheet.columns[name].cell(row) is None else problem)


def _with_clock(sheet: Sheet, name: str, local: Integers, offsets: Integers | None) -> tuple[Integers, Clock]:
    if offsets is None:
        return (local, _CLOCK) if (local % _CLOCK.day).any() else (local // _CLOCK.day, Clock("date"))
    if (odd := np.flatnonzero((offsets == _NO_OFFSET) != (offsets[0] == _NO_OFFSET))).size:
        raise sheet.fault(name, odd[0], "; either every time or none must have a time zone")
    codes, firsts = combine(
        [np.unique(own, return_inverse=True)[1].astype(np.uint32) for own in (local, offsets)], len(local)
    )
    ticks, clock = settle_offsets(local[firsts], offsets[firsts])
    if clock.zone and np.ptp(offsets):
        note(f"{sheet.path}: the offsets change, so the times are taken to be in the zone {clock.zone}")
    return (ticks[codes], clock) if clock.zone else _with_clock(sheet, name, local, None)


def read_times(sheet: Sheet, names: list[str], date_format: str | None) -> TimeColumn:
    """From one column, from a date and a time of day, or from a year and its parts."""
    name, column, last = names[0], sheet.columns[names[0]], sheet.columns[names[-1]]
    options, clocks = several(date_format), None
    has_clock = len(names) == 2 and (last.kind == "clock" or column.kind == "date")
    if len(names) > 1 and not has_clock:
        days, options = _joined_dates(sheet, names)
    elif isinstance(column, Text) and not re.search("%[HI]", date_format or ""):
        has_clocks = any(":" in cell for cell in column.sample) or any(
            ":" in (text or "") for text in column.labels.names
        )
        days, clocks = (column.part("date"), column.part("clock")) if has_clocks else (sheet.filled(name, _EMPTY), None)
    elif column.kind == "date" and len(names) == 1 and not isinstance(column, Text):
        sheet.filled(name, _EMPTY)
        codes, ticks, clock = column.table.times(name)
        return TimeColumn(ticks[codes], replace(clock, dtype=None))
    else:
        days = sheet.filled(name, _EMPTY)
    texts = [without_clock(str(text)) if clocks or has_clock else str(text) for text in days.names]
    fault = partial(_fault, sheet, name, days)
    options = options or next(filter(None, map(spellings, texts[:3])), ()) or _spellings_of_digits(texts, name, fault)
    if options in ((), ("integer",)):
        if odd := [at for at, text in enumerate(texts) if not re.fullmatch(r"-?[0-9]{1,18}([.,]0*)?", text)]:
            raise fault(odd[0], ", which is neither a whole number nor a known spelling of a date; pass --date-format")
        return TimeColumn(np.array([int(re.split("[.,]", text)[0]) for text in texts])[days.codes], Clock("integer"))
    spelling, dates = _read_dates(texts, options, name, fault)
    local = np.array([(moment.replace(tzinfo=None) - _EPOCH) // _MICROSECOND for moment in dates])
    week, offsets = (
        texts[0] if spelling == "week" else None,
        np.array([_offset(moment.utcoffset()) for moment in dates]),
    )
    if has_clock:
        given = sheet.filled(names[1], _EMPTY)
        clocks = Labels(given.codes, [f"{text}:00" if str(text).isdigit() else str(text) for text in given.names])
    if clocks is None or clocks.names == [""]:
        if (offsets == _NO_OFFSET).all():
            ticks, clock = _with_clock(sheet, name, local, None)
            return TimeColumn(ticks[days.codes], clock, week)
        return TimeColumn(*_with_clock(sheet, name, local[days.codes], offsets[days.codes]))
    since, offsets = _read_clocks(clocks.names, partial(_fault, sheet, names[-1], clocks))
    each = None if (offsets == _NO_OFFSET).all() else offsets[clocks.codes]
    return TimeColumn(*_with_clock(sheet, names[-1], local[days.codes] + since[clocks.codes], each))
