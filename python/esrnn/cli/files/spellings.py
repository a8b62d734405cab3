"""Spellings of dates and times of day."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import pairwise

from esrnn._core import is_missing, is_number

YEAR_FIRST = ("%y-%m-%d", "%y/%m/%d", "%y.%m.%d")
_DAYS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"{a}{mark}{b}{mark}{year}" for mark in "/-" for a, b in (("%d", "%m"), ("%m", "%d")) for year in ("%Y", "%y")),
    "%d.%m.%Y",
    "%d.%m.%y",
    *YEAR_FIRST,
    *(
        f"%d{mark}{month}{mark}{year}"
        for mark in (" ", "-", "/", "")
        for month in ("%b", "%B")
        for year in ("%Y", "%y")
    ),
    *(
        f"{weekday}{month} %d{comma} %Y"
        for weekday in ("", "%a, ", "%A, ")
        for month in ("%b", "%B")
        for comma in (",", "")
    ),
]
_MONTHS = [
    "%Y-%m",
    "%Y/%m",
    "%m/%Y",
    "%m-%Y",
    "%YM%m",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "%b-%y",
    "%Y %b",
    "%Y-%b",
    "%Y %B",
    "%Y-%B",
]
_QUARTER = re.compile(r"(?i)([1-9]\d{3})[- ]?Q([1-4])|Q([1-4])[- /]([1-9]\d{3})")
_WEEK = re.compile(r"(?i)([1-9]\d{3})(?:[-/ ]?[CK]?W ?|[-/]?(?=\d\d))(\d\d?)|[CK]?W ?(\d\d?)[-/ ]([1-9]\d{3})")
_HOUR = re.compile(r"\d\d?:")
_CLOCK = re.compile(r"(?i)(\d\d?)(:.*?) ?([AP]M)? ?(Z|UTC|GMT)? ?([-+]\d\d:?\d?\d?)?")
_SERIAL_ZERO = datetime(1899, 12, 30)


def parse_date(text: str, spelling: str) -> datetime | None:
    """`spelling` is "iso", "quarter", "week" (of ISO 8601), "serial", or a `strptime` format."""
    try:
        if spelling == "iso":
            return datetime.fromisoformat(text) if text[4:5] == text[7:8] == "-" else None
        if spelling == "serial":
            return _SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        if spelling == "quarter":
            found = _QUARTER.fullmatch(text)
            return found and datetime(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
        if spelling == "week":
            found = _WEEK.fullmatch(text)
            return found and datetime.fromisocalendar(int(found[1] or found[4]), int(found[2] or found[3]), 1)
        return datetime.strptime(text, spelling)
    except (ValueError, OverflowError, re.error):
        return None


def spell_week(day: date, example: str) -> str:
    """A day's week, written as `example` is."""
    year, week, _ = day.isocalendar()
    found = _WEEK.fullmatch(example)
    assert found is not None
    first, second = (1, 2) if found[1] else (3, 4)
    numbers = (year, f"{week:02}") if found[1] else (f"{week:02}", year)
    return f"{example[: found.start(first)]}{numbers[0]}{example[found.end(first) : found.start(second)]}{numbers[1]}"


def parse_clock(text: str) -> time | None:
    """A time of day, perhaps with AM or PM and an offset. No text is midnight."""
    if not (found := _CLOCK.fullmatch(text)):
        return None if text else time()
    hour = int(found[1]) % 12 + 12 * (found[3].upper() == "PM") if found[3] else int(found[1])
    try:
        return time.fromisoformat(f"{hour:02}{found[2]}{found[5] or ('Z' if found[4] else '')}")
    except ValueError:
        return None


def without_clock(text: str) -> str:
    found = _HOUR.search(text)
    day = text[: found.start()] if found else text
    return day.rstrip(" ,").removesuffix("T")


@lru_cache(maxsize=1024)
def spellings(text: str) -> tuple[str, ...]:
    """Each way that `text`, which has no time of day, can be read as a date."""
    if parse_date(text, "iso"):
        return ("iso",)
    if is_number(text) or not 5 < len(text) <= 40 or sum(map(str.isdigit, text)) < 2:
        return ()
    tried = [own for own in (*_DAYS, *_MONTHS) if all(mark in text for mark in own if mark in "-/., ")]
    return tuple(spelling for spelling in ("quarter", *tried, "week") if parse_date(text, spelling))


def is_date(text: str) -> bool:
    return bool(spellings(without_clock(text)))


def is_clock(text: str) -> bool:
    return bool(text) and parse_clock(text) is not None


def is_value(text: str) -> bool:
    return is_missing(text) or is_number(text) or is_date(text) or is_clock(text)


def are_counted(names: list[str]) -> bool:
    """Whether these count evenly up or down, as 2021, 2022, 2023 or d_1, d_2, d_3 do."""
    found = [match for name in names if (match := re.fullmatch(r"(\D*)(\d{1,18})", name))]
    if len(found) < max(len(names), 2) or len({match[1] for match in found}) > 1:
        return False
    if all(parse_date(name, "week") or parse_date(name, "%Y%m%d") for name in names) and len(names[0]) in (6, 8):
        return len(set(names)) == len(names) and sorted(names) in (names, names[::-1])
    return {int(after[2]) - int(before[2]) for before, after in pairwise(found)} in ({1}, {-1})
