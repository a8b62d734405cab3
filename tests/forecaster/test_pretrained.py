"""The network in the wheel, and what `auto` makes of it."""

import esrnn
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN, _storage
from esrnn.forecaster.store import KIND
from helpers import assert_same, cyclic, long, sales, seasonal, split


@pytest.mark.parametrize("corrector", ["pretrained", "auto", "lstm", "none"])
def test_a_shorter_horizon_is_the_start_of_a_longer_one(corrector):
    model = ESRNN(6, corrector=corrector, effort=0.2).fit(long(cyclic(60, 50)))
    longest = model.predict(h=40, level=[80])
    assert np.isfinite(longest.iloc[:, 2:]).all(axis=None) and longest["ESRNN"].between(50, 150).all()
    for h in (1, 6, 7):
        assert_same(model.predict(h=h, level=[80]), longest.groupby("unique_id").head(h))
    assert len(model.components()) == 7 * 60
    with pytest.raises(ValueError, match="h must be"):
        model.predict(h=20_001)


def test_the_longest_horizon_is_finite_and_of_the_series_size():
    result = ESRNN(1, season_length=12, corrector="pretrained").fit(seasonal(3, 100)).predict(h=20_000, level=[80])
    assert np.isfinite(result.upper[80]).all() and 1 < result.mean.min() < result.mean.max() < 1e5


def test_the_horizon_and_the_seed_do_not_change_the_pretrained_forecast():
    history, future = split(sales(4, 100), 9)
    short, far = (ESRNN(h, corrector="pretrained", regressors="promo", seed=h).fit(history) for h in (2, 9))
    assert_same(short.predict(h=9, X_df=future), far.predict(X_df=future))
    assert far.summary()["held_back_error"] == {}


@pytest.mark.parametrize("corrector", ["pretrained", "auto"])
@pytest.mark.parametrize("noise", ["normal", "heavy", "walk"])
def test_quantiles_are_sound_out_to_one_in_a_thousand(corrector, noise):
    rng, probabilities = np.random.default_rng(0), np.array([0.001, 0.01, 0.1, 0.9, 0.99, 0.999])
    errors = rng.standard_t(4, (2000, 130)) if noise == "heavy" else rng.normal(size=(2000, 130))
    y = 200 + (errors.cumsum(axis=1) if noise == "walk" else 5 * errors)
    result = esrnn.forecast(y[:, :120], 10, season_length=1, corrector=corrector, quantiles=probabilities)
    below = np.array([(y[:, 120:] < table).mean() for table in result.quantiles.values()])
    beyond, expected = np.minimum(below, 1 - below), np.minimum(probabilities, 1 - probabilities)
    assert (beyond < [3, 2, 1.3, 1.3, 2, 3] * expected).all() and (beyond[2:4] > 0.06).all()
    assert (
        result.quantiles[0.999] - result.quantiles[0.001] < 10 * (result.quantiles[0.9] - result.quantiles[0.1])
    ).mean() > 0.95


def test_one_more_day_hardly_moves_a_years_total():
    times, rng = pd.date_range("2015-01-01", periods=2200), np.random.default_rng(0)
    level = np.exp(0.04 * np.sin(np.arange(2200) / 58.1) + rng.normal(0, 0.001, 2200).cumsum())
    frame = long(1e4 * level * np.where(times.dayofweek > 4, 0.65, 1) * rng.lognormal(0, 0.02, 2200), times)
    model = ESRNN(365).fit(frame[:2150])
    totals = [model.predict(frame[:end], h=2565 - end)["ESRNN"][-365:].sum() for end in range(2150, 2200)]
    moves = np.abs(np.diff(np.log(totals)))
    assert np.quantile(moves, 0.9) < 0.01 and moves.max() < 0.025  # the largest follow days that are not ordinary


def test_tuning_learns_what_the_network_never_saw_and_idle_members_cost_nothing(tmp_path):
    y = cyclic(40, 90)
    tuned, plain = (
        ESRNN(6, season_length=1, corrector=corrector).fit(y[:, :-6]) for corrector in ("auto", "pretrained")
    )
    assert np.abs(tuned.predict().mean - y[:, -6:]).mean() < 0.9 * np.abs(plain.predict().mean - y[:, -6:]).mean()
    tuned.save(tmp_path / "model")
    description, arrays = _storage.load(tmp_path / "model", KIND, lambda *parts: parts[:2])
    assert [name for name in arrays if name.startswith("core.")] == ["core.pretrained"]
    assert arrays["core.pretrained"].nbytes < 2 * 10**6 and len(description["core"]["pretrained"]["source"]) == 8


def test_a_file_forecasts_with_its_own_weights(tmp_path):
    model = ESRNN(4, corrector="pretrained").fit(seasonal(2))
    model.save(path := tmp_path / "model")
    description, arrays = _storage.load(path, KIND, lambda *parts: parts[:2])
    _storage.save(path, KIND, description, arrays | {"core.pretrained": arrays["core.pretrained"] / 2})
    assert ESRNN.load(path).predict() != model.predict()


def test_a_null_in_the_future_is_the_usual_value():
    history, future = split(sales(3), 7)
    model = ESRNN(7, regressors=["promo"], corrector="pretrained").fit(history)
    assert_same(model.predict(X_df=future.assign(promo=None)), model.predict(X_df=future.assign(promo=False)))
