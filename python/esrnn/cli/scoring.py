"""Backtests as the commands run and compare them."""

from typing import Any

from esrnn._data.rows import Rows
from esrnn._engines.local import LocalEngine
from esrnn.errors import DataError
from esrnn.forecaster.backtest import Backtest
from esrnn.forecaster.evaluation import Evaluation
from esrnn.forecaster.outcomes import Forecast
from esrnn.forecaster.results import Bands
from esrnn.forecaster.settings import Settings

NAIVE = "seasonal naive"


def backtest(
    settings: Settings, rows: Rows, windows: int, step_size: int | None, bands: Bands, *, refit: bool = True
) -> Any:
    table = Backtest.train(settings, LocalEngine(rows), windows, step_size, refit).frame(bands)
    if not len(table):
        raise DataError("no series has data on both sides of a cutoff; use a smaller --horizon")
    return table


def with_naive(evaluation: Evaluation, **others: Forecast) -> dict[str, Forecast]:
    return others | {NAIVE: Forecast(evaluation.baseline.forecast, {}, {}, {})}
