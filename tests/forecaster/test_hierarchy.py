import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from esrnn import ESRNN, evaluate
from esrnn.errors import DataError, SkippedSeriesWarning
from helpers import assert_same, shops

FRAME = shops()
GROUPINGS = [[], ["region"], ["store"], ["item"], ["region", "item"]]
SETTINGS = {"id_col": ["store", "item"], "static": ["region"], "corrector": "pretrained"}


@pytest.fixture(scope="module")
def model():
    return ESRNN(7, hierarchy=GROUPINGS, regressors=["price"], **SETTINGS).fit(FRAME)


def assert_adds_up(result, column="ESRNN", by=("ds",)):
    bottom = result[result.group == "store/item"]
    assert len(bottom)
    for grouping in GROUPINGS:
        nodes = result[result.group == ("/".join(grouping) or "total")].set_index([*grouping, *by])[column]
        sums = bottom.groupby([*grouping, *by])[column].sum()
        np.testing.assert_allclose(nodes.sort_index(), sums, rtol=1e-9, atol=1e-9)


def test_every_node_has_its_rows_and_points_add_up(model):
    result = model.predict(X_df=model.future_frame().assign(price=4.0), level=[80])
    assert list(result) == ["group", "region", "store", "item", "ds", "ESRNN", "ESRNN-lo-80", "ESRNN-hi-80"]
    sizes = {"total": 1, "region": 2, "store": 4, "item": 3, "region/item": 6, "store/item": 12}
    assert (result.group.value_counts() // 7).to_dict() == sizes
    assert result[result.group == "total"][["region", "store", "item"]].isna().all(axis=None)
    assert_adds_up(result)
    assert (result["ESRNN-lo-80"] <= result.ESRNN).all() and (result["ESRNN-hi-80"] >= result.ESRNN).all()
    widths = (result["ESRNN-hi-80"] - result["ESRNN-lo-80"]).groupby(result.group).sum()
    assert widths["total"] < 0.7 * widths["store/item"]


def test_every_level_moves_with_the_price(model):
    cheap, dear = (model.predict(X_df=model.future_frame().assign(price=price)) for price in (3.6, 4.4))
    assert (dear.ESRNN < cheap.ESRNN).all()
    assert dear.ESRNN[:7].sum() / cheap.ESRNN[:7].sum() == pytest.approx((4.4 / 3.6) ** -1.5, rel=0.05)


def test_paths_totals_and_components_add_up(model):
    plan = model.future_frame().assign(price=4.0)
    points, paths = model.predict(X_df=plan, level=[80]), model.sample(400, X_df=plan)
    assert_adds_up(paths, by=("sample", "ds"))
    assert (paths.ESRNN.round() == paths.ESRNN).all() and (paths.ESRNN >= 0).all()
    drawn = paths[paths.group == "total"].groupby("ds").ESRNN.quantile([0.1, 0.9]).to_numpy().reshape(7, 2)
    np.testing.assert_allclose(drawn, points[["ESRNN-lo-80", "ESRNN-hi-80"]][:7], rtol=0.03)
    totals = model.predict_total(7, X_df=plan, quantiles=[0.95])
    assert_adds_up(totals)
    np.testing.assert_allclose(totals.ESRNN, points.ESRNN.to_numpy().reshape(-1, 7).sum(axis=1))
    parts = model.components(X_df=plan, detail=True, history=True)
    assert_adds_up(parts, "price")
    np.testing.assert_allclose(parts.iloc[:, 6:].sum(axis=1), parts.ESRNN, atol=1e-6)


def test_zero_late_and_stopped_series_are_ordinary_members():
    frame = FRAME.assign(y=FRAME.y.where((FRAME.store != 1) | (FRAME.item != "jam"), 0.0))
    frame = frame[~((frame.store == 2) & (frame.ds < "2023-05-20")) & ~((frame.store == 3) & (frame.ds > "2023-03"))]
    result = ESRNN(7, hierarchy=GROUPINGS, gaps="missing", **SETTINGS).fit(frame).predict()
    assert_adds_up(result)
    assert (result.ESRNN >= 0).all() and result.ds.nunique() == 7
    assert (result.query("store == 1 and item == 'jam'").ESRNN == 0).all()
    recent = frame[frame.ds > "2023-05-24"].y.sum()
    assert result.ESRNN[:7].sum() == pytest.approx(recent, rel=0.2)


def test_a_refused_member_is_null_and_the_rest_add_up():
    frame = FRAME.assign(y=FRAME.y.where(FRAME.index != 3, np.inf))
    with pytest.warns(SkippedSeriesWarning, match="jam"):
        result = ESRNN(7, hierarchy=GROUPINGS, **SETTINGS).fit(frame).predict()
    assert result.ESRNN.isna().sum() == 7
    assert_adds_up(result)


def test_backtests_hold_every_node_and_are_scored_by_grouping():
    backtest = ESRNN(7, hierarchy=GROUPINGS, **SETTINGS).cross_validation(FRAME, n_windows=2, level=[80])
    assert_adds_up(backtest)
    assert_adds_up(backtest, "y")
    scores = evaluate(backtest, FRAME).set_index("group")
    assert scores.n.to_dict() == (backtest.group.value_counts()).to_dict()
    assert scores.wape["total"] < scores.wape["store/item"]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_libraries_and_a_saved_model_give_the_same(convert, tmp_path):
    model = ESRNN(7, hierarchy=GROUPINGS, **SETTINGS)
    expected = model.fit(FRAME).predict()
    model.fit(convert(FRAME)).save(tmp_path / "model")
    result = pl.DataFrame(ESRNN.load(tmp_path / "model").predict())
    assert result.schema["store"] == pl.Int64
    assert result["ESRNN"].to_list() == expected.ESRNN.tolist()
    assert result["item"].null_count() == expected.item.isna().sum()


def test_several_id_columns_keep_their_types_through_update_and_save(tmp_path):
    frame = FRAME.astype({"store": "int16", "item": pd.CategoricalDtype(["tea", "oil", "jam"], ordered=True)})
    model = ESRNN(3, **SETTINGS).fit(frame[frame.ds < "2023-05"]).update(frame[frame.ds >= "2023-05"])
    model.save(tmp_path / "model")
    result = ESRNN.load(tmp_path / "model").predict()
    assert_same(result, model.predict(frame.sample(frac=1, random_state=0)))
    assert result.dtypes[:2].tolist() == frame.dtypes[:2].tolist()
    assert result.item[:9:3].tolist() == ["tea", "oil", "jam"]


def test_refusals_name_their_cause():
    moved = FRAME.assign(region=FRAME.region.where(FRAME.index != 200, "south"))
    with pytest.raises(DataError, match=r"region.*oil|oil.*region"):
        ESRNN(7, hierarchy=GROUPINGS, **SETTINGS).fit(moved)
    with pytest.raises(ValueError, match="medians"):
        ESRNN(7, hierarchy=GROUPINGS, point="median", **SETTINGS)
    with pytest.raises(ValueError, match="country"):
        ESRNN(7, hierarchy=[["country"]], **SETTINGS).fit(FRAME)
    with pytest.raises(ValueError, match="'XX'"):
        ESRNN(7, holidays="XX", **SETTINGS).fit(FRAME)


def test_too_many_nodes_are_refused_before_training():
    columns = list("abcdefg")
    groupings = [list(names) for size in (2, 3, 4) for names in itertools.combinations(columns, size)][:64]
    ids = np.arange(2**16 + 1)
    frame = pd.DataFrame({"unique_id": ids, "ds": 1, "y": 1.0} | dict.fromkeys(columns, ids))
    with pytest.raises(DataError, match="over 4,194,304 nodes"):
        ESRNN(1, freq=1, static=columns, hierarchy=groupings).fit(frame)
