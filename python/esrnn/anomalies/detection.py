"""`detect`: an `AnomalyDetector` for each series, on threads."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from esrnn import _core
from esrnn._arrays import Integers
from esrnn._checks import choice, several, thread_limit
from esrnn._data.frequency import parse_frequency
from esrnn._data.grid import MAX_ABSENT_CELLS
from esrnn._data.read import read
from esrnn._data.rows import Rows
from esrnn._data.schema import Schema
from esrnn._data.table import Times
from esrnn._data.write import Index, beside, write
from esrnn._spelling import setting
from esrnn.anomalies.steps import count_steps
from esrnn.errors import DataError
from esrnn.online.anomaly import USUAL_ALPHA, AnomalyDetector, as_columns


def _run(
    detector: AnomalyDetector, rows: Rows, steps: Integers | None, zeros: bool, threads: int | None
) -> dict[str, Any]:
    """With `zeros`, the steps that have no row are zeros, which the detector learns but the result leaves out."""
    if steps is None or not zeros:
        return as_columns(*detector._detect_all(_core.Ragged(rows.y, rows.offsets), steps, threads)[:2])
    cells = np.cumsum(np.clip(steps, 1, MAX_ABSENT_CELLS + 2)) - 1
    if cells[-1] + 1 - len(cells) > MAX_ABSENT_CELLS:
        raise DataError(f"over {MAX_ABSENT_CELLS} times are absent, which is the limit for {setting('gaps', 'zero')}")
    values, each = np.zeros(cells[-1] + 1), np.ones(cells[-1] + 1, np.int64)
    values[cells], each[cells] = rows.y, np.minimum(steps, 1)
    series = _core.Ragged(values, np.append(cells[rows.offsets[:-1]], len(values)))
    return {name: own[cells] for name, own in as_columns(*detector._detect_all(series, each, threads)[:2]).items()}


def detect(
    data: Any,
    *,
    alpha: float = USUAL_ALPHA,
    season_length: int | None = None,
    window: int | None = None,
    freq: str | int | None = None,
    gaps: Literal["auto", "missing", "zero"] = "auto",
    id_col: str | Sequence[str] = "unique_id",
    time_col: str = "ds",
    target_col: str = "y",
    n_jobs: int | None = None,
) -> Any:
    """Scores each row of each series against its own past, and flags the rows that begin an incident.

    Args:
        data: A long frame, one sequence or many. Times may repeat or be irregular.
        alpha: The rate of false alarms: flags for each row of a series in which nothing happens.
        season_length: The season, in steps; 1 is none. By default each series' own is found.
        window: The rows by which what is usual is judged. By default 8,192, and fewer for a larger `alpha`.
        freq: The step, as for `ESRNN`. By default each series' usual gap.
        gaps: "zero" takes absent times for zeros; otherwise they are missing.
        id_col: The column, or the columns, that name a series.
        time_col: The column of dates or integer times.
        target_col: The column of values.
        n_jobs: Threads; every core by default.

    Returns:
        The rows, sorted by id and time, with `score`, `threshold`, the `anomaly` flag, the `expected` value, and the
        `lower` and `upper` ends of its range. For arrays, a dict of those columns.

    Raises:
        DataError: If the data lacks a column, or has a null id or time.
        ValueError: If a setting is out of range.

    Example:
        >>> import esrnn, numpy as np
        >>> load = 50 + 10 * np.sin(np.arange(2000) * np.pi / 12) + np.random.default_rng(0).normal(size=2000)
        >>> load[1500] += 12
        >>> bool(esrnn.detect(load)["anomaly"][1500])
        True
    """
    detector, threads = AnomalyDetector(alpha=alpha, season_length=season_length, window=window), thread_limit(n_jobs)
    zeros, id_cols = choice("gaps", gaps, ("auto", "missing", "zero")) == "zero", several(id_col)
    if len({*id_cols, time_col, target_col}) < len(id_cols) + 2:
        raise ValueError(f"id_col, time_col and target_col must all differ, got {[*id_cols, time_col, target_col]}")
    rows = read(data, Schema(id_cols, time_col, target_col, threads=threads, may_repeat=True))
    found = _run(detector, rows, count_steps(rows, None if freq is None else parse_frequency(freq)), zeros, threads)
    given: dict[str, Any] = {time_col: Times(rows.ticks[rows.times]), target_col: rows.y.copy()}
    return write(Index.of(rows, id_cols), rows.series, given | beside([*id_cols, *given], found))
