"""`esrnn detect`."""

import argparse
import math
from typing import Any

import numpy as np

from esrnn import _figures
from esrnn._arrays import Floats
from esrnn._checks import integer
from esrnn._data.read import read
from esrnn._data.rows import Rows
from esrnn._data.sampling import Sampling, find_frequency
from esrnn._data.table import Times
from esrnn._data.timeline import Timeline
from esrnn._data.write import Index, beside, write
from esrnn._detection import detect
from esrnn.cli.files.output import check_destinations, save_figure, write_results
from esrnn.cli.inputs import new_model
from esrnn.cli.terminal import say
from esrnn.online import ScoreCalibrator


def _plot(rows: Rows, scores: Floats, thresholds: Floats, flags: Any) -> Any:
    shown = min(len(rows.ids), 4)
    figure, panels = _figures.new_figure(2 * shown, 1, 12)
    times = _figures.axis_times(rows.ticks, rows.clock)[rows.times]
    for series in range(shown):
        own, (top, bottom) = slice(*rows.offsets[series : series + 2]), panels[2 * series : 2 * series + 2]
        top.plot(times[own], rows.y[own], color="0.35", linewidth=0.6)
        top.plot(times[own][flags[own]], rows.y[own][flags[own]], "o", color="C3", markersize=4)
        bottom.sharex(top)
        bottom.plot(times[own], scores[own], linewidth=0.6)
        bottom.plot(times[own], thresholds[own], color="C3", linewidth=1)
        _figures.tidy(
            top, f"{rows.ids[series] if rows.source.has_ids else 'values'}: {flags[own].sum()} flagged", rows.clock
        )
        _figures.tidy(bottom, "score and threshold", rows.clock)
    return figure


def run(args: argparse.Namespace) -> None:
    check_destinations([args.file], args.output, [args.plot])
    if not 0 < args.alpha < 1:
        raise ValueError(f"--alpha must be between 0 and 1, got {args.alpha}")
    window = math.ceil(25 / args.alpha) if args.window is None else integer("--window", args.window)
    calibrator = ScoreCalibrator("split", alpha=args.alpha, window=window)
    model, series = new_model(args, h=1)
    settings = model.settings
    rows = read(series.table, settings.schema)
    timeline = Timeline(rows)
    frequency = find_frequency(timeline, settings.frequency, settings.gaps)
    grid = Sampling.of(frequency, settings.gaps, rows.clock, rows.end).lay_out(timeline)
    found = detect(grid, args.season_length, calibrator)
    period, scores, thresholds, flags = found.period, found.scores, found.thresholds, found.flags
    say(f"flagged {flags.sum()} of {len(flags)} rows, with a season of {period}")
    if not np.isfinite(thresholds).any():
        say(
            f"warning: no row could be flagged; that takes over {2 * period + math.ceil(1 / args.alpha)} rows "
            "in a series, or a larger --alpha"
        )
    columns = {"score": scores, "threshold": np.where(np.isinf(thresholds), np.nan, thresholds), "anomaly": flags}
    table = write(
        Index.of(rows, settings.id_cols),
        rows.series,
        {
            settings.time_col: Times(rows.ticks[rows.times]),
            settings.target_col: rows.y,
            **beside([*settings.id_cols, settings.time_col, settings.target_col], columns),
        },
    )
    write_results(
        table,
        args.output,
        {args.plot: lambda path: save_figure(_plot(rows, scores, thresholds, flags), path)},
        series.week,
        settings.threads,
    )
