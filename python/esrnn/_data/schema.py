"""Which columns of a frame are read."""

from dataclasses import dataclass

from esrnn._data.clock import Clock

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
    may_repeat: bool = False
    """Whether a series may have several rows at one time. They keep their order."""
    clock: Clock | None = None
    """That of times which are text or objects, if the rest of the data has settled it."""
    unread: tuple[str, ...] = ()
    """The data's other columns, if they were dropped on the way here."""

    @property
    def columns(self) -> tuple[str, ...]:
        marks = () if self.ignore is None else (self.ignore,)
        named = (*self.id_cols, self.time_col, self.target_col, *self.regressors, *self.attributes, *marks)
        return tuple(dict.fromkeys(named))
