"""Where the rows are and the work runs: in this process, or on a cluster."""

import sys
from typing import Any

from esrnn._data.read import read
from esrnn._data.schema import Schema
from esrnn._engines.local import LocalEngine
from esrnn._engines.protocol import Engine


def open_engine(data: Any, schema: Schema, *, keep: bool = False, adds: bool = False) -> Engine:
    """The engine for this kind of data. The options are those of `read`, for data in memory."""
    if "dask.dataframe" in sys.modules and isinstance(data, sys.modules["dask.dataframe"].DataFrame):
        from esrnn._engines.dask import DaskEngine

        return DaskEngine(data, schema)
    if "pyspark.sql" in sys.modules and isinstance(data, sys.modules["pyspark.sql"].DataFrame):
        from esrnn._engines.spark import SparkEngine

        return SparkEngine(data, schema)
    return LocalEngine(read(data, schema, keep=keep, adds=adds))
