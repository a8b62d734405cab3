"""A picture of what `detect` found."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esrnn._checks import several
from esrnn._data.read import open_table, read_frame
from esrnn._data.schema import Schema
from esrnn._data.table import PlainTable
from esrnn._data.write import Index
from esrnn.errors import DataError

_USUAL_SERIES, _MAX_SERIES = 4, 100
_OWN_COLUMNS = ("score", "threshold", "anomaly", "expected", "lower", "upper")


def plot_anomalies(result: Any, ids: Any = None) -> Any:
    """A matplotlib figure of values, their expected range and their alerts, over their scores.

    Args:
        result: What `detect` returned, or some of its rows.
        ids: The series to show, with a tuple for an id of several columns. By default the four with the most alerts.

    Raises:
        DataError: If the result lacks its columns, or one of these series.

    Example:
        >>> import esrnn
        >>> len(esrnn.plot_anomalies(esrnn.detect([1.0, 2.0, 3.0] * 40)).axes)
        2
    """
    from esrnn._figures import add_legend, axis_times, new_figure, tidy

    result = PlainTable(result) if isinstance(result, Mapping) else result
    names = open_table(result, Schema((), "", ""), "the result").names
    if len(names) < 8 or tuple(str(name).rstrip("_") for name in names[-6:]) != _OWN_COLUMNS:
        raise DataError(f"the result must have the columns that detect gives it; it has {names[:20]}")
    id_cols = tuple(names[:-8])
    rows = read_frame(result, Schema(id_cols, names[-8], names[-7], regressors=tuple(names[-6:]), may_repeat=True))
    score, threshold, flags, _, lower, upper = (column.values for column in rows.regressors.values())
    wanted = [ids] if isinstance(ids, tuple) and len(id_cols) > 1 else several(ids)
    if len(wanted) > _MAX_SERIES:
        raise ValueError(f"a figure holds at most {_MAX_SERIES} series, got {len(wanted)}")
    chosen = rows.find_series(np.fromiter(wanted, object, len(wanted)))
    if (chosen < 0).any():
        raise DataError(f"there is no series {wanted[int(np.argmin(chosen))]!r} to plot")
    counts = np.add.reduceat(flags, rows.offsets[:-1])
    chosen = chosen if wanted else np.argsort(-counts, kind="stable")[:_USUAL_SERIES]

    figure, panels = new_figure(2 * len(chosen), 1, 12, 1.9, height_ratios=[2, 1] * len(chosen))
    for series, top, bottom in zip(chosen, panels[::2], panels[1::2], strict=True):
        own = slice(*rows.offsets[series : series + 2])
        times, values, is_alert = axis_times(rows.ticks[rows.times[own]], rows.clock), rows.y[own], flags[own] > 0
        top.fill_between(
            times, lower[own], upper[own], alpha=0.25, linewidth=0, label="expected range", rasterized=True
        )
        top.plot(times, values, color="0.25", linewidth=0.6, label="value")
        top.plot(times[is_alert], values[is_alert], "o", color="C3", markersize=5, label="alert")
        bottom.sharex(top)
        bottom.plot(times, score[own], linewidth=0.6)
        bottom.plot(times, threshold[own], color="C3", linewidth=1)
        tidy(top, f"{Index.of(rows, id_cols).name(series) or names[-7]}: {counts[series]:.0f} flagged", rows.clock)
        tidy(bottom, "score and threshold", rows.clock)
    add_legend(figure, panels[0])
    return figure
