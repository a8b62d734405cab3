import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from esrnn import ESRNN, _core
from esrnn.errors import NotFittedError
from helpers import cyclic, long, sales, split


@pytest.fixture(scope="module", autouse=True)
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster):
        yield


def scattered(frame, partitions=5):
    return dd.from_pandas(frame.sample(frac=1, random_state=0).reset_index(drop=True), npartitions=partitions)


def assert_collects_to(lazy, expected):
    assert isinstance(lazy, dd.DataFrame)
    keys = [name for name in ("unique_id", "cutoff", "ds") if name in expected]
    collected = lazy.compute().sort_values(keys).reset_index(drop=True)
    pd.testing.assert_frame_equal(collected, expected, check_exact=True, check_dtype=False)


def test_more_series_than_the_pool_give_the_same_bits():
    frame = long(cyclic(_core.POOL_SERIES + 400, 14))
    plain, data = ESRNN(3, effort=0.05).fit(frame), scattered(frame, 11)
    model = ESRNN(3, effort=0.05).fit(data)
    assert model.summary() == plain.summary()
    assert_collects_to(model.predict(data, level=[80]), plain.predict(level=[80]))
    assert_collects_to(model.report(), plain.report())
    with pytest.raises(NotFittedError, match="no history"):
        model.predict()


def test_regressors_and_backtests():
    frame = sales(7, 50).assign(kind=lambda frame: np.where(frame.promo, "on", "off"))
    (train, test), model = split(frame, 4), ESRNN(4, regressors=["price", "kind"])
    expected = model.fit(train).predict(X_df=test)
    for future in (test, scattered(test, 2)):
        assert_collects_to(model.fit(scattered(train, 9)).predict(scattered(train, 9), X_df=future), expected)
    for refit in (True, False):
        options = {"n_windows": 2, "level": [80], "refit": refit}
        assert_collects_to(
            model.cross_validation(scattered(frame), **options), model.cross_validation(frame, **options)
        )


def test_zeros_are_padded_to_the_end_of_the_whole_frame():
    frame = long(np.random.default_rng(0).poisson(0.5, (9, 40)), range(40))
    sold, model = frame[frame.y > 0], ESRNN(3, gaps="zero")
    expected = model.fit(sold).predict()
    assert_collects_to(model.fit(scattered(sold)).predict(scattered(sold)), expected)
    assert_collects_to(model.cross_validation(scattered(sold)), model.cross_validation(sold))
