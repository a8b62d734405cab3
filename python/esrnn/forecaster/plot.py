"""Pictures of forecasts."""

from typing import Any

import numpy as np

from esrnn._arrays import Integers
from esrnn._extras import require
from esrnn.forecaster.calendar.clock import Clock
from esrnn.forecaster.pipeline import Prediction
from esrnn.forecaster.results import Bands

DEFAULT_SERIES, MAX_SERIES = 8, 100


def axis_times(ticks: Integers, clock: Clock) -> Any:
    """Ticks as matplotlib takes them, in local time."""
    return clock.to_local(ticks).view(f"M8[{clock.unit}]") if clock.dated else ticks


def new_figure(rows: int, columns: int, width: float, **options: Any) -> tuple[Any, list[Any]]:
    """A figure that pyplot does not track, so that a job which plots many keeps none alive."""
    figure = require("matplotlib.figure", "plot").Figure(figsize=(width, 2.8 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def tidy(axes: Any, title: str, clock: Clock) -> None:
    axes.set_title(title, parse_math=False, usetex=False, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    if clock.dated:
        dates = require("matplotlib.dates", "plot")
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))


def plot_forecasts(prediction: Prediction, bands: Bands) -> Any:
    grid, (mean, *bounds) = prediction.grid, prediction.tables
    rows, h = grid.rows, mean.shape[1]
    columns = 1 if len(rows.ids) < 4 else 2
    figure, panels = new_figure(-(-len(rows.ids) // columns), columns, 9 if columns == 1 else 13)
    shown = min(max(8 * h, 100), grid.spans.max())
    times = axis_times(grid.times_ahead(np.arange(1 - shown, h + 1)), rows.clock)
    for series, axes in enumerate(panels[: len(rows.ids)]):
        history = grid.values[grid.offsets[series] : grid.offsets[series + 1]][-shown:]
        past, future = times[series, shown - len(history) : shown], times[series, shown:]
        axes.plot(past, history, color="0.25", linewidth=1, marker="." if len(history) < 30 else "", label="history")
        axes.plot(future, mean[series], color="C0", marker="." if h < 3 else "", label="forecast")
        for rank, level in enumerate(reversed(bands.levels)):
            lower, upper = bounds[rank][series], bounds[-1 - rank][series]
            axes.fill_between(
                future, lower, upper, color="C0", alpha=0.15 + 0.1 * min(rank, 3), lw=0, label=f"{level}%"
            )
        tidy(axes, str(rows.ids[series]) if rows.source.has_ids else "", rows.clock)
    for axes in panels[len(rows.ids) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=6, frameon=False)
    return figure
