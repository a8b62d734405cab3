"""Finds the frequency of some rows, and checks that they keep to it."""

import numpy as np
from numpy.typing import NDArray

from esrnn._data.clock import NANOSECONDS
from esrnn._data.frequency import OPEN_HOURS, Frequency, Kind, parse_frequency
from esrnn._data.timeline import Timeline, weekday
from esrnn._spelling import setting
from esrnn.errors import DataError


def _monthly(timeline: Timeline) -> NDArray[np.bool_]:
    """Which series keep one place in the month."""
    apart = timeline.spacing(None).least >= 26 * timeline.clock.day
    return apart & (timeline.possible_anchors != 0) if apart.any() else apart


def _guess(timeline: Timeline) -> Frequency | None:
    """The coarsest frequency that has every time on its grid."""
    rows, clock = timeline.rows, timeline.clock
    several = rows.lengths > 1
    if not several.any():
        return None
    kind: Kind = "integer"
    if clock.dated:
        if (timeline.spacing(None).divisor % clock.day).any():
            kind = "time"
        else:
            kind = "month" if _monthly(timeline)[several].all() else "day"
    step = int(np.gcd.reduce(timeline.spacing(kind).divisor))
    if kind == "day" and step == 1:
        days = timeline.positions("day")
        skips_weekend = (timeline.spacing("day").greatest > 2).any() and (weekday(days) < 5).all()
        kind = "business" if skips_weekend else "day"
    if kind == "day" and step < 15 and timeline.spacing("day").least[several].min() >= 13:
        halves: tuple[Kind, ...] = ("half month", "half month end")
        if found := [half for half in halves if timeline.is_on_calendar(half).all() and len(rows.ticks) > 2]:
            return Frequency(found[0], 1)
    return Frequency(kind, step * NANOSECONDS[clock.unit] if kind == "time" else step)


def _describe(timeline: Timeline, series: int) -> str:
    alone = timeline.rows.take(np.array([series]))
    dates = ", ".join(alone.clock.show(tick) for tick in alone.ticks[:3]) + (", …" if len(alone.ticks) > 3 else "")
    found = _guess(Timeline(alone))
    return f"{alone.name(0)} has {f'freq {str(found)!r}' if found else 'one time'} ({dates})"


def _name_step(timeline: Timeline, series: int, kind: Kind, wanted: int) -> str:
    """Names the first pair of a series' times that lie `wanted` apart."""
    rows = timeline.rows
    times = rows.times[rows.offsets[series] : rows.offsets[series + 1]]
    at = int(np.argmax(np.diff(timeline.positions(kind)[times]) == wanted))
    before, after = (rows.clock.show(rows.ticks[time]) for time in times[at : at + 2])
    return f"{rows.name(series)} goes from {before} to {after}"


def _keeps_business_hours(timeline: Timeline) -> bool:
    return len(timeline.local) > 5 * OPEN_HOURS and bool(timeline.is_on_calendar("business hour").all())


def infer(timeline: Timeline, gaps: str) -> Frequency:
    """Closed hours are left out, unless `gaps` says what they mean."""
    if timeline.clock.kind == "period":
        return parse_frequency(timeline.clock.dtype)
    found = _guess(timeline)
    if found is None and timeline.clock.dated:
        raise DataError(f"no series has two dates, so the frequency cannot be inferred; pass {setting('freq')}")
    if gaps == "auto" and found == parse_frequency("h") and _keeps_business_hours(timeline):
        return Frequency("business hour", 1)
    return found or Frequency("integer", 1)


def check_on_grid(timeline: Timeline, frequency: Frequency) -> None:
    """Raises unless every time lies on its series' grid."""
    rows, clock, kind = timeline.rows, timeline.clock, frequency.kind
    if clock.dated == (kind == "integer"):
        raise DataError(f"freq {str(frequency)!r} does not suit the times, which are {clock.describe()}")
    if not clock.dated and int(rows.ticks[-1]) - int(rows.ticks[0]) >= 2**63:
        raise DataError(
            f"the times from {clock.show(rows.ticks[0])} to {clock.show(rows.ticks[-1])} are too far apart to count"
        )
    spacing, step = timeline.spacing(kind), timeline.step(frequency)
    off = (spacing.divisor % step != 0) | ((spacing.least == 0) & (rows.lengths > 1)) if step else rows.lengths > 0
    if kind in ("day", "business", "month"):
        off |= timeline.spacing(None).divisor % clock.day != 0
        weekdays = weekday(timeline.positions("day"))
        if kind == "month":
            off |= timeline.possible_anchors & (-1 if frequency.anchor is None else 1 << frequency.anchor) == 0
        elif kind == "business" and (weekdays > 4).any():
            off |= np.logical_or.reduceat((weekdays > 4)[rows.times], rows.offsets[:-1])
        elif frequency.anchor is not None:
            off |= weekdays[rows.last_times] != frequency.anchor
    elif kind not in ("integer", "time"):
        off |= np.logical_or.reduceat(~timeline.is_on_calendar(kind)[rows.times], rows.offsets[:-1])
    if off.any():
        raise DataError(f"the times contradict freq {str(frequency)!r}: {_describe(timeline, int(np.argmax(off)))}")


def check_no_stray(timeline: Timeline, frequency: Frequency) -> None:
    """Raises if a time lies far from the rest, as a mistyped one does."""
    rows, kind = timeline.rows, frequency.kind
    spacing, step = timeline.spacing(kind), timeline.step(frequency)
    widest = int(np.argmax(spacing.greatest))
    gap = int(spacing.greatest[widest])
    if gap > 50 * step:
        ends = timeline.positions(kind)[[0, -1]].tolist()
        if (
            gap > 20 * (ends[1] - ends[0] - gap)
            and gap > 10 * len(rows.ticks) * step
            or _spans_a_century(timeline, widest)
        ):
            raise DataError(f"a time lies far from the rest: {_name_step(timeline, widest, kind, gap)}; fix or drop it")


def _spans_a_century(timeline: Timeline, series: int) -> bool:
    return timeline.clock.dated and int(timeline.spacing("time").greatest[series]) > 36_000 * timeline.clock.day


def check_one_frequency(timeline: Timeline, frequency: Frequency, evidence: int, *, settled: bool = False) -> None:
    """Raises if a series keeps to a longer step, `evidence` times or more."""
    rows, spacing, step = timeline.rows, timeline.spacing(frequency.kind), timeline.step(frequency)
    steps = rows.lengths - 1
    slower = (spacing.divisor > step) & (spacing.least_count >= 0.75 * steps)
    if frequency.kind not in ("integer", "month"):
        slower |= _monthly(timeline)
    on_step = spacing.least == step
    # With no series on the step at all, less evidence is needed, unless a fit has settled the frequency.
    slower &= steps >= (evidence if settled or on_step.any() else 2)
    if slower.any():
        slow = _describe(timeline, int(np.argmax(slower)))
        if not on_step.any():
            raise DataError(f"the times contradict freq {str(frequency)!r}: {slow}")
        fast = _describe(timeline, int(np.argmax(on_step)))
        raise DataError(f"the data mixes frequencies: {fast}, but {slow}; fit one model for each frequency")


def check_regular(timeline: Timeline, frequency: Frequency, least_share: float) -> None:
    """Raises if too few steps are of the inferred size for it to be believed."""
    spacing, step = timeline.spacing(frequency.kind), timeline.step(frequency)
    share = spacing.least_count[spacing.least == step].sum() / max((timeline.rows.lengths - 1).sum(), 1)
    if share < least_share and spacing.least.any():
        series = int(np.argmin(np.where(spacing.least > 0, spacing.least, np.iinfo(np.int64).max)))
        closest = _name_step(timeline, series, frequency.kind, int(spacing.least[series]))
        raise DataError(
            f"the times are irregular: the longest step that fits them all is {str(frequency)!r}, and only {share:.0%} "
            f"of them are that far apart ({closest}); resample them, or pass {setting('freq')} "
            f"and {setting('gaps')}"
        )
