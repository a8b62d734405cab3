"""A file as named columns, whose meaning is not settled yet."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from esrnn._core import Cells
from esrnn._data.table import Labels, Table
from esrnn.cli.files.spellings import is_clock, is_date
from esrnn.errors import DataError

Kind: TypeAlias = Literal["date", "clock", "number", "text"]


@dataclass(frozen=True)
class Text:
    """One column of some rows of cells."""

    cells: Cells
    index: int
    rows: tuple[int, int]

    @classmethod
    def of(cls, texts: list[str]) -> "Text":
        encoded = [text.encode() for text in texts]
        ends = np.cumsum([0, *map(len, encoded)])
        return cls(Cells.of_texts(np.frombuffer(b"".join(encoded), np.uint8), ends, 1), 0, (0, len(texts)))

    @cached_property
    def sample(self) -> list[str]:
        return self.cells.sample(self.index, self.rows)

    @cached_property
    def kind(self) -> Kind:
        """That of most cells, so that one bad cell is reported instead of changing the column's role."""
        if self.cells.holds_numbers(self.index, self.rows):
            return "number"
        if 2 * sum(map(is_clock, self.sample)) >= len(self.sample):
            return "clock"
        return "date" if 2 * sum(map(is_date, self.sample)) >= len(self.sample) else "text"

    def part(self, part: Literal["whole", "date", "clock"]) -> Labels:
        return Labels(*self.cells.distinct(self.index, self.rows, part))

    @cached_property
    def labels(self) -> Labels:
        whole = self.part("whole")
        return Labels(whole.codes, [name or None for name in whole.names])

    def cell(self, row: int) -> Any:
        return self.cells.get(self.rows[0] + row, self.index) or None


@dataclass(frozen=True)
class Typed:
    """A column whose file states its type."""

    table: Table
    name: str
    kind: Kind

    @cached_property
    def labels(self) -> Labels:
        indices, values = self.table.labels(self.name)
        return Labels((indices % (len(values) + 1)).astype(np.uint32), values + [None] * bool(indices.min() < 0))

    def cell(self, row: int) -> Any:
        return self.labels.names[self.labels.codes[row]]


@dataclass(frozen=True)
class Sheet:
    path: str
    columns: dict[str, Text | Typed]
    lines: NDArray[Any]
    """Where each row is in the file, from 1."""
    delimiter: str | None = None
    unnamed: frozenset[str] = field(default_factory=frozenset)
    """The columns whose names were made up."""

    @classmethod
    def of(
        cls, path: str, names: list[str], columns: list[Text | Typed], lines: NDArray[Any], delimiter: str | None = None
    ) -> "Sheet":
        made_up = {at: f"column {at + 1}" for at, name in enumerate(names) if not name}
        named = dict(zip((made_up.get(at, name) for at, name in enumerate(names)), columns, strict=True))
        if len(named) < len(names):
            raise DataError(f"{path} has two columns named {Counter(filter(None, names)).most_common(1)[0][0]!r}")
        if not lines.size:
            raise DataError(f"{path} has no rows of data")
        return cls(path, named, lines, delimiter, frozenset(made_up.values()))

    def __len__(self) -> int:
        return len(self.lines)

    def fault(self, name: str, row: int, problem: str) -> DataError:
        value = self.columns[name].cell(int(row))
        shown = "is empty" if value is None else f"holds {value!r:.60}"
        return DataError(f"{self.path}, row {self.lines[row]}: column {name!r} {shown}{problem}")

    def filled(self, name: str, problem: str) -> Labels:
        """The labels of a column that must have one in every row."""
        labels = self.columns[name].labels
        if None in labels.names:
            raise self.fault(name, int(np.argmax(labels.codes == labels.names.index(None))), problem)
        return labels
