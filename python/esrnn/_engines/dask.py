"""Dask DataFrames. Rows are shuffled so that each series lies in one partition, and never reach the client."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd

from esrnn._data.read import read_frame
from esrnn._data.rows import Rows
from esrnn._data.schema import Schema
from esrnn._engines.protocol import Columns, Reduction, Result
from esrnn.errors import DataError

_FAN_IN = 8
_IS_FUTURE = "__esrnn_future__"
_DTYPES = {"float": float, "int": int, "bool": bool, "text": object}


def _later(function: Callable[..., Any], *bound: Any) -> Any:
    """A task with its first arguments bound, so that Dask does not take them apart."""
    return dask.delayed(functools.partial(function, *bound), name=f"esrnn-{function.__name__.strip('_')}", pure=False)


def _merge(reduction: Reduction[Any, Any], *summaries: Any) -> Any:
    present = [summary for summary in summaries if summary is not None]
    return reduction.merge(present) if present else None


def _summarise(reduction: Reduction[Any, Any], schema: Schema, part: Any) -> Any:
    return _merge(reduction, reduction.summarise(read_frame(part, schema))) if len(part) else None


def _finish(reduction: Reduction[Any, Any], summary: Any) -> Any:
    return reduction.finish(summary)


def _apply(work: Callable[[Rows, Any], Any], schema: Schema, empty: Any, part: Any) -> Any:
    history, X_df = (part[~part[_IS_FUTURE]], part[part[_IS_FUTURE]]) if _IS_FUTURE in part.columns else (part, None)
    if not len(history):
        return empty
    rows = read_frame(history, schema)
    if X_df is not None and not len(X_df):
        raise DataError(f"X_df has no rows for {rows.name(0)}")
    return work(rows, X_df)


@dataclass(frozen=True)
class DaskEngine:
    data: Any
    schema: Schema
    rows = None

    def _parts(self, X_df: Any = None) -> list[Any]:
        """Delayed frames that each hold whole series, with their rows of `X_df` marked."""
        data, schema = self.data, self.schema
        if X_df is not None:
            future = X_df if isinstance(X_df, dd.DataFrame) else dd.from_pandas(X_df, npartitions=1)
            needed = [name for name in (schema.id_col, schema.time_col, *schema.regressors) if name in data.columns]
            if absent := [name for name in needed if name not in future.columns]:
                raise DataError(f"X_df has no column {absent[0]!r}")
            data = dd.concat([data.assign(**{_IS_FUTURE: False}), future[needed].assign(**{_IS_FUTURE: True})])
        whole = data.shuffle(on=schema.id_col) if schema.id_col in data.columns else data.repartition(npartitions=1)
        return list(whole.to_delayed())

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        parts, results = self._parts(), []
        for reduction in reductions:
            summaries = [_later(_summarise, reduction, self.schema)(part) for part in parts]
            while len(summaries) > 1:
                groups = (summaries[at : at + _FAN_IN] for at in range(0, len(summaries), _FAN_IN))
                summaries = [_later(_merge, reduction)(*group) for group in groups]
            results.append(_later(_finish, reduction)(summaries[0]))
        return list(dask.compute(*results))

    def _empty(self, columns: Columns) -> Any:
        """A frame of a result's columns. Text times become dates."""
        meta, id_col = self.data._meta, self.schema.id_col
        given = meta[self.schema.time_col]
        time = pd.Series(dtype="datetime64[ns]") if pd.api.types.is_string_dtype(given.dtype) else given
        built = {id_col: meta[id_col]} if id_col in meta.columns else {}
        built |= {name: time if kind == "time" else pd.Series(dtype=_DTYPES[kind]) for name, kind in columns.items()}
        return pd.DataFrame({name: column.reset_index(drop=True) for name, column in built.items()})

    def map(self, work: Callable[[Rows, Any], Any], columns: Columns, X_df: Any = None) -> Any:
        empty = self._empty(columns)
        frames = [_later(_apply, work, self.schema, empty)(part) for part in self._parts(X_df)]
        return dd.from_delayed(frames, meta=empty, verify_meta=False)
