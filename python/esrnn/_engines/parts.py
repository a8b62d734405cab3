"""What the engines of all clusters share: preparing the columns, and what a worker does with its whole series."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from esrnn._data.clock import NANOSECONDS
from esrnn._data.read import find_id_columns, open_table, read_frame
from esrnn._data.sampling import End
from esrnn._data.schema import Schema
from esrnn._engines.protocol import Part, Reduction
from esrnn.errors import DataError

BUCKET = "__esrnn_bucket__"
"""The column that sends a series' rows, and its rows of `X_df`, to one worker."""
FAN_IN = 8
"""The summaries that one task merges."""


def narrow(schema: Schema, names: Sequence[str], distinct_times: Callable[[], Any] | None) -> Schema:
    """The schema for parts that have only the columns that are read.

    What text times mean depends on them all, so the distinct ones are fetched and read together.
    """
    find_id_columns(names, schema)
    schema = replace(schema, unread=tuple(str(name) for name in names if name not in schema.columns))
    end = distinct_times and find_end(schema, distinct_times())
    return replace(schema, clock=end.clock) if isinstance(end, End) else schema


def future_columns(schema: Schema, names: Sequence[str], id_cols: Sequence[str]) -> list[str]:
    """Those of `X_df` that are read. It must have the data's id columns."""
    find_id_columns(names, schema, future=True)
    if absent := [name for name in id_cols if name not in names]:
        raise DataError(f"X_df has no column {absent[0]!r}")
    return [*id_cols, schema.time_col, *schema.regressors]


def merge(reduction: Reduction[Any, Any], *summaries: Any) -> Any:
    present = [summary for summary in summaries if summary is not None]
    return reduction.merge(present) if present else None


def summarise(reduction: Reduction[Any, Any], schema: Schema, frame: Any) -> Any:
    return merge(reduction, reduction.summarise(read_frame(frame, schema))) if len(frame) else None


def find_end(schema: Schema, frame: Any) -> End | None:
    if not len(frame):
        return None
    _, ticks, clock = open_table(frame, schema).times(schema.time_col)
    return End(int(np.max(ticks)), clock)


def latest(ends: Iterable[End | None]) -> End | None:
    return max(filter(None, ends), key=lambda end: end.tick * NANOSECONDS[end.clock.unit], default=None)


def apply(work: Callable[[Part], Any], schema: Schema, end: End | None, frame: Any, X_df: Any = None) -> Any:
    """`None` if the frame has no rows."""
    return work(Part(read_frame(frame, schema), X_df, end)) if len(frame) else None


def conclude(finish: Callable[[list[Any]], Any], summaries: Iterable[Any]) -> Any:
    present = [summary for summary in summaries if summary is not None]
    return finish(present) if present else None
