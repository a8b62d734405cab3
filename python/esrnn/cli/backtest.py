"""`esrnn backtest`: the model beside its bare backbone and the seasonal naive forecast."""

import argparse
import warnings
from dataclasses import replace

import numpy as np

from esrnn import metrics
from esrnn._arrays import Floats
from esrnn.cli import say
from esrnn.cli.files.layout import read_series
from esrnn.cli.options import given_settings
from esrnn.cli.table import print_table
from esrnn.forecaster import ESRNN, validation
from esrnn.forecaster.calendar.positions import Timeline
from esrnn.forecaster.frames.read import read
from esrnn.forecaster.pipeline import find_frequency
from esrnn.forecaster.results import Bands


def run(args: argparse.Namespace) -> None:
    settings, bands = ESRNN(**given_settings(args))._settings, Bands.parse(args.level or [80, 95])
    rows = read(read_series(args.file, args, settings), settings)
    frequency = find_frequency(Timeline(rows), settings)
    # By default, at least half of a typical series is left to train on.
    usual = int(np.clip(np.median(rows.lengths) // (2 * (args.step_size or settings.h)), 1, 3))
    count = usual if args.windows is None else args.windows
    windows = validation.plan(settings, validation.latest_series(rows), frequency, count, args.step_size)
    parts: dict[str, list[Floats]] = {name: [] for name in ("actual", "scale", "naive", "model", "backbone")}
    periods = [1]
    for window in windows:
        trained = validation.train(settings, rows, frequency, window)
        if (trial := validation.backtest(trained, rows, window, bands)) is None:
            continue
        with warnings.catch_warnings(action="ignore"):
            bare = validation.train(replace(settings, corrector="none"), rows, frequency, window)
            parts["backbone"].append(np.stack((validation.backtest(bare, rows, window, bands) or trial).tables, 1))
        history = np.split(trial.grid.values, trial.grid.offsets[1:-1])
        periods = trained.core.periods or [1]
        parts["model"].append(np.stack(trial.tables, 1))
        parts["actual"].append(np.where(trial.kept & np.isfinite(trial.tables[0]), trial.actual, np.nan))
        parts["scale"].append(metrics.naive_scale(history, periods[0]))
        parts["naive"].append(metrics.seasonal_naive(history, settings.h, periods[0]))
    if not parts["actual"]:
        raise ValueError("no series has data on both sides of a cutoff; use a smaller --horizon")
    actual, scale, naive, model, backbone = map(np.concatenate, parts.values())

    def scores(tables: Floats) -> list[float]:
        bounds = range(len(bands.levels), 0, -1) if tables.shape[1] > 1 else ()
        covered = [metrics.coverage(actual, tables[:, lower], tables[:, -lower]) for lower in bounds]
        return [metrics.smape(actual, tables[:, 0]), metrics.mase(actual, tables[:, 0], scale), *covered]

    say(
        f"{len(rows.ids)} series, {len(windows)} windows of {settings.h} steps; "
        f"seasonal naive and MASE use a season of {periods[0]}"
    )
    results = {settings.alias: scores(model), "backbone": scores(backbone), "seasonal naive": scores(naive[:, None])}
    print_table(["sMAPE", "MASE", *(f"coverage {level}" for level in bands.levels)], results)
