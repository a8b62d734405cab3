"""Finds the time zone that some times must have been taken in, by how they follow daylight saving."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta, timezone
from zoneinfo import available_timezones

import numpy as np

from esrnn._arrays import Integers
from esrnn._data.clock import Clock, name_zone

_COMMON = (
    *(f"Europe/{city}" for city in ("Berlin", "London", "Athens")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles")),
    "Australia/Sydney",
    "Pacific/Auckland",
)
"""Many zones share one rule. These are tried first, for their familiar names."""
_PROBES = 8


def _names() -> Iterator[str]:
    yield from _COMMON
    yield from sorted(available_timezones() - {"localtime"})


def find_zone(clock: Clock, ticks: Integers, offsets: Integers, *, modulo: int | None = None) -> str | None:
    """A zone that is these offsets ahead at these UTC ticks, or ahead by that and a multiple of `modulo`."""
    changes = np.flatnonzero(np.diff(offsets))[:_PROBES]
    for name in _names():
        own = replace(clock, zone=name, calendar=None)
        misses = (own.offsets(ticks[tried]) - offsets[tried] for tried in (np.append(changes, changes + 1), np.s_[:]))
        if not any((miss % modulo if modulo else miss).any() for miss in misses):
            return name
    return None


def with_calendar(clock: Clock, ticks: Integers) -> Clock:
    """Recognises local midnights that are stored in UTC, and so move by an hour with the seasons. Ticks are sorted."""
    if clock.kind != "datetime" or clock.zone not in (None, "UTC") or clock.calendar:
        return clock
    hour = clock.day // 24
    if len(ticks) < 2 or np.diff(ticks).min() < clock.day - hour:
        return clock
    ahead = -ticks % clock.day
    moves = np.unique((ahead - ahead[0] + hour) % clock.day)
    if len(moves) != 2 or moves[-1] > 2 * hour:
        return clock
    return replace(clock, calendar=find_zone(clock, ticks, ahead, modulo=clock.day))


def settle_offsets(local: Integers, offsets: Integers) -> tuple[Integers, Clock]:
    """The ticks and the clock of times that each state their offset. All are in microseconds."""
    clock = Clock("datetime", "us")
    if not np.ptp(offsets):
        return local - offsets, replace(clock, zone=name_zone(timezone(timedelta(microseconds=int(offsets[0])))))
    if not np.ptp(local % clock.day):
        return local, clock  # local dates, whose offset says nothing more
    order = np.argsort(ticks := local - offsets)
    return ticks, replace(clock, zone=find_zone(clock, ticks[order], offsets[order]) or "UTC")
