"""Where times lie along a calendar, counted in its own unit. The work is done once for each distinct time."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Integers
from esrnn._data.clock import NANOSECONDS, Clock
from esrnn._data.frequency import DAYS_IN, FIRST_WEEKDAY, LAST_WEEKDAY, OPEN_HOURS, OPENING_HOUR, Frequency, Kind
from esrnn._data.ids import Codes
from esrnn._data.rows import Rows

_PREFERRED_ANCHORS = (31, *range(1, 31), FIRST_WEEKDAY, LAST_WEEKDAY)


def weekday(days: Integers) -> Integers:
    return (days + 3) % 7


def position(local: Integers, clock: Clock, kind: Kind) -> Integers:
    """Local ticks, counted in the unit of a calendar. A closed time counts as the last open one."""
    days = local // clock.day
    if kind == "business hour":
        begun = np.where(weekday(days) > 4, OPEN_HOURS, (local % clock.day) * 24 // clock.day - OPENING_HOUR + 1)
        return np.asarray(position(local, clock, "business") * OPEN_HOURS + np.clip(begun, 0, OPEN_HOURS) - 1)
    if kind in ("half month", "half month end"):
        months = position(local, clock, "month")
        day_of_month = days - _month_bounds(months)[0] + 1
        return np.asarray(2 * months + (day_of_month >= (15 if kind == "half month" else 16)))
    if kind == "month":
        return days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    return (days + 3) // 7 * 5 + np.minimum(weekday(days), 4) if kind == "business" else days


def _month_bounds(months: Integers) -> tuple[Integers, Integers]:
    """The first and the last day of each month."""
    earliest = months.min()
    starts = np.arange(earliest, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
    return starts[months - earliest], starts[months - earliest + 1] - 1


def _anchored_day(months: Integers, anchors: Integers | int) -> Integers:
    first, last = _month_bounds(months)
    day = np.minimum(first + anchors - 1, last)
    if np.max(anchors) > 31:
        day = np.where(anchors == FIRST_WEEKDAY, first + np.where(weekday(first) > 4, 7 - weekday(first), 0), day)
        day = np.where(anchors == LAST_WEEKDAY, last - np.maximum(weekday(last) - 4, 0), day)
    return day


def _local_at(positions: Integers, clock: Clock, kind: Kind, anchors: Integers | int, like: Integers) -> Integers:
    """The local ticks of positions. What those leave open, such as the time of day, is as in `like`."""
    days, within = positions, like % clock.day
    if kind == "business hour":
        hour = max(clock.day // 24, 1)
        days, within = positions // OPEN_HOURS, (OPENING_HOUR + positions % OPEN_HOURS) * hour + within % hour
    if kind in ("business", "business hour"):
        days = days // 5 * 7 + days % 5 - 3
    elif kind == "month":
        days = _anchored_day(positions, anchors)
    elif kind != "day":
        days = _anchored_day(positions // 2, np.array([1, 15] if kind == "half month" else [15, 31])[positions % 2])
    return days * clock.day + within


class Spacing:
    """For each series, the steps between its times. All zero for a series of one value."""

    def __init__(self, rows: Rows, positions: Integers) -> None:
        numbers = _core.spacings(rows.times, rows.offsets, positions).reshape(-1, 4)
        self.divisor, self.least, self.least_count, self.greatest = numbers.T


class Timeline:
    """The times of some rows, read through each kind of calendar."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.clock = rows, rows.clock
        self._spacings: dict[str, Spacing] = {}

    @cached_property
    def local(self) -> Integers:
        return self.clock.to_local(self.rows.ticks)

    def positions(self, kind: Kind) -> Integers:
        return self.rows.ticks if kind in ("integer", "time") else position(self.local, self.clock, kind)

    def spacing(self, kind: Kind | None) -> Spacing:
        """In the unit of `kind`; for `None`, in local ticks."""
        name = "time" if kind is None and self.clock.local_zone is None else str(kind)
        if name not in self._spacings:
            self._spacings[name] = Spacing(self.rows, self.positions(kind) if kind else self.local)
        return self._spacings[name]

    def step(self, frequency: Frequency) -> int:
        """One step in the unit of `positions`; 0 if the clock is too coarse for it."""
        if frequency.kind != "time":
            return frequency.step
        ticks, rest = divmod(frequency.step, NANOSECONDS[self.clock.unit])
        return 0 if rest else ticks

    @cached_property
    def possible_anchors(self) -> Integers:
        """For each series, a bit for each place in the month that all its dates have."""
        days, months = self.positions("day"), self.positions("month")
        first, last = _month_bounds(months)
        own = np.int64(1) << (days - first + 1)
        bits = np.where(days == last, 2**32 - own, own)
        for anchor in (FIRST_WEEKDAY, LAST_WEEKDAY):
            bits |= (days == _anchored_day(months, anchor)).astype(np.int64) << anchor
        shared = np.bitwise_and.reduce(bits)
        if shared:
            return np.full(len(self.rows.ids), shared)
        return np.bitwise_and.reduceat(bits[self.rows.times], self.rows.offsets[:-1])

    def anchors(self, frequency: Frequency) -> Integers:
        """Each series' place in the month."""
        anchors = np.full(len(self.rows.ids), frequency.anchor or 0)
        if frequency.kind == "month" and frequency.anchor is None:
            for anchor in reversed(_PREFERRED_ANCHORS):
                anchors[self.possible_anchors >> anchor & 1 == 1] = anchor
        return anchors

    def name(self, frequency: Frequency) -> str:
        """The frequency's alias, with the anchor if every series has the same one."""
        if self.rows.is_array or frequency.kind not in ("month", "day"):
            return str(frequency)
        weekdays = weekday(self.positions("day")[self.rows.last_times])
        anchors = set((self.anchors(frequency) if frequency.kind == "month" else weekdays).tolist())
        return str(replace(frequency, anchor=anchors.pop()) if len(anchors) == 1 else frequency)

    def shifted(self, frequency: Frequency, steps: Integers) -> Integers:
        """The ticks that lie `steps` after each series' last: a row for each series, as `steps` has or is given."""
        kind, clock, last = frequency.kind, self.clock, self.rows.last_times[:, None]
        start, step = self.positions(kind)[last], self.step(frequency)
        ticks_in_step = step * (1 if kind in ("integer", "time") else DAYS_IN[kind] * clock.day)
        # Python's integers neither wrap nor round.
        ends, moves = self.rows.ticks[last], steps[..., [0, -1]]
        if steps.ndim > 1:
            ends, moves = ends.astype(object), moves.astype(object)
            clock.check_reach((ends + moves * ticks_in_step).min(), (ends + moves * ticks_in_step).max())
        else:
            clock.check_reach(
                int(ends.min()) + int(moves.min()) * ticks_in_step, int(ends.max()) + int(moves.max()) * ticks_in_step
            )
        anchors = self.anchors(frequency)[:, None]
        if steps.ndim == 1 and np.ptp(last) == np.ptp(anchors) == 0:  # one row serves series that end alike
            start, last, anchors = start[:1], last[:1], anchors[:1]
        ticks = self._ticks_at(start + steps * step, kind, last, anchors)
        return np.broadcast_to(ticks, (len(self.rows.ids), ticks.shape[1]))

    def _ticks_at(self, positions: Integers, kind: Kind, last: Codes, anchors: Integers) -> Integers:
        """Dates keep the time of day of their series' last."""
        clock = self.clock
        if kind in ("integer", "time"):
            return positions
        return clock.from_local(_local_at(positions, clock, kind, anchors, self.local[last]))

    def is_on_calendar(self, kind: Kind) -> NDArray[np.bool_]:
        """Which of the distinct times are the very ones that their positions stand for."""
        return np.asarray(_local_at(self.positions(kind), self.clock, kind, 0, self.local) == self.local)
