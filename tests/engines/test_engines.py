"""Every engine gives the bits that one pandas frame does."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from esrnn import ESRNN, _core
from esrnn.errors import DataError, NotFittedError
from helpers import cyclic, long, sales, seasonal, shops, split

KEYS = ("group", "region", "store", "item", "unique_id", "sample", "cutoff", "ds")


def assert_collects_to(engine, result, expected):
    def in_order(frame):
        keys = [name for name in KEYS if name in frame]
        frame = frame.astype({name: "Float64" for name in keys if name == "store"})
        frame = frame.astype({name: "string" for name in frame if frame[name].dtype.kind == "O"})
        return frame.sort_values(keys).reset_index(drop=True)

    pd.testing.assert_frame_equal(
        in_order(engine.collect(result)), in_order(expected), check_exact=True, check_dtype=False
    )


def test_more_series_than_the_pool(engine):
    frame = long(cyclic(_core.POOL_SERIES + 400, 14)).assign(other=0)
    plain, data = ESRNN(3, effort=0.05).fit(frame), engine.spread(frame, 11)
    model = ESRNN(3, effort=0.05).fit(data)
    assert model.summary() == plain.summary()
    assert_collects_to(engine, model.predict(data, level=[80]), plain.predict(level=[80]))
    assert_collects_to(engine, model.report(), plain.report())


def test_regressors_totals_paths_and_backtests(engine):
    frame = sales(7, 50).assign(kind=lambda frame: np.where(frame.promo, "on", "off"))
    (train, test), options = split(frame, 4), {"n_windows": 2, "level": [80]}
    data, settings = engine.spread(train), {"regressors": ["price", "kind"], "effort": 0.2}
    plain, model = ESRNN(4, **settings).fit(train), ESRNN(4, **settings).fit(data)
    for future in (pl.from_pandas(test), engine.spread(test, 2)):
        assert_collects_to(engine, model.predict(data, X_df=future), plain.predict(X_df=test))
    assert_collects_to(engine, model.future_frame(data), plain.future_frame())
    assert_collects_to(engine, model.sample(3, data, X_df=test), plain.sample(3, X_df=test))
    assert_collects_to(
        engine, model.predict_total(2, data, X_df=test, level=[90]), plain.predict_total(2, X_df=test, level=[90])
    )
    assert_collects_to(engine, model.cross_validation(data, **options), plain.cross_validation(train, **options))


def test_a_hierarchy_with_holidays_and_static_columns(engine):
    frame = shops(70).assign(country=lambda frame: np.where(frame.store < 3, "DE", "US"))
    frame = frame[(frame.store != 4) | (frame.ds < "2023-03-10")]
    settings = {"id_col": ["store", "item"], "static": ["region"], "holidays": "country", "corrector": "pretrained"}
    model, data = ESRNN(5, hierarchy=[[], ["region"], ["store"]], **settings), engine.spread(frame)
    expected = model.fit(frame).predict(level=[80]), model.cross_validation(frame)
    assert_collects_to(engine, model.fit(data).predict(data, level=[80]), expected[0])
    assert_collects_to(engine, model.cross_validation(data), expected[1])


def test_zeros_are_padded_to_the_end_of_the_whole_frame(engine):
    frame = long(np.random.default_rng(0).poisson(0.5, (9, 40)), range(40))
    sold, model = frame[frame.y > 0], ESRNN(3, gaps="zero", corrector="pretrained")
    assert_collects_to(engine, model.fit(sold[sold.ds < 30]).predict(engine.spread(sold)), model.predict(sold))


def test_text_times_whose_offset_changes(engine):
    frame = long(seasonal(6, 200, 24), pd.date_range("2024-03-25", periods=200, freq="h", tz="Europe/Berlin"))
    frame = frame[(frame.unique_id < "s002") | (frame.ds < "2024-03-30")]  # so some parts have one offset
    data, model = engine.spread(frame.astype({"ds": str})), ESRNN(3, corrector="pretrained")
    expected, result = model.fit(frame).predict(), engine.collect(model.fit(data).predict(data))
    times = result.ds if result.ds.dt.tz else result.ds.dt.tz_localize("Europe/Berlin")
    assert sorted(zip(times, result.ESRNN, strict=True)) == sorted(zip(expected.ds, expected.ESRNN, strict=True))


def test_one_series_and_refusals(engine):
    frame, model = long(seasonal(1, 30)).drop(columns="unique_id"), ESRNN(2, corrector="pretrained")
    assert_collects_to(engine, model.fit(engine.spread(frame)).predict(engine.spread(frame)), model.predict(frame))
    with pytest.raises(DataError, match="duplicate rows"):
        model.fit(engine.spread(pd.concat([frame, frame[:1]])))
    with pytest.raises(DataError, match="no column 'y'"):
        model.fit(engine.spread(frame.rename(columns={"y": "sales"})))


@pytest.mark.parametrize("is_known", [True, False])
def test_dask_keeps_categories(dask, is_known):
    frame = sales(6, 40).assign(code=lambda frame: 7 * frame.promo + 2 * (frame.index % 2))
    train, test = split(frame, 3)
    kinds = dict.fromkeys(["unique_id", "code"], "category")
    data = dask.spread(train.astype(kinds)) if is_known else dask.spread(train).astype(kinds)
    model = ESRNN(3, regressors=["code"], corrector="pretrained")
    future = test.astype({"code": "category"})
    expected = model.fit(train.astype(kinds)).predict(X_df=future)
    for given in (future, pl.from_pandas(test.astype({"code": str}))):
        assert_collects_to(dask, model.fit(data).predict(data, X_df=given), expected)
    with pytest.raises(NotFittedError, match="no history"):
        model.predict(X_df=future)


@pytest.mark.parametrize("index", ["unique_id", "ds"])
def test_dask_with_a_key_in_the_index_writes_parquet(dask, index, tmp_path):
    frame, model = long(seasonal(4, 30)), ESRNN(2, corrector="pretrained")
    data = dd.from_pandas(frame.set_index(index), npartitions=7)
    model.fit(data).predict(data).to_parquet(tmp_path, write_index=False)
    assert_collects_to(dask, dd.read_parquet(tmp_path), model.predict(frame))
