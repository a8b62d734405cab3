"""Data in memory is one part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from esrnn._data.rows import Rows
from esrnn._engines.protocol import Columns, Reduction, Result


@dataclass(frozen=True)
class LocalEngine:
    rows: Rows

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        return [reduction.finish(reduction.summarise(self.rows)) for reduction in reductions]

    def map(self, work: Callable[[Rows, Any], Any], columns: Columns, X_df: Any = None) -> Any:
        return work(self.rows, X_df)
