"""Times that settings name, such as an event's start: as text that can be stored, and on the data's clock."""

import contextlib
import re
from datetime import date, datetime, timedelta
from typing import Any, TypeAlias

import numpy as np

from esrnn._checks import is_integer
from esrnn._data.clock import NANOSECONDS, Clock, parse_zone
from esrnn.errors import DataError

Moment: TypeAlias = str | int
"""ISO text, or an integer time."""
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def as_moment(value: Any, what: str) -> Moment:
    """A time at midnight, in no zone, becomes its date: frames often hold dates that way."""
    if is_integer(value) or isinstance(value, float) and value.is_integer():
        return int(value)
    time = value.astype("M8[us]").item() if isinstance(value, np.datetime64) else value
    if isinstance(time, str):
        with contextlib.suppress(ValueError):
            if re.fullmatch(r"\d{4}-\d\d", text := time.strip()):
                return date.fromisoformat(f"{text}-01").isoformat()[:7]
            time = datetime.fromisoformat(text)
    if not isinstance(time, date) or time != time:
        raise ValueError(f"{what} must be a date, a time, ISO text (2024-01-31) or an integer; got {value!r}")
    return time.isoformat().removesuffix("T00:00:00")


def local_span(first: Moment, last: Moment, clock: Clock, what: str) -> tuple[int, int]:
    """The first and the last instant, in local microseconds or integer times. A date or a month lasts to its end."""
    if any(isinstance(moment, int) == clock.dated for moment in (first, last)):
        raise DataError(f"{what} has the time {first!r}, but the data's times are {clock.describe()}")
    if isinstance(first, int) or isinstance(last, int):
        span = int(first), int(last)
    else:
        after = np.datetime64(last) + 1 if len(last) <= len("2024-01-31") else None
        span = (
            _local(first, clock),
            _local(last, clock) if after is None else int(after.astype("M8[us]").astype(int)) - 1,
        )
    if span[0] > span[1]:
        raise DataError(f"{what} ends at {last}, before its start at {first}")
    return span


def tick_span(first: Moment, last: Moment, clock: Clock, what: str) -> tuple[int, int]:
    """As `local_span`, in the ticks that lie within it."""
    start, end = local_span(first, last, clock, what)
    if not clock.dated:
        return start, end
    unit, limit = NANOSECONDS[clock.unit], 2**63 - 3 * clock.day
    local = [min(max(tick, -limit), limit) for tick in (-(-start * 1000 // unit), (end * 1000 + 999) // unit)]
    start, end = clock.from_local(np.array(local, np.int64)).tolist()
    return start, end


def _local(text: str, clock: Clock) -> int:
    moment = datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-01") else text)
    if moment.tzinfo and clock.zone:
        moment = moment.astimezone(parse_zone(clock.zone))
    return (moment.replace(tzinfo=None) - _EPOCH) // _MICROSECOND
