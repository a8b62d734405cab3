"""Columns of text as numbers and times. What can be read in two ways is refused, never guessed."""

import re
from datetime import UTC, datetime, time
from typing import Any, Literal

import numpy as np

from esrnn.cli.files import cells
from esrnn.cli.files.sheet import Sheet, pa, pc

_SAMPLE = 40


def _is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _without_missing(column: Any) -> Any:
    return pc.if_else(pc.is_in(pc.utf8_lower(column), pa.array(cells.MISSING, column.type)), None, column)


def kind_of(column: Any) -> Literal["date", "number", "text"]:
    """What most of a column is, so that one bad cell is reported instead of changing the column's role."""
    if not _is_text(column):
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return "date"
        numeric = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null
        return "number" if any(test(column.type) for test in numeric) else "text"
    known = column.drop_null()
    sample = _without_missing(known.take(np.arange(0, len(known), len(known) // _SAMPLE + 1))).drop_null().to_pylist()
    if 3 * sum(map(cells.is_number, sample)) >= 2 * len(sample):
        return "number"
    return "date" if 2 * sum(map(cells.is_date, sample)) >= len(sample) else "text"


def _first_mismatch(column: Any, pattern: str) -> int | None:
    row: int = pc.index(pc.match_substring_regex(column, pattern), False).as_py()
    return None if row < 0 else row


def read_numbers(sheet: Sheet, names: list[str], decimal: str | None) -> list[Any]:
    """The columns share one decimal mark, so any of their cells can settle it for all."""
    text = {name: _without_missing(sheet.columns[name]) for name in names if _is_text(sheet.columns[name])}

    def mismatch(pattern: str) -> tuple[str, int] | None:
        return next(((name, row) for name in text if (row := _first_mismatch(text[name], pattern)) is not None), None)

    faults = {mark: mismatch(cells.number_pattern(mark)) for mark in decimal or ".,"}
    marks = [mark for mark, fault in faults.items() if fault is None]
    if not marks:
        fault = mismatch("|".join(map(cells.number_pattern, faults))) or max(
            filter(None, faults.values()), key=lambda at: at[1]
        )
        raise sheet.fault(*fault, ", which is not a number like the others; fix it or leave it empty")
    # Where semicolons separate fields, a point may well group thousands.
    if len(marks) == 2 and (doubt := mismatch("^[^,.]*$" if sheet.delimiter == ";" else "^[^,]*$")):
        raise sheet.fault(*doubt, ", which could be thousands or decimals; pass --decimal . or --decimal ,")

    def convert(name: str) -> Any:
        column = text.get(name, sheet.columns[name])
        if name in text and (marks[0] == "," or _first_mismatch(column, "^[-0-9.eE]*$") is not None):
            column = pc.replace_substring(pc.replace_substring_regex(column, f"[^-0-9a-zA-Z{marks[0]}]", ""), ",", ".")
        return column.cast(pa.float64(), safe=False)

    return [convert(name) for name in names]


def _spellings_of_digits(sheet: Sheet, name: str, distinct: list[str]) -> tuple[str, ...]:
    """How whole numbers are dates, if they are."""
    for spelling, tail in (("%Y%m%d", r"(0[1-9]|[12]\d|3[01])"), ("%Y%m", "")):
        if all(re.fullmatch(rf"(19|20)\d\d(0[1-9]|1[0-2]){tail}", text) for text in distinct):
            return (spelling,)
    if all(re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text) for text in distinct):
        raise sheet.fault(name, 0, ", which may be a spreadsheet's day number; pass --date-format serial or integer")
    return ()


def read_times(sheet: Sheet, name: str, date_format: str | None) -> Any:
    column = sheet.columns[name]
    if column.null_count:
        raise sheet.fault(name, pc.index(column.is_null(), True).as_py(), "; every row needs a time (a totals row?)")
    if not _is_text(column):
        return column
    encoded = column.dictionary_encode().combine_chunks()
    distinct: list[str] = encoded.dictionary.to_pylist()

    def fault(index: int, problem: str) -> Exception:
        return sheet.fault(name, pc.index(encoded.indices, index).as_py(), problem)

    options = (
        (date_format,) if date_format else cells.spellings(distinct[0]) or _spellings_of_digits(sheet, name, distinct)
    )
    if options in ((), ("integer",)):
        if (odd := _first_mismatch(encoded.dictionary, r"^-?[0-9]{1,18}(\.0*)?$")) is not None:
            raise fault(odd, ", which is neither a whole number nor a known spelling of a date; pass --date-format")
        return pa.array([int(text.partition(".")[0]) for text in distinct]).take(encoded.indices)
    parsed = {spelling: [cells.parse_date(text, spelling) for text in distinct] for spelling in options}
    whole = {spelling: list(filter(None, dates)) for spelling, dates in parsed.items() if None not in dates}
    if not whole:
        raise fault(
            max(dates.index(None) for dates in parsed.values()),
            ", which is not a date like the others; fix it, or pass --date-format",
        )
    (spelling, dates), *others = whole.items()
    for other, rivals in others:
        if (
            index := next((at for at, (a, b) in enumerate(zip(dates, rivals, strict=True)) if a != b), None)
        ) is not None:
            readings = f"{dates[index]:%d %B %Y} or {rivals[index]:%d %B %Y}"
            raise fault(
                index, f", which is ambiguous: {readings}? Pass --date-format {spelling} or --date-format {other}"
            )
    zoned = [moment.tzinfo is not None for moment in dates]
    if len(set(zoned)) > 1:
        raise fault(zoned.index(not zoned[0]), "; either every time or none must have a time zone")
    return _as_arrow(dates).take(encoded.indices)


def _as_arrow(moments: list[datetime]) -> Any:
    if len({moment.utcoffset() for moment in moments}) > 1:
        # Offsets that follow daylight saving: local dates stay local, and anything finer goes to UTC.
        daily = len({moment.time() for moment in moments}) == 1
        moments = [moment.replace(tzinfo=None) if daily else moment.astimezone(UTC) for moment in moments]
    if all(moment.tzinfo is None and moment.time() == time() for moment in moments):
        return pa.array([moment.date() for moment in moments])
    return pa.array(moments)
