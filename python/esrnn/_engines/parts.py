"""What a worker does with its frame of whole series, on any cluster."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from esrnn._data.clock import NANOSECONDS
from esrnn._data.columns import read_times
from esrnn._data.read import open_frame, read_frame
from esrnn._data.sampling import End
from esrnn._data.schema import Schema
from esrnn._engines.protocol import Part, Reduction

IS_FUTURE = "__esrnn_future__"
"""The column that marks the rows of `X_df`, which travel with those of their series."""


def merge(reduction: Reduction[Any, Any], *summaries: Any) -> Any:
    present = [summary for summary in summaries if summary is not None]
    return reduction.merge(present) if present else None


def summarise(reduction: Reduction[Any, Any], schema: Schema, frame: Any) -> Any:
    return merge(reduction, reduction.summarise(read_frame(frame, schema))) if len(frame) else None


def find_end(schema: Schema, frame: Any) -> End | None:
    if not len(frame):
        return None
    _, ticks, clock = read_times(open_frame(frame, schema).get_column(schema.time_col), schema.threads)
    return End(int(np.max(ticks)), clock)


def latest(ends: Iterable[End | None]) -> End | None:
    return max(filter(None, ends), key=lambda end: end.tick * NANOSECONDS[end.clock.unit], default=None)


def open_part(schema: Schema, frame: Any, end: End | None) -> Part | None:
    """`None` if the frame has no history."""
    frame, X_df = open_frame(frame, schema), None
    if IS_FUTURE in frame.columns:
        frame, X_df = frame.filter(~frame[IS_FUTURE]).drop(IS_FUTURE), frame.filter(frame[IS_FUTURE]).to_native()
    return Part(read_frame(frame.to_native(), schema), X_df, end) if len(frame) else None
