"""Checks that every model passes, seen through a detector."""

import copy
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from esrnn.online import HoltWinters, ResidualDetector, RLSRegressor, SeasonalNaive
from helpers import DATA

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["b", "v", "a"])
EVENTS = TABLE.to_dict("records")


class Counting(HoltWinters):
    """A subclass with its own constructor, state and override."""

    def __init__(self, label="mine"):
        super().__init__(3, horizon=2)
        self.label, self.calls = label, 0

    def learn_one(self, y):
        super().learn_one(y)
        self.calls += 1

    def reset(self):
        super().reset()
        self.calls = 0


@pytest.fixture(
    params=[
        lambda: ResidualDetector(SeasonalNaive(), "v", score="absolute"),
        lambda: ResidualDetector(SeasonalNaive(3, horizon=7), "v", lead=5),
        lambda: ResidualDetector(HoltWinters(4, horizon=3), "v", lead=2),
        lambda: ResidualDetector(RLSRegressor(), "v"),
        lambda: ResidualDetector(Counting(), "v"),
    ]
)
def make(request):
    return request.param


def loop(detector, events):
    return [(detector.score_one(event), detector.learn_one(event))[0] for event in events]


def state(detector):
    return detector.model.__getstate__(), list(detector._kept)


def test_scoring_changes_nothing(make):
    detector = make()
    for event in EVENTS:
        before = state(detector), dict(event)
        assert detector.score_one(event) == detector.explain_one(event)[0]
        detector.forecast_for(event), detector.score_many(TABLE, learn=False)
        assert (state(detector), event) == before
        detector.learn_one(event)


@pytest.mark.parametrize("learned", [0, 1, 5, 30])
def test_a_failed_call_changes_nothing(make, learned):
    detector = make()
    loop(detector, EVENTS[:learned])
    before = state(detector)
    for bad in (None, "1", np.nan, np.inf, 10**400, Decimal(1), 1j):
        with pytest.raises(ValueError, match="v"):
            detector.learn_one(EVENTS[0] | {"v": bad})
        with pytest.raises(ValueError, match="v"):
            detector.score_many({"a": [1, 2], "b": [1, 2], "v": [1, bad]})
    with pytest.raises(OverflowError):
        detector.score_many(TABLE.assign(v=np.r_[np.zeros(10), np.resize([1.7e308, -1.7e308], 50)]))
    assert state(detector) == before


def test_an_overflow_changes_nothing(make):
    detector = make()
    with pytest.raises(OverflowError):
        for event, y in zip(EVENTS, np.resize([1.7e308, -1.7e308, 1.7e308, 1.7e308, -1.7e308], 60), strict=True):
            before = state(detector)
            detector.learn_one(event | {"v": y})
    assert state(detector) == before


def test_reset_equals_new(make):
    detector = make()
    loop(detector, EVENTS)
    detector.reset()
    assert state(detector) == state(make())
    assert loop(detector, EVENTS) == loop(make(), EVENTS)


@pytest.mark.parametrize("cut", [0, 3, 30])
def test_a_copy_taken_midway_continues_with_the_same_bits(make, cut):
    detector = make()
    loop(detector, EVENTS[:cut])
    copies = [copy.deepcopy(detector), *(pickle.loads(pickle.dumps(detector, protocol)) for protocol in (0, 5))]
    expected = loop(detector, EVENTS[cut:])
    assert all(loop(other, EVENTS[cut:]) == expected for other in copies)


@pytest.mark.parametrize("kind", [lambda table: table, pl.from_pandas, lambda table: table.to_dict("list")])
def test_array_calls_equal_the_loop(make, kind):
    looped, whole, model = make(), make(), make().model
    pieces = [
        whole.score_many(kind(TABLE[start:stop])) for start, stop in [(0, 0), (0, 2), (2, 25), (25, 26), (26, 60)]
    ]
    assert np.concatenate(pieces).tolist() == loop(looped, EVENTS)
    assert state(whole) == state(looped)
    model.learn_many(*([TABLE.v] if looped.lead else [kind(TABLE[["b", "a"]]), TABLE.v]))
    assert model.__getstate__() == looped.model.__getstate__()
    assert model.n_samples_seen == getattr(model, "calls", 60) == 60


def test_the_state_does_not_grow(make):
    detector, sizes = make(), []
    for _ in range(2):
        detector.score_many(pd.concat([TABLE] * 100))
        sizes.append(len(pickle.dumps(detector)))
    assert sizes[1] < 1.1 * sizes[0]


def test_version_1_pickles_still_open():
    stored = (DATA / "online-v1.pickle").read_bytes()
    detectors, calibrator, expected = pickle.loads(stored)
    assert [loop(detector, EVENTS[30:35]) for detector in detectors] == expected
    assert calibrator.predict("next") == 6
    with pytest.raises(ValueError, match="version 2"):
        pickle.loads(stored.replace(b'"version":1', b'"version":2'))
