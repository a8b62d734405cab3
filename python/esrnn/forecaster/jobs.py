"""Training and forecasting on any engine."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from esrnn._data.grid import Grid
from esrnn._data.table import Times
from esrnn._data.write import Index, beside, write
from esrnn._engines.protocol import Columns, Engine, Part, Reduction
from esrnn._spelling import as_options
from esrnn.errors import DataError
from esrnn.forecaster.hierarchy.members import Members, forecast_members
from esrnn.forecaster.hierarchy.reconcile import Reconciliation
from esrnn.forecaster.prediction import Prediction
from esrnn.forecaster.query import Query
from esrnn.forecaster.regressors import Future
from esrnn.forecaster.report import Report, complain, mention_lagging
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import Settings
from esrnn.forecaster.trained import Trained


def for_engine(settings: Settings, engine: Engine) -> Settings:
    """A worker has no terminal to draw progress on."""
    return settings if engine.rows else replace(settings, progress=False)


def present(sample: Sample | None) -> Sample:
    if sample is None:
        raise DataError("the data is empty")
    return sample


def _train(settings: Settings, sample: Sample | None) -> Trained:
    sample = present(sample)
    return Trained.fit(settings, sample, sample.frequency(settings))


def fit(settings: Settings, engine: Engine) -> Trained:
    (trained,) = engine.reduce([Reduction(Sample.of, Sample.merge, partial(_train, for_engine(settings, engine)))])
    return replace(trained, settings=settings)


def _at_start(trained: Trained, grid: Grid, query: Query) -> Grid:
    """The series, each carried on to just before its first forecast."""
    if query.start is not None:
        return trained.sampling.starting(grid, query.start)
    if trained.settings.hierarchy and grid.steps_behind.any():
        return trained.sampling.lay_out(grid.timeline, end=grid.end, until=grid.end)
    return grid


def _prepare(trained: Trained, grid: Grid, query: Query, X_df: Any, *, is_whole: bool) -> tuple[Grid, Future | None]:
    grid = _at_start(trained, grid, query)
    future = trained.future(grid, X_df)
    if future and is_whole and len(future.lacking) == len(grid.rows.ids):
        hint = "" if as_options.get() else "; future_frame() gives the rows that it needs"
        raise DataError(future.cause + hint)
    if query.start is None:
        mention_lagging(grid, trained.settings)
    return grid, future


def predict_here(
    trained: Trained, grid: Grid, query: Query, X_df: Any, *, is_whole: bool = True
) -> tuple[Prediction, Report]:
    """Tells the user of any series that is refused or lags."""
    grid, future = _prepare(trained, grid, query, X_df, is_whole=is_whole)
    if trained.settings.hierarchy:
        members, report = forecast_members(trained, grid, query, future)
        prediction = Reconciliation(trained, [members]).predict(query)
    else:
        prediction, report = trained.predict(grid, query, future)
    complain(grid.rows, report.status, trained.settings.errors, future.cause if future else "")
    return prediction, report


def _grid(trained: Trained, part: Part) -> Grid:
    return trained.sampling.grid(part.rows, part.end)


def _predict(trained: Trained, query: Query, part: Part) -> Any:
    return predict_here(trained, _grid(trained, part), query, part.X_df, is_whole=False)[0].frame(trained.settings)


def _members(trained: Trained, query: Query, part: Part) -> Members:
    grid, future = _prepare(trained, _grid(trained, part), query, part.X_df, is_whole=False)
    members, report = forecast_members(trained, grid, query, future)
    complain(grid.rows, report.status, trained.settings.errors, future.cause if future else "")
    return members


def _reconcile(trained: Trained, query: Query, parts: list[Members]) -> Any:
    return Reconciliation(trained, parts).predict(query).frame(trained.settings)


def _on_workers(trained: Trained, engine: Engine) -> Trained:
    return replace(trained, settings=for_engine(trained.settings, engine))


def predict(trained: Trained, engine: Engine, query: Query, X_df: Any) -> Any:
    given, columns = (_on_workers(trained, engine), query), query.columns(trained.settings)
    if trained.settings.hierarchy:
        return engine.gather(partial(_members, *given), partial(_reconcile, *given), columns, X_df)
    return engine.map(partial(_predict, *given), columns, X_df)


def _id_columns(settings: Settings) -> Columns:
    return dict.fromkeys(settings.id_cols, "id")


def future_frame_here(trained: Trained, query: Query, grid: Grid) -> Any:
    ticks, settings = trained.times(_at_start(trained, grid, query)), trained.settings
    series = np.repeat(np.arange(len(ticks)), settings.h)
    return write(Index.of(grid.rows, settings.id_cols), series, {settings.time_col: Times(ticks)})


def _future_frame(trained: Trained, query: Query, part: Part) -> Any:
    return future_frame_here(trained, query, _grid(trained, part))


def future_frame(trained: Trained, engine: Engine, query: Query) -> Any:
    columns: Columns = {**_id_columns(trained.settings), trained.settings.time_col: "time"}
    return engine.map(partial(_future_frame, trained, query), columns)


def _report(trained: Trained, query: Query, is_told: bool, part: Part) -> Any:
    grid = _at_start(trained, _grid(trained, part), query)
    return trained.answer(grid, Query(), trained.future(grid, part.X_df) if is_told else None)[1].frame(
        trained.settings
    )


def report(trained: Trained, engine: Engine, query: Query, X_df: Any) -> Any:
    columns = {**_id_columns(trained.settings), **beside(trained.settings.id_cols, Report.COLUMNS)}
    return engine.map(partial(_report, _on_workers(trained, engine), query, X_df is not None), columns, X_df)
