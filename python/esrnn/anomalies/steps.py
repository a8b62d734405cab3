"""How many steps lie between the rows of each series, whose times may repeat or be irregular."""

import numpy as np

from esrnn._arrays import Integers
from esrnn._data.clock import NANOSECONDS
from esrnn._data.frequency import Frequency
from esrnn._data.rows import Rows
from esrnn._data.timeline import Timeline
from esrnn.errors import DataError

_FIRST_GAPS = 32
"""A series' step is the median of so many gaps. Nothing is scored before then, so no later time decides a score."""
_LEAST_MONTH_DAYS = 27
_MOST_STEPS = 2.0**53


def _usual_gaps(rows: Rows, positions: Integers) -> Integers:
    """For each series, the lower median of its first gaps that are not zero."""
    places = np.minimum(rows.offsets[:-1, None] + np.arange(_FIRST_GAPS + 1), rows.offsets[1:, None] - 1)
    gaps = np.sort(np.diff(positions[rows.times[places]]), axis=1)
    middle = _FIRST_GAPS - 1 - (gaps > 0).sum(axis=1) // 2
    return np.asarray(np.maximum(gaps[np.arange(len(gaps)), middle], 1))


def count_steps(rows: Rows, frequency: Frequency | None) -> Integers | None:
    """For each row, the steps since the one before: 0 if it falls in the same step. Local time keeps a day's phase."""
    if rows.is_array:
        return None
    timeline, clock, starts = Timeline(rows), rows.clock, rows.offsets[:-1]
    if frequency and clock.dated == (frequency.kind == "integer"):
        raise DataError(f"freq {str(frequency)!r} does not suit the times, which are {clock.describe()}")
    positions, units = timeline.local, _usual_gaps(rows, timeline.local).astype(float)
    if frequency and frequency.kind == "time":
        units[:] = frequency.step / NANOSECONDS[clock.unit]
    elif frequency:
        positions, units[:] = timeline.positions(frequency.kind), frequency.step
    elif clock.dated and units.min() >= _LEAST_MONTH_DAYS * clock.day and timeline.possible_anchors.all():
        units = _usual_gaps(rows, positions := timeline.positions("month")).astype(float)
    own = positions[rows.times]
    since_start = (own - np.repeat(own[starts], rows.lengths)) / np.repeat(units, rows.lengths)
    steps: Integers = np.diff(np.rint(np.clip(since_start, -_MOST_STEPS, _MOST_STEPS)).astype(np.int64), prepend=0)
    steps[starts] = 1
    return steps
