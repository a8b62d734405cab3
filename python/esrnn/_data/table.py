"""What reading asks of a table, and a plain one that needs no frame library."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers, as_floats
from esrnn._data.clock import Clock
from esrnn._data.ids import Codes, ColumnType
from esrnn._data.rows import Backend, Column


class Table(Protocol):
    """Ids and times are numbered first, so that slow work is done once for each value."""

    @property
    def backend(self) -> Backend: ...

    @property
    def names(self) -> list[str]: ...

    def __len__(self) -> int: ...

    def type(self, name: str) -> ColumnType: ...

    def ids(self, name: str) -> tuple[Codes, NDArray[Any]]:
        """A code for each row, and an id for each code. Several codes may have one id."""

    def labels(self, name: str) -> tuple[Integers, list[Any]]:
        """For each row, an index into the distinct values, or -1 for a null."""

    def times(self, name: str) -> tuple[Codes, Integers, Clock]:
        """A code for each row, a tick for each code, and the clock of the ticks."""

    def numbers(self, name: str) -> Floats: ...

    def regressor(self, name: str) -> Column: ...


@dataclass(frozen=True)
class Times:
    """A column of ticks, on the clock of its table."""

    ticks: Integers


@dataclass(frozen=True)
class Labels:
    """A column as indices into a few values, of which `None` is a null."""

    codes: NDArray[Any]
    names: list[Any]

    def expanded(self) -> NDArray[Any]:
        return np.fromiter(self.names, object, len(self.names)).take(self.codes)


PlainColumn: TypeAlias = NDArray[Any] | Times | Labels


def distinct_values(codes: NDArray[Any], values: list[Any]) -> tuple[Integers, list[Any]]:
    """As `Table.labels`, from codes whose values may repeat or be `None` or NaN."""
    numbers: dict[Any, int] = {}
    indices = [-1 if value is None or value != value else numbers.setdefault(value, len(numbers)) for value in values]
    return np.array(indices, np.int64)[codes], list(numbers)


def as_categories(indices: Integers, values: list[Any]) -> Column:
    labels, inverse = np.unique(np.array(list(map(str, values)), str), return_inverse=True)
    return Column(np.append(inverse, np.nan)[indices], tuple(labels.tolist()))


@dataclass(frozen=True)
class PlainTable:
    """Columns of NumPy arrays: what the command reads and writes, and results for arrays."""

    columns: Mapping[str, PlainColumn]
    clock: Clock = Clock("integer")
    backend: Backend = "plain"

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def __len__(self) -> int:
        first = next(iter(self.columns.values()))
        return len(first.ticks if isinstance(first, Times) else first.codes if isinstance(first, Labels) else first)

    def coded(self, name: str) -> Labels:
        column = self.columns[name]
        if isinstance(column, Labels):
            return column
        values, codes = np.unique(column.ticks if isinstance(column, Times) else column, return_inverse=True)
        return Labels(codes, values.tolist())

    def type(self, name: str) -> ColumnType:
        return ColumnType()

    def ids(self, name: str) -> tuple[Codes, NDArray[Any]]:
        column = self.coded(name)
        return column.codes.astype(np.uint32, copy=False), np.fromiter(column.names, object, len(column.names))

    def labels(self, name: str) -> tuple[Integers, list[Any]]:
        column = self.coded(name)
        return distinct_values(column.codes, column.names)

    def times(self, name: str) -> tuple[Codes, Integers, Clock]:
        column = self.columns[name]
        ticks = np.ascontiguousarray(column.ticks if isinstance(column, Times) else column, np.int64)
        codes, firsts = _core.factorize(ticks, None)
        return codes, ticks[firsts], self.clock

    def numbers(self, name: str) -> Floats:
        return as_floats(self.columns[name], 1)

    def regressor(self, name: str) -> Column:
        is_categorical = isinstance(self.columns[name], Labels)
        return as_categories(*self.labels(name)) if is_categorical else Column(self.numbers(name))

    def records(self) -> list[dict[str, Any]]:
        """For a small table. Times are text, unless they are integers, and a null is `None`."""

        def values(column: PlainColumn) -> list[Any]:
            if isinstance(column, Times):
                return [self.clock.show(tick) if self.clock.dated else tick for tick in column.ticks.tolist()]
            listed = (column.expanded() if isinstance(column, Labels) else column).tolist()
            return [value if value == value else None for value in listed]

        return [
            dict(zip(self.columns, row, strict=True)) for row in zip(*map(values, self.columns.values()), strict=True)
        ]
