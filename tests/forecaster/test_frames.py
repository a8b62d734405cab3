import esrnn
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from esrnn import ESRNN
from esrnn.errors import DataError
from helpers import assert_same, long, sales, seasonal, split

FRAME = long(seasonal(4, 30))
EXPECTED = esrnn.forecast(FRAME, 3, level=[80, 95])


def test_columns_and_order():
    assert list(EXPECTED) == ["unique_id", "ds", "ESRNN", "ESRNN-lo-95", "ESRNN-lo-80", "ESRNN-hi-80", "ESRNN-hi-95"]
    assert EXPECTED.unique_id.tolist() == [f"s00{i}" for i in range(4) for _ in range(3)]
    names = {"id_col": "shop", "time_col": "month", "target_col": "sold"}
    model = ESRNN(3, alias="f", **names).fit(FRAME.set_axis(names.values(), axis=1).assign(note="x"))
    assert list(model.predict(quantiles=[0.1])) == ["shop", "month", "f", "f-ql0.1"]
    assert model.summary()["ignored_columns"] == ["note"]


def test_shuffled_rows_and_any_index():
    assert_same(esrnn.forecast(FRAME.sample(frac=1, random_state=0), 3, level=[80, 95]), EXPECTED)
    for index in ("unique_id", ["unique_id", "ds"]):
        assert_same(esrnn.forecast(FRAME.set_index(index), 3, level=[80, 95]), EXPECTED)
    staggered = long(seasonal(8, 10), range(10)).assign(ds=np.arange(80))
    assert_same(esrnn.forecast(staggered.sample(frac=1, random_state=0), 3), esrnn.forecast(staggered, 3))


def test_a_large_shuffled_frame_is_sorted_on_threads():
    frame = long(np.arange(600_000.0).reshape(-1, 3))
    forecast = ESRNN(1, season_length=1, corrector="none").fit(FRAME).predict(frame.sample(frac=1, random_state=0))
    assert forecast["ESRNN"].to_numpy() == pytest.approx(frame.groupby("unique_id").y.last().to_numpy())


IDS = ["ü", "b", "東", "a"]
PANDAS_IDS = [
    pd.Series([7, -2, 10**12, 3]),
    pd.Series([7, 2, 9, 3], dtype="UInt8"),
    pd.Series([0.5, 2, 9, 3]),
    pd.Series(IDS, dtype=object),
    pd.Series(IDS, dtype="string[python]"),
    pd.Series(IDS, dtype="string[pyarrow]"),
    pd.Series(pd.Categorical(IDS, ["unused", *IDS], ordered=True)),
]


@pytest.mark.parametrize("ids", PANDAS_IDS, ids=lambda ids: str(ids.dtype))
def test_pandas_ids_keep_their_dtype(ids, tmp_path):
    model = ESRNN(3).fit(FRAME.assign(unique_id=ids.repeat(30).reset_index(drop=True)))
    forecast = model.predict()
    pd.testing.assert_series_equal(
        forecast.unique_id, ids.sort_values().repeat(3), check_index=False, check_names=False
    )
    model.save(tmp_path / "model")
    assert_same(ESRNN.load(tmp_path / "model").predict(), forecast)


@pytest.mark.parametrize("id_type", [pl.String, pl.Categorical, pl.Enum(["x", *FRAME.unique_id.unique()]), pl.Int16])
@pytest.mark.parametrize("time_type", [pl.Date, pl.Datetime("ms"), pl.Datetime("ns", "UTC")])
@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_polars_and_pyarrow(id_type, time_type, library, tmp_path):
    frame = pl.from_pandas(FRAME).sample(fraction=1, shuffle=True, seed=0)
    ids = pl.col("unique_id").str.slice(1) if id_type == pl.Int16 else pl.col("unique_id")
    frame = frame.with_columns(ids.cast(id_type), pl.col("ds").cast(time_type))
    frame = frame if library == "polars" else pa.concat_tables([frame[:50].to_arrow(), frame[50:].to_arrow()])
    model = ESRNN(3, corrector="none").fit(frame)
    forecast = model.predict()
    assert type(forecast) is type(frame) is type(model.report())
    assert forecast.select(["unique_id", "ds"]).schema == frame.select(["unique_id", "ds"]).schema
    assert np.asarray(forecast["ESRNN"]) == pytest.approx(esrnn.forecast(FRAME, 3, corrector="none")["ESRNN"], rel=1e-5)
    model.save(tmp_path / "model")
    assert ESRNN.load(tmp_path / "model").predict().equals(forecast)


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda ds, unit=unit: ds.dt.as_unit(unit) for unit in ("s", "ms", "us", "ns")),
        lambda ds: ds.dt.date,
        lambda ds: ds.dt.to_period("M"),
        lambda ds: ds.astype("timestamp[us][pyarrow]"),
        lambda ds: (ds.dt.year * 12 + ds.dt.month).astype("int32"),
    ],
)
def test_times_keep_their_dtype(convert):
    forecast = esrnn.forecast(FRAME.assign(ds=convert(FRAME.ds)), 3, season_length=12, level=[80, 95])
    # Integer times have no calendar, so their values differ a little.
    tolerance = 0.02 if forecast.ds.dtype.kind == "i" else 0
    pd.testing.assert_frame_equal(forecast, EXPECTED.assign(ds=convert(EXPECTED.ds)), rtol=tolerance, atol=0)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m", "%Y-%m-%dT%H:%M:%S"])
def test_iso_text_becomes_dates(spelling):
    frame = FRAME.assign(ds=FRAME.ds.dt.strftime(spelling))
    assert esrnn.forecast(frame, 3).ds.tolist() == EXPECTED.ds.tolist()
    assert esrnn.forecast(pl.from_pandas(frame), 3)["ds"].cast(pl.Date).to_list() == EXPECTED.ds.dt.date.tolist()


def test_less_usual_arrow_types():
    pytest.importorskip("pyarrow", minversion="18")  # before that, nothing casts to a view
    schema = pa.schema({"unique_id": pa.string_view(), "ds": pa.date64(), "y": pa.int64()})
    table = pa.Table.from_pandas(FRAME.assign(y=FRAME.y.round().astype(int) * 2**50 + 1)).cast(schema)
    forecast = esrnn.forecast(table, 3)
    assert forecast.schema.types[:2] == schema.types[:2]
    assert forecast["ESRNN"].to_numpy() / 2**50 == pytest.approx(EXPECTED["ESRNN"], rel=0.02)


def test_periods_take_any_anchor():
    frame = FRAME.assign(ds=FRAME.ds.dt.to_period("M"))
    assert_same(esrnn.forecast(frame, 3, freq="ME"), esrnn.forecast(frame, 3))


def test_one_series_and_arrays():
    y = seasonal(1, 30)[0]
    frame = esrnn.forecast(long(y, range(30))[["ds", "y"]], 3, season_length=12)
    assert list(frame) == ["ds", "ESRNN"]
    for data in (y, y.tolist(), pd.Series(y), pl.Series(y)):
        result = esrnn.forecast(data, 3, season_length=12, level=[80])
        assert (result.mean.tolist(), result.status, result.lower[80].shape) == (frame["ESRNN"].tolist(), 300, (3,))
    assert esrnn.forecast([y, y[:9]], 3).mean.shape == esrnn.forecast(np.array([y, y]), 3).mean.shape == (2, 3)


@pytest.mark.parametrize("data", [seasonal(2), long(seasonal(2))])
def test_the_history_is_a_copy(data):
    model = ESRNN(3).fit(data)
    before = model.components()["ESRNN"].tolist()
    (data if isinstance(data, np.ndarray) else data.iloc)[:, -1] = 0.0
    assert model.components()["ESRNN"].tolist() == before


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.concat([FRAME, FRAME.iloc[[70, 35]]]), "duplicate rows for series 's001' at 2015-06-01"),
        (FRAME.assign(unique_id=FRAME.unique_id.mask(FRAME.index == 5)), "'unique_id' is null in row 5"),
        (FRAME.assign(ds=FRAME.ds.mask(FRAME.index == 7)), "'ds' is null in row 7"),
        (FRAME.assign(ds="03/04/2020"), "'ds' holds '03/04/2020'"),
        (FRAME.assign(y="many"), "'y' must hold numbers.*many"),
        (FRAME.drop(columns="y"), "no column 'y', which target_col="),
        (FRAME.rename(columns={"unique_id": "shop"}), "id_col="),
    ],
)
def test_bad_frames(library, frame, message):
    with pytest.raises(DataError, match=message):
        ESRNN(3).fit(library(frame))


def test_bad_future_regressors():
    train, test = split(sales(3, 40), 4)
    model = ESRNN(4, regressors=["price", "promo"]).fit(train)
    expected = model.predict(X_df=test)
    assert_same(model.predict(X_df=pl.from_pandas(sales(3, 40).sample(frac=1))), expected)
    for future, message in [
        (None, "X_df="),
        (test[test.ds != "2022-02-08"], "no row for series 's000' at 2022-02-08; future_frame"),
        (test.drop(columns="promo"), "no column 'promo'"),
        (test.assign(price=np.inf), "'price' is infinite"),
        (test.assign(price="low"), "'price' must be numeric"),
    ]:
        with pytest.raises(DataError, match=message):
            model.predict(X_df=future)
    with pytest.raises(DataError, match="regressors="):
        ESRNN(4).fit(train).predict(X_df=test)
