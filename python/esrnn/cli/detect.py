"""`esrnn detect`."""

import argparse

import numpy as np

from esrnn.anomalies import detect, plot_anomalies
from esrnn.cli.files.output import check_destinations, save_figure, write_results
from esrnn.cli.inputs import new_model
from esrnn.cli.terminal import note


def run(args: argparse.Namespace) -> None:
    check_destinations([args.file], args.output, [args.plot])
    model, series = new_model(args, h=1)
    settings = {name: getattr(model, name) for name in ("freq", "gaps", "id_col", "time_col", "target_col")}
    result = detect(series.table, alpha=args.alpha, season_length=args.season_length, window=args.window, **settings)
    write_results(
        result, args.output, {args.plot: lambda path: save_figure(plot_anomalies(result), path)}, series.week, None
    )
    scores, _, flags = map(result.numbers, result.names[-6:-3])
    note(f"flagged {flags.sum():.0f} of {len(flags)} rows")
    if np.isnan(scores).all():
        note("warning: no series is long enough for any row to be scored")
