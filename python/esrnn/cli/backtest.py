"""`esrnn backtest`: the model beside its bare backbone and the seasonal naive forecast."""

import argparse
import warnings
from dataclasses import replace

import numpy as np

from esrnn import metrics
from esrnn._arrays import Floats
from esrnn._data.read import read
from esrnn._data.write import beside
from esrnn._engines.local import LocalEngine
from esrnn.cli.files.layout import read_series
from esrnn.cli.options import given_settings
from esrnn.cli.terminal import print_table, say
from esrnn.forecaster import ESRNN
from esrnn.forecaster.backtest import Backtest, Trial, trials
from esrnn.forecaster.results import Bands

_USUAL_WINDOWS = 3


def _scores(tried: list[Trial], actual: Floats, scale: Floats) -> list[float]:
    tables = [trial.tables for trial in tried]
    point = np.concatenate([one.point for one in tables])
    covered = [
        metrics.coverage(
            actual,
            np.concatenate([one.lower[level] for one in tables]),
            np.concatenate([one.upper[level] for one in tables]),
        )
        for level in tables[0].upper
    ]
    return [metrics.smape(actual, point), metrics.mase(actual, point, scale), *covered]


def run(args: argparse.Namespace) -> None:
    settings, bands = ESRNN(**given_settings(args)).settings, Bands.parse(args.level or [80, 95])
    rows = read(read_series(args.file, args, settings), settings.schema)
    # By default, at least half of a typical series is left to train on.
    usual = int(np.clip(np.median(rows.lengths) // (2 * (args.step_size or settings.h)), 1, _USUAL_WINDOWS))
    options = LocalEngine(rows), usual if args.windows is None else args.windows, args.step_size, True
    model = Backtest.train(settings, *options)
    if not (tried := list(trials(model.models, model.windows, bands, rows))):
        raise ValueError("no series has data on both sides of a cutoff; use a smaller --horizon")
    with warnings.catch_warnings(action="ignore"):
        bare = Backtest.train(replace(settings, corrector="none"), *options)
        backbone = list(trials(bare.models, bare.windows, bands, rows))

    period = (model.models[-1].core.periods or [1])[0]
    history = [series for trial in tried for series in np.split(trial.grid.values, trial.grid.offsets[1:-1])]
    actual = np.concatenate([np.where(one.kept & np.isfinite(one.tables.point), one.actual, np.nan) for one in tried])
    scale, naive = metrics.naive_scale(history, period), metrics.seasonal_naive(history, settings.h, period)
    say(
        f"{len(rows.ids)} series, {len(model.windows)} windows of {settings.h} steps; "
        f"seasonal naive and MASE use a season of {period}"
    )
    others = {
        "backbone": _scores(backbone, actual, scale),
        "seasonal naive": [metrics.smape(actual, naive), metrics.mase(actual, naive, scale)],
    }
    results = {settings.alias: _scores(tried, actual, scale), **beside([settings.alias], others)}
    print_table(["sMAPE", "MASE", *(f"coverage {level}" for level in bands.levels)], results)
