"""The series that a model holds. A few added rows wait beside them, so that `update` need not copy them all."""

import bisect
import contextlib
import functools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esrnn._data.grid import Grid
from esrnn._data.rows import Rows
from esrnn._data.sampling import Sampling
from esrnn.errors import DataError

_MOST_WAITING, _LEAST_KEPT = 4096, 100_000
"""More rows than the first, or a history of fewer than the second, are as quickly joined at once."""
_CHECKED_ROWS = 64
"""Added rows are checked beside so many of their series' last."""
_NEAR_SHARE = 0.01
"""Rows further past the end than this share of the history's span, and than its last steps, might pass a limit."""


@dataclass(frozen=True)
class Kept:
    sampling: Sampling
    settled: Grid
    waiting: Rows | None = None

    @cached_property
    def grid(self) -> Grid:
        if self.waiting is None:
            return self.settled
        return self.sampling.stored_grid(self.settled.rows.joined(self.waiting))

    def _find(self, new: Rows) -> list[int]:
        """The settled series that `new` has rows for."""
        ids, types = self.settled.rows.ids, self.settled.rows.source.id_types
        if any(own.order for own in types):
            return [int(place) for place in self.settled.rows.find_series(new.ids) if place >= 0]
        places = ((bisect.bisect_left(ids, one), one) for one in new.ids.tolist())
        return [place for place, one in places if place < len(ids) and ids[place] == one]

    def with_waiting(self, new: Rows) -> "tuple[Grid, Kept] | None":
        """The ends of the series that `new` touches, which are checked, and this history with `new` beside it.

        `None` if only joining all can tell whether the rows are right.
        """
        if self.waiting and "grid" in vars(self):
            return Kept(self.sampling, self.grid).with_waiting(new)
        rows = self.settled.rows
        if rows.is_array or new.is_array or len(rows.y) < _LEAST_KEPT or len(new.y) > _MOST_WAITING:
            return None
        with contextlib.suppress(DataError, TypeError):
            if not (found := self._find(new)):
                return None
            waiting = functools.reduce(Rows.joined, filter(None, (self.waiting, new.on_clock(rows.clock))))
            ends, own = rows.last_rows(np.array(found), _CHECKED_ROWS), waiting.take(waiting.find_series(new.ids))
            first, before, last = (int(rows.ticks[at]) for at in (0, -min(len(rows.ticks), 8), -1))
            is_near = int(own.ticks[-1]) - last <= max(_NEAR_SHARE * (last - first), last - before)
            starts = np.zeros(len(new.ids), np.int64) + rows.ticks[0]
            starts[own.find_series(ends.ids)] = ends.ticks[ends.times[ends.offsets[:-1]]]
            if is_near and len(waiting.y) <= _MOST_WAITING and (own.ticks[own.times[own.offsets[:-1]]] >= starts).all():
                checked = self.sampling.grid(ends.joined(own))
                is_later = checked.rows.ticks[-1] > max(one.ticks[-1] for one in (rows, self.waiting or rows))
                sampling = self.sampling.ending_with(checked.rows) if is_later else self.sampling
                return checked, replace(self, sampling=sampling, waiting=waiting)
        return None
