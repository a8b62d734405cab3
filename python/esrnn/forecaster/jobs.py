"""Training and forecasting on any engine."""

from dataclasses import replace
from functools import partial
from typing import Any

from esrnn._data.rows import Rows
from esrnn._data.write import beside
from esrnn._engines.protocol import Columns, Engine, Reduction
from esrnn.errors import DataError
from esrnn.forecaster.prediction import Report
from esrnn.forecaster.results import Bands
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


def _ready(trained: Trained, engine: Engine) -> tuple[Trained, int | None]:
    """The model as workers get it, and the whole data's last tick, which only padding with zeros needs."""
    last_tick = Reduction[int, int | None](lambda rows: rows.end, max, lambda end: end)
    end = engine.reduce([last_tick])[0] if trained.sampling.gaps == "zero" else None
    return replace(trained, settings=for_engine(trained.settings, engine)), end


def _predict(trained: Trained, end: int | None, bands: Bands, rows: Rows, X_df: Any) -> Any:
    grid = trained.sampling.grid(rows, end)
    return trained.predict(grid, bands, trained.future(grid, X_df)).result(trained.settings)


def predict(trained: Trained, engine: Engine, bands: Bands, X_df: Any) -> Any:
    settings = trained.settings
    values: Columns = dict.fromkeys(bands.names(settings.alias), "float")
    columns: Columns = {settings.time_col: "time", **beside([settings.id_col, settings.time_col], values)}
    return engine.map(partial(_predict, *_ready(trained, engine), bands), columns, X_df)


def _report(trained: Trained, end: int | None, rows: Rows, _: Any) -> Any:
    return trained.predict(trained.sampling.grid(rows, end), Bands.parse(), None).report.frame(trained.settings)


def report(trained: Trained, engine: Engine) -> Any:
    return engine.map(partial(_report, *_ready(trained, engine)), beside([trained.settings.id_col], Report.COLUMNS))
