"""What the forecaster asks of an engine. An engine splits the data into parts that each hold whole series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

from esrnn._data.rows import Rows
from esrnn._data.sampling import End

Summary = TypeVar("Summary")
Result = TypeVar("Result")
Columns: TypeAlias = Mapping[str, Literal["id", "nullable id", "time", "float", "int", "bool", "text"]]
"""The columns of a result. An id has the type that its column has in the data, and is left out if there is none."""


@dataclass(frozen=True)
class Reduction(Generic[Summary, Result]):
    summarise: Callable[[Rows], Summary | None]
    merge: Callable[[list[Summary]], Summary]
    """Joins one summary or more. What it returns may travel between machines, so it is small."""
    finish: Callable[[Summary | None], Result]


@dataclass(frozen=True)
class Part:
    rows: Rows
    X_df: Any = None
    """A frame with at least these series' future regressors, as far as they were given."""
    end: End | None = None
    """The last time of all parts, if there are others."""


class Engine(Protocol):
    @property
    def rows(self) -> Rows | None:
        """All the data, if it is in this process."""

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        """Runs each over all parts, now."""

    def map(self, work: Callable[[Part], Any], columns: Columns, X_df: Any = None) -> Any:
        """The frames that `work` makes of each part, as one. It may be lazy."""

    def gather(
        self,
        summarise: Callable[[Part], Summary],
        finish: Callable[[list[Summary]], Any],
        columns: Columns,
        X_df: Any = None,
    ) -> Any:
        """The frame that `finish` makes, in one place, of every part's summary. It may be lazy."""
