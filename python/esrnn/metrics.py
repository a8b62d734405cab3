"""Forecast accuracy, as the M4 competition measures it. Arrays hold a row for each series; NaN is skipped."""

from collections.abc import Sequence

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats

__all__ = ["coverage", "mase", "msis", "naive_scale", "seasonal_naive", "smape"]


def _mean(values: Floats) -> float:
    """The mean over series of each series' mean, leaving out what is not finite."""
    known = np.isfinite(values)
    counts = known.sum(axis=-1)
    means = np.where(known, values, 0.0).sum(axis=-1)[counts > 0] / counts[counts > 0]
    return float(means.mean()) if means.size else float("nan")


def _naive(series: Sequence[Floats], h: int, season_length: int) -> Floats:
    """A row for each series: its scale, then its forecast."""
    ends = np.cumsum([0, *map(len, series)])
    values = np.concatenate([np.empty(0), *series])
    return _core.naive_forecasts(values, ends[:-1], ends[1:], season_length, h).reshape(-1, 1 + h)


def seasonal_naive(series: Sequence[Floats], h: int, season_length: int) -> Floats:
    """Repeats each series' last cycle. Where it lacks a value, the cycle before, or else the last value, stands in.

    Args:
        series: The histories.
        h: Steps to forecast.
        season_length: The steps of a cycle.

    Raises:
        ValueError: If `season_length` is 0.

    Example:
        >>> import numpy as np
        >>> from esrnn import metrics
        >>> metrics.seasonal_naive([np.array([1.0, 2, 3, 4])], 3, 2).tolist()
        [[3.0, 4.0, 3.0]]
    """
    return _naive(series, h, season_length)[:, 1:]


def naive_scale(series: Sequence[Floats], season_length: int) -> Floats:
    """Each series' mean absolute change over one season, which scales MASE and MSIS. NaN if there is no change.

    Args:
        series: The histories.
        season_length: The steps of a cycle.

    Raises:
        ValueError: If `season_length` is 0.

    Example:
        >>> import numpy as np
        >>> from esrnn import metrics
        >>> metrics.naive_scale([np.array([1.0, 2, 3, 4])], 2).tolist()
        [2.0]
    """
    return _naive(series, 0, season_length)[:, 0]


def smape(actual: Floats, forecast: Floats) -> float:
    """The symmetric mean absolute percentage error, from 0 to 200.

    Args:
        actual: What happened.
        forecast: What was forecast.

    Raises:
        ValueError: If the shapes disagree.

    Example:
        >>> import numpy as np
        >>> from esrnn import metrics
        >>> metrics.smape(np.array([[90.0]]), np.array([[110.0]]))
        20.0
    """
    size = np.abs(actual) + np.abs(forecast)
    return _mean(200 * np.abs(actual - forecast) / np.where(size == 0, 1.0, size))


def mase(actual: Floats, forecast: Floats, scale: Floats) -> float:
    """The mean absolute error over `scale`.

    Args:
        actual: What happened.
        forecast: What was forecast.
        scale: Each series' `naive_scale`.

    Raises:
        ValueError: If the shapes disagree.

    Example:
        >>> import numpy as np
        >>> from esrnn import metrics
        >>> metrics.mase(np.array([[90.0]]), np.array([[110.0]]), np.array([40.0]))
        0.5
    """
    return _mean(np.abs(actual - forecast) / scale[:, None])


def coverage(actual: Floats, lower: Floats, upper: Floats) -> float:
    """The percentage of values inside the interval.

    Args:
        actual: What happened.
        lower: The lower ends of the intervals.
        upper: Their upper ends.

    Raises:
        ValueError: If the shapes disagree.

    Example:
        >>> import numpy as np
        >>> from esrnn import metrics
        >>> metrics.coverage(np.array([[1.0, 5.0]]), np.zeros((1, 2)), np.full((1, 2), 2.0))
        50.0
    """
    return 100 * _mean(np.where(np.isnan(actual + lower), np.nan, (lower <= actual) & (actual <= upper)))


def msis(actual: Floats, lower: Floats, upper: Floats, scale: Floats, level: float = 95) -> float:
    """The mean scaled interval score: the width, plus a penalty for each miss.

    Args:
        actual: What happened.
        lower: The lower ends of the intervals.
        upper: Their upper ends.
        scale: Each series' `naive_scale`.
        level: The intervals' level, in percent.

    Raises:
        ValueError: If the shapes disagree.

    Example:
        >>> import numpy as np
        >>> from esrnn import metrics
        >>> metrics.msis(np.array([[3.0]]), np.array([[0.0]]), np.array([[2.0]]), np.array([1.0]))
        42.0
    """
    miss = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    return _mean((upper - lower + 200 / (100 - level) * miss) / scale[:, None])
