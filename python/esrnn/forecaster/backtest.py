"""Backtests. Each window's rows are cut off first, so nothing after a cutoff can reach its forecast."""

import functools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Floats, Integers
from esrnn._checks import integer
from esrnn._data.frequency import Frequency
from esrnn._data.grid import Grid
from esrnn._data.rows import Rows
from esrnn._data.table import Times
from esrnn._data.timeline import Timeline
from esrnn._data.write import Index, beside, write
from esrnn._engines.local import LocalEngine
from esrnn._engines.protocol import Columns, Engine, Part, Reduction
from esrnn.errors import DataError, SkippedSeriesWarning
from esrnn.forecaster import jobs, regressors
from esrnn.forecaster.hierarchy.members import Members, forecast_members
from esrnn.forecaster.hierarchy.nodes import Nodes
from esrnn.forecaster.hierarchy.reconcile import Reconciliation
from esrnn.forecaster.query import Query, key_columns
from esrnn.forecaster.regressors import Future
from esrnn.forecaster.report import complain
from esrnn.forecaster.results import Bands
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import Settings
from esrnn.forecaster.trained import Trained

MAX_WINDOWS = 100_000
_USUAL_WINDOWS = 3


def usual_windows(rows: Rows, step_size: int) -> int:
    """A few windows, which leave at least half of a typical series to train on."""
    return int(np.clip(np.median(rows.lengths) // (2 * step_size), 1, _USUAL_WINDOWS))


@dataclass(frozen=True)
class Window:
    distance: int
    """How far before each series' end the cutoff lies, in integer times."""
    cutoff: int | None
    """The tick that all series share instead."""
    end: int
    """The data's last tick."""

    def cutoffs(self, rows: Rows) -> Integers:
        if self.cutoff is not None:
            return np.full(len(rows.ids), self.cutoff)
        ends = rows.ticks[rows.last_times]
        rows.clock.check_reach(min(int(ends.min()), 0) - self.distance, 0)
        return ends - self.distance

    def past(self, rows: Rows) -> Rows:
        return rows.where(rows.ticks[rows.times] <= np.repeat(self.cutoffs(rows), rows.lengths))


def _plan(
    settings: Settings, n_windows: int, step_size: int | None, sample: Sample | None
) -> tuple[Frequency, list[Window]]:
    """The frequency, and the windows, earliest first."""
    sample = jobs.present(sample)
    frequency, latest = sample.frequency(settings), sample.latest
    n_windows = integer("n_windows", n_windows, 1, MAX_WINDOWS)
    step_size = settings.h if step_size is None else integer("step_size", step_size, 1, 2**32)
    back = settings.h + step_size * np.arange(n_windows)[::-1]
    # Padding with zeros, or summing, gives every series the same end, whatever its times are.
    shared = latest.clock.dated or settings.gaps == "zero" or settings.hierarchy
    cutoffs = Timeline(latest).shifted(frequency, -back)[0].tolist() if shared else [None] * n_windows
    end = int(latest.ticks[-1])
    distances = [steps * frequency.step for steps in back.tolist()]
    return frequency, [Window(distance, cutoff, end) for distance, cutoff in zip(distances, cutoffs, strict=True)]


def _sample(window: Window, rows: Rows) -> Sample | None:
    return Sample.of(window.past(rows))


def _train(settings: Settings, frequency: Frequency, window: Window, sample: Sample | None) -> Trained:
    if sample is None:
        raise DataError("no series has data up to the first cutoff; use fewer windows, or a smaller h or step_size")
    return Trained.fit(settings, sample, frequency, window.cutoff)


@dataclass(frozen=True)
class Trial:
    """One window, for the series that have data around its cutoff. Tables are series × h."""

    grid: Grid
    future: Future | None
    series: Integers
    cutoffs: Integers
    ticks: Integers
    actual: Floats
    kept: NDArray[np.bool_]
    """Where the data has a row to compare with."""


def _trial(trained: Trained, rows: Rows, window: Window) -> Trial | None:
    settings, past = trained.settings, window.past(rows)
    # A hierarchy may not know which of its members are about to stop.
    keeps_all, cutoffs = settings.gaps == "zero" or bool(settings.hierarchy), window.cutoffs(rows)
    series, lasts = rows.find_series(past.ids), rows.ticks[rows.last_times]
    running = np.flatnonzero(keeps_all | (lasts > cutoffs)[series])
    if not running.size:
        return None
    past, series = past.take(running), series[running]
    grid = trained.sampling.lay_out(Timeline(past), end=cutoffs[series], until=cutoffs[series])
    ticks = trained.times(grid)
    found, future = rows.find(series, ticks), None
    if trained.encoding:
        future = Future(np.where(found[..., None] < 0, np.nan, regressors.encode(rows, trained.encoding)[found]))
    absent = np.where((settings.gaps == "zero") | (ticks > lasts[series, None]), 0.0, np.nan)
    actual, kept = np.where(found < 0, absent, rows.y[found]), ticks <= window.end if keeps_all else found >= 0
    return Trial(grid, future, series, cutoffs[series], ticks, actual, kept)


@dataclass(frozen=True)
class Backtest:
    """The windows, earliest first, and the model that forecasts each."""

    engine: Engine
    windows: list[Window]
    models: list[Trained]

    @classmethod
    def train(
        cls, settings: Settings, engine: Engine, n_windows: int, step_size: int | None, refit: bool
    ) -> "Backtest":
        settings = jobs.for_engine(settings, engine)
        if engine.rows and settings.hierarchy:
            Nodes.of(settings, engine.rows)
        if engine.rows and engine.rows.is_array:  # arrays get times that count from 0
            seasons = settings.season_length or (settings.frequency and settings.frequency.seasons()) or None
            settings = replace(settings, freq=1, season_length=seasons, gaps="missing")
            engine = LocalEngine(engine.rows.where(np.ones(len(engine.rows.y), bool)))
        plan = partial(_plan, settings, n_windows, step_size)
        ((frequency, windows),) = engine.reduce([Reduction(Sample.of, Sample.merge, plan)])
        trainings = [
            Reduction(partial(_sample, window), Sample.merge, partial(_train, settings, frequency, window))
            for window in (windows if refit else windows[:1])
        ]
        return cls(engine, windows, engine.reduce(trainings) * (1 if refit else len(windows)))

    def frame(self, bands: Bands) -> Any:
        """Every window's forecasts, sorted by id, cutoff and time."""
        settings = self.models[0].settings
        keys = key_columns(settings)
        given = [*keys, settings.time_col, settings.target_col]
        cutoff: Columns = beside([*given, settings.alias], {"cutoff": "time"})
        values: Columns = beside(given, dict.fromkeys(bands.names(settings.alias), "float"))
        columns: Columns = {settings.time_col: "time", **cutoff, settings.target_col: "float", **values}
        run = _Run(self.models, self.windows, Query(bands), columns)
        if settings.hierarchy:
            return self.engine.gather(run.members, run.reconciled, {**keys, **columns})
        return self.engine.map(run.apart, {**keys, **columns})


@dataclass(frozen=True)
class _Run:
    """A backtest as its workers get it."""

    models: list[Trained]
    windows: list[Window]
    query: Query
    columns: Columns

    def _trials(self, rows: Rows) -> Iterator[tuple[Trained, Trial | None]]:
        self.models[0].sampling.checked_timeline(rows)
        left_out = total = len(self.windows) * len(rows.ids)
        for trained, window in zip(self.models, self.windows, strict=True):
            yield trained, (trial := _trial(trained, rows, window))
            left_out -= int(trial.kept.any(axis=1).sum()) if trial else 0
        if left_out:
            message = f"{left_out} of {total} series-windows were left out, as they have no data around the cutoff"
            warnings.warn(message, SkippedSeriesWarning, stacklevel=6)

    def _write(self, index: Index, windows: list[list[NDArray[Any]]]) -> Any:
        """Each window has a flat column for the series, and one for each of `columns`."""
        none = [
            np.empty(0, np.int64),
            *(np.empty(0, np.int64 if kind == "time" else float) for kind in self.columns.values()),
        ]
        series, *values = map(np.concatenate, zip(none, *windows, strict=True))
        order = np.argsort(series, kind="stable")
        ordered = {
            name: Times(column[order]) if kind == "time" else column[order]
            for (name, kind), column in zip(self.columns.items(), values, strict=True)
        }
        return write(index, series[order], ordered)

    def apart(self, part: Part) -> Any:
        windows = []
        for trained, trial in self._trials(part.rows):
            if trial:
                prediction, report = trained.predict(trial.grid, self.query, trial.future)
                complain(trial.grid.rows, report.status, trained.settings.errors)
                tables = [
                    trial.series[:, None],
                    trial.ticks,
                    trial.cutoffs[:, None],
                    trial.actual,
                    *prediction.tables.columns("").values(),
                ]
                windows.append([np.broadcast_to(table, trial.kept.shape)[trial.kept] for table in tables])
        return self._write(Index.of(part.rows, self.models[0].settings.id_cols), windows)

    def members(self, part: Part) -> tuple[Rows, list[tuple[Members, Floats] | None]]:
        """Each series' last row, and for each window the members and their actual values."""
        windows: list[tuple[Members, Floats] | None] = []
        for trained, trial in self._trials(part.rows):
            windows.append(None)
            if trial:
                members, report = forecast_members(trained, trial.grid, self.query, trial.future)
                complain(trial.grid.rows, report.status, trained.settings.errors)
                windows[-1] = members, trial.actual
        return part.rows.last_rows(), windows

    def reconciled(self, parts: list[tuple[Rows, list[tuple[Members, Floats] | None]]]) -> Any:
        """A node's actual value is that of the members that were forecast, and missing if any of theirs is."""
        whole = Nodes.of(self.models[0].settings, functools.reduce(Rows.joined, (rows for rows, _ in parts)))
        windows = []
        for trained, window, *found in zip(self.models, self.windows, *(own for _, own in parts), strict=True):
            present = list(filter(None, found))
            reconciliation = Reconciliation(trained, [members for members, _ in present])
            prediction, nodes = reconciliation.predict(self.query), reconciliation.nodes
            actual = reconciliation.joined([actual for _, actual in present])
            counted = np.where(np.isnan(prediction.tables.point[len(nodes) :]), 0.0, actual)
            sums = np.where(nodes.sum(np.isnan(counted).astype(float)) > 0, np.nan, nodes.sum(counted))
            tables = [
                whole.find(nodes)[:, None],
                prediction.ticks,
                np.array(window.cutoff),
                np.vstack([sums, actual]),
                *prediction.tables.columns("").values(),
            ]
            windows.append([np.broadcast_to(table, prediction.ticks.shape).ravel() for table in tables])
        return self._write(whole.index, windows)
