"""Observations sorted by series and time, whichever library they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers, runs
from esrnn._data.clock import Clock
from esrnn._data.ids import Attribute, Codes, ColumnType, label, rank_ids, split_ids
from esrnn._data.zones import with_calendar
from esrnn.errors import DataError

Backend: TypeAlias = Literal["pandas", "polars", "pyarrow", "numpy", "plain"]


@dataclass(frozen=True)
class Source:
    """What results must look like to match the data."""

    backend: Backend
    id_types: tuple[ColumnType, ...] = ()
    """One for each id column."""

    @property
    def has_ids(self) -> bool:
        return bool(self.id_types)


@dataclass(frozen=True)
class Column:
    """A regressor: numbers, or indices into `labels`. NaN is missing."""

    values: Floats
    labels: tuple[str, ...] | None = None

    def relabelled(self, labels: Sequence[str]) -> Floats:
        """Indices into other labels; -1 for a label that is not among them."""
        index = {label: float(at) for at, label in enumerate(labels)}
        translation = np.array([*(index.get(label, -1.0) for label in self.labels or ()), np.nan])
        return translation[np.nan_to_num(self.values, nan=-1).astype(np.intp)]


def changing_attribute(column: str, series: str, one: Any, other: Any) -> DataError:
    return DataError(f"column {column!r} must be constant in a series, but {series} has {one!r} and {other!r}")


@dataclass(frozen=True)
class Rows:
    """Series `i` has the id `ids[i]` and the rows from `offsets[i]` to `offsets[i + 1]`."""

    source: Source
    clock: Clock
    ids: NDArray[Any]
    offsets: Integers
    y: Floats
    stamps: tuple[Integers, Codes] | None = None
    """The distinct ticks in order, and each row's index into them. Arrays have none: they count from 0."""
    regressors: dict[str, Column] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    attributes: dict[str, Attribute] = field(default_factory=dict)

    def id_columns(self, names: Sequence[str]) -> dict[str, Attribute]:
        return dict(zip(names, split_ids(self.ids, self.source.id_types), strict=False))

    def attribute(self, name: str, id_cols: Sequence[str]) -> Attribute:
        """Any other column that settings can name is one of the id's."""
        return self.attributes.get(name) or self.id_columns(id_cols).get(name) or Attribute(self.ids)

    @property
    def is_array(self) -> bool:
        return self.stamps is None

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def ticks(self) -> Integers:
        return self.stamps[0] if self.stamps else np.arange(self.lengths.max())

    @property
    def times(self) -> Codes:
        if self.stamps:
            return self.stamps[1]
        return (np.arange(len(self.y)) - np.repeat(self.offsets[:-1], self.lengths)).astype(np.uint32)

    @property
    def end(self) -> int | None:
        """The last tick; arrays have no common one."""
        return None if self.is_array else int(self.ticks[-1])

    @property
    def last_times(self) -> Codes:
        return self.times[self.offsets[1:] - 1]

    @property
    def series(self) -> Integers:
        """Each row's series."""
        return np.repeat(np.arange(len(self.ids)), self.lengths)

    def name(self, series: int) -> str:
        return f"series {self.ids[series : series + 1].tolist()[0]!r}" if self.source.has_ids else "the series"

    def _subset(self, series: Integers, lengths: Integers, rows: NDArray[Any], *, timed: bool) -> "Rows":
        stamps = None
        if timed:
            times = self.times[rows]
            if 16 * len(times) < len(self.ticks):  # sorting a few is quicker than counting among many
                used, codes = np.unique(times, return_inverse=True)
            else:
                used = np.bincount(times, minlength=len(self.ticks)) > 0
                codes = (np.cumsum(used) - 1).astype(np.uint32)[times]
            stamps = self.ticks[used], codes.astype(np.uint32, copy=False)
        regressors = {name: replace(column, values=column.values[rows]) for name, column in self.regressors.items()}
        attributes = {name: one.take(series) for name, one in self.attributes.items()}
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return replace(
            self,
            ids=self.ids[series],
            offsets=offsets,
            y=self.y[rows],
            stamps=stamps,
            regressors=regressors,
            attributes=attributes,
        )

    def take(self, series: Integers) -> "Rows":
        """These series, in this order."""
        lengths = self.lengths[series]
        rows = runs(self.offsets[series], lengths)
        return self._subset(series, lengths, rows, timed=not self.is_array)

    def where(self, keep: NDArray[np.bool_]) -> "Rows":
        """These rows, and the series that still have any."""
        lengths = np.bincount(self.series[keep], minlength=len(self.ids))
        return self._subset(np.flatnonzero(lengths), lengths[lengths > 0], keep, timed=True)

    def last_rows(self, series: Integers | None = None, count: int = 1) -> "Rows":
        """Up to `count` of each of these series, or of all."""
        series = np.arange(len(self.ids)) if series is None else series
        lengths = np.minimum(self.offsets[series + 1] - self.offsets[series], count)
        return self._subset(series, lengths, runs(self.offsets[series + 1] - lengths, lengths), timed=True)

    def latest(self) -> "Rows":
        """A series that has the last time."""
        if self.is_array:
            return self.take(np.array([np.argmax(self.lengths)]))
        return self.take(np.array([np.argmax(self.last_times)]))

    def pool(self) -> Integers:
        """The series that train the corrector: those with the lowest hashes of their ids, in that order."""
        hashes = _core.stable_hashes(self.ids.tolist())
        most = min(len(hashes), _core.POOL_SERIES)
        lowest = np.argpartition(hashes, most - 1)[:most]
        return lowest[np.argsort(hashes[lowest], kind="stable")]

    def find_series(self, ids: NDArray[Any]) -> Integers:
        """The index of each id; -1 if it is not here."""
        index = dict(zip(self.ids.tolist(), range(len(self.ids)), strict=True))
        return np.array([index.get(value, -1) for value in ids.tolist()], dtype=np.int64)

    def find(self, series: Integers, ticks: Integers) -> Integers:
        """The row of each of a table of ticks, which has a row for each of `series`; -1 if there is none."""
        own = self.ticks
        times = np.minimum(np.searchsorted(own, ticks), len(own) - 1)
        keys, wanted = self.series * len(own) + self.times, series[:, None] * len(own) + times
        rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where((keys[rows] == wanted) & (own[times] == ticks), rows, -1)

    def as_plain(self) -> "Rows":
        """The same rows, whose results need no frame library."""
        rows = self.where(np.ones(len(self.y), bool)) if self.is_array else self
        return replace(rows, source=replace(rows.source, backend="plain"))

    def on_clock(self, clock: Clock) -> "Rows":
        return replace(self, clock=clock, stamps=(clock.convert(self.ticks, self.clock), self.times))

    def joined(self, new: "Rows") -> "Rows":
        """These rows and the new ones, which replace any that they restate. Arrays are extended instead."""
        if (new.is_array, new.source.has_ids) != (self.is_array, self.source.has_ids):
            kind = "arrays" if self.is_array else f"a frame with{'' if self.source.has_ids else 'out'} an id column"
            raise DataError(f"the new data must be of the same form as the model's history: {kind}")
        if self.is_array:
            return self._extended(new)
        new, source = new.on_clock(self.clock), self.source
        added_ids = split_ids(new.ids, source.id_types)
        source = replace(source, id_types=tuple(column.type.including(column.values) for column in added_ids))
        same = self.ids.dtype.kind == new.ids.dtype.kind
        ids, id_ranks = rank_ids(np.concatenate([self.ids, new.ids], dtype=None if same else object), source.id_types)
        ticks, time_ranks = np.unique(np.concatenate([self.ticks, new.ticks]), return_inverse=True)
        series = np.concatenate([self.series, new.series + len(self.ids)]).astype(np.uint32)
        times = np.concatenate([self.times, new.times + np.uint32(len(self.ticks))])
        order, offsets, times, repeat = _core.sort_rows((series, id_ranks), (times, time_ranks.astype(np.uint32)), 1)

        def join(old: Floats, added: Floats) -> Floats:
            return np.concatenate([old, added])[slice(None) if order is None else order]

        regressors = {}
        for name, column in self.regressors.items():
            added = new.regressors[name]
            labels = None if column.labels is None else tuple(dict.fromkeys(column.labels + (added.labels or ())))
            values = added.values if labels is None else added.relabelled(labels)
            regressors[name] = Column(join(column.values, values), labels)
        rows = Rows(
            source,
            with_calendar(self.clock, ticks),
            ids,
            offsets,
            join(self.y, new.y),
            (ticks, times),
            regressors,
            self.ignored,
            self._joined_attributes(new, id_ranks),
        )
        if repeat is None:
            return rows
        return rows.where(np.append((np.diff(times) != 0) | (np.diff(rows.series) != 0), True))

    def _joined_attributes(self, new: "Rows", ranks: Codes) -> dict[str, Attribute]:
        """`ranks` gives the place of each of these series, and then of each new one."""
        joined = {}
        for name, attribute in self.attributes.items():
            values = np.full(ranks.max() + 1, None)
            values[ranks[: len(self.ids)]] = attribute.values
            added = new.attributes[name].values if name in new.attributes else np.empty(0)
            for series, (rank, value) in enumerate(zip(ranks[len(self.ids) :], added, strict=False)):
                if None not in (old := values[rank], value) and label(old) != label(value):
                    raise changing_attribute(name, new.name(series), old, value)
                values[rank] = value if old is None else old
            joined[name] = Attribute(values, attribute.type.including(added))
        return joined

    def _extended(self, new: "Rows") -> "Rows":
        if len(new.ids) < len(self.ids):
            raise DataError(f"update needs new values for each of the {len(self.ids)} series, got {len(new.ids)}")
        old_ends = np.pad(self.offsets, (0, len(new.ids) - len(self.ids)), mode="edge")
        y = np.insert(self.y, np.repeat(old_ends[1:], new.lengths), new.y)
        return replace(new, offsets=old_ends + new.offsets, y=y)
