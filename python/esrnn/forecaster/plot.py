"""Pictures of forecasts."""

from typing import Any

import numpy as np

from esrnn._figures import axis_times, new_figure, tidy
from esrnn.forecaster.prediction import Prediction

DEFAULT_SERIES, MAX_SERIES = 8, 100


def plot_forecasts(prediction: Prediction) -> Any:
    grid, tables, mean = prediction.grid, prediction.tables, prediction.tables.point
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
        for rank, level in enumerate(tables.lower):
            lower, upper = tables.lower[level][series], tables.upper[level][series]
            axes.fill_between(
                future, lower, upper, color="C0", alpha=0.15 + 0.1 * min(rank, 3), lw=0, label=f"{level}%"
            )
        tidy(axes, str(rows.ids[series]) if rows.source.has_ids else "", rows.clock)
    for axes in panels[len(rows.ids) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=6, frameon=False)
    return figure
