"""How a time column counts, and its time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np

from esrnn._arrays import Integers
from esrnn.errors import DataError

NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "D": 86_400 * 10**9}
DAY = NANOSECONDS["D"]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_DAY, _LAST_DAY = -719_160, 2_932_894  # within the years 1 to 9999, in any zone


def parse_zone(name: str) -> tzinfo:
    if fixed := re.fullmatch(r"(?:UTC)?([+-])(\d\d):?(\d\d)", name):
        return timezone(int(fixed[1] + "1") * timedelta(hours=int(fixed[2]), minutes=int(fixed[3])))
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise DataError(f"unknown time zone {name!r}; convert the times to a named zone, such as 'UTC'") from None


def name_zone(zone: tzinfo) -> str:
    """The IANA name, or the fixed offset, of a zone from zoneinfo, pytz, dateutil or datetime."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if (offset := zone.utcoffset(None)) is not None:
        minutes = round(offset.total_seconds() / 60)
        return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
    return str(getattr(zone, "_filename", zone)).rpartition("zoneinfo/")[2]


@dataclass(frozen=True)
class Clock:
    """Times are held as ticks: plain integers, or units since 1970 in UTC."""

    kind: Literal["integer", "datetime", "date", "period"]
    unit: str = "D"
    zone: str | None = None
    dtype: str | None = None
    """The dtype to give back, where kind, unit and zone do not settle it; for periods, their frequency."""
    calendar: str | None = None
    """The zone whose midnights these times are, if they are stored in UTC."""

    @property
    def local_zone(self) -> str | None:
        return self.calendar or self.zone

    @property
    def dated(self) -> bool:
        return self.kind != "integer"

    @property
    def day(self) -> int:
        """Ticks in a day."""
        return DAY // NANOSECONDS[self.unit]

    def offsets(self, ticks: Integers) -> Integers:
        """How far local time is ahead of UTC."""
        if self.local_zone is None:
            return np.zeros_like(ticks)
        zone, second = parse_zone(self.local_zone), self.day // 86_400

        def lookup(seconds: Integers) -> Integers:
            seconds = np.clip(seconds, _FIRST_DAY * 86_400, _LAST_DAY * 86_400)
            distinct, inverse = np.unique(seconds, return_inverse=True)
            moments = ((_EPOCH + timedelta(seconds=value)).astimezone(zone) for value in distinct.tolist())
            return np.array([(at.utcoffset() or timedelta()).total_seconds() for at in moments], np.int64)[inverse]

        # Only the ticks of a day on which the offset changes are looked up one by one.
        days, inverse = np.unique(ticks.ravel() // self.day, return_inverse=True)
        at_start, at_end = lookup(days * 86_400), lookup(days * 86_400 + 86_400)
        offsets, changing = at_start[inverse], (at_start != at_end)[inverse]
        offsets[changing] = lookup(ticks.ravel()[changing] // second)
        return offsets.reshape(ticks.shape) * second

    def to_local(self, ticks: Integers) -> Integers:
        """Wall-clock time. Where a day has no midnight, its first moment counts as one."""
        if self.local_zone is None:
            return ticks
        before = ticks + self.offsets(ticks - 1)
        return np.where(before % self.day == 0, before, ticks + self.offsets(ticks))

    def from_local(self, local: Integers) -> Integers:
        """A time that occurs twice is the first; one that is skipped moves forward."""
        if self.local_zone is None:
            return local
        early, late = self.offsets(local - self.day), self.offsets(local + self.day)
        changed = (self.offsets(local - early) != early) & (self.offsets(local - late) == late)
        return local - np.where(changed, late, early)

    def check_reach(self, low: float, high: float) -> None:
        """Raises unless ticks in this range can be written."""
        if not self.dated:
            name = (self.dtype or "int64").lower().partition("[")[0]
            bounds = np.iinfo(name if re.fullmatch(r"u?int(8|16|32)", name) else "int64")
            if high > bounds.max or low < -(2**63):
                limit = bounds.max if high > bounds.max else bounds.min
                raise DataError(f"the times would pass {limit}, the limit of {bounds.dtype}")
        elif self.unit == "ns" and max(high, -low) >= 2**63 - 2 * DAY:
            raise DataError("the dates would pass 2262, the last year that nanoseconds reach; use a coarser unit (us)")
        elif not _FIRST_DAY <= low / self.day <= high / self.day <= _LAST_DAY:
            raise DataError("the dates would leave the years 1 to 9999")

    def convert(self, ticks: Integers, source: "Clock") -> Integers:
        """The ticks of another column, on this clock."""
        if (source.dated, source.zone is None) != (self.dated, self.zone is None):
            raise DataError(f"the new times are {source.describe()}, but the model's are {self.describe()}")
        ours, theirs = NANOSECONDS[self.unit], NANOSECONDS[source.unit]
        if theirs > ours:
            self.check_reach(*(int(tick) * (theirs // ours) for tick in (ticks.min(), ticks.max())))
            return ticks * (theirs // ours)
        if (finer := np.flatnonzero(ticks % (ours // theirs))).size:
            raise DataError(f"the time {source.show(ticks[finer[0]])} is finer than the model's unit, {self.unit!r}")
        return ticks // (ours // theirs)

    def describe(self) -> str:
        return "integers" if not self.dated else f"dates {f'in {self.zone}' if self.zone else 'without a time zone'}"

    def show(self, tick: int | np.integer) -> str:
        if not self.dated:
            return str(tick)
        local = self.to_local(np.array([tick], dtype=np.int64)).view(f"M8[{self.unit}]")
        return str(np.datetime_as_string(local[0], unit="auto")).replace("T", " ")
