"""No odd series harms the others, and no corrector runs wild."""

import esrnn
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN
from helpers import cyclic, long, seasonal
from hypothesis import given, settings
from hypothesis import strategies as st

LENGTH, H = 72, 12
T = np.arange(LENGTH)
ODD = {
    "launch": lambda rng: rng.poisson(10 ** rng.uniform(1, 5) / (1 + np.exp((rng.integers(20, 58) - T) / 2))),
    "running total": lambda rng: rng.poisson(
        rng.lognormal(3, 2) * np.exp(-(((T - rng.uniform(20, 70)) / 8) ** 2))
    ).cumsum(),
    "spikes": lambda rng: rng.poisson(3, LENGTH) * np.where(rng.random(LENGTH) < 0.04, 10 ** rng.uniform(1, 6), 1),
    "constant": lambda rng: np.where(rng.integers(30, 90) > T, rng.integers(0, 3), 500),
}


@pytest.mark.parametrize("corrector", ["auto", "linear"])
@settings(max_examples=10)
@given(kinds=st.lists(st.sampled_from(sorted(ODD)), min_size=1, max_size=6), seed=st.integers(0, 1000))
def test_odd_series_do_not_harm_ordinary_ones(corrector, kinds, seed):
    rng, ordinary = np.random.default_rng(seed), seasonal(30, LENGTH, seed=seed)

    def pooled_error(y):
        point = esrnn.forecast(long(y[:, :-H]), H, corrector=corrector)["ESRNN"].to_numpy().reshape(-1, H)
        return np.abs(point[: len(ordinary)] - ordinary[:, -H:]).sum()

    assert pooled_error(np.vstack([ordinary, *(ODD[kind](rng) for kind in kinds)])) < 1.1 * pooled_error(ordinary)


def test_running_totals_that_level_off():
    rng, t = np.random.default_rng(5), np.arange(200)
    peaks, widths = rng.uniform(60, 190, (30, 1)), rng.uniform(15, 40, (30, 1))
    y = rng.poisson(rng.lognormal(1, 2, (30, 1)) * np.exp(-(((t - peaks) / widths) ** 2))).cumsum(axis=1)
    point = esrnn.forecast(long(y[:, :-25], pd.date_range("2021-03-01", periods=175)), 25)["ESRNN"]
    assert np.abs(point - y[:, -25:].ravel()).sum() < 0.08 * y[:, -25:].sum()


@pytest.mark.parametrize("seed", range(4))
def test_what_loses_on_held_back_origins_gets_no_weight(seed):
    walks = np.random.default_rng(seed).normal(size=(15, 40)).cumsum(axis=1)
    summary = ESRNN(6, season_length=1, corrector="lstm").fit(walks).summary()
    losers = [name for name, error in summary["held_back_error"].items() if error > 1]
    assert [summary["weights"][name] for name in losers] == [0] * len(losers)
    assert summary["held_back_error"]["blend"] <= 1


def test_inputs_unlike_any_in_training_get_no_wild_correction():
    model = ESRNN(6, season_length=1, corrector="linear").fit(cyclic(100))
    parts = model.components([np.r_[np.full(60, 1e5), 1e5 + 30 * np.arange(20.0) ** 3], cyclic(1, seed=1)[0]])
    unlike, like = np.abs(parts["correction"]).reshape(2, -1).max(axis=1)
    assert unlike < 300 and like > 0.5
