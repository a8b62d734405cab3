"""`esrnn backtest`: the model beside its bare backbone and the seasonal naive forecast."""

import argparse
import warnings
from dataclasses import replace
from typing import Any

from esrnn._data.read import read
from esrnn._data.rows import Rows
from esrnn._engines.local import LocalEngine
from esrnn.cli.files.layout import read_series
from esrnn.cli.options import given_settings
from esrnn.cli.terminal import print_table, say
from esrnn.forecaster import ESRNN
from esrnn.forecaster.backtest import Backtest, usual_windows
from esrnn.forecaster.evaluation import Evaluation
from esrnn.forecaster.outcomes import BacktestFrame, Forecast
from esrnn.forecaster.results import Bands
from esrnn.forecaster.settings import Settings


def _backtest(settings: Settings, rows: Rows, windows: int, step_size: int | None, bands: Bands) -> Any:
    frame = Backtest.train(settings, LocalEngine(rows), windows, step_size, True).frame(bands)
    if not len(frame):
        raise ValueError("no series has data on both sides of a cutoff; use a smaller --horizon")
    return frame


def run(args: argparse.Namespace) -> None:
    settings, bands = ESRNN(**given_settings(args)).settings, Bands.parse(args.level or [80, 95])
    rows = read(read_series(args.file, args, settings), settings.schema)
    windows = usual_windows(rows, args.step_size or settings.h) if args.windows is None else args.windows
    options = rows, windows, args.step_size, bands
    evaluation = Evaluation(settings, rows, BacktestFrame(_backtest(settings, *options)))
    with warnings.catch_warnings(action="ignore"):
        bare = BacktestFrame(_backtest(replace(settings, corrector="none"), *options)).read(evaluation.index)
    say(
        f"{len(rows.ids)} series, {windows} windows of {settings.h} steps; "
        f"seasonal naive and MASE use a season of {evaluation.baseline.season}"
    )
    others = {
        "backbone": bare.forecasts[settings.alias],
        "seasonal naive": Forecast(evaluation.baseline.forecast, {}, {}, {}),
    }
    names = ["smape", "mase", *(f"coverage_{level}" for level in bands.levels)]
    scores = {
        " ".join(value for value in row.values() if isinstance(value, str)): [
            row[name] for name in names if row[name] is not None
        ]
        for row in evaluation.table([], others).to_pylist()
    }
    print_table(["sMAPE", "MASE", *(f"coverage {level}" for level in bands.levels)], scores)
