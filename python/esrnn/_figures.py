"""What every matplotlib figure of the package shares."""

from typing import Any

from esrnn._arrays import Integers
from esrnn._data.clock import Clock
from esrnn._extras import require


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
