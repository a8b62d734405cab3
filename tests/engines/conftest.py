"""Each engine takes a pandas frame in shuffled parts, and gives back a result once its declared schema is checked."""

import os
import shutil
import sys

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster


class Local:
    def spread(self, frame, parts=5):
        return frame.sample(frac=1, random_state=0).reset_index(drop=True)

    def collect(self, result):
        return result


class Dask(Local):
    def spread(self, frame, parts=5):
        return dd.from_pandas(super().spread(frame), npartitions=parts)

    def collect(self, result):
        parts = [part.compute() for part in result.to_delayed()]
        for part in parts:
            assert part.dtypes.map(str).to_dict() == result.dtypes.map(str).to_dict()
        return pd.concat([part for part in parts if len(part)])


class Spark(Local):
    def __init__(self, session):
        self.session = session

    def spread(self, frame, parts=5):
        return self.session.createDataFrame(super().spread(frame)).repartition(parts)

    def collect(self, result):
        """Spark itself refuses a batch whose schema is not the declared one."""
        return result.toPandas()


@pytest.fixture(scope="module")
def local():
    return Local()


@pytest.fixture(scope="module")
def dask():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster):
        yield Dask()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java 17 or later; install it, as with `apt-get install default-jre-headless`")
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    options = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "9",
        "spark.sql.timestampType": "TIMESTAMP_NTZ",
        "spark.sql.session.timeZone": "Europe/Berlin",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[2]").config(map=options).getOrCreate() as session:
        yield Spark(session)


@pytest.fixture(params=["local", "dask", "spark"])
def engine(request):
    return request.getfixturevalue(request.param)
