"""Spellings of numbers and dates."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "-")


def number_pattern(decimal: str) -> str:
    grouping = ("," if decimal == "." else ".") + " '\u00a0\u202f\u2019"
    whole, mark = f"([0-9]+|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)", f"[{decimal}]"
    return f"^[-+]?(({whole}({mark}[0-9]*)?|{mark}[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")
_DAYS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"{a}{mark}{b}{mark}{year}" for mark in "/-" for a, b in (("%d", "%m"), ("%m", "%d")) for year in ("%Y", "%y")),
    "%d.%m.%Y",
    "%d.%m.%y",
    *(f"%d{mark}{month}{mark}{year}" for mark in " -" for month in ("%b", "%B") for year in ("%Y", "%y")),
    *(f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")),
]
_MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%YM%m", "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%Y %b", "%Y-%b"]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]


def parse_date(text: str, spelling: str) -> datetime | None:
    """`spelling` is "iso", "quarter", "serial", or a `strptime` format, after which a time of day may follow."""
    try:
        if spelling == "iso":
            return datetime.fromisoformat(text.replace(" UTC", "Z")) if text[4:5] == "-" else None
        if spelling == "serial":
            return datetime(1899, 12, 30) + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    except (ValueError, OverflowError):
        return None
    if spelling == "quarter":
        found = re.fullmatch(r"(?i)([1-9]\d{3})[- ]?Q([1-4])|Q([1-4])[- /]([1-9]\d{3})", text)
        return found and datetime(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
    for clock in _CLOCKS if ":" in text and "%M" not in spelling else [""]:
        try:
            return datetime.strptime(text, spelling + clock)
        except (ValueError, re.error):
            continue
    return None


@lru_cache(maxsize=1024)
def spellings(text: str) -> tuple[str, ...]:
    """Each way that `text` can be read as a date."""
    if parse_date(text, "iso"):
        return ("iso",)
    if _NUMBER.match(text) or len(text) > 40 or not any(map(str.isdigit, text)):
        return ()
    return tuple(spelling for spelling in ("quarter", *_DAYS, *_MONTHS) if parse_date(text, spelling))


def is_date(text: str) -> bool:
    return bool(spellings(text))


def is_number(text: str) -> bool:
    return bool(_NUMBER.match(text))


def is_value(text: str) -> bool:
    return is_number(text) or text.lower() in MISSING or is_date(text)
