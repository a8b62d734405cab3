"""`esrnn backtest`: the model beside its bare backbone and the seasonal naive forecast."""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

from esrnn._data.read import read
from esrnn.cli.files.output import check_destinations, write_results
from esrnn.cli.inputs import new_model
from esrnn.cli.scoring import backtest, with_naive
from esrnn.cli.terminal import note, print_table
from esrnn.forecaster.backtest import usual_windows
from esrnn.forecaster.evaluation import Evaluation
from esrnn.forecaster.outcomes import BacktestFrame
from esrnn.forecaster.results import Bands


def run(args: argparse.Namespace) -> None:
    check_destinations([args.file, args.events], args.output, [args.report])
    bands = Bands.parse(args.level or [80, 95], args.quantiles)
    if args.report:
        from esrnn.cli.report import backtest_page  # so that a missing extra is told before any training
    model, series = new_model(args)
    settings, rows = model.settings, read(series.table, model.settings.schema)
    windows = usual_windows(rows, args.step_size or settings.h) if args.windows is None else args.windows
    options = rows, windows, args.step_size, bands
    table = backtest(settings, *options)
    evaluation = Evaluation(settings, rows, BacktestFrame(table))
    with warnings.catch_warnings(action="ignore"):
        bare = BacktestFrame(backtest(replace(settings, corrector="none"), *options)).read(evaluation.index)

    def write_report(path: Path) -> None:
        path.write_text(backtest_page(args.file, model.fit(rows), rows, evaluation, bands.levels), "utf-8")

    write_results(
        table if args.output else None, args.output, {args.report: write_report}, series.week, settings.threads
    )
    note(
        f"{len(rows.ids)} series, {windows} windows of {settings.h} steps; "
        f"seasonal naive and MASE use a season of {evaluation.baseline.season}"
    )
    names = ["smape", "mase", *(f"coverage_{level}" for level in bands.levels)]
    scores = {
        " ".join(value for value in row.values() if isinstance(value, str)): [row[name] for name in names]
        for row in evaluation.table([], with_naive(evaluation, backbone=bare.forecasts[settings.alias])).records()
    }
    print_table(["sMAPE", "MASE", *(f"coverage {level}" for level in bands.levels)], scores)
