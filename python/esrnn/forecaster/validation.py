"""Backtests. Each window's rows are cut off first, so nothing after a cutoff can reach its forecast."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Floats, Integers, integer
from esrnn.errors import DataError, SkippedSeriesWarning
from esrnn.forecaster import regressors
from esrnn.forecaster.calendar.frequency import Frequency
from esrnn.forecaster.calendar.grid import Grid
from esrnn.forecaster.calendar.positions import Timeline
from esrnn.forecaster.frames.rows import Rows
from esrnn.forecaster.frames.write import Times, write
from esrnn.forecaster.pipeline import Trained, complain, find_frequency
from esrnn.forecaster.results import Bands
from esrnn.forecaster.settings import Settings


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
        return rows.ticks[rows.last_times] - self.distance

    def past(self, rows: Rows) -> Rows:
        return rows.where(rows.ticks[rows.times] <= np.repeat(self.cutoffs(rows), rows.lengths))


def plan(settings: Settings, latest: Rows, frequency: Frequency, n_windows: int, step_size: int | None) -> list[Window]:
    """The windows, earliest first. `latest` is a series that has the data's last time."""
    n_windows = integer("n_windows", n_windows, 1, 100_000)
    step_size = settings.h if step_size is None else integer("step_size", step_size, 1, 2**32)
    back = settings.h + step_size * np.arange(n_windows)[::-1]
    # Padding with zeros gives every series the same end, whatever its times are.
    shared = latest.clock.dated or settings.gaps == "zero"
    cutoffs = Timeline(latest).shifted(frequency, -back)[0].tolist() if shared else [None] * n_windows
    end = int(latest.ticks[-1])
    return [Window(int(steps) * frequency.step, cutoff, end) for steps, cutoff in zip(back, cutoffs, strict=True)]


def latest_series(rows: Rows) -> Rows:
    return rows.take(np.array([np.argmax(rows.last_times)]))


NO_HISTORY = "no series has data up to the first cutoff; use fewer windows, or a smaller h or step_size"


def train(settings: Settings, rows: Rows, frequency: Frequency, window: Window) -> Trained:
    past = window.past(rows)
    if not len(past.ids):
        raise DataError(NO_HISTORY)
    return Trained.fit(settings, past, frequency, end=window.cutoff)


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
    tables: list[Floats]

    def columns(self) -> list[NDArray[Any]]:
        columns = [self.series[:, None], self.ticks, self.cutoffs[:, None], self.actual, *self.tables]
        return [np.broadcast_to(column, self.kept.shape)[self.kept] for column in columns]


def backtest(trained: Trained, rows: Rows, window: Window, bands: Bands) -> Trial | None:
    settings, past = trained.settings, window.past(rows)
    zeros, cutoffs = settings.gaps == "zero", window.cutoffs(rows)
    series = rows.find_series(past.ids)
    running = np.flatnonzero(zeros | (rows.ticks[rows.last_times] > cutoffs)[series])
    if not running.size:
        return None
    past, series = past.take(running), series[running]
    grid = trained.grid(Timeline(past), cutoffs=cutoffs[series])
    ticks = grid.times_ahead(np.arange(1, settings.h + 1))
    found = rows.find(series, ticks)
    future = None
    if trained.encoding:
        future = np.where(found[..., None] < 0, np.nan, regressors.encode(rows, trained.encoding)[found])
    prediction = trained.predict(grid, bands, future)
    complain(past, prediction.facts["status"], settings.errors)
    actual, kept = np.where(found < 0, 0.0, rows.y[found]), ticks <= window.end if zeros else found >= 0
    return Trial(grid, series, cutoffs[series], ticks, actual, kept, prediction.tables)


def evaluate(models: list[Trained], rows: Rows, windows: list[Window], bands: Bands) -> Any:
    """The frame of every window's forecasts, sorted by id, cutoff and time."""
    settings, names = models[0].settings, [models[0].settings.target_col, *bands.names(models[0].settings.alias)]
    parts: list[list[NDArray[Any]]] = [[np.empty(0, np.int64)] * 3 + [np.empty(0)] * len(names)]
    left_out = total = len(windows) * len(rows.ids)
    for trained, window in zip(models, windows, strict=True):
        if trial := backtest(trained, rows, window, bands):
            parts.append(trial.columns())
            left_out -= int(trial.kept.any(axis=1).sum())
    if left_out:
        message = f"{left_out} of {total} series-windows were left out, as they have no data around the cutoff"
        warnings.warn(message, SkippedSeriesWarning, stacklevel=4)
    series, *columns = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(series, kind="stable")
    times, cutoffs, *values = (column[order] for column in columns)
    dated = {settings.time_col: Times(times), "cutoff": Times(cutoffs)}
    return write(rows, settings.id_col, series[order], {**dated, **dict(zip(names, values, strict=True))})


def cross_validate(
    settings: Settings, rows: Rows, bands: Bands, n_windows: int, step_size: int | None, refit: bool
) -> Any:
    frequency = find_frequency(Timeline(rows), settings)
    if rows.is_array:
        seasons = settings.season_length or frequency.seasons() or None
        settings = replace(settings, freq=None, season_length=seasons, gaps="missing")
        rows, frequency = rows.where(np.ones(len(rows.y), bool)), Frequency("integer", 1)
    windows = plan(settings, latest_series(rows), frequency, n_windows, step_size)
    models = [train(settings, rows, frequency, window) for window in (windows if refit else windows[:1])]
    return evaluate(models if refit else models * len(windows), rows, windows, bands)
