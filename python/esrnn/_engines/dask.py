"""Dask DataFrames. Rows are shuffled so that each series lies in one partition, and never reach the client."""

import functools
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from esrnn import _core
from esrnn._data.frames import Frame
from esrnn._data.ids import label
from esrnn._data.schema import Schema
from esrnn._data.table import Times
from esrnn._data.write import Index, nullable_dtype, write
from esrnn._engines import parts
from esrnn._engines.protocol import Columns, Part, Reduction, Result, Summary

_DTYPES = {"float": float, "int": int, "bool": bool, "text": object}
_OWN_TYPES = {"dataframe.convert-string": False}
"""Dask would otherwise make text of every column of objects, such as dates."""


def _later(function: Callable[..., Any], *bound: Any) -> Any:
    """A task with its first arguments bound, so that Dask does not take them apart."""
    return dask.delayed(functools.partial(function, *bound), name=f"esrnn-{function.__name__.strip('_')}", pure=False)


def _finish(reduction: Reduction[Any, Any], summary: Any) -> Any:
    return reduction.finish(summary)


def _with_columns(data: Any, schema: Schema) -> Any:
    """With the ids and the time out of the index."""
    indexed = sorted({*schema.id_cols, schema.time_col} & set(data._meta.index.names) - set(data.columns))
    if not indexed:
        return data
    return data.map_partitions(
        pd.DataFrame.reset_index, indexed, meta=data._meta.reset_index(indexed), enforce_metadata=False
    )


def _categoricals(data: Any) -> dict[str, Any]:
    """The dtype of each categorical column; just "category" if Dask does not know its categories."""
    found = [name for name, dtype in data.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return {name: data.dtypes[name] if data[name].cat.known else "category" for name in found}


def _pack(frame: Any, schema: Schema, id_cols: list[str], buckets: int) -> Any:
    """A row for each bucket, with its rows pickled. A shuffle may change the dtypes of columns, but not of these."""
    table, keys = Frame.open(frame, schema, "the data"), np.zeros(len(frame), np.uint64)
    for name in id_cols if len(frame) else ():
        codes, ids = table.ids(name)
        keys = keys * np.uint64(31) + _core.stable_hashes(list(map(label, ids.tolist())))[codes]
    groups = frame.reset_index(drop=True).groupby((keys % np.uint64(buckets)).astype(np.int64))
    packed = {bucket: pickle.dumps(rows, pickle.HIGHEST_PROTOCOL) for bucket, rows in groups}
    return pd.DataFrame(
        {parts.BUCKET: np.fromiter(packed, np.int64), "rows": pd.Series(list(packed.values()), dtype=object)}
    )


def _unpack(empty: Any, categoricals: Mapping[str, Any], packed: Any) -> Any:
    """Pieces whose categories differ join as plain values, so the categories are put back."""
    pieces = [pickle.loads(rows) for rows in packed["rows"]]
    return pd.concat(pieces, ignore_index=True).astype(categoricals) if pieces else empty


def _as_declared(empty: Any, frame: Any) -> Any:
    """Categories that Dask does not know are each partition's own."""
    if frame is None:
        return dd.utils.strip_unknown_categories(empty)
    return frame.astype({name: dtype for name, dtype in empty.dtypes.items() if dtype.name != "category"})


class DaskEngine:
    rows = None

    def __init__(self, data: Any, schema: Schema) -> None:
        data = _with_columns(data, schema)
        times = data._meta.get(schema.time_col)
        are_objects = times is not None and times.dtype.kind in "OU" and not isinstance(times.dtype, pd.PeriodDtype)

        def distinct_times() -> Any:
            distinct = [_later(pd.DataFrame.drop_duplicates)(part) for part in data[[schema.time_col]].to_delayed()]
            return _later(pd.concat)(distinct).compute()

        self.schema = parts.narrow(schema, list(data.columns), distinct_times if are_objects else None)
        self.data = data[[name for name in schema.columns if name in data.columns]]
        self.id_cols = [name for name in schema.id_cols if name in data.columns]

    def _whole_series(self, data: Any) -> list[Any]:
        """Delayed frames. A series lies in the same one, whichever frame and dtype its id comes in."""
        count = self.data.npartitions if self.id_cols else 1
        meta = _pack(data._meta, self.schema, self.id_cols, count)
        with dask.config.set(_OWN_TYPES):
            packed = data.map_partitions(_pack, self.schema, self.id_cols, count, meta=meta, enforce_metadata=False)
            shuffled = packed.set_index(parts.BUCKET, divisions=list(range(count + 1))).to_delayed()
        return list(map(_later(_unpack, data._meta, _categoricals(data)), shuffled))

    def _futures(self, X_df: Any) -> list[Any]:
        if not isinstance(X_df, dd.DataFrame):
            with dask.config.set(_OWN_TYPES):
                frame = Frame.open(X_df, self.schema, "X_df").frame.to_pandas().reset_index(drop=True)
                X_df = dd.from_pandas(frame, npartitions=1)
        X_df = _with_columns(X_df, self.schema)
        return self._whole_series(X_df[parts.future_columns(self.schema, list(X_df.columns), self.id_cols)])

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        frames, results = self._whole_series(self.data), []
        for reduction in reductions:
            summaries = [_later(parts.summarise, reduction, self.schema)(frame) for frame in frames]
            while len(summaries) > 1:
                groups = (summaries[at : at + parts.FAN_IN] for at in range(0, len(summaries), parts.FAN_IN))
                summaries = [_later(parts.merge, reduction)(*group) for group in groups]
            results.append(_later(_finish, reduction)(summaries[0]))
        return list(dask.compute(*results))

    def _empty(self, columns: Columns) -> Any:
        """A frame of a result's columns."""
        meta, times = self.data._meta, self.data._meta[self.schema.time_col]
        if self.schema.clock:
            none = np.empty(0, np.int64)
            times = write(Index("pandas", self.schema.clock, {}), none, {"": Times(none)})[""]
        dtypes, built = _DTYPES | {"time": times.dtype}, {}
        for name, kind in columns.items():
            if kind in dtypes:
                built[name] = pd.Series(dtype=dtypes[kind])
            elif name in meta.columns:
                built[name] = pd.Series(dtype=meta[name].dtype if kind == "id" else nullable_dtype(meta[name].dtype))
        return pd.DataFrame(built)

    def _applied(self, work: Callable[[Part], Any], X_df: Any) -> list[Any]:
        times = self.data[[self.schema.time_col]].to_delayed()
        end = _later(parts.latest)([_later(parts.find_end, self.schema)(frame) for frame in times])
        frames = [self._whole_series(self.data), *([] if X_df is None else [self._futures(X_df)])]
        return [_later(parts.apply, work, self.schema)(end, *own) for own in zip(*frames, strict=True)]

    def _joined(self, frames: list[Any], columns: Columns) -> Any:
        empty = self._empty(columns)
        with dask.config.set(_OWN_TYPES):
            return dd.from_delayed(list(map(_later(_as_declared, empty), frames)), meta=empty, verify_meta=True)

    def map(self, work: Callable[[Part], Any], columns: Columns, X_df: Any = None) -> Any:
        return self._joined(self._applied(work, X_df), columns)

    def gather(
        self,
        summarise: Callable[[Part], Summary],
        finish: Callable[[list[Summary]], Any],
        columns: Columns,
        X_df: Any = None,
    ) -> Any:
        return self._joined([_later(parts.conclude, finish)(self._applied(summarise, X_df))], columns)
