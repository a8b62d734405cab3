"""Pictures of forecasts, their components and backtests."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esrnn._arrays import Floats, Integers
from esrnn._data.write import Index
from esrnn._figures import add_legend, axis_times, new_figure, tidy
from esrnn.forecaster.outcomes import Outcomes
from esrnn.forecaster.prediction import History, Prediction

_SHOWN_HORIZONS, _LEAST_SHOWN = 3, 100
_SHOWN_CYCLES = {"season_day": 3, "season_week": 21}
"""The days that are shown of a season that would be a blur over the whole history."""


def _panels(count: int) -> tuple[Any, list[Any]]:
    return new_figure(count, 1, 9) if count < 4 else new_figure(count, 2, 13)


def _own_rows(history: History, series: int, shown: int | None = None) -> slice:
    first, end = np.searchsorted(history.series, [series, series + 1])
    return slice(first if shown is None else max(first, end - shown), end)


def _draw_history(axes: Any, index: Index, ticks: Integers, values: Floats) -> None:
    """A line that breaks where rows are absent."""
    steps = np.diff(ticks)
    gaps = np.flatnonzero(steps > 3.5 * np.median(steps)) + 1 if steps.size else steps
    ticks, values = np.insert(ticks, gaps, ticks[gaps]), np.insert(values, gaps, np.nan)
    marker = "." if len(values) < 30 or 10 * gaps.size > len(values) else ""
    axes.plot(axis_times(ticks, index.clock), values, color="0.25", linewidth=1, marker=marker, label="history")


def _draw_forecast(
    axes: Any,
    times: Any,
    point: Floats,
    bands: Mapping[float, tuple[Floats, Floats]],
    colour: str = "C0",
    name: str = "forecast",
) -> None:
    axes.plot(times, point, color=colour, marker="." if len(times) < 3 else "", label=name)
    for rank, (level, bounds) in enumerate(sorted(bands.items(), reverse=True)):
        style = {"color": colour, "alpha": 0.15 + 0.1 * min(rank, 3), "label": f"{level}%"}
        if len(times) > 1:
            axes.fill_between(times, *bounds, linewidth=0, **style)
        else:
            axes.vlines(times, *bounds, linewidth=6, **style)


def _draw_prediction(axes: Any, prediction: Prediction, history: History, series: int, shown: int | None) -> None:
    index, tables, rows = prediction.index, prediction.tables, _own_rows(history, series, shown)
    _draw_history(axes, index, history.ticks[rows], history.columns[""][rows])
    bands = {level: (tables.lower[level][series], tables.upper[level][series]) for level in tables.lower}
    _draw_forecast(axes, axis_times(prediction.ticks[series], index.clock), tables.point[series], bands)
    tidy(axes, index.name(series), index.clock)


def plot_forecasts(prediction: Prediction, history: History, chosen: Integers) -> Any:
    figure, panels = _panels(len(chosen))
    shown = max(_SHOWN_HORIZONS * prediction.ticks.shape[1], _LEAST_SHOWN)
    for axes, series in zip(panels, chosen, strict=True):
        _draw_prediction(axes, prediction, history, series, shown)
    add_legend(figure, panels[0])
    return figure


def plot_components(prediction: Prediction, history: History, explained: History, series: int) -> Any:
    """The forecast, and under it each component that the series has."""
    rows, clock = _own_rows(explained, series), prediction.index.clock
    ticks, split = np.concatenate([explained.ticks[rows], prediction.ticks[series]]), rows.stop - rows.start
    parts = {
        name: np.concatenate([explained.columns[name][rows], ahead[series]])
        for name, ahead in prediction.components.items()
    }
    size = np.nanmax(np.abs(next(iter(parts.values()))), initial=0)
    parts = {name: values for name, values in parts.items() if np.nanmax(np.abs(values), initial=0) > 1e-9 * size}
    figure, (top, *panels) = new_figure(1 + len(parts), 1, 10, 1.6)
    _draw_prediction(top, prediction, history, series, None)
    for axes, (name, values) in zip(panels, parts.items(), strict=True):
        first, end = 0, len(ticks)
        if days := _SHOWN_CYCLES.get(name):
            reach = days * clock.day
            first, end = np.searchsorted(ticks, [ticks[split] - reach, ticks[split] + reach]).tolist()
        else:
            axes.sharex(top)
        for own, colour in ((slice(first, split + 1), "0.25"), (slice(split, end), "C0")):
            axes.plot(axis_times(ticks[own], clock), values[own], color=colour, linewidth=1)
        tidy(axes, name, clock)
    add_legend(figure, top)
    return figure


def plot_backtest(index: Index, history: History, outcomes: Outcomes, chosen: Integers) -> Any:
    """Each window's forecast over what happened."""
    figure, panels = _panels(len(chosen))
    for axes, series in zip(panels, chosen, strict=True):
        own, rows = np.flatnonzero(outcomes.series == series), _own_rows(history, series)
        ticks, values = history.ticks[rows], history.columns[""][rows]
        tested = int((ticks > outcomes.cutoffs[own].min()).sum()) if own.size else 0
        shown = tested + max(tested, _LEAST_SHOWN // 2)
        _draw_history(axes, index, ticks[-shown:], values[-shown:])
        for cutoff in np.unique(outcomes.cutoffs[own]):
            window = own[outcomes.cutoffs[own] == cutoff]
            window = window[np.argsort(outcomes.ticks[window])]
            axes.axvline(axis_times(np.array([cutoff]), index.clock)[0], color="0.75", linewidth=0.8, label="cutoff")
            for number, (name, forecast) in enumerate(outcomes.forecasts.items()):
                bands = {
                    level: (forecast.lower[level][window], forecast.upper[level][window]) for level in forecast.lower
                }
                times = axis_times(outcomes.ticks[window], index.clock)
                _draw_forecast(axes, times, forecast.point[window], bands, f"C{number}", name)
        tidy(axes, index.name(series), index.clock)
    add_legend(figure, panels[0])
    return figure
