import esrnn
import numpy as np
import pytest
from esrnn import ESRNN, metrics
from esrnn.errors import UnknownCategoryWarning
from helpers import cyclic, long, sales, seasonal, split


def error(y, h, **settings):
    return np.abs(esrnn.forecast(y[:, :-h], h, **settings).mean - y[:, -h:]).mean()


@pytest.mark.parametrize("corrector", ["linear", "lstm", "esn", "auto"])
def test_a_corrector_learns_what_smoothing_cannot(corrector):
    y = cyclic(120)
    assert error(y, 6, season_length=1, corrector=corrector) < 0.65 * error(y, 6, season_length=1, corrector="none")


def test_the_bias_corrector_removes_a_shared_bias():
    y = 10 * 1.06 ** np.arange(40) * np.random.default_rng(0).lognormal(0, 0.01, (80, 40))
    assert error(y, 5, season_length=1, corrector="bias") < 0.7 * error(y, 5, season_length=1, corrector="none")


@pytest.mark.parametrize("count", [1, 5, 200])
def test_random_walks_are_not_harmed(count):
    walks = np.random.default_rng(count).normal(size=(400 // (count + 9), count, 48)).cumsum(axis=2)
    auto, backbone = (np.mean([error(y, 8, season_length=1, corrector=c) for y in walks]) for c in ("auto", "none"))
    assert auto < 1.01 * backbone


@pytest.mark.parametrize("backbone", ["mean", "select", "holt", "damped", "theta"])
def test_every_backbone_beats_seasonal_naive(backbone):
    y = seasonal(20, 84)
    naive = np.abs(metrics.seasonal_naive(list(y[:, :-12]), 12, 12) - y[:, -12:]).mean()
    assert error(y, 12, season_length=12, backbone=backbone, corrector="none") < 0.7 * naive


@pytest.mark.parametrize(("period", "count"), [(4, 20), (7, 1), (12, 1), (24, 3), (52, 5)])
def test_a_season_is_detected(period, count):
    model = ESRNN(3, corrector="none").fit(seasonal(count, 8 * period + 5, period))
    assert model.summary()["season_length"] == [period]


def test_no_season_is_detected_in_noise_or_walks():
    for noise in np.random.default_rng(0).normal(size=(20, 200)):
        for y in (noise, noise.cumsum()):
            assert ESRNN(3, corrector="none").fit(y).summary()["season_length"] == [1]


def test_a_longer_cycle_joins_the_given_one():
    t, rng = np.arange(1000), np.random.default_rng(0)
    y = 50 + 10 * np.sin(2 * np.pi * t / 24) - 15 * (t // 24 % 7 > 4) + rng.normal(size=(3, 1000))
    assert ESRNN(48, season_length=24).fit(y).summary()["season_length"] == [24, 168]
    assert error(y, 168, season_length=[24, 168]) < 1.2


def test_daily_data_uses_the_week_and_the_year():
    t, rng = np.arange(1250), np.random.default_rng(0)
    y = 100 + 30 * np.sin(2 * np.pi * t / 365) + 8 * (t % 7 == 0) + rng.normal(0, 3, (3, 1250))
    assert error(y, 90, freq="D") < 3.3


@pytest.mark.parametrize("count", [1, 300])
def test_intervals_cover_nest_and_widen(count):
    walks = np.random.default_rng(0).normal(size=(300 // count, count, 70)).cumsum(axis=2) + 100
    results = [esrnn.forecast(y[:, :-10], 10, season_length=1, level=[95, 80], quantiles=[0.5]) for y in walks]
    actual = walks[..., -10:]
    bounds = np.array([[r.lower[95], r.lower[80], r.quantiles[0.5], r.upper[80], r.upper[95]] for r in results])
    assert (np.diff(bounds, axis=1) > 0).all()
    assert (bounds[:, 2] == [result.mean for result in results]).all()
    assert (np.diff(bounds[:, 4] - bounds[:, 0]).mean(axis=(0, 1)) > 0).all()
    assert 92 < metrics.coverage(actual, bounds[:, 0], bounds[:, 4]) < 98
    assert 75 < metrics.coverage(actual, bounds[:, 1], bounds[:, 3]) < 86


def test_intervals_follow_skewed_errors():
    y = 10 + np.random.default_rng(0).lognormal(0, 0.8, (200, 60))
    result = esrnn.forecast(y, 4, season_length=1, level=[90])
    assert (result.upper[90] - result.mean).mean() > 2 * (result.mean - result.lower[90]).mean()


@pytest.mark.parametrize("additive", [False, True])
@pytest.mark.parametrize("count", [3, 40])
def test_regressors_remove_their_error_and_noise_costs_nothing(additive, count):
    train, test = split(sales(count, additive=additive), 14)

    def loss(target, *regressors):
        future = test if regressors else None
        forecast = esrnn.forecast(train, 14, target_col=target, regressors=regressors, X_df=future)
        return np.abs(forecast["ESRNN"] - test[target]).mean()

    floor, blind = loss("plain"), loss("y")
    assert (blind - loss("y", "promo", "price")) / (blind - floor) > 0.8
    assert loss("plain", "noise") < 1.01 * floor


def test_a_categorical_regressor():
    frame = long(seasonal(6, 72))
    frame["event"] = np.random.default_rng(0).choice(["none", "fair", "storm"], len(frame), p=[0.7, 0.15, 0.15])
    frame["y"] *= frame["event"].map({"none": 1, "fair": 1.5, "storm": 0.6})
    train, test = split(frame, 12)
    model = ESRNN(12, regressors=["event"]).fit(train)
    assert np.abs(model.predict(X_df=test)["ESRNN"] / test["y"] - 1).mean() < 0.05
    with pytest.warns(UnknownCategoryWarning, match="'strike'"):
        unknown = model.predict(X_df=test.assign(event="strike"))
    assert unknown.equals(model.predict(X_df=test.assign(event="none")))


def test_metrics():
    actual, forecast = np.array([[10.0, 0, np.nan]]), np.array([[30.0, 0, 5]])
    scale = metrics.naive_scale([np.array([1.0, 5, 3, 11])], 2)
    assert (metrics.smape(actual, forecast), scale[0], metrics.mase(actual, forecast, scale)) == (50, 4, 2.5)
    assert metrics.coverage(actual, forecast - 1, forecast + 1) == 50
    assert metrics.msis(actual, forecast - 1, forecast + 1, scale) == (2 + 40 * 19 / 2) / 4
    assert metrics.seasonal_naive([np.array([1, 2, 3, np.nan, 5])], 3, 2).tolist() == [[2, 5, 2]]
