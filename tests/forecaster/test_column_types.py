"""Unusual ids, frames and frequencies."""

import uuid

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from esrnn import ESRNN, forecast
from helpers import long, seasonal

FRAME = long(seasonal(3, 20))
CODES = np.repeat([0, 1, 2], 20)
EXPECTED = forecast(FRAME, 2, corrector="pretrained").ESRNN.tolist()


def dictionary(values, index="int32", ordered=False):
    return pa.DictionaryArray.from_arrays(pa.array(CODES, index), values, ordered=ordered)


ARROW_IDS = {
    "uint64": pa.array([1, 2**63, 2**64 - 1], pa.uint64()).take(CODES),
    "a dictionary of integers": dictionary([5, 6, 7]),
    "ordered": dictionary(["low", "middle", "high"], ordered=True),
    "int8 in chunks": pa.chunked_array(pa.array([name] * 20, pa.dictionary(pa.int8(), pa.string())) for name in "abc"),
}
if int(pa.__version__.split(".")[0]) >= 18:  # older ones have no UUIDs, and cannot cast views
    ARROW_IDS["views"] = pa.array(FRAME.unique_id.tolist(), pa.string_view())
    ARROW_IDS["UUIDs"] = pa.array([uuid.UUID(int=number).bytes for number in CODES.tolist()], pa.uuid())


@pytest.mark.parametrize("in_pandas", [False, True])
@pytest.mark.parametrize("ids", ARROW_IDS.values(), ids=ARROW_IDS)
def test_arrow_ids_keep_their_type_and_order(ids, in_pandas, tmp_path):
    data = pa.table({"unique_id": ids, "ds": FRAME.ds, "y": FRAME.y})
    data = FRAME.assign(unique_id=pd.arrays.ArrowExtensionArray(data["unique_id"])) if in_pandas else data
    model = ESRNN(2, corrector="pretrained").fit(data)
    model.save(tmp_path / "model")
    for result in (model.predict(), ESRNN.load(tmp_path / "model").predict()):
        column = result["unique_id"].array.__arrow_array__() if in_pandas else result["unique_id"]
        assert column.type == ids.type and column.to_pylist()[::2] == ids.to_pylist()[::20]
        assert result["ESRNN"].to_numpy().tolist() == pytest.approx(EXPECTED, rel=1e-5)


def test_chunks_may_hold_more_ids_than_their_index_counts():
    chunks = [
        pa.array([f"{chunk}-{at:03}" for at in range(100)], pa.dictionary(pa.int8(), pa.string())) for chunk in "ab"
    ]
    result = forecast(pa.table({"unique_id": pa.chunked_array(chunks), "ds": [1] * 200, "y": range(200)}), 1)
    assert result["unique_id"].to_pylist() == pa.chunked_array(chunks).to_pylist()


def test_wide_integers_batches_and_wrapped_frames():
    wide = pl.from_pandas(FRAME).with_columns(
        unique_id=pl.Series([2**100 + int(code) for code in CODES], dtype=pl.Int128)
    )
    assert forecast(wide, 2)["unique_id"].equals(wide["unique_id"].gather([0, 0, 20, 20, 40, 40]), check_dtypes=True)
    for data in (pa.RecordBatch.from_pandas(FRAME), nw.from_native(FRAME)):
        assert forecast(data, 2, corrector="pretrained")["ESRNN"].to_numpy().tolist() == EXPECTED


def test_ids_with_one_hash_are_compared(monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", lambda series: pl.zeros(len(series), pl.UInt64, eager=True))
    assert forecast(pl.from_pandas(FRAME), 2, corrector="pretrained")["ESRNN"].to_list() == EXPECTED


@pytest.mark.parametrize("is_given", [True, False])
@pytest.mark.parametrize(("freq", "period"), [("5Min", 12), ("1.5h", 16), ("SMS", 24), ("SME", 24), ("bh", 8)])
def test_frequencies_go_on_as_in_pandas(freq, period, is_given):
    times, y = pd.date_range("2021-01-04", periods=330, freq=freq), seasonal(1, 330, period)[0]
    result = forecast(long(y[:300], times[:300]), 30, freq=freq if is_given else None)
    assert result.ds.tolist() == times[300:].tolist()
    assert np.abs(result.ESRNN / y[300:] - 1).mean() < 0.06


@pytest.mark.parametrize("freq", ["SMS", "SME", "bh"])
def test_events_fall_on_half_months_and_business_hours(freq):
    times = pd.date_range("2015-01-05", periods=200, freq=freq)
    is_fair = np.arange(200) % 13 == 1
    y = np.random.default_rng(0).normal(100, 1, 200) + 60 * is_fair
    result = forecast(long(y[:190], times[:190]), 10, events=pd.DataFrame({"name": "fair", "start": times[is_fair]}))
    np.testing.assert_allclose(result.ESRNN, y[190:], rtol=0.08)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Europe/London"])
def test_local_midnights_stored_as_utc(zone):
    local = pd.date_range("2023-01-01", periods=330, tz=zone)
    frame = long(seasonal(1, 330, 7), local)
    in_utc = frame.assign(ds=frame.ds.dt.tz_convert("UTC"))
    model, expected = ESRNN(60, freq="D").fit(in_utc[:270]), ESRNN(60).fit(frame[:270])
    assert model.predict().ds.tolist() == in_utc.ds[270:].tolist() and str(model.predict().ds.dt.tz) == "UTC"
    assert model.predict().ESRNN.equals(expected.predict().ESRNN)
    assert model.predict(in_utc[150:270]).ESRNN.equals(expected.predict(frame[150:270]).ESRNN)
