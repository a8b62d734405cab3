"""What every matplotlib figure of the package shares. Importing this needs matplotlib."""

import io
from typing import Any

from esrnn._arrays import Integers
from esrnn._data.clock import Clock
from esrnn._extras import require

_figure, _dates = require("matplotlib.figure", "plot"), require("matplotlib.dates", "plot")
_LETTERS_AN_INCH = 7
"""Of a title, even if they are wide."""


class Figure(_figure.Figure):  # type: ignore[name-defined,misc]
    """One that pyplot does not track, so that a job which plots many keeps none alive."""

    def _repr_png_(self) -> bytes:
        """A notebook shows this, though pyplot has never been used in it."""
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def axis_times(ticks: Integers, clock: Clock) -> Any:
    """Ticks as matplotlib takes them, in local time."""
    return clock.to_local(ticks).view(f"M8[{clock.unit}]") if clock.dated else ticks


def new_figure(count: int, columns: int, width: float, height: float = 2.8, **options: Any) -> tuple[Any, list[Any]]:
    """With `count` panels, each of this height."""
    rows = -(-count // columns)
    figure = Figure(figsize=(width, 0.4 + height * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in panels[count:]:
        axes.remove()
    return figure, panels[:count]


def tidy(axes: Any, title: str, clock: Clock) -> None:
    """A title too long for its panel loses its middle."""
    room = int(_LETTERS_AN_INCH * axes.figure.get_figwidth() / axes.get_gridspec().ncols)
    title = " ".join(title.split())
    shown = title if len(title) <= room else f"{title[: room // 2]}…{title[-(room // 2) :]}"
    axes.set_title(shown, parse_math=False, usetex=False, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    if clock.dated:
        axes.xaxis.set_major_formatter(_dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))


def add_legend(figure: Any, axes: Any) -> None:
    handles, labels = axes.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    legend = figure.legend(entries.values(), entries, loc="outside upper right", ncols=6, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
