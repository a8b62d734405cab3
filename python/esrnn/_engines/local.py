"""Data in memory is one part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from esrnn._data.rows import Rows
from esrnn._engines.protocol import Columns, Part, Reduction, Result, Summary


@dataclass(frozen=True)
class LocalEngine:
    rows: Rows

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        return [reduction.finish(reduction.summarise(self.rows)) for reduction in reductions]

    def map(self, work: Callable[[Part], Any], columns: Columns, X_df: Any = None) -> Any:
        return work(Part(self.rows, X_df))

    def gather(
        self,
        summarise: Callable[[Part], Summary],
        finish: Callable[[list[Summary]], Any],
        columns: Columns,
        X_df: Any = None,
    ) -> Any:
        return finish([summarise(Part(self.rows, X_df))])
