"""Anomalies in many series: each row is scored against a forecast made from the rows before it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Floats
from esrnn._data.grid import Grid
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


@dataclass(frozen=True)
class Detection:
    """The season that was used, and an entry for each row."""

    period: int
    scores: Floats
    thresholds: Floats
    flags: NDArray[np.bool_]


def detect(grid: Grid, period: int | None, calibrator: ScoreCalibrator) -> Detection:
    """By default the period is the calendar's longest that the series have enough cycles of."""
    supported = [period for period in grid.frequency.seasons() if _LEAST_CYCLES * period <= np.median(grid.spans)]
    period = period or max(supported, default=1)
    results = np.hstack([_score(y, period, calibrator) for y in np.split(grid.values, grid.offsets[1:-1])])
    scores, thresholds = grid.at_rows(results)
    return Detection(period, scores, thresholds, (scores > thresholds) | np.isinf(grid.rows.y))
