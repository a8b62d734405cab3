"""The drivers on many series at once, with the same bits as single calls."""

import itertools
import operator
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers, Numbers
from esrnn._checks import thread_limit
from esrnn._core import Ragged
from esrnn._record import Record
from esrnn.forecasting.contract import FC_OK, fc_status_name
from esrnn.global_residual import BackboneFit

__all__ = ["BatchFit", "Ragged", "backbone_forecast", "select_backbone"]


class BatchFit(Record):
    """A row for each series. Refused rows of `values` are NaN, and `result[i]` is what the single call gives.

    Attributes:
        status, method_id, has_forecast, insample_mae, values: As in `BackboneFit`, as arrays.

    Example:
        >>> from esrnn import batch
        >>> batch.select_backbone([[1, 2, 3, 4], []], 1)[1].has_forecast
        False
    """

    __slots__ = ("_listed",)
    status: Integers
    method_id: Integers
    has_forecast: NDArray[np.bool_]
    insample_mae: Floats
    values: Floats

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, index: int) -> BackboneFit:
        index = operator.index(index)
        status, ok = int(self.status[index]), bool(self.has_forecast[index])
        row = self.values[index, : None if ok else 0]
        values = row.tolist() if self._listed and self._listed[index] else row.copy()
        mae = float(self.insample_mae[index])
        return BackboneFit(status, int(self.method_id[index]), ok, values, mae, fc_status_name(status))

    def __iter__(self) -> Iterator[BackboneFit]:
        return map(self.__getitem__, range(len(self)))

    def __setstate__(self, listed: bytes) -> None:
        """Takes a flag for each series that came as a list or tuple, whose single call would give a list."""
        self._listed = listed

    def __reduce__(self) -> tuple[object, ...]:
        return (*super().__reduce__(), self._listed)


def _drive(series: Numbers, method_id: int | None, horizon: int, n_jobs: int | None) -> BatchFit:
    status, ids, mae, values = _core.drive_many(series, method_id, horizon, thread_limit(n_jobs))
    result = BatchFit(status, ids, status == FC_OK, mae, values)
    rows = series if isinstance(series, list | tuple) else ()
    result.__setstate__(bytes(map(isinstance, rows, itertools.repeat((list, tuple)))))
    return result


def select_backbone(series: Numbers, horizon: int, *, n_jobs: int | None = None) -> BatchFit:
    """`esrnn_select_backbone` for a sequence of sequences, a 2-D array or a `Ragged`.

    Args:
        series: The series.
        horizon: Steps to forecast.
        n_jobs: Threads; every core by default.

    Raises:
        TypeError: If an argument has the wrong type. A bad series gets a status.
        ValueError: If `n_jobs` is 0.

    Example:
        >>> from esrnn import batch
        >>> batch.select_backbone([[1, 2, 3, 4], []], 2).values.shape
        (2, 2)
    """
    return _drive(series, None, horizon, n_jobs)


def backbone_forecast(series: Numbers, method_id: int, horizon: int, *, n_jobs: int | None = None) -> BatchFit:
    """`esrnn_backbone_forecast` for a sequence of sequences, a 2-D array or a `Ragged`.

    Args:
        series: The series.
        horizon: Steps to forecast.
        n_jobs: Threads; every core by default.
        method_id: 0 for Holt, 1 for Damped, 2 for Theta.

    Raises:
        TypeError: If an argument has the wrong type. A bad series gets a status.
        ValueError: If `n_jobs` is 0.

    Example:
        >>> from esrnn import batch
        >>> batch.backbone_forecast([[1, 2, 3, 4], []], 0, 2).status.tolist()
        [300, 301]
    """
    return _drive(series, operator.index(method_id), horizon, n_jobs)
