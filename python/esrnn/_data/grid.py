"""Lays rows on a regular grid, a cell for each step, as the core needs them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, Integers, runs
from esrnn._data.frequency import Frequency
from esrnn._data.timeline import Timeline, position
from esrnn.errors import DataError

MAX_ABSENT_CELLS = 2**28


def count_spans(timeline: Timeline, frequency: Frequency) -> Integers:
    """The steps from each series' first time to its last, and one."""
    rows, positions = timeline.rows, timeline.positions(frequency.kind)
    first, last = positions[rows.times[rows.offsets[:-1]]], positions[rows.last_times]
    _check_absent((last.astype(np.float64) - first).sum() / timeline.step(frequency) - len(rows.y), frequency)
    return (last - first) // timeline.step(frequency) + 1


def _check_absent(cells: float, frequency: Frequency) -> None:
    if cells > MAX_ABSENT_CELLS:
        raise DataError(
            f"at freq {str(frequency)!r}, {cells:.3g} times are absent, over the limit of {MAX_ABSENT_CELLS}; "
            "the times are irregular or the frequency is too fine"
        )


class Grid:
    """Each series from its first time to its last, or further."""

    def __init__(
        self,
        timeline: Timeline,
        frequency: Frequency,
        *,
        end: Integers | int | None,
        zeros: bool,
        until: Integers | int | None,
        local: bool,
    ) -> None:
        """`end` is the tick at which the data ends. With `zeros`, every absent time up to there is zero. Missing
        values then follow, as far as `until`. With `local`, cells follow the wall clock: a skipped hour is missing,
        and a repeated one is merged.
        """
        self.timeline, self.frequency, self.rows, self._local = timeline, frequency, timeline.rows, local
        rows, fill, self.end = self.rows, 0.0 if zeros else np.nan, end
        known = self._steps_to(end if zeros else None)
        self.padding = known if until is None else self._steps_to(until)
        self.unknown = np.maximum(self.padding - known, 0)
        """The missing values at the end of each series that only carry it on to `until`."""
        self.spans = (rows.lengths if rows.is_array else count_spans(timeline, frequency)) + self.padding
        self.cells: Integers | None = None
        """Each row's cell, unless rows and cells are one to one."""
        self.blanked: Integers | int = 0
        """How many values of each series `blank` took."""
        self.offsets, self.values, self.fills_gaps = rows.offsets, rows.y, zeros
        if not local and (self.spans == rows.lengths).all():
            return
        _check_absent(float(self.padding.sum(dtype=np.float64)), frequency)
        step = timeline.step(frequency)
        positions = timeline.positions(frequency.kind)[rows.times]
        cells = (positions - np.repeat(positions[rows.offsets[:-1]], rows.lengths)) // step
        if local:
            shifts = self._shifts(rows.ticks)[rows.times]
            cells = np.maximum(cells + shifts - np.repeat(shifts[rows.offsets[:-1]], rows.lengths), 0)
        self.offsets = np.concatenate(
            [[0], np.cumsum(np.maximum.reduceat(cells, rows.offsets[:-1]) + 1 + self.padding)]
        )
        self.cells = cells + np.repeat(self.offsets[:-1], rows.lengths)
        self.values = self.spread(rows.y, fill)
        if zeros:
            self.values[self.last_cells(self.unknown)] = np.nan

    def last_cells(self, counts: Integers) -> Integers:
        """So many cells at the end of each series."""
        return runs(self.offsets[1:] - counts, counts)

    @cached_property
    def steps_behind(self) -> Integers:
        """How far each series stops before the data's end."""
        return self._steps_to(None if self.fills_gaps else self.end)

    def _steps_to(self, end: Integers | int | None) -> Integers:
        """How many of each series' steps follow its last time and are not after `end`."""
        return np.zeros(len(self.rows.ids), np.int64) if end is None else np.maximum(self._signed_steps_to(end), 0)

    def _signed_steps_to(self, end: Integers | int) -> Integers:
        if self.rows.is_array:
            return np.asarray(end - (self.rows.lengths - 1))
        timeline, kind, ends = self.timeline, self.frequency.kind, np.atleast_1d(end)
        clock = timeline.clock
        last = ends if kind in ("integer", "time") else position(clock.to_local(ends), clock, kind)
        steps = (last - timeline.positions(kind)[self.rows.last_times]) // timeline.step(self.frequency)
        if kind in ("integer", "time"):
            return np.asarray(steps)
        beyond = timeline.shifted(self.frequency, steps[:, None])[:, 0] > ends
        return np.asarray(steps - beyond)

    def blank(self, spans: Iterable[tuple[int, int]]) -> None:
        """Makes the cells missing whose ticks lie in these spans, ends included. Call it before `series` is read."""
        starts, ends, marks = self.offsets[:-1], self.offsets[1:], np.zeros(self.offsets[-1] + 1, np.int32)
        lasts = self.rows.ticks[self.rows.last_times] if self._local else ends
        # Far from the data a time says no more, and could leave the calendar.
        reach = int(self.rows.ticks[0]) - 1, int(self.times_ahead(np.ones(1, np.int64)).max())
        for first, last in spans:
            for tick, mark in ((first - 1, 1), (last, -1)):
                tick = min(max(tick, reach[0]), reach[1])
                steps = self._signed_steps_to(tick)
                if self._local:
                    steps = steps + self._shifts(np.array([tick])) - self._shifts(lasts)
                np.add.at(marks, np.clip(ends - self.padding + steps, starts, ends), mark)
        is_blanked = (np.cumsum(marks[:-1]) > 0) & ~np.isnan(self.values)
        self.values, self.blanked = (
            np.where(is_blanked, np.nan, self.values),
            np.diff(np.append(0, np.cumsum(is_blanked))[self.offsets]),
        )

    def _shifts(self, ticks: Integers) -> Integers:
        return self.timeline.clock.offsets(ticks) // self.timeline.step(self.frequency)

    def _skipped_cells(self) -> Integers:
        """The cells of hours that the clock jumped over, between rows on either side of the jump."""
        assert self.cells is not None
        rows, shifts = self.rows, self._shifts(self.rows.ticks)[self.rows.times]
        jumps = np.flatnonzero((np.diff(shifts) > 0) & (np.diff(rows.series) == 0))
        step, clock = self.timeline.step(self.frequency), rows.clock
        low, high = rows.ticks[rows.times[jumps]], rows.ticks[rows.times[jumps + 1]]
        first, before = low, clock.offsets(low)
        while (high - low > step).any():  # halves each gap until it holds just the jump
            middle = low + (high - low) // step // 2 * step
            is_before = clock.offsets(middle) == before
            low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
        counts = shifts[jumps + 1] - shifts[jumps]
        starts = self.cells[jumps] + (low - first) // step + 1
        return runs(starts, counts)

    def spread(self, values: Floats, fill: float) -> Floats:
        """Moves something that has an entry for each row to the cells."""
        if self.cells is None:
            return values
        spread = np.full((self.offsets[-1], *values.shape[1:]), fill)
        if self._local and fill == 0:
            spread[self._skipped_cells()] = np.nan
        spread[self.cells] = values
        return spread

    def at_rows(self, values: Floats) -> Floats:
        """Picks each row's cell, along the last axis."""
        return values if self.cells is None else values[..., self.cells]

    @cached_property
    def series(self) -> _core.Ragged:
        return _core.Ragged(self.values, self.offsets)

    def times_ahead(self, steps: Integers) -> Integers:
        """A row of ticks for each series; step 0 is its last cell."""
        if self.rows.is_array:
            return self.spans[:, None] - 1 + steps
        return self.timeline.shifted(self.frequency, self.padding[:, None] + steps if self.padding.any() else steps)

    def last_times(self) -> Integers:
        """The tick of each series' last row, or padded zero."""
        if self.unknown.any():
            steps = self.padding - self.unknown
            return (
                self.rows.lengths - 1
                if self.rows.is_array
                else self.timeline.shifted(self.frequency, steps[:, None])[:, 0]
            )
        return self.times_ahead(np.zeros(1, np.int64))[:, 0]

    def columns_ahead(self, h: int, horizon: int) -> Integers | None:
        """Which of the core's `horizon` steps each of the `h` future times is; `None` if they are the same."""
        if not self._local:
            return None
        shifts = self._shifts(self.times_ahead(np.arange(h + 1)))
        columns: Integers = np.clip(np.arange(h) + shifts[:, 1:] - shifts[:, :1], 0, horizon - 1)
        return columns
