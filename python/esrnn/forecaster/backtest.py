"""Backtests. Each window's rows are cut off first, so nothing after a cutoff can reach its forecast."""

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
from esrnn._data.timeline import Timeline
from esrnn._data.write import Times, beside, write
from esrnn._engines.local import LocalEngine
from esrnn._engines.protocol import Columns, Engine, Reduction
from esrnn.errors import DataError, SkippedSeriesWarning
from esrnn.forecaster import jobs, regressors
from esrnn.forecaster.prediction import complain
from esrnn.forecaster.results import Bands, Tables
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import Settings
from esrnn.forecaster.trained import Trained

MAX_WINDOWS = 100_000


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
    # Padding with zeros gives every series the same end, whatever its times are.
    shared = latest.clock.dated or settings.gaps == "zero"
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
    """One window's forecasts. Tables are series × h, for the series that have data around the cutoff."""

    grid: Grid
    series: Integers
    cutoffs: Integers
    ticks: Integers
    actual: Floats
    kept: NDArray[np.bool_]
    """Where the data has a row to compare with."""
    tables: Tables

    def columns(self) -> list[NDArray[Any]]:
        columns = [
            self.series[:, None],
            self.ticks,
            self.cutoffs[:, None],
            self.actual,
            *self.tables.columns("").values(),
        ]
        return [np.broadcast_to(column, self.kept.shape)[self.kept] for column in columns]


def _try(trained: Trained, rows: Rows, window: Window, bands: Bands) -> Trial | None:
    settings, past = trained.settings, window.past(rows)
    zeros, cutoffs = settings.gaps == "zero", window.cutoffs(rows)
    series = rows.find_series(past.ids)
    running = np.flatnonzero(zeros | (rows.ticks[rows.last_times] > cutoffs)[series])
    if not running.size:
        return None
    past, series = past.take(running), series[running]
    grid = trained.sampling.lay_out(Timeline(past), cutoffs=cutoffs[series])
    ticks = grid.times_ahead(np.arange(1, settings.h + 1))
    found = rows.find(series, ticks)
    future = None
    if trained.encoding:
        future = np.where(found[..., None] < 0, np.nan, regressors.encode(rows, trained.encoding)[found])
    prediction = trained.predict(grid, bands, future)
    complain(past, prediction.report.status, settings.errors)
    actual, kept = np.where(found < 0, 0.0, rows.y[found]), ticks <= window.end if zeros else found >= 0
    return Trial(grid, series, cutoffs[series], ticks, actual, kept, prediction.tables)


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
        given = [settings.id_col, settings.time_col, settings.target_col]
        cutoff: Columns = beside([*given, settings.alias], {"cutoff": "time"})
        values: Columns = beside(given, dict.fromkeys(bands.names(settings.alias), "float"))
        columns: Columns = {settings.time_col: "time", **cutoff, settings.target_col: "float", **values}
        return self.engine.map(partial(_frame, self.models, self.windows, bands, columns), columns)


def trials(models: list[Trained], windows: list[Window], bands: Bands, rows: Rows) -> Iterator[Trial]:
    """Those of the windows in which some series has data around the cutoff."""
    models[0].sampling.checked_timeline(rows)
    for trained, window in zip(models, windows, strict=True):
        if trial := _try(trained, rows, window, bands):
            yield trial


def _frame(models: list[Trained], windows: list[Window], bands: Bands, columns: Columns, rows: Rows, _: Any) -> Any:
    parts = [
        [np.empty(0, np.int64), *(np.empty(0, np.int64 if kind == "time" else float) for kind in columns.values())]
    ]
    left_out = total = len(windows) * len(rows.ids)
    for trial in trials(models, windows, bands, rows):
        parts.append(trial.columns())
        left_out -= int(trial.kept.any(axis=1).sum())
    if left_out:
        message = f"{left_out} of {total} series-windows were left out, as they have no data around the cutoff"
        warnings.warn(message, SkippedSeriesWarning, stacklevel=5)
    series, *values = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(series, kind="stable")
    ordered = {
        name: Times(column[order]) if kind == "time" else column[order]
        for (name, kind), column in zip(columns.items(), values, strict=True)
    }
    return write(rows, models[0].settings.id_col, series[order], ordered)
