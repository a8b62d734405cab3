"""Regressors as the columns of numbers that the core takes."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from esrnn._arrays import Floats, Integers
from esrnn._data.read import open_table, read_frame
from esrnn._data.rows import Rows
from esrnn._data.schema import Schema
from esrnn._spelling import argument, setting
from esrnn.errors import DataError, DataTypeError, UnknownCategoryWarning

Census: TypeAlias = dict[str, Counter[str] | None]
"""How often each category of each regressor occurs; `None` for a numeric one."""
Encoding: TypeAlias = dict[str, list[str] | None]
"""The categories of each regressor. The first, and commonest, is the baseline; each other has an effect."""


def census(rows: Rows) -> Census:
    counted: Census = dict.fromkeys(rows.regressors)
    for name, column in rows.regressors.items():
        if column.labels is not None:
            counts = np.bincount(column.values[~np.isnan(column.values)].astype(np.intp), minlength=len(column.labels))
            counted[name] = +Counter(dict(zip(column.labels, counts.tolist(), strict=True)))
    return counted


def choose_encoding(counted: Census) -> Encoding:
    def by_count(counts: Counter[str]) -> list[str]:
        return sorted(counts, key=lambda label: (-counts[label], label))

    return {name: None if counts is None else by_count(counts) for name, counts in counted.items()}


def merge_censuses(censuses: list[Census]) -> Census:
    merged: Census = {}
    for name in censuses[0]:
        counts = [count for counted in censuses if (count := counted[name]) is not None]
        merged[name] = sum(counts, Counter()) if counts else None
    return merged


def category_counts(encoding: Encoding) -> list[int]:
    """0 for a numeric regressor."""
    return [0 if labels is None else max(len(labels), 1) for labels in encoding.values()]


def check_kinds(rows: Rows, encoding: Encoding) -> None:
    for name, labels in encoding.items():
        column = rows.regressors[name]
        if (column.labels is None) != (labels is None) and not np.isnan(column.values).all():
            raise DataTypeError(
                f"regressor {name!r} must be {'numeric' if labels is None else 'categorical'}, as in fit"
            )
        if (infinite := np.flatnonzero(np.isinf(column.values))).size:
            series, time = int(rows.series[infinite[0]]), rows.ticks[rows.times[infinite[0]]]
            raise DataError(f"regressor {name!r} is infinite for {rows.name(series)} at {rows.clock.show(time)}")


def encode(rows: Rows, encoding: Encoding) -> Floats:
    """A row of numbers or categories' codes for each row; NaN where a regressor is missing."""
    check_kinds(rows, encoding)
    table = np.empty((len(rows.y), len(encoding)))
    for at, (name, labels) in enumerate(encoding.items()):
        column = rows.regressors[name]
        if labels is None:
            table[:, at] = column.values
            continue
        codes = column.relabelled(labels)
        table[:, at] = np.maximum(codes, 0)
        if (unknown := np.flatnonzero(codes < 0)).size and column.labels:
            label = column.labels[int(column.values[unknown[0]])]
            message = f"regressor {name!r} has the category {label!r}, which fit never saw; it is given no effect"
            warnings.warn(message, UnknownCategoryWarning, stacklevel=5)
    return table


def check_given(X_df: Any, encoding: Encoding) -> None:
    if X_df is None and encoding:
        raise DataError(
            f"the model has regressors {list(encoding)}, so it needs their future values as {setting('X_df')}"
        )
    if X_df is not None and not encoding:
        raise DataError("X_df was given, but the model has no regressors; name their columns with regressors=")


@dataclass(frozen=True)
class Future:
    """The regressors of each series at each of its future times, as series × steps × columns."""

    values: Floats
    lacking: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """The series that `X_df` lacks a row for."""
    cause: str = ""
    """What it lacks for the first of those."""


def read_future(X_df: Any, schema: Schema, encoding: Encoding, rows: Rows, ticks: Integers) -> Future:
    found, table = np.full(ticks.shape, -1), np.empty((0, len(encoding)))
    if len(open_table(X_df, schema, argument("X_df"))):
        future = read_frame(X_df, schema, future=True).on_clock(rows.clock)
        if rows.source.has_ids and not future.source.has_ids:
            raise DataError(f"{argument('X_df')} has no column {schema.id_cols[0]!r}")
        series = future.find_series(rows.ids) if rows.source.has_ids else np.zeros(1, np.int64)
        found, table = future.find(series, ticks), encode(future, encoding)
    lacking, cause = np.flatnonzero((found < 0).any(axis=1)), ""
    if lacking.size:
        time = rows.clock.show(ticks[lacking[0], np.argmin(found[lacking[0]])])
        cause = f"{argument('X_df')} has no row for {rows.name(lacking[0])} at {time}"
    return Future(np.vstack([table, np.full(len(encoding), np.nan)])[found], lacking, cause)
