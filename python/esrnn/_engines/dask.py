"""Dask DataFrames. Rows are shuffled so that each series lies in one partition, and never reach the client."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd

from esrnn._data.sampling import End
from esrnn._data.schema import Schema
from esrnn._data.write import nullable_dtype
from esrnn._engines import parts
from esrnn._engines.protocol import Columns, Part, Reduction, Result, Summary
from esrnn.errors import DataError

_FAN_IN = 8
_DTYPES = {"float": float, "int": int, "bool": bool, "text": object}


def _later(function: Callable[..., Any], *bound: Any) -> Any:
    """A task with its first arguments bound, so that Dask does not take them apart."""
    return dask.delayed(functools.partial(function, *bound), name=f"esrnn-{function.__name__.strip('_')}", pure=False)


def _finish(reduction: Reduction[Any, Any], summary: Any) -> Any:
    return reduction.finish(summary)


def _apply(work: Callable[[Part], Any], schema: Schema, empty: Any, frame: Any, end: End | None) -> Any:
    part = parts.open_part(schema, frame, end)
    return empty if part is None else work(part)


def _conclude(finish: Callable[[list[Any]], Any], empty: Any, summaries: list[Any]) -> Any:
    present = [summary for summary in summaries if summary is not None]
    return finish(present) if present else empty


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
            needed = [name for name in (*schema.id_cols, schema.time_col, *schema.regressors) if name in data.columns]
            if absent := [name for name in needed if name not in future.columns]:
                raise DataError(f"X_df has no column {absent[0]!r}")
            data = dd.concat(
                [data.assign(**{parts.IS_FUTURE: False}), future[needed].assign(**{parts.IS_FUTURE: True})]
            )
        whole = (
            data.shuffle(on=list(schema.id_cols))
            if set(schema.id_cols) <= set(data.columns)
            else data.repartition(npartitions=1)
        )
        return list(whole.to_delayed())

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        frames, results = self._parts(), []
        for reduction in reductions:
            summaries = [_later(parts.summarise, reduction, self.schema)(frame) for frame in frames]
            while len(summaries) > 1:
                groups = (summaries[at : at + _FAN_IN] for at in range(0, len(summaries), _FAN_IN))
                summaries = [_later(parts.merge, reduction)(*group) for group in groups]
            results.append(_later(_finish, reduction)(summaries[0]))
        return list(dask.compute(*results))

    def _empty(self, columns: Columns) -> Any:
        """A frame of a result's columns. Text times become dates."""
        meta, given = self.data._meta, self.data._meta[self.schema.time_col]
        dtypes = _DTYPES | {"time": "datetime64[ns]" if pd.api.types.is_string_dtype(given.dtype) else given.dtype}
        built = {}
        for name, kind in columns.items():
            if kind in dtypes:
                built[name] = pd.Series(dtype=dtypes[kind])
            elif name in meta.columns:
                built[name] = pd.Series(dtype=meta[name].dtype if kind == "id" else nullable_dtype(meta[name].dtype))
        return pd.DataFrame(built)

    def _applied(self, work: Callable[[Part], Any], empty: Any, X_df: Any) -> list[Any]:
        ends = [_later(parts.find_end, self.schema)(frame) for frame in self.data.to_delayed()]
        end = _later(parts.latest)(ends)
        return [_later(_apply, work, self.schema, empty)(frame, end) for frame in self._parts(X_df)]

    def map(self, work: Callable[[Part], Any], columns: Columns, X_df: Any = None) -> Any:
        empty = self._empty(columns)
        return dd.from_delayed(self._applied(work, empty, X_df), meta=empty, verify_meta=False)

    def gather(
        self,
        summarise: Callable[[Part], Summary],
        finish: Callable[[list[Summary]], Any],
        columns: Columns,
        X_df: Any = None,
    ) -> Any:
        empty = self._empty(columns)
        frame = _later(_conclude, finish, empty)(self._applied(summarise, None, X_df))
        return dd.from_delayed([frame], meta=empty, verify_meta=False)
