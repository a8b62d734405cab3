"""PySpark DataFrames. Rows are grouped into buckets of whole series, which workers get as Arrow tables."""

import pickle
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import functions, types
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type

from esrnn._data.frames import Frame
from esrnn._data.schema import Schema
from esrnn._engines import parts
from esrnn._engines.protocol import Columns, Part, Reduction, Result, Summary

_TYPES = {"float": types.DoubleType(), "int": types.LongType(), "bool": types.BooleanType(), "text": types.StringType()}
_ARROW_TYPES = {types.TimestampType(): pa.timestamp("us", "UTC")}
_TASK = "task"
_PARCELS = f"{_TASK} long, {parts.BUCKET} long, parcel binary"
"""Rows that each carry a pickled summary from one worker to the next."""


def _column(name: str) -> Any:
    """Spark would take a dot in a name for a field of a struct."""
    return functions.col("`" + name.replace("`", "``") + "`")


def _pack(task: int, bucket: int, work: Callable[[], Any]) -> Any:
    """An error travels as a result, so that the driver raises it as it is."""
    try:
        result = work()
    except (ValueError, TypeError) as error:
        result = error
    return pa.table({_TASK: [task], parts.BUCKET: [bucket], "parcel": [pickle.dumps(result)]})


def _unpack(parcels: Any) -> list[Any]:
    results = [
        pickle.loads(parcel.as_py())
        for parcel in parcels.sort_by([(_TASK, "ascending"), (parts.BUCKET, "ascending")])["parcel"]
    ]
    if errors := [result for result in results if isinstance(result, Exception)]:
        raise errors[0]
    return results


def _own_columns(table: Any, zone: str) -> Any:
    """Spark's timestamps are instants, which the session's zone makes local."""
    table = table.drop_columns([name for name in table.column_names if name == parts.BUCKET])
    fields = [
        field.with_type(pa.timestamp("us", zone)) if getattr(field.type, "tz", None) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields))


def _in_arrow(declared: Any) -> Any:
    fields = [(field.name, _ARROW_TYPES.get(field.dataType) or to_arrow_type(field.dataType)) for field in declared]
    return pa.schema(fields)


def _as_declared(declared: Any, frame: Any) -> Any:
    return declared.empty_table() if frame is None else frame.cast(declared)


class SparkEngine:
    """Its functions for workers must not refer to the engine, since a session cannot travel."""

    rows = None

    def __init__(self, data: Any, schema: Schema) -> None:
        self.session, self.types = data.sparkSession, {field.name: field.dataType for field in data.schema}
        self.opened = partial(_own_columns, zone=self.session.conf.get("spark.sql.session.timeZone"))
        is_text = isinstance(self.types.get(schema.time_col), types.StringType)
        distinct_times = (lambda: data.select(_column(schema.time_col)).distinct().toArrow()) if is_text else None
        self.schema = parts.narrow(schema, data.columns, distinct_times)
        self.data = data.select([_column(name) for name in schema.columns if name in self.types])
        self.id_cols = [name for name in schema.id_cols if name in self.types]
        self.buckets = int(self.session.conf.get("spark.sql.shuffle.partitions").replace("auto", "200"))

    def _grouped(self, data: Any) -> Any:
        """By bucket. Ids count as text, so that their type does not matter."""
        ids = [_column(name).cast("string") for name in self.id_cols] or [functions.lit("")]
        bucketed = data.withColumn(parts.BUCKET, functions.pmod(functions.xxhash64(*ids), functions.lit(self.buckets)))
        # Left to itself, Spark joins partitions that are small in bytes, however long their work takes.
        return bucketed.repartition(self.buckets, parts.BUCKET).groupBy(parts.BUCKET)

    def _future(self, X_df: Any) -> Any:
        if not hasattr(X_df, "sparkSession"):
            frame = Frame.open(X_df, self.schema, "X_df")
            table = frame.frame.select(parts.future_columns(self.schema, frame.names, self.id_cols)).to_arrow()
            return self.session.createDataFrame(*self._for_spark(table))
        return X_df.select(list(map(_column, parts.future_columns(self.schema, X_df.columns, self.id_cols))))

    def _for_spark(self, table: Any) -> tuple[Any, Any]:
        """A table and its Spark schema. Categories become their values, and times with no zone are as the data's."""
        plain = [
            field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
            for field in table.schema
        ]
        stays_naive = not isinstance(self.types[self.schema.time_col], types.TimestampType)
        return table.cast(pa.schema(plain)), from_arrow_schema(pa.schema(plain), prefer_timestamp_ntz=stays_naive)

    def reduce(self, reductions: Sequence[Reduction[Any, Result]]) -> list[Result]:
        schema, opened = self.schema, self.opened

        def summarise(table: Any) -> Any:
            bucket, frame = table[parts.BUCKET][0].as_py() // parts.FAN_IN, opened(table)
            works = (partial(parts.summarise, reduction, schema, frame) for reduction in reductions)
            return pa.concat_tables(_pack(task, bucket, work) for task, work in enumerate(works))

        def merge(parcels: Any, *, is_last: bool) -> Any:
            task, bucket = (parcels[name][0].as_py() for name in (_TASK, parts.BUCKET))

            def work() -> Any:
                merged = parts.merge(reductions[task], *_unpack(parcels))
                return reductions[task].finish(merged) if is_last else merged

            return _pack(task, bucket // parts.FAN_IN, work)

        parcels, count = self._grouped(self.data).applyInArrow(summarise, _PARCELS), self.buckets
        while (count := -(-count // parts.FAN_IN)) > 1:
            parcels = parcels.groupBy(_TASK, parts.BUCKET).applyInArrow(lambda own: merge(own, is_last=False), _PARCELS)
        last = parcels.repartition(len(reductions), _TASK).groupBy(_TASK)
        results = _unpack(last.applyInArrow(lambda own: merge(own, is_last=True), _PARCELS).toArrow())
        return results or [reduction.finish(None) for reduction in reductions]

    def _declared(self, columns: Columns) -> Any:
        time, clock = self.types[self.schema.time_col], self.schema.clock
        if clock:
            with_clock = types.TimestampType() if clock.zone else types.TimestampNTZType()
            time = types.DateType() if clock.kind == "date" else with_clock
        kinds = _TYPES | {"time": time}
        found = {name: kinds.get(kind, self.types.get(name)) for name, kind in columns.items()}
        return types.StructType([types.StructField(name, own) for name, own in found.items() if own is not None])

    def _applied(self, work: Callable[[Part], Any], wrap: Callable[[Any], Any], declared: Any, X_df: Any) -> Any:
        """What `wrap` makes of the work on each part."""
        name, opened = self.schema.time_col, self.opened
        times = self.data.select(_column(name)).dropna()
        last = times.distinct() if self.schema.clock else times.agg(functions.max(_column(name)).alias(name)).dropna()
        apply = partial(parts.apply, work, self.schema, parts.find_end(self.schema, opened(last.toArrow())))
        if X_df is None:
            return self._grouped(self.data).applyInArrow(lambda table: wrap(apply(opened(table))), declared)
        both = self._grouped(self.data).cogroup(self._grouped(self._future(X_df)))
        return both.applyInArrow(lambda table, future: wrap(apply(opened(table), opened(future))), declared)

    def map(self, work: Callable[[Part], Any], columns: Columns, X_df: Any = None) -> Any:
        declared = self._declared(columns)
        return self._applied(work, partial(_as_declared, _in_arrow(declared)), declared, X_df)

    def gather(
        self,
        summarise: Callable[[Part], Summary],
        finish: Callable[[list[Summary]], Any],
        columns: Columns,
        X_df: Any = None,
    ) -> Any:
        declared = self._declared(columns)
        conform = partial(_as_declared, _in_arrow(declared))
        parcels = self._applied(summarise, lambda summary: _pack(0, 0, lambda: summary), _PARCELS, X_df)
        return parcels.groupBy(_TASK).applyInArrow(lambda own: conform(parts.conclude(finish, _unpack(own))), declared)
