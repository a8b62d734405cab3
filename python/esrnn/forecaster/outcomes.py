"""A backtest's frame, read back beside the data that it was made from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from esrnn._arrays import Floats, Integers
from esrnn._data.clock import Clock
from esrnn._data.ids import Codes, combine, label
from esrnn._data.read import open_table
from esrnn._data.schema import Schema
from esrnn._data.table import PlainTable
from esrnn._data.write import Index
from esrnn.errors import DataError

_BAND = re.compile(r"(.+)-(lo-|hi-|ql)([0-9.e-]+?)_*")


@dataclass(frozen=True)
class Forecast:
    """One model's columns."""

    point: Floats
    lower: dict[float, Floats]
    upper: dict[float, Floats]
    quantiles: dict[float, Floats]

    def all_quantiles(self) -> dict[float, Floats]:
        lower = {round((100 - level) / 200, 12): column for level, column in self.lower.items()}
        return lower | {round((100 + level) / 200, 12): column for level, column in self.upper.items()} | self.quantiles


@dataclass(frozen=True)
class Outcomes:
    """Each row of a backtest."""

    series: Integers
    """Its place in an index."""
    ticks: Integers
    cutoffs: Integers
    actual: Floats
    forecasts: dict[str, Forecast]


class BacktestFrame:
    """The columns lie as `cross_validation` leaves them: the keys, the time, the cutoff, the target, the models."""

    def __init__(self, backtest: Any) -> None:
        given = PlainTable(backtest) if isinstance(backtest, Mapping) else backtest
        self._table = open_table(given, Schema((), "", ""), "the backtest")
        names = self._table.names
        cutoffs = [at for at, name in enumerate(names[:-2]) if at and re.fullmatch("cutoff_*", str(name))]
        if not cutoffs:
            raise DataError(f"the backtest must have the columns that cross_validation gives it; it has {names[:20]}")
        at = max(cutoffs, key=lambda at: len(names[at]))
        self.keys, (self.time_col, self.cutoff_col, self.target_col) = names[: at - 1], names[at - 1 : at + 2]
        self._values = names[at + 2 :]
        if not len(self._table):
            raise DataError("the backtest has no rows")

    def labels(self, name: str) -> tuple[Codes, list[str | None]]:
        """A code for each row, and the text of each code."""
        codes, found = self._table.labels(name)
        return (codes + 1).astype(np.uint32), [None, *map(label, found)]

    def _times(self, name: str, clock: Clock) -> Integers:
        codes, ticks, own = self._table.times(name)
        return clock.convert(ticks, own)[codes]

    def _series(self, index: Index) -> Integers:
        read, count = [self.labels(name) for name in self.keys], len(self._table)
        if not read:
            return np.zeros(count, np.int64)
        known = zip(*(index.columns[name].labels() for name in self.keys), strict=True)
        places, (codes, firsts) = (
            {key: place for place, key in enumerate(known)},
            combine([own for own, _ in read], count),
        )
        keys = list(zip(*(np.array(texts, object)[own[firsts]] for own, texts in read), strict=True))
        if absent := [key for key in keys if key not in places]:
            raise DataError(f"the backtest has the series {'/'.join(filter(None, absent[0]))!r}, which the data lacks")
        return np.array([places[key] for key in keys], np.int64)[codes]

    def _forecasts(self) -> dict[str, Forecast]:
        bands = {name: found for name in self._values if (found := _BAND.fullmatch(name)) and found[1] in self._values}
        forecasts = {
            name: Forecast(self._table.numbers(name), {}, {}, {}) for name in self._values if name not in bands
        }
        for name, found in bands.items():
            own, number = forecasts[found[1]], float(found[3])
            side = {"lo-": own.lower, "hi-": own.upper, "ql": own.quantiles}[found[2]]
            side[int(number) if number.is_integer() else number] = self._table.numbers(name)
        return {name: replace(own, lower=dict(sorted(own.lower.items()))) for name, own in forecasts.items()}

    def read(self, index: Index) -> Outcomes:
        ticks, cutoffs = (self._times(name, index.clock) for name in (self.time_col, self.cutoff_col))
        return Outcomes(self._series(index), ticks, cutoffs, self._table.numbers(self.target_col), self._forecasts())
