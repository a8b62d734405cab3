"""What tells series apart: their ids, of one column or several, and the columns that are constant in each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Integers
from esrnn.errors import DataTypeError

Codes: TypeAlias = NDArray[np.uint32]


@dataclass(frozen=True)
class ColumnType:
    dtype: Any = None
    """The library's own dtype object."""
    order: tuple[Any, ...] | None = None
    """The categories, if values sort by them."""

    def including(self, values: NDArray[Any]) -> "ColumnType":
        if self.order is None:
            return self
        added = (value for value in values.tolist() if value is not None)
        return replace(self, order=tuple(dict.fromkeys([*self.order, *added])))


def label(value: Any) -> str | None:
    """A value as text that does not depend on its column's type: a frame with nulls holds 3 as 3.0."""
    return None if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


@dataclass(frozen=True)
class Attribute:
    """A column that is constant in a series: a value for each series, or `None`."""

    values: NDArray[Any]
    type: ColumnType = ColumnType()

    def labels(self) -> list[str | None]:
        return list(map(label, self.values.tolist()))

    def take(self, series: NDArray[Any]) -> "Attribute":
        return replace(self, values=self.values[series])

    def ranks(self) -> Codes:
        """Each value's place among the distinct ones. `None` comes last."""
        if self.values.dtype != object and self.type.order is None:
            return np.unique(self.values, return_inverse=True)[1].astype(np.uint32)
        values, order = self.values.tolist(), self.type.order
        distinct = dict.fromkeys(values)
        distinct.pop(None, None)
        try:
            ordered = sorted(distinct) if order is None else [value for value in order if value in distinct]
        except TypeError:
            kinds = ", ".join(sorted({type(value).__name__ for value in distinct}))
            raise DataTypeError(f"the ids must be of one type that sorts, such as text; found {kinds}") from None
        places = dict(zip([*ordered, None], range(len(ordered) + 1), strict=True))
        return np.fromiter(map(places.__getitem__, values), np.uint32, len(values))


def combine(columns: Sequence[Codes], count: int, threads: int | None = 1) -> tuple[Codes, Codes]:
    """A code for each of `count` rows, the same where every column's is; and a row that has each code."""
    keys, size = np.zeros(count, np.int64), 1
    for codes in columns:
        if size * (width := int(codes.max()) + 1) >= 2**63:
            keys, size = _core.factorize(keys, threads)[0].astype(np.int64), count
        keys *= width
        keys += codes
        size *= width
    return _core.factorize(keys, threads)


def group(ranks: Sequence[Codes], count: int) -> tuple[Codes, Integers]:
    """As `combine`, with the codes in the sorted order of the columns' ranks."""
    codes, firsts = combine(ranks, count) if len(ranks) != 1 else (ranks[0], np.empty(ranks[0].max() + 1, np.uint32))
    if len(ranks) == 1:
        firsts[codes] = np.arange(count)
    if len(ranks) < 2:
        return codes, firsts.astype(np.int64)
    order = np.lexsort([column[firsts] for column in reversed(ranks)])
    return np.argsort(order).astype(np.uint32)[codes], firsts[order].astype(np.int64)


def split_ids(ids: NDArray[Any], types: Sequence[ColumnType]) -> list[Attribute]:
    """The id columns. With several, each id is a tuple."""
    if len(types) < 2:
        return [Attribute(ids, own) for own in types]
    columns = zip(*ids.tolist(), strict=True) if len(ids) else [()] * len(types)
    return [Attribute(np.fromiter(values, object, len(ids)), own) for values, own in zip(columns, types, strict=True)]


def join_ids(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len(columns) == 1:
        return columns[0]
    return np.fromiter(zip(*(column.tolist() for column in columns), strict=True), object, len(columns[0]))


def rank_ids(ids: NDArray[Any], types: Sequence[ColumnType]) -> tuple[NDArray[Any], Codes]:
    """The distinct ids in sorted order, and the rank of each given one."""
    ranks, firsts = group([column.ranks() for column in split_ids(ids, types)], len(ids))
    return ids[firsts], ranks
