"""Frames, the command line, Dask and Spark."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import dask.dataframe as dd
import esrnn
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from pyspark.sql import SparkSession
from statsforecast import StatsForecast
from statsforecast.models import DynamicOptimizedTheta
from tables import duration, seconds, table
from timings.inputs import monthly

SPARK_OPTIONS = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}


def long(y):
    ids = np.array([f"item_{number:06}" for number in range(len(y))], dtype=object).repeat(y.shape[1])
    return pd.DataFrame(
        {"unique_id": ids, "ds": np.tile(pd.date_range("2010", periods=y.shape[1], freq="MS"), len(y)), "y": y.ravel()}
    )


def handling(y):
    """What `predict` takes on a frame, beyond what it takes on the same values as an array."""
    frame = long(y)
    model = esrnn.ESRNN(12).fit(frame)
    bare = seconds(lambda: model.predict(y))
    for order, rows in [("sorted", frame), ("shuffled", frame.sample(frac=1, random_state=0).reset_index(drop=True))]:
        forms = {"pandas": rows, "pandas, Arrow text": rows.astype({"unique_id": "string[pyarrow]"})}
        for name, data in (forms | {"polars": pl.from_pandas(rows), "PyArrow": pa.Table.from_pandas(rows)}).items():
            whole = seconds(lambda data=data: model.predict(data))
            yield name, order, duration(whole), duration(whole - bare), f"{1 - bare / whole:.0%}"


def interfaces(count, folder, spark):
    y = monthly(count, 100)
    frame, csv, parquet = long(y), Path(folder, "in.csv"), Path(folder, "in.parquet")
    polars, lazy = pl.from_pandas(frame), dd.from_pandas(frame, npartitions=4)
    dated = polars.with_columns(pl.col("ds").dt.date())
    dated.write_csv(csv), dated.write_parquet(parquet)
    command = [sys.executable, "-m", "esrnn", "forecast", "--horizon", "12", "-o", Path(folder, "out.csv")]
    peer = StatsForecast([DynamicOptimizedTheta(season_length=12)], freq="MS", n_jobs=-1 if count > 1 else 1)
    calls = [
        lambda: esrnn.forecast(y, 12, season_length=12),
        lambda: esrnn.forecast(frame, 12),
        lambda: esrnn.forecast(polars, 12),
        lambda: esrnn.forecast(lazy, 12).compute(),
        lambda: esrnn.forecast(spark.read.parquet(str(parquet)), 12).toArrow(),
        *(lambda path=path: subprocess.run([*command, path], check=True) for path in (csv, parquet)),
        lambda: peer.forecast(df=frame, h=12),
    ]
    return f"{count:,}", *(duration(seconds(call, 3 if count == 1 else 1)) for call in calls)


def run(_):
    headings = ["frame", "rows", "predict", "frame handling", "share"]
    table("10 million rows with 100,000 text ids, every core", headings, handling(monthly(100_000, 100)))
    headings = [
        "series of 100",
        "array",
        "pandas",
        "polars",
        "Dask",
        "Spark",
        "command, CSV",
        "command, Parquet",
        "statsforecast Theta",
    ]
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    session = SparkSession.builder.master("local[*]").config(map=SPARK_OPTIONS)
    with tempfile.TemporaryDirectory() as folder, session.getOrCreate() as spark:
        table(
            "Fit and predict by interface, every core",
            headings,
            (interfaces(count, folder, spark) for count in (1, 3000, 30_000)),
        )
