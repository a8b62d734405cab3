"""`esrnn detect`: each row is scored against a forecast made from the rows before it."""

import argparse
import math
from typing import Any

import numpy as np

from esrnn._arrays import Floats, integer
from esrnn.cli import say
from esrnn.cli.files.layout import read_series
from esrnn.cli.files.output import check_destinations, save_figure, write_results
from esrnn.cli.options import given_settings
from esrnn.forecaster import ESRNN, plot
from esrnn.forecaster.calendar.grid import clock_change_steps
from esrnn.forecaster.calendar.positions import Timeline
from esrnn.forecaster.frames.read import read
from esrnn.forecaster.frames.rows import Rows
from esrnn.forecaster.frames.write import Times, write
from esrnn.forecaster.pipeline import find_frequency, lay_out
from esrnn.online import HoltWinters, ResidualDetector, ScoreCalibrator, SeasonalNaive

_LEAST_CYCLES = 6


def _filled(y: Floats, period: int) -> Floats:
    """Gaps take the latest value at their phase, or else the latest of all. Nothing later is used."""

    def carried(table: Floats) -> Floats:
        latest = np.maximum.accumulate(np.where(np.isnan(table), 0, np.arange(len(table))[:, None]))
        return np.take_along_axis(table, latest, 0).ravel()[: len(y)]

    by_phase = carried(np.pad(y, (0, -len(y) % period), constant_values=np.nan).reshape(-1, period))
    return carried(by_phase[:, None])


def _score(y: Floats, period: int, calibrator: ScoreCalibrator) -> Floats:
    """A row of scores and a row of thresholds; NaN where a value is missing or the model is still warming up."""
    result, known = np.full((2, len(y)), np.nan), np.isfinite(y)
    first = int(np.argmax(known))
    if known[first + 2 * period :].any():
        model = HoltWinters(period) if period > 1 else SeasonalNaive()
        filled = _filled(np.where(known, y, np.nan)[first:], period)
        result[0, first:] = ResidualDetector(model, "y", score="absolute").score_many({"y": filled})
        known[: first + 2 * period] = False
        result[0, ~known] = np.nan
        calibrator.reset()
        result[1, known] = calibrator.update_many(result[0, known])
    return result


def _plot(rows: Rows, scores: Floats, thresholds: Floats, flags: Any) -> Any:
    shown = min(len(rows.ids), 4)
    figure, panels = plot.new_figure(2 * shown, 1, 12)
    times = plot.axis_times(rows.ticks, rows.clock)[rows.times]
    for series in range(shown):
        own, (top, bottom) = slice(*rows.offsets[series : series + 2]), panels[2 * series : 2 * series + 2]
        top.plot(times[own], rows.y[own], color="0.35", linewidth=0.6)
        top.plot(times[own][flags[own]], rows.y[own][flags[own]], "o", color="C3", markersize=4)
        bottom.sharex(top)
        bottom.plot(times[own], scores[own], linewidth=0.6)
        bottom.plot(times[own], thresholds[own], color="C3", linewidth=1)
        plot.tidy(
            top, f"{rows.ids[series] if rows.source.has_ids else 'values'}: {flags[own].sum()} flagged", rows.clock
        )
        plot.tidy(bottom, "score and threshold", rows.clock)
    return figure


def run(args: argparse.Namespace) -> None:
    check_destinations([args.file], [args.output, args.plot])
    if not 0 < args.alpha < 1:
        raise ValueError(f"--alpha must be between 0 and 1, got {args.alpha}")
    window = math.ceil(25 / args.alpha) if args.window is None else integer("--window", args.window)
    calibrator = ScoreCalibrator("split", alpha=args.alpha, window=window)
    settings = ESRNN(1, **given_settings(args))._settings
    rows = read(read_series(args.file, args, settings), settings)
    timeline = Timeline(rows)
    frequency = find_frequency(timeline, settings)
    grid = lay_out(timeline, settings, frequency, clock_change_steps(rows.clock, frequency, int(rows.ticks[-1])) > 0)
    supported = [period for period in frequency.seasons() if _LEAST_CYCLES * period <= np.median(grid.spans)]
    period = args.season_length or max(supported, default=1)
    results = np.hstack([_score(y, period, calibrator) for y in np.split(grid.values, grid.offsets[1:-1])])
    scores, thresholds = grid.at_rows(results)
    flags = (scores > thresholds) | np.isinf(rows.y)
    say(f"flagged {flags.sum()} of {len(flags)} rows, with a season of {period}")
    if not np.isfinite(thresholds).any():
        say(
            f"warning: no row could be flagged; that takes over {2 * period + math.ceil(1 / args.alpha)} rows "
            "in a series, or a larger --alpha"
        )
    columns = {"score": scores, "threshold": np.where(np.isinf(thresholds), np.nan, thresholds), "anomaly": flags}
    table = write(
        rows,
        settings.id_col,
        rows.series,
        {settings.time_col: Times(rows.ticks[rows.times]), settings.target_col: rows.y, **columns},
    )
    write_results(
        table, args.output, {args.plot: lambda path: save_figure(_plot(rows, scores, thresholds, flags), path)}
    )
