"""All that the core is told of the series of a grid."""

import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers
from esrnn._data import holidays
from esrnn._data.clock import DAY, NANOSECONDS
from esrnn._data.frequency import DAYS_IN, Frequency
from esrnn._data.grid import Grid
from esrnn._data.ids import Codes, label
from esrnn._data.moments import local_span
from esrnn._data.rows import Rows
from esrnn._spelling import argument
from esrnn.errors import DataError, UnknownCategoryWarning
from esrnn.forecaster import regressors
from esrnn.forecaster.regressors import Encoding
from esrnn.forecaster.settings import Settings

_UNKNOWN = 2**32 - 1
_MAX_HOLIDAY_NAMES = 48
_MARGIN_DAYS = 400
"""Holidays are looked up this far around the series, which covers any step and the days around it."""
_OBSERVED_DAYS = 3
"""A day that is observed this near, across the turn of a month, has not moved."""
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Vocabulary:
    """The names that a fit has numbered."""

    regressors: Encoding
    holidays: list[str] = field(default_factory=list)
    events: list[str] = field(default_factory=list)
    statics: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, encoding: Encoding, pool: Grid) -> "Vocabulary":
        statics = {
            name: sorted({label for label in pool.rows.attribute(name, settings.id_cols).labels() if label is not None})
            for name in settings.static
        }
        return cls(encoding, _holiday_names(settings, pool), sorted({event.name for event in settings.events}), statics)


@dataclass(frozen=True)
class Inputs:
    """An empty array stands for something that no series has."""

    values: _core.Ragged
    regressors: _core.Ragged | None
    starts: Integers
    """Each series' first day and nanosecond, or its first integer time and 0."""
    calendars: list[tuple[int, NDArray[np.uint16]]]
    """A first day, and for each day from there 0 or the number of its holiday."""
    calendar_of: Codes
    events: Integers
    """For each occurrence: the series or -1 for all, the name, and its first and last time as in `starts`."""
    statics: Codes
    bounds: tuple[float, float]
    keys: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    """What seeds each series' paths."""


def first_times(grid: Grid) -> Integers:
    """A row for each series, as `Inputs.starts` has them."""
    rows = grid.rows
    if rows.is_array:
        return np.empty((0, 2), np.int64)
    first = rows.times[rows.offsets[:-1]]
    if not rows.clock.dated:
        return np.column_stack([rows.ticks[first], np.zeros(len(first), np.int64)])
    days, ticks = np.divmod(grid.timeline.local[first], rows.clock.day)
    days += grid.frequency.kind == "half month"  # its 15th stands for the second half, which starts a day later
    return np.column_stack([days, ticks * NANOSECONDS[rows.clock.unit]])


def _calendars(settings: Settings, grid: Grid, horizon: int) -> tuple[list[dict[int, str]], Codes]:
    """The holidays of each country in the grid, and each series' country."""
    rows, count = grid.rows, len(grid.rows.ids)
    if settings.holidays is None:
        return [], np.empty(0, np.uint32)
    if not rows.clock.dated:
        raise DataError(f"{argument('holidays')} needs dates, but the times are integers")
    codes = (
        rows.attribute(settings.holidays, settings.id_cols).labels()
        if settings.holiday_column
        else [settings.holidays] * count
    )
    numbers = {code: number for number, code in enumerate(filter(None, dict.fromkeys(codes)))}
    first, last = (grid.timeline.local[[0, -1]] // rows.clock.day).tolist()
    ahead = (int(grid.padding.max()) + horizon) * grid.frequency.step * DAYS_IN[grid.frequency.kind]
    tables = [holidays.between(code, first - _MARGIN_DAYS, last + int(ahead) + _MARGIN_DAYS) for code in numbers]
    return tables, np.array([numbers.get(code or "", _UNKNOWN) for code in codes], np.uint32)


def _holiday_names(settings: Settings, pool: Grid) -> list[str]:
    """The commonest. In monthly data, only one that moves between months can be told from the season."""
    counts: Counter[str] = Counter()
    for table in _calendars(settings, pool, settings.h)[0]:
        months = defaultdict(set)
        for day, name in table.items():
            months[name].add(
                tuple((_EPOCH + timedelta(day + shift)).month for shift in (-_OBSERVED_DAYS, _OBSERVED_DAYS))
            )
        moving = {name for name, spans in months.items() if not set.intersection(*map(set, spans))}
        counts.update(name for name in table.values() if pool.frequency.kind != "month" or name in moving)
    return sorted(counts, key=lambda name: (-counts[name], name))[:_MAX_HOLIDAY_NAMES]


def _numbered(table: dict[int, str], names: list[str]) -> tuple[int, NDArray[np.uint16]]:
    first, numbers = min(table, default=0), {name: number for number, name in enumerate(names, 1)}
    days = np.zeros(max(table, default=0) - first + 1, np.uint16)
    days[np.fromiter(table, np.intp) - first] = [numbers.get(name, len(names) + 1) for name in table.values()]
    return first, days


def _members(settings: Settings, rows: Rows, columns: tuple[str, ...]) -> dict[tuple[str | None, ...], list[int]]:
    """The series that have each combination of values in these columns."""
    members = defaultdict(list)
    for series, key in enumerate(
        zip(*(rows.attribute(column, settings.id_cols).labels() for column in columns), strict=True)
    ):
        members[key].append(series)
    return members


def _events(settings: Settings, names: list[str], rows: Rows) -> Integers:
    if unknown := sorted({event.name for event in settings.events} - set(names)):
        warnings.warn(f"the event {unknown[0]!r} is new since fit, so it is given no effect", UnknownCategoryWarning, 5)
    numbers, occurrences = {name: number for number, name in enumerate(names)}, []
    keyed = {
        columns: _members(settings, rows, columns) for columns in {tuple(dict(event.ids)) for event in settings.events}
    }
    for name, start, end, ids in settings.events:
        span = local_span(start, end, rows.clock, f"the event {name!r}")
        times = [part for time in span for part in (divmod(time * 1000, DAY) if rows.clock.dated else (time, 0))]
        series = keyed[tuple(dict(ids))].get(tuple(label(value) for _, value in ids), []) if ids else [-1]
        occurrences += [(one, numbers[name], *times) for one in series if name in numbers]
    return np.array(occurrences, np.int64)


def _statics(settings: Settings, rows: Rows, statics: dict[str, list[str]]) -> Codes:
    codes = np.empty((len(rows.ids), len(statics)), np.uint32)
    for column, (name, labels) in enumerate(statics.items()):
        numbers: dict[str | None, int] = {label: number for number, label in enumerate(labels)}
        codes[:, column] = [numbers.get(label, _UNKNOWN) for label in rows.attribute(name, settings.id_cols).labels()]
    return codes


def _regressors(grid: Grid, encoding: regressors.Encoding, ahead: Floats | None) -> _core.Ragged | None:
    """Each series' rows of regressors, then its rows of `ahead`, flattened."""
    if not encoding:
        return None
    table, offsets = grid.spread(regressors.encode(grid.rows, encoding), np.nan), grid.offsets
    if ahead is not None:
        table = np.insert(table, np.repeat(offsets[1:], ahead.shape[1]), ahead.reshape(-1, len(encoding)), axis=0)
        offsets = offsets + np.arange(len(offsets)) * ahead.shape[1]
    return _core.Ragged(table.ravel(), offsets * len(encoding))


def gather(settings: Settings, vocabulary: Vocabulary, grid: Grid, ahead: Floats | None = None) -> Inputs:
    """`ahead` holds the regressors of the steps to forecast, as series × steps × columns."""
    tables, calendar_of = _calendars(settings, grid, 0 if ahead is None else ahead.shape[1])
    return Inputs(
        grid.series,
        _regressors(grid, vocabulary.regressors, ahead),
        first_times(grid).ravel(),
        [_numbered(table, vocabulary.holidays) for table in tables],
        calendar_of,
        _events(settings, vocabulary.events, grid.rows).ravel(),
        _statics(settings, grid.rows, vocabulary.statics).ravel(),
        settings.limits,
    )


def gather_sums(
    settings: Settings,
    vocabulary: Vocabulary,
    frequency: Frequency,
    values: _core.Ragged,
    starts: Integers,
    horizon: int,
) -> Inputs:
    """For sums of series, which are told only the holidays that all series share."""
    calendars, none = [], np.empty(0, np.uint32)
    if settings.holidays and not settings.holiday_column:
        first, steps = int(starts[:, 0].min()), int(np.diff(values.offsets).max()) + horizon
        last = first + int(steps * frequency.step * DAYS_IN[frequency.kind])
        table = holidays.between(settings.holidays, first - _MARGIN_DAYS, last + _MARGIN_DAYS)
        calendars.append(_numbered(table, vocabulary.holidays))
    calendar_of, events = np.zeros(len(values), np.uint32), np.empty(0, np.int64)
    return Inputs(values, None, starts.ravel(), calendars, calendar_of, events, none, (-np.inf, np.inf))
