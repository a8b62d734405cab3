import copy
import pickle

import esrnn
import numpy as np
import pandas as pd
import polars as pl
import pytest
from esrnn.errors import DataError
from esrnn.online import AnomalyDetector
from helpers import DATA, long
from hypothesis import given
from hypothesis import strategies as st

FIELDS = ("score", "threshold", "anomaly", "expected", "lower", "upper")


def stream(length=12_000, period=24, seed=0):
    """The wave and the noise."""
    return 50 + 10 * np.sin(2 * np.pi * np.arange(length) / period), np.random.default_rng(seed).normal(size=length)


def alerts(y, **settings):
    return np.flatnonzero(AnomalyDetector(**settings).detect_many(y)["anomaly"])


CHANGES = {
    "a spike within the daily range": lambda wave, noise: wave + noise - 12 * (np.arange(len(wave)) == 6),
    "a level shift": lambda wave, noise: wave + noise + 8,
    "a small shift": lambda wave, noise: wave + noise + 2,
    "more variance": lambda wave, noise: wave + 3 * noise,
    "a frozen sensor": lambda wave, noise: np.full(len(wave), 50.0),
    "noise that stops": lambda wave, noise: wave,
    "another phase": lambda wave, noise: np.roll(wave, 6) + noise,
}


@pytest.mark.parametrize("period", [24, 288])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_an_incident_raises_one_alert(change, period):
    counts, later = [], 0
    for seed in range(5):
        wave, noise = stream(10_368 + 300, period, seed)
        found = alerts(np.append((wave + noise)[:-300], change(wave[-300:], noise[-300:]))) - 10_368
        counts.append(((found >= 0) & (found < 200)).sum())
        later += (found >= 200).sum()
    assert set(counts) <= ({1, 2} if change is CHANGES["more variance"] else {1}), counts  # a wild draw may be worse
    assert later <= 1  # once the change is usual, false alarms go on at their rate


@pytest.mark.parametrize("years", [2, 10])
def test_each_of_twenty_like_spikes_is_found(years):
    y, spikes = (
        sum(stream(years * 8760)),
        years * 8760 - 1 - np.random.default_rng(1).choice(400, 20, replace=False) * 20,
    )
    y[spikes] += np.resize([10, -10], 20)
    found = alerts(y)
    assert set(spikes) <= set(found) and (found >= len(y) - 8000).sum() < 20 + 10


def test_values_that_come_often_are_no_news():
    rng = np.random.default_rng(0)
    y = rng.normal(5, 0.3, 20_000) + 90 * np.repeat(rng.random(5000) < 0.03, 4)
    y[15_000] = 200
    found = alerts(y)
    assert 15_000 in found and (found > 2000).sum() < 15


@pytest.mark.parametrize("alpha", [0.0005, 0.01])
@pytest.mark.parametrize("period", [1, 60, 2016])
def test_false_alarms_keep_to_the_rate_and_misses_stay_level(alpha, period):
    rng, wave = np.random.default_rng(0), stream(400_000, period)[0]
    for y in (wave + rng.normal(size=len(wave)), wave + rng.standard_t(3, len(wave)), rng.poisson(wave / 20)):
        found = AnomalyDetector(alpha=alpha).detect_many(y)
        early, *_, late = np.nanmean(np.abs(y - found["expected"]).reshape(4, -1), axis=1)
        assert 0.5 < found["anomaly"].mean() / alpha < 1.2 and late < 1.05 * early


def test_a_stream_without_noise_raises_no_alerts_until_it_changes():
    for y in (np.full(9000, 0.1), stream(9000)[0]):
        assert not (alerts(y) > 200).any()
        assert alerts(np.append(y, y[-24] + 0.01))[-1] == 9000


def test_the_loop_the_array_and_a_pickle_agree(in_each_instruction_set):
    y = sum(stream(3000))
    y[[5, 700, 701]], y[2000] = np.nan, 90
    detector, rows = AnomalyDetector(), []
    for at, value in enumerate(y):
        detector = pickle.loads(pickle.dumps(detector)) if at % 997 == 0 else detector
        score, found = detector.score_one(value), detector.detect_one(value)
        np.testing.assert_equal(score, found.score)
        rows.append([getattr(found, name) for name in FIELDS])
    for many in in_each_instruction_set(lambda: AnomalyDetector().detect_many(y)):
        np.testing.assert_array_equal(np.column_stack(list(many.values())), rows)
    assert (detector.season_length_, detector.n_samples_seen) == (24, 2997)


def test_memory_is_constant_and_a_refusal_changes_nothing():
    detector = AnomalyDetector()
    sizes = [(detector.detect_many(sum(stream(count))), len(pickle.dumps(detector)))[1] for count in (24_000, 240_000)]
    assert sizes[1] < 1.01 * sizes[0]
    before = copy.deepcopy(detector)
    for call in (lambda: detector.detect_many([1, np.inf]), lambda: detector.learn_one("1"), lambda: detector.skip(0)):
        with pytest.raises(ValueError):
            call()
    assert pickle.dumps(detector) == pickle.dumps(before)


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=12), st.sampled_from([None, 1, 5]))
def test_any_values_leave_a_state_that_can_be_stored(values, period):
    detector = AnomalyDetector(alpha=0.1, season_length=period)
    found = detector.detect_many(np.repeat(values, 7).tolist() * 5 + values)
    assert pickle.loads(pickle.dumps(detector)).n_samples_seen == detector.n_samples_seen
    assert not (found["lower"] > found["upper"]).any()


def hourly():
    frame = long([sum(stream(2000, seed=seed)) for seed in range(3)], pd.date_range("2024-02", periods=2000, freq="h"))
    frame.loc[3500, "y"] += 15
    return frame


def test_frames_give_each_series_own_result_and_use_no_later_row():
    frame = hourly()
    result = esrnn.detect(frame.sample(frac=1, random_state=0))
    assert (
        list(result) == ["unique_id", "ds", "y", *FIELDS]
        and result.anomaly[3500]
        and result.y[3500] > result.upper[3500]
    )
    np.testing.assert_array_equal(result.score, esrnn.detect(frame.y.to_numpy().reshape(3, -1), n_jobs=1)["score"])
    assert esrnn.detect(pl.from_pandas(frame))["anomaly"].to_list() == result.anomaly.tolist()
    assert esrnn.detect(frame[2000:3501]).equals(result[2000:3501].reset_index(drop=True))
    figure = esrnn.plot_anomalies(result, "s001")
    assert len(figure.axes) == 2 and figure.axes[0].get_title("left").startswith("s001")
    with pytest.raises(DataError, match="no series 'x'"):
        esrnn.plot_anomalies(result, "x")


def test_absent_repeated_and_irregular_times_keep_the_phase():
    frame = hourly()[2000:4000].drop(index=range(2900, 2907))
    frame = pd.concat([frame, frame.loc[[3000] * 5]])
    frame["ds"] += pd.to_timedelta((frame.index % 17 == 5) * 70, "s")
    result = esrnn.detect(frame)
    assert len(result) == len(frame) and result.y[result.score.idxmax()] == frame.y[3500]
    assert (result.y - result.expected).abs()[890:1100].max() < 4


def test_absent_times_may_be_zeros_and_an_infinity_is_an_anomaly():
    frame = long(np.random.default_rng(0).poisson(2, 500), range(500)).astype({"y": float})
    frame.loc[[*range(40), 499], "y"] += 1
    frame.loc[300, "y"] = np.inf
    whole, sold = esrnn.detect(frame), esrnn.detect(frame[frame.y > 0], gaps="zero")
    assert sold.equals(whole[frame.y > 0].reset_index(drop=True)) and whole.anomaly[300]


def test_a_version_1_pickle_goes_on_as_it_did():
    detector, values, scores, flags = pickle.loads((DATA / "anomaly-detector-v1.pickle").read_bytes())
    result = detector.detect_many(values)
    assert result["score"] == pytest.approx(scores) and result["anomaly"].tolist() == flags and any(flags)
