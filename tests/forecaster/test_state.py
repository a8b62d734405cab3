"""What a model settles at `fit`, and what no call may lose."""

from concurrent.futures import ThreadPoolExecutor

import esrnn
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN
from esrnn.errors import DataError
from helpers import assert_same, long, seasonal


def test_concurrent_updates_lose_no_row():
    frame = long(seasonal(100, 31))
    last = frame[frame.ds == frame.ds.max()]
    model = ESRNN(2, corrector="none").fit(frame.drop(last.index))

    def add(row):
        model.update(last.iloc[[row]])
        model.predict()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(100)))
    assert_same(model.predict(), model.predict(frame))


def test_zeros_are_padded_to_the_later_end(tmp_path):
    frame = long(np.random.default_rng(0).poisson(2, (2, 40)) + 1.0, pd.date_range("2024-01-01", periods=40))
    frame = frame.drop(index=range(30, 40))
    stopped, model = frame[frame.unique_id == "s000"], ESRNN(3, gaps="zero").fit(frame)
    model.save(tmp_path / "model", history=False)
    for each in (model, ESRNN.load(tmp_path / "model")):
        assert_same(each.predict(stopped), model.predict()[:3])
        assert each.predict(stopped.assign(ds=stopped.ds.dt.date)).ds[0].isoformat() == "2024-02-10"
    later = frame[-1:].assign(ds=pd.Timestamp("2024-03-01"))
    assert set(model.predict(pd.concat([frame, later])).ds[::3]) == {pd.Timestamp("2024-03-02")}
    assert model.update(later).predict(stopped).ds[0] == pd.Timestamp("2024-03-02")


def test_what_a_gap_means_is_settled_at_fit():
    frame = long(seasonal(20, 60))
    frame = frame.drop(index=np.random.default_rng(0).choice(np.arange(1, 59), 20, replace=False))
    model = ESRNN(3, corrector="none").fit(frame)
    assert_same(model.predict(frame[frame.unique_id == "s000"]), model.predict()[:3])
    assert len(model.predict(frame[frame.unique_id == "s001"][:6:2])) == 3


@pytest.mark.parametrize("name", ["season", "method", "backbone", "cutoff", "status", "ESRNN-lo-80"])
@pytest.mark.parametrize("setting", ["id_col", "time_col", "alias"])
def test_no_result_overwrites_a_users_column(setting, name):
    frame, usual = long(seasonal(2, 30)), ESRNN(2, corrector="none")
    renaming = {getattr(usual, setting): name}

    def results(model, data):
        model.fit(data)
        return model.predict(level=[80]), model.components(), model.report(), model.cross_validation(data, level=[80])

    renamed = results(ESRNN(2, corrector="none", **{setting: name}), frame.rename(columns=renaming))
    for result, expected in zip(renamed, results(usual, frame), strict=True):
        assert_same(result.set_axis(expected.columns, axis=1), expected)
        if getattr(usual, setting) in expected:
            assert result[name].equals(expected[getattr(usual, setting)])


def test_an_unknown_setting_is_an_error():
    with pytest.raises(AttributeError, match="'horizon' is not a setting"):
        ESRNN(3).horizon = 9


def test_integer_times_never_wrap():
    def frame(first, step=1):
        return pd.DataFrame({"ds": [first + step * t for t in range(20)], "y": np.arange(20.0)})

    assert esrnn.forecast(frame(2**63 - 23), 3).ds.tolist() == [2**63 - 3, 2**63 - 2, 2**63 - 1]
    for data, h in [
        (frame(2**63 - 22), 3),
        (frame(2**63 - 700), 900),
        (frame(2**63 + 5), 1),
        (frame(-(2**63), 2**59), 1),
    ]:
        with pytest.raises(DataError, match="times"):
            esrnn.forecast(data, h)
    with pytest.raises(DataError, match="times would pass"):
        ESRNN(30).cross_validation(frame(1 - 2**63))


@pytest.mark.parametrize("gaps", ["missing", "zero"])
def test_small_updates_of_a_large_history_equal_one_large_update(gaps):
    frame = long(seasonal(260, 420, 7), pd.date_range("2023", periods=420)).assign(kind="a")
    old, new = frame[frame.ds < "2024-02-22"], frame[frame.ds >= "2024-02-22"]
    pieces = [
        new[3:4],
        new[4:5],
        new[:7].assign(y=1.0),
        old[5:6].assign(y=2.0),
        new[9:12].replace("s003", "new"),
        new[30:33],
    ]
    small, large = (ESRNN(2, gaps=gaps, static=["kind"], corrector="pretrained").fit(old) for _ in range(2))
    for at, piece in enumerate(pieces):
        small.update(piece := piece.copy())
        piece["y"] *= 0  # the model keeps its own copy
        assert at > 2 or small._history().waiting is not None
    for wrong in (
        new[:1].assign(ds=new.ds + pd.Timedelta("5h")),
        new[:1].assign(kind="b"),
        new[:1].assign(unique_id=1),
    ):
        with pytest.raises(ValueError):
            small.update(wrong)
    assert_same(
        small.predict(), large.update(pd.concat(pieces).drop_duplicates(["unique_id", "ds"], keep="last")).predict()
    )
