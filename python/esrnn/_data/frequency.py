"""The step between the values of a series, and its spellings."""

import numbers
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from esrnn._data.clock import DAY

Kind: TypeAlias = Literal[
    "integer", "time", "day", "business", "business hour", "half month", "half month end", "month"
]

# Anchors within a month: 1 to 31 are days (31 is also every month's end), and these two follow.
FIRST_WEEKDAY, LAST_WEEKDAY = 32, 33
WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_TIME_UNITS = {"h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_OLD_TIME_UNITS = {"H": "h", "T": "min", "m": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12, "A": 12}
_MAX_STEP = {"integer": 2**62, "time": 2**62, "day": 10**6, "business": 10**6, "month": 10**5}
OPENING_HOUR, OPEN_HOURS = 9, 8
DAYS_IN: dict[Kind, float] = {
    "time": 1 / DAY,
    "day": 1,
    "business": 7 / 5,
    "business hour": 7 / 5 / OPEN_HOURS,
    "half month": 365.2425 / 24,
    "half month end": 365.2425 / 24,
    "month": 365.2425 / 12,
}
"""The mean length of each dated unit."""
_NAMED: dict[Kind, tuple[tuple[str, ...], list[int]]] = {
    "business hour": (("bh", "BH"), [OPEN_HOURS, 5 * OPEN_HOURS]),
    "half month": (("SMS", "SMS-15"), [24]),
    "half month end": (("SME", "SME-15", "SM", "SM-15"), [24]),
}
"""The kinds that come in single steps only, with their aliases and seasons."""


@dataclass(frozen=True)
class Frequency:
    kind: Kind
    step: int
    """In the unit of the kind, which for "time" is a nanosecond."""
    anchor: int | None = None
    """The weekday, from Monday as 0, or the place in the month that every date must have."""

    def __post_init__(self) -> None:
        most = 1 if self.kind in _NAMED else _MAX_STEP[self.kind]
        if not 1 <= self.step <= most:
            raise ValueError(f"freq must be a step from 1 to {most} of its unit, got {self.step}")
        if self.anchor is not None and self.anchor not in range(LAST_WEEKDAY + 1 if self.kind == "month" else 7):
            raise ValueError(f"freq has no anchor {self.anchor}")

    def seasons(self) -> list[int]:
        """The periods that the calendar suggests; none for integer times, whose seasons are detected."""
        if self.kind == "integer":
            return []
        if self.kind in _NAMED:
            return _NAMED[self.kind][1]
        if self.kind == "day" and self.step % 7 == 0:
            return [max(round(365.25 / self.step), 1)]
        cycles = {"time": (DAY, 7 * DAY), "day": (7, 365), "business": (5,), "month": (12,)}[self.kind]
        if self.kind == "time" and self.step == DAY:
            return [7, 365]
        periods = [cycle // self.step for cycle in cycles if cycle % self.step == 0]
        return [period for period in periods if 1 < period <= 10**6] or [1]

    def __str__(self) -> str:
        if self.kind == "integer":
            return str(self.step)
        if self.kind in _NAMED:
            return _NAMED[self.kind][0][0]
        if self.kind == "time":
            name, size = next((name, size) for name, size in _TIME_UNITS.items() if self.step % size == 0)
        elif self.kind == "month":
            name, size = next((name, size) for name, size in (("Y", 12), ("Q", 3), ("M", 1)) if self.step % size == 0)
            spellings = {1: "{}S", 31: "{}E", FIRST_WEEKDAY: "B{}S", LAST_WEEKDAY: "B{}E"}
            name = spellings.get(self.anchor or 0, "{}").format(name)
        elif self.kind == "day" and self.step % 7 == 0:
            name, size = "W" if self.anchor is None else f"W-{WEEKDAYS[self.anchor]}", 7
        else:
            name, size = "D" if self.kind == "day" else "B", 1
        return name if self.step == size else f"{self.step // size}{name}"


def _unit(name: str) -> Frequency | None:
    if named := [kind for kind, (aliases, _) in _NAMED.items() if name in aliases]:
        return Frequency(named[0], 1)
    if (time := "min" if name.lower() == "min" else _OLD_TIME_UNITS.get(name, name)) in _TIME_UNITS:
        return Frequency("time", _TIME_UNITS[time])
    base, dash, suffix = ("M" if name == "mo" else name.upper()).partition("-")
    if base == "W" and (not dash or suffix in WEEKDAYS):
        return Frequency("day", 7, WEEKDAYS.index(suffix) if dash else None)
    if (parts := re.fullmatch(r"(B?)([MQYA])([SE]?)", base)) and (not dash or suffix in _MONTHS):
        business, period, end = parts.groups()
        anchor = (FIRST_WEEKDAY if end == "S" else LAST_WEEKDAY) if business else {"S": 1, "E": 31}.get(end)
        return Frequency("month", _MONTHS_IN[period], anchor)
    plain = {"D": Frequency("day", 1), "B": Frequency("business", 1), "I": Frequency("integer", 1)}
    return plain.get(name.upper())


def parse_frequency(freq: object) -> Frequency:
    """Reads an integer step, a pandas alias or offset, or a polars duration."""
    if isinstance(freq, numbers.Integral) and not isinstance(freq, bool):
        return Frequency("integer", int(freq))
    text = getattr(freq, "freqstr", freq)
    if not isinstance(text, str):
        raise TypeError(f"freq must be text such as 'MS' or '15min', or an integer step; got {freq!r}")
    text = text.strip()
    if re.fullmatch(r"[0-9]{1,19}", text):
        return Frequency("integer", int(text))
    terms = re.findall(r"([0-9]{1,19}\.[0-9]{1,9}|[0-9]{0,19})([A-Za-z-]+(?:(?<=-)15)?)", text[:64])
    units = [unit for _, name in terms if (unit := _unit(name))]
    whole = units and len(units) == len(terms) and "".join(map("".join, terms)) == text
    if not whole or (len(units) > 1 and any(unit.kind != "time" for unit in units)):
        raise ValueError(f"freq {text[:64]!r} is not known; use one such as 'MS', 'W-MON', 'B', 'D', '15min' or '1mo'")
    step = sum(Fraction(count or 1) * unit.step for (count, _), unit in zip(terms, units, strict=True))
    if step.denominator > 1 and units[0].kind == "day":
        return Frequency("time", int(step * DAY))
    if step.denominator > 1:
        raise ValueError(f"freq {text!r} is no whole number of its smallest unit")
    return Frequency(units[0].kind, int(step), units[0].anchor)
