"""What some members of a hierarchy contribute: their own forecasts, and their share of each node's history.

A node cannot be told its members' regressors and events. So their effects are taken out of the histories that it
sums, and the members' own future effects are added to its forecast.
"""

from dataclasses import dataclass, replace

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, Integers
from esrnn._data.grid import Grid
from esrnn._data.ids import Codes
from esrnn._data.rows import Rows
from esrnn.errors import DataError
from esrnn.forecaster.hierarchy.nodes import Nodes
from esrnn.forecaster.inputs import first_times
from esrnn.forecaster.query import Query
from esrnn.forecaster.regressors import Future
from esrnn.forecaster.report import Report
from esrnn.forecaster.trained import Answer, Trained
from esrnn.forecasting.contract import FC_OK

_LATE_STEPS, _LATE_SHARE = 3, 0.02
"""A series that lags by up to so many steps, or this share of its length, is late. Beyond that it has stopped."""


@dataclass(frozen=True)
class Members:
    """Small enough to travel: it holds no member's history."""

    rows: Rows
    """Each one's last row."""
    answer: Answer
    lifts: Floats
    """What regressors and events add to each forecast."""
    has_stopped: Floats
    ticks: Integers
    steps: tuple[int, Integers | None]
    starts: Integers
    lengths: Integers
    nodes_of: Codes
    plain: tuple[Floats, Floats, Integers]
    """The sums of their histories for each of those nodes, with remainders and offsets."""
    filled: tuple[Floats, Floats, Integers]
    """The same of the size of what stands in for missing values."""


def check_shared_times(ticks: Integers, rows: Rows) -> None:
    if (other := np.flatnonzero((ticks != ticks[0]).any(axis=1))).size:
        first, second = (
            f"{rows.name(series)} goes on at {rows.clock.show(ticks[series, 0])}" for series in (0, other[0])
        )
        raise DataError(f"the series of a hierarchy must share their times, but {first} and {second}")


def _histories(trained: Trained, grid: Grid, breakdown: str | None, has_stopped: Floats) -> tuple[Floats, Floats]:
    """Each cell's plain value, and its size if it only stands in for a missing one. A stopped series adds nothing."""
    is_missing = np.isnan(grid.values)
    stopped = grid.last_cells(np.where(has_stopped, grid.unknown, 0))
    is_missing[stopped] = False
    if breakdown is None and not is_missing.any():
        return grid.values, np.zeros(len(grid.values))
    plain = trained.fitted(grid, breakdown or "plain but holidays")[1]["plain"]
    plain[stopped] = np.nan
    return plain, np.where(is_missing, np.abs(plain), 0.0)


def forecast_members(trained: Trained, grid: Grid, query: Query, future: Future | None) -> tuple[Members, Report]:
    """The grid's series all end together."""
    settings, rows = trained.settings, grid.rows
    nodes, ticks = Nodes.of(settings, rows), trained.times(grid)
    check_shared_times(ticks, rows)
    if query.paths:
        query = replace(query, paths=max(query.paths, _core.LEAST_PATHS))
    shared = "plain" if settings.holiday_column else "plain but holidays"
    breakdown = shared if settings.regressors or settings.events or settings.holiday_column else None
    answer, report = trained.answer(
        grid, replace(query, breakdown=query.breakdown or breakdown), future, reconciled=True
    )
    lifts = np.zeros_like(answer.point)
    if breakdown:
        plain = (
            trained.answer(grid, Query(breakdown=breakdown), future, reconciled=True)[0] if query.breakdown else answer
        )
        lifts = plain.point - plain.components.pop("plain")

    has_stopped = (grid.steps_behind > np.maximum(_LATE_STEPS, _LATE_SHARE * rows.lengths)).astype(float)
    lengths = np.where(answer.status == FC_OK, np.diff(grid.offsets), 0)
    kept = np.s_[:] if lengths.all() else np.repeat(lengths > 0, np.diff(grid.offsets))
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    histories = _histories(trained, grid, breakdown, has_stopped)
    plain_sums, filled = (nodes.core.sum(_core.Ragged(values[kept], offsets)) for values in histories)
    horizon, columns = trained.steps(grid, query)
    members = Members(
        rows.last_rows(),
        answer,
        lifts,
        has_stopped,
        ticks[:1].copy(),
        (horizon, None if columns is None else columns[:1]),
        first_times(grid),
        lengths,
        nodes.of_members,
        plain_sums,
        filled,
    )
    return members, report
