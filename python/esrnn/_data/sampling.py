"""How series are sampled: their frequency, what an absent time means, and daylight saving."""

from dataclasses import dataclass, replace

import numpy as np

from esrnn._arrays import Integers
from esrnn._data import inference
from esrnn._data.clock import DAY, NANOSECONDS, Clock
from esrnn._data.frequency import Frequency
from esrnn._data.grid import Grid, count_spans
from esrnn._data.moments import Moment, tick_span
from esrnn._data.rows import Rows
from esrnn._data.timeline import Timeline
from esrnn._spelling import argument, setting
from esrnn.errors import DataError

_HOUR = DAY // 24
_SURVEYED = 2000
"""The most series with absent rows that are searched for closed times."""
_LONGEST_OPENING_CYCLE = 2016
_CLOSURE_CHANCE = 1e-3
_SETTLED_EVIDENCE = 4
"""The longer steps in a row that show a series to be of another frequency."""


def _clock_change_steps(clock: Clock, frequency: Frequency, tick: int) -> int:
    if clock.zone is None or frequency.kind != "time" or not _HOUR // 60 <= frequency.step <= _HOUR:
        return 0
    offsets = clock.offsets(tick - np.arange(0, 400, 30) * clock.day)
    return -(-_HOUR // frequency.step) if offsets.min() != offsets.max() else 0


def _looks_like_sales(timeline: Timeline, frequency: Frequency) -> float:
    """The share of absent times, if the rows look like sales with the zero rows left out; else 0."""
    rows, spacing, step = timeline.rows, timeline.spacing(frequency.kind), timeline.step(frequency)
    # A series that keeps to a longer step is of another frequency, not one with absent rows.
    own = (spacing.least <= step) | (spacing.least_count < 0.75 * (rows.lengths - 1))
    positions = timeline.positions(frequency.kind)
    inside = (count_spans(timeline, frequency) - rows.lengths)[own].sum()
    after = ((positions[-1] - positions[rows.last_times]) // step).sum() if rows.clock.dated else 0
    if inside + after < 3 or not (least := np.fmin.reduce(rows.y)) > 0:
        return 0.0
    # Counts that are often 1 would surely have had zeros, so even a series that just stops is suspect.
    small_counts = least == 1 and (rows.y == 1).mean() >= 0.1 and not (np.nan_to_num(rows.y, posinf=0) % 1).any()
    absent = inside + after if small_counts else inside
    share = float(absent / (absent + rows.lengths[own].sum() or 1))
    return share if share >= (0.1 if small_counts else 0.2) else 0.0


def _always_absent(timeline: Timeline, frequency: Frequency) -> int | None:
    """A series that has no row at some phase of a season, such as Sundays, beyond what chance explains."""
    rows, spans, step = timeline.rows, count_spans(timeline, frequency), timeline.step(frequency)
    gappy = np.flatnonzero(spans > rows.lengths)[:_SURVEYED]
    if not gappy.size or np.fmin.reduce(rows.y) < 0:
        return None
    own = rows.take(gappy)
    local = Timeline(own).local if frequency.kind == "time" else Timeline(own).positions(frequency.kind)
    for period in (period for period in frequency.seasons() if 1 < period <= _LONGEST_OPENING_CYCLE and period != 365):
        phases = own.series * period + (local // step % period)[own.times]
        seen = (np.bincount(phases, minlength=len(gappy) * period).reshape(-1, period) > 0).sum(axis=1)
        cycles = spans[gappy] // period
        absent_elsewhere = np.clip(1 - own.lengths * period / (spans[gappy] * seen), 1 / (own.lengths + 1), 1)
        is_closed = (seen < period) & (cycles >= 3) & (len(gappy) * period * absent_elsewhere**cycles < _CLOSURE_CHANCE)
        if is_closed.any():
            return int(gappy[np.argmax(is_closed)])
    return None


def _check_times(timeline: Timeline, frequency: Frequency, gaps: str, *, inferred: bool) -> None:
    """Raises unless the times keep to the frequency and their gaps have one meaning."""
    inference.check_on_grid(timeline, frequency)
    inference.check_no_stray(timeline, frequency)
    if inferred:
        inference.check_regular(timeline, frequency, 0.0 if gaps == "zero" else 0.02)
    if gaps != "zero" or inferred:
        inference.check_one_frequency(timeline, frequency, evidence=12)
    if gaps == "auto" and (share := _looks_like_sales(timeline, frequency)):
        raise DataError(
            f"{share:.0%} of the times are absent at freq {str(frequency)!r}, and no value is zero or negative. If "
            f"these are sales with the zero rows left out, pass {setting('gaps', 'zero')}; if the values are unknown, "
            f"{setting('gaps', 'missing')}. If the times are irregular, resample them"
        )
    if gaps != "zero":
        inference.check_one_frequency(timeline, frequency, evidence=2 if gaps == "auto" else 4)
    if gaps == "auto" and inferred:
        inference.check_regular(timeline, frequency, 0.4)
    if gaps == "auto" and (closed := _always_absent(timeline, frequency)) is not None:
        raise DataError(
            f"{timeline.rows.name(closed)} never has a row at some times of its season, as a shop that closes would. "
            f"If nothing happens then, pass {setting('gaps', 'zero')}; if the values are unknown, "
            f"{setting('gaps', 'missing')}"
        )


def find_frequency(timeline: Timeline, given: Frequency | None, gaps: str) -> Frequency:
    """The frequency that is given or inferred, once the times are checked against it."""
    if timeline.rows.is_array:
        return given or Frequency("integer", 1)
    found = given or inference.infer(timeline, gaps)
    if timeline.clock.kind == "period":  # a period has no place within itself
        found = replace(found, anchor=None)
    _check_times(timeline, found, gaps, inferred=given is None)
    return found


@dataclass(frozen=True)
class End:
    """The last time that a model has seen."""

    tick: int
    clock: Clock

    def on(self, clock: Clock) -> int:
        """The last tick of another clock that is not after it."""
        if not clock.dated:
            return self.tick
        local = self.tick + (
            int(self.clock.offsets(np.array([self.tick]))[0]) if clock.zone is None and self.clock.zone else 0
        )
        return local * NANOSECONDS[self.clock.unit] // NANOSECONDS[clock.unit]


@dataclass(frozen=True)
class Sampling:
    frequency: Frequency
    gaps: str
    clock_change_steps: int
    """The steps that daylight saving can skip. If there are any, cells follow the wall clock, which keeps seasons
    in local time, and a forecast needs that many more."""
    end: End | None
    ignored: tuple[tuple[Moment, Moment], ...] = ()
    """Ranges of time whose values count as missing."""

    @classmethod
    def of(cls, frequency: Frequency, gaps: str, clock: Clock, end: int | None) -> "Sampling":
        """For data whose last tick is `end`; arrays have none."""
        return cls(
            frequency, gaps, _clock_change_steps(clock, frequency, end or 0), None if end is None else End(end, clock)
        )

    def lay_out(
        self, timeline: Timeline, *, end: Integers | int | None = None, until: Integers | int | None = None
    ) -> Grid:
        """`end` is the data's last tick, if the rows are just a part of it. Zeros are padded to the later of that and
        the model's end, and missing values from there to `until`.
        """
        rows, zeros = timeline.rows, self.gaps == "zero"
        end = rows.end if end is None else end
        if zeros and end is not None and self.end:
            end = np.maximum(end, self.end.on(rows.clock))
        local = self.clock_change_steps > 0 and rows.clock.zone is not None
        grid = Grid(timeline, self.frequency, end=end, zeros=zeros, until=until, local=local)
        if self.ignored:
            grid.blank(tick_span(*span, rows.clock, "a range of ignore") for span in self.ignored)
        return grid

    def checked_timeline(self, rows: Rows) -> Timeline:
        """Raises unless these further rows are sampled this way. What a gap means was settled by the fit."""
        if self.end and self.end.clock.calendar and rows.clock.zone == self.end.clock.zone:
            rows = replace(rows, clock=replace(rows.clock, calendar=self.end.clock.calendar))
        timeline = Timeline(rows)
        if not rows.is_array:
            frequency = replace(self.frequency, anchor=None) if rows.clock.kind == "period" else self.frequency
            inference.check_on_grid(timeline, frequency)
            inference.check_no_stray(timeline, frequency)
            if self.gaps != "zero":
                inference.check_one_frequency(timeline, frequency, _SETTLED_EVIDENCE, settled=True)
        return timeline

    def grid(self, rows: Rows, end: End | None = None) -> Grid:
        return self.lay_out(self.checked_timeline(rows), end=end.on(rows.clock) if end else None)

    def starting(self, grid: Grid, start: Moment) -> Grid:
        """The same series, each carried on to its last time before `start`."""
        rows, what = grid.rows, argument("start")
        until = tick_span(start, start, rows.clock, what)[0] - 1
        if (late := np.flatnonzero(rows.ticks[rows.last_times] > until)).size:
            last = rows.clock.show(rows.ticks[rows.last_times[late[0]]])
            raise DataError(
                f"{what} is {start}, but {rows.name(late[0])} has data until {last}; pass a later one, or less data"
            )
        rows.clock.check_reach(until, until)
        return self.lay_out(grid.timeline, end=grid.end, until=until)

    def stored_grid(self, rows: Rows) -> Grid:
        """For rows that were accepted once, and are not judged again."""
        timeline = Timeline(rows)
        if not rows.is_array:
            inference.check_on_grid(timeline, self.frequency)
        return self.lay_out(timeline)

    def ending_with(self, rows: Rows) -> "Sampling":
        return self if rows.end is None else replace(self, end=End(rows.end, rows.clock))
