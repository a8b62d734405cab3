"""Dask DataFrames. Rows are shuffled so that each series lies in one partition, and never reach the client."""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from esrnn.errors import DataError
from esrnn.forecaster import regressors, validation
from esrnn.forecaster.calendar.frequency import Frequency
from esrnn.forecaster.calendar.positions import Timeline
from esrnn.forecaster.frames.read import is_dask, read_frame
from esrnn.forecaster.frames.rows import Rows
from esrnn.forecaster.pipeline import Trained, complain, find_frequency
from esrnn.forecaster.results import Bands
from esrnn.forecaster.settings import Settings

_FAN_IN = 8
_IS_FUTURE = "__esrnn_future__"


def _later(function: Callable[..., Any], *bound: Any) -> Any:
    """A task with its first arguments bound, so that Dask does not take them apart."""
    return dask.delayed(functools.partial(function, *bound), name=f"esrnn-{function.__name__.strip('_')}", pure=False)


def _partitions(data: Any, settings: Settings, X_df: Any = None) -> list[Any]:
    """Delayed frames that each hold whole series, with their rows of `X_df` marked."""
    if X_df is not None:
        future = X_df if is_dask(X_df) else dd.from_pandas(X_df, npartitions=1)
        needed = [name for name in (settings.id_col, settings.time_col, *settings.regressors) if name in data.columns]
        if absent := [name for name in needed if name not in future.columns]:
            raise DataError(f"X_df has no column {absent[0]!r}")
        data = dd.concat([data.assign(**{_IS_FUTURE: False}), future[needed].assign(**{_IS_FUTURE: True})])
    whole = data.shuffle(on=settings.id_col) if settings.id_col in data.columns else data.repartition(npartitions=1)
    return list(whole.to_delayed())


def _history(part: Any) -> Any:
    return part[~part[_IS_FUTURE]] if _IS_FUTURE in part.columns else part


@dataclass(frozen=True)
class _Sample:
    """The training pool of some partitions, and what training needs to know of their other rows."""

    pool: Rows
    latest: Rows
    counted: regressors.Census
    series_count: int


def _sample(settings: Settings, window: validation.Window | None, part: Any) -> _Sample | None:
    if not len(part):
        return None
    rows = read_frame(part, settings)
    rows = window.past(rows) if window else rows
    if not len(rows.ids):
        return None
    pool = rows.take(np.sort(rows.pool()))
    return _Sample(pool, validation.latest_series(rows), regressors.census(rows), len(rows.ids))


def _merge(*parts: _Sample | None) -> _Sample | None:
    if not (samples := [part for part in parts if part]):
        return None
    rows = functools.reduce(Rows.joined, (sample.pool for sample in samples))
    latest = max((sample.latest.on_clock(rows.clock) for sample in samples), key=lambda series: series.ticks[-1])
    counted: regressors.Census = {}
    for name in rows.regressors:
        counts = [count for sample in samples if (count := sample.counted[name]) is not None]
        counted[name] = sum(counts, Counter()) if counts else None
    return _Sample(rows.take(np.sort(rows.pool())), latest, counted, sum(sample.series_count for sample in samples))


def _sample_all(parts: list[Any], settings: Settings, window: validation.Window | None = None) -> Any:
    samples = [_later(_sample, settings, window)(part) for part in parts]
    while len(samples) > 1:
        samples = [_later(_merge)(*samples[at : at + _FAN_IN]) for at in range(0, len(samples), _FAN_IN)]
    return samples[0]


def _survey(settings: Settings, sample: _Sample | None) -> tuple[Frequency, Rows]:
    """The frequency, and the last rows of the latest series: enough to show its place in the month."""
    if sample is None:
        raise DataError("the data is empty")
    latest = sample.latest
    return find_frequency(Timeline(sample.pool), settings), latest.where(np.arange(len(latest.y))[::-1] < 24)


def _train(settings: Settings, known: Frequency | None, window: Any, sample: _Sample | None) -> Trained:
    if sample is None and window:
        raise DataError(validation.NO_HISTORY)
    frequency = known or _survey(settings, sample)[0]
    assert sample is not None
    end = window.cutoff if window and window.cutoff is not None else int(sample.latest.ticks[-1])
    return Trained.fit(
        settings, sample.pool, frequency, end=end, counted=sample.counted, series_count=sample.series_count
    )


def _quiet(settings: Settings) -> Settings:
    return replace(settings, progress=False)


def fit(settings: Settings, data: Any) -> Trained:
    sample = _sample_all(_partitions(data, settings), settings)
    trained: Trained = _later(_train, _quiet(settings), None, None)(sample).compute()
    return replace(trained, settings=settings)


def _lazy_frame(work: Callable[[Any], Any], parts: list[Any], meta: Any) -> Any:
    return dd.from_delayed([_later(_unless_empty, work, meta)(part) for part in parts], meta=meta, verify_meta=False)


def _unless_empty(work: Callable[[Any], Any], meta: Any, part: Any) -> Any:
    return work(part) if len(_history(part)) else meta


def _meta(data: Any, settings: Settings, times: list[str], others: dict[str, Any]) -> Any:
    """An empty frame of a result's columns. Text times become dates."""
    given = data._meta[settings.time_col]
    time = pd.Series(dtype="datetime64[ns]") if pd.api.types.is_string_dtype(given.dtype) else given
    columns = {settings.id_col: data._meta[settings.id_col]} if settings.id_col in data.columns else {}
    columns |= {name: time if name in times else pd.Series(dtype=dtype) for name, dtype in others.items()}
    return pd.DataFrame({name: column.reset_index(drop=True) for name, column in columns.items()})


def _last_tick(settings: Settings, part: Any) -> Rows | None:
    return validation.latest_series(read_frame(_history(part), settings)) if len(_history(part)) else None


def _end(parts: list[Any], settings: Settings) -> int | None:
    """The last tick of the whole data, which only padding with zeros needs."""
    if settings.gaps != "zero":
        return None
    latest = dask.compute(*(_later(_last_tick, settings)(part) for part in parts))
    return max((int(rows.ticks[-1]) for rows in latest if rows), default=None)


def _predict(trained: Trained, bands: Bands, end: int | None, part: Any) -> Any:
    settings = trained.settings
    grid = trained.checked_grid(read_frame(_history(part), settings), end)
    X_df = part[part[_IS_FUTURE]] if _IS_FUTURE in part.columns else None
    if X_df is not None and not len(X_df):
        raise DataError(f"X_df has no rows for {grid.rows.name(0)}")
    prediction = trained.predict(grid, bands, trained.future(grid, X_df))
    complain(grid.rows, prediction.facts["status"], settings.errors)
    return prediction.frame(settings, bands.names(settings.alias))


def predict(trained: Trained, data: Any, bands: Bands, X_df: Any) -> Any:
    settings = trained.settings
    parts = _partitions(data, settings, X_df)
    work = functools.partial(_predict, replace(trained, settings=_quiet(settings)), bands, _end(parts, settings))
    columns = dict.fromkeys([settings.time_col, *bands.names(settings.alias)], float)
    return _lazy_frame(work, parts, _meta(data, settings, [settings.time_col], columns))


def _report(trained: Trained, end: int | None, part: Any) -> Any:
    grid = trained.checked_grid(read_frame(part, trained.settings), end)
    return trained.predict(grid, Bands.parse(), None).report(trained.settings)


def report(trained: Trained, data: Any) -> Any:
    settings = trained.settings
    parts = _partitions(data, settings)
    columns = {"status": int, "status_name": object, "n_obs": int, "n_missing": int, "last_time": None}
    columns |= {"method": object, "season_length": int, "insample_mae": float, "clipped": bool}
    work = functools.partial(_report, replace(trained, settings=_quiet(settings)), _end(parts, settings))
    return _lazy_frame(work, parts, _meta(data, settings, ["last_time"], columns))


def _evaluate(models: list[Trained], windows: list[validation.Window], bands: Bands, part: Any) -> Any:
    rows = read_frame(part, models[0].settings)
    find_frequency(Timeline(rows), models[0].settings, models[0].frequency)
    return validation.evaluate(models, rows, windows, bands)


def cross_validate(
    settings: Settings, data: Any, bands: Bands, n_windows: int, step_size: int | None, refit: bool
) -> Any:
    settings = _quiet(settings)
    parts = _partitions(data, settings)
    frequency, latest = _later(_survey, settings)(_sample_all(parts, settings)).compute()
    windows = validation.plan(settings, latest, frequency, n_windows, step_size)
    trained = windows if refit else windows[:1]
    tasks = [_later(_train, settings, frequency, window)(_sample_all(parts, settings, window)) for window in trained]
    models = list(dask.compute(*tasks)) * (len(windows) // len(trained))
    columns = dict.fromkeys([settings.time_col, "cutoff", settings.target_col, *bands.names(settings.alias)], float)
    meta = _meta(data, settings, [settings.time_col, "cutoff"], columns)
    return _lazy_frame(functools.partial(_evaluate, models, windows, bands), parts, meta)
