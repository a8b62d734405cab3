"""The nodes of a hierarchy: which series each one sums, and what it is called."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, Integers
from esrnn._data.ids import Attribute, Codes, group
from esrnn._data.rows import Rows
from esrnn._data.write import Index
from esrnn.errors import DataError, DataTypeError
from esrnn.forecaster.prediction import History
from esrnn.forecaster.query import group_column
from esrnn.forecaster.settings import Settings

_MAX_NODES = 2**22
"""One process holds every node's history, even under Dask or Spark. At a hundred values each, this is over 10 GB."""


@dataclass(frozen=True)
class Nodes:
    """The sums, grouping by grouping. Results list them first, and then the members."""

    settings: Settings
    rows: Rows
    keys: dict[str, Attribute]
    """Each member's value in each column that names a node."""
    of_members: Codes
    """Members × groupings."""
    examples: list[Integers]
    """For each grouping, a member of each of its nodes."""

    @classmethod
    def of(cls, settings: Settings, rows: Rows) -> "Nodes":
        if rows.is_array:
            raise DataTypeError("a hierarchy groups by columns, so the data must be a frame")
        if not rows.source.has_ids:
            raise DataError(f"a hierarchy needs many series, but the data has no column {settings.id_cols[0]!r}")
        keys = rows.attributes | rows.id_columns(settings.id_cols)
        groupings, count = settings.hierarchy or (), len(rows.ids)
        ranks = {name: keys[name].ranks() for name in {name for grouping in groupings for name in grouping}}
        of_members = np.empty((count, len(groupings)), np.uint32)
        examples: list[Integers] = []
        for at, grouping in enumerate(groupings):
            codes, members = group([ranks[name] for name in grouping], count)
            of_members[:, at] = codes + sum(map(len, examples))
            examples.append(members)
            if sum(map(len, examples)) > _MAX_NODES:
                raise DataError(f"the hierarchy has over {_MAX_NODES:,} nodes; drop its finest groupings")
        return cls(settings, rows, {name: keys[name] for name in settings.key_columns}, of_members, examples)

    def __len__(self) -> int:
        return sum(map(len, self.examples))

    @cached_property
    def core(self) -> _core.Hierarchy:
        return _core.Hierarchy(self.of_members, len(self), self.settings.threads)

    @cached_property
    def index(self) -> Index:
        """Of the nodes, then the members."""
        settings, members = self.settings, [*self.examples, np.arange(len(self.of_members))]
        groupings, sizes = [*(settings.hierarchy or ()), settings.id_cols], list(map(len, members))
        names = np.array(["/".join(grouping) or "total" for grouping in groupings], object)
        columns = {group_column(settings): Attribute(np.repeat(names, sizes))}
        for name, key in self.keys.items():
            is_kept = np.repeat([name in grouping for grouping in groupings[:-1]] + [True], sizes)
            columns[name] = Attribute(
                np.where(is_kept, key.values[np.concatenate(members)].astype(object), np.array(None)), key.type
            )
        return Index(self.rows.source.backend, self.rows.clock, columns, nullable=True)

    def find(self, fewer: "Nodes") -> Integers:
        """The place in this index of each entry of that of some of the members."""
        members, nodes = self.rows.find_series(fewer.rows.ids), np.empty(len(fewer), np.int64)
        nodes[fewer.of_members] = self.of_members[members]
        return np.concatenate([nodes, len(self) + members])

    def count(self, weights: Floats) -> Floats:
        """Each node's plain sum of one number for each member, which may be infinite."""
        counted = np.bincount(self.of_members.ravel(), np.repeat(weights, self.of_members.shape[1]), len(self))
        return np.asarray(counted, float)

    def sum(self, table: Floats) -> Floats:
        """Each node's sum of its members' rows. NaN counts as zero."""
        return self.core.sum(table.reshape(len(table), -1))[0].reshape(-1, *table.shape[1:])

    def sum_history(self, history: History) -> History:
        """The nodes' rows, then the members'. A node has every time that a member has, and NaN counts as zero."""
        ticks, times = np.unique(history.ticks, return_inverse=True)
        parts = []
        for nodes in self.of_members.T:
            cells, inverse = np.unique(nodes[history.series].astype(np.int64) * len(ticks) + times, return_inverse=True)
            sums = [
                np.bincount(inverse, np.where(np.isfinite(column), column, 0.0)) for column in history.columns.values()
            ]
            parts.append([cells // len(ticks), ticks[cells % len(ticks)], *sums])
        parts.append([history.series + len(self), history.ticks, *history.columns.values()])
        series, ticks, *columns = map(np.concatenate, zip(*parts, strict=True))
        return History(series, ticks, dict(zip(history.columns, columns, strict=True)))


def with_nodes(settings: Settings, rows: Rows, history: History | None = None) -> tuple[Index, History]:
    """The series that results have, and their history, which by default has their values under an empty name."""
    history = history or History(rows.series, rows.ticks[rows.times], {"": rows.y})
    if not settings.hierarchy:
        return Index.of(rows, settings.id_cols), history
    nodes = Nodes.of(settings, rows)
    return nodes.index, nodes.sum_history(history)
