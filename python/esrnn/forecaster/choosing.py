"""Which series a figure shows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esrnn._arrays import Integers
from esrnn._checks import several
from esrnn._data.ids import label
from esrnn._data.write import Index
from esrnn.errors import DataError
from esrnn.forecaster.query import group_column
from esrnn.forecaster.settings import Settings

DEFAULT_SERIES, MAX_SERIES = 8, 100


def choose(settings: Settings, index: Index, count: int, ids: Any) -> Integers:
    """The places in the index of these ids, or else of its first few series.

    An id of several columns is a tuple. A node of a hierarchy is a dict of its columns' values, or "total".
    """
    is_one = (
        isinstance(ids, Mapping)
        or isinstance(ids, tuple)
        and len(settings.id_cols) > 1
        and not isinstance(ids[0], tuple)
    )
    wanted = [ids] if is_one else several(ids)
    if len(wanted) > MAX_SERIES:
        raise ValueError(f"a figure holds at most {MAX_SERIES} series, got {len(wanted)}")
    if not wanted or not index.columns:
        return np.arange(min(count, DEFAULT_SERIES))
    labels = {name: np.array(column.labels(), object) for name, column in index.columns.items()}
    places = []
    for one in wanted:
        values = (
            dict(one)
            if isinstance(one, Mapping)
            else dict(zip(settings.id_cols, several(one) if len(settings.id_cols) > 1 else [one], strict=False))
        )
        if settings.hierarchy and one in ("total", {}):
            values = {group_column(settings): "total"}
        matches = np.ones(count, bool)
        for name, value in values.items():
            matches &= labels[name] == label(value) if name in labels else False
        if not matches.any():
            raise DataError(f"there is no series {one!r} to plot")
        # Of several, the broadest is meant: it has the most columns summed over.
        summed = np.sum([np.equal(column[matches], np.array(None)) for column in labels.values()], axis=0)
        places.append(np.flatnonzero(matches)[np.argmax(summed)])
    return np.array(places)
