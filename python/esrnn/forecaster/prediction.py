"""Forecasts as tables with a row for each series, and the frames that are made of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from esrnn._arrays import Floats, Integers
from esrnn._data.table import Times
from esrnn._data.write import Index, beside, write
from esrnn.forecaster.query import Query
from esrnn.forecaster.results import Forecasts, Tables
from esrnn.forecaster.settings import Settings


@dataclass(frozen=True)
class History:
    """Past rows of the series of an index, sorted by series and time."""

    series: Integers
    ticks: Integers
    columns: dict[str, Floats]


@dataclass(frozen=True)
class Prediction:
    query: Query
    index: Index
    ticks: Integers
    """Series × steps. A total has one step, which is the last that it covers."""
    tables: Tables
    status: Integers
    components: dict[str, Floats] = field(default_factory=dict)
    paths: Floats | None = None
    """Series × steps × paths."""

    def frame(self, settings: Settings, history: History | None = None) -> Any:
        """A row for each series and step, with every table; or for each path too. `history` has the point's column
        and the components'."""
        (count, steps), names = self.ticks.shape, list(self.query.columns(settings))
        series = np.repeat(np.arange(count), steps * max(self.query.paths, 1))
        if self.paths is not None:
            paths = self.paths.transpose(0, 2, 1)
            numbers, ticks = (
                np.broadcast_to(each, paths.shape) for each in (np.arange(paths.shape[1])[:, None], self.ticks[:, None])
            )
            return write(self.index, series, dict(zip(names[-3:], (numbers, Times(ticks), paths), strict=True)))
        tables, ticks = self.tables.columns("").values(), self.ticks
        columns = dict(zip(names[-len(tables) :], tables, strict=True)) | beside(names, self.components)
        if history:
            order = np.argsort(series := np.concatenate([history.series, series]), kind="stable")
            pairs = zip(columns.items(), history.columns.values(), strict=True)
            columns = {name: np.concatenate([past, ahead.ravel()])[order] for (name, ahead), past in pairs}
            series, ticks = series[order], np.concatenate([history.ticks, ticks.ravel()])[order]
        return write(self.index, series, {settings.time_col: Times(ticks), **columns})

    def result(self, settings: Settings) -> Any:
        """A frame; for arrays, `Forecasts` or a sample of series × paths × steps."""
        if self.index.backend != "numpy":
            return self.frame(settings)
        own = np.s_[:] if self.index.columns else 0
        if self.paths is not None:
            return np.ascontiguousarray(self.paths.transpose(0, 2, 1))[own]
        tables, cells = self.tables, (own, 0 if self.query.total else np.s_[:])
        groups = (
            {key: table[cells] for key, table in group.items()}
            for group in (tables.lower, tables.upper, tables.quantiles)
        )
        return Forecasts(tables.point[cells], *groups, self.status if self.index.columns else int(self.status[0]))
