"""Which columns of a frame are read."""

from dataclasses import dataclass

DEFAULT_ID = "unique_id"


@dataclass(frozen=True)
class Schema:
    id_cols: tuple[str, ...]
    time_col: str
    target_col: str
    regressors: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    """Columns that are constant in a series."""
    ignore: str | None = None
    """A boolean column that marks the values to take as missing."""
    threads: int | None = None
    """For sorting; `None` is every core."""
