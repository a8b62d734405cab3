"""What the forecaster asks of an engine. An engine splits the data into parts that each hold whole series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

from esrnn._data.rows import Rows

Summary = TypeVar("Summary")
Result = TypeVar("Result")
Columns: TypeAlias = Mapping[str, Literal["time", "float", "int", "bool", "text"]]
"""The columns of a result, after its ids."""


@dataclass(frozen=True)
class Reduction(Generic[Summary, Result]):
    summarise: Callable[[Rows], Summary | None]
    merge: Callable[[list[Summary]], Summary]
    """Joins one summary or more. What it returns may travel between machines, so it is small."""
    finish: Callable[[Summary | None], Result]


class Engine(Protocol):
    @property
    def rows(self) -> Rows | None:
        """All the data, if it is in this process."""

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        """Runs each over all parts, now."""

    def map(self, work: Callable[[Rows, Any], Any], columns: Columns, X_df: Any = None) -> Any:
        """The frames that `work` makes of each part and its rows of `X_df`, as one. It may be lazy."""
