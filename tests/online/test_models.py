import numpy as np
import pytest
from esrnn.online import (
    BaseForecaster,
    BaseRegressor,
    Forecast,
    ForecasterProtocol,
    HoltWinters,
    RegressorProtocol,
    ResidualDetector,
    RLSRegressor,
    SeasonalNaive,
)


def steps(model, warm_up, rest):
    model.learn_many(warm_up)
    assert (model.forecast_one(), model.is_ready) == (None, False)
    for y in rest:
        model.learn_one(y)
        yield model.forecast_one()


def test_seasonal_naive_example():
    model = SeasonalNaive(2, horizon=3, residual_alpha=0.5)
    assert list(steps(model, [10, 20, 12], [17, 15, 21, 11])) == [
        Forecast(4, (1, 2, 3), (12, 17, 12), (2.5, 2.5, 2.5)),
        Forecast(5, (1, 2, 3), (17, 15, 17), (2.75, 2.5, 2.5)),
        Forecast(6, (1, 2, 3), (15, 21, 15), (3.375, 3.25, 2.5)),
        Forecast(7, (1, 2, 3), (21, 11, 21), (3.6875, 3.625, 1.75)),
    ]
    assert repr(model) == "SeasonalNaive(season_length=2, horizon=3)"
    assert list(steps(SeasonalNaive(min_scale=0.5), [4], [4])) == [Forecast(2, (1,), (4,), (0.5,))]


def test_holt_winters_example():
    model = HoltWinters(3, horizon=2, alpha=0.5, beta=0.25, gamma=0.25, residual_alpha=0.5)
    expected = [
        [10.5, 15.5, 1 / 3, 1 / 3],
        [16.4375, 14.125, 11 / 12, 1 / 3],
        [12.6015625, 13.359375, 161 / 96, 11 / 12],
    ]
    found = [forecast.mean + forecast.scale for forecast in steps(model, [4, 10, 7, 8, 12], [10, 12, 14])]
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-9)
    *_, last = steps(HoltWinters(3), [4, 10, 7, 8, 12], [10, 12, 14])
    assert last.mean + last.scale == pytest.approx((12.94885, 0.4628333333), rel=1e-9)
    assert repr(model) == "HoltWinters(season_length=3, horizon=2)"
    assert (model.alpha, model.beta, model.gamma, model.residual_alpha, model.min_scale) == (0.5, 0.25, 0.25, 0.5, 1e-6)
    assert HoltWinters(np.int8(2), alpha=0.9).alpha == 0.9


def test_rls_example():
    model, probe, seen = RLSRegressor(), {"temp": 6, "load": 4}, []
    assert (model.predict_one({"other": 1}), model.feature_names, model.coefficients) == (None, None, {})
    for temp, load, y in [(1, 4, 9), (2, 1, 7.5), (4, 3, 14), (3, 5, 14.5), (5, 2, 15)]:
        model.learn_one({"temp": temp, "load": load}, y)
        seen.append(model.predict_one(probe))
    assert seen[:3] == [None] * 3
    numbers = [*seen[3].mean, *seen[3].scale, *seen[4].mean, *seen[4].scale]
    assert numbers == pytest.approx([19.44152276, 0.1851112078, 19.50184358, 0.1801626315], rel=1e-7)
    assert (seen[4].origin, seen[4].leads, model.feature_names) == (5, (0,), ("load", "temp"))
    assert model.coefficients == pytest.approx({"load": 1.219369952, "temp": 2.094284605, "intercept": 2.058656144})
    explained = ResidualDetector(model, "v").explain_one(probe | {"v": 20})
    assert explained == pytest.approx((2.765037418, 19.50184358, 0.4981564174), rel=1e-7)
    assert repr(model) == "RLSRegressor(forgetting=0.999, delta=1000, fit_intercept=True)"


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_rls_is_weighted_least_squares(fit_intercept):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 4)), rng.normal(size=200)
    model = RLSRegressor(forgetting=0.97, delta=0.01, fit_intercept=fit_intercept)
    model.learn_many(dict(zip("abcd", X.T, strict=True)), y)
    Z, weights = np.c_[X, np.ones((200, int(fit_intercept)))], 0.97 ** np.arange(200)[::-1]
    expected = np.linalg.solve(Z.T * weights @ Z + 0.97**200 / 0.01 * np.eye(Z.shape[1]), Z.T * weights @ y)
    assert list(model.coefficients.values()) == pytest.approx(expected, rel=1e-9)


def test_rls_does_not_wind_up():
    model, count = RLSRegressor(), 2_000_000
    model.learn_many({"a": np.full(count, 1.5), "b": np.full(count, -4)}, np.full(count, 17.5))
    assert model.predict_one({"a": 1.5, "b": -4}).mean[0] == pytest.approx(17.5, abs=1e-6)
    a, b = np.random.default_rng(0).normal(size=(2, 20_000))
    model.learn_many({"a": a, "b": b}, -a + 4 * b + 2)
    assert model.coefficients == pytest.approx({"a": -1, "b": 4, "intercept": 2}, abs=1e-5)


@pytest.mark.parametrize("x", [{}, {1: 2.0}, {"a": None}, {"b": 1}, {"a": 1, "b": 1}, {"a": 1, "intercept": 1}, [1]])
def test_bad_covariates(x):
    model = RLSRegressor()
    model.learn_one({"a": 1}, 2)
    for call in (lambda: model.learn_one(x, 1), lambda: model.predict_one(x)):
        with pytest.raises(ValueError, match="x"):
            call()


def test_the_first_event_fixes_names_only_if_it_is_learned():
    model = RLSRegressor()
    with pytest.raises(ValueError, match="rename it or pass fit_intercept=False"):
        model.learn_one({"intercept": 1}, 1)
    with pytest.raises(OverflowError):
        model.learn_one({"a": 1e300}, 1)
    assert model.feature_names is None
    RLSRegressor(fit_intercept=False).learn_one({"intercept": 1}, 1)


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        (SeasonalNaive, "season_length", [0, True, 2.0, "2", 10**30]),
        (SeasonalNaive, "horizon", [0, None, 10**6]),
        (SeasonalNaive, "residual_alpha", [0, 1.1, "1"]),
        (RLSRegressor, "min_scale", [0, np.inf]),
        (HoltWinters, "season_length", [1]),
        (lambda **given: HoltWinters(2, **given), "alpha", [-0.1, 0.95, np.nan]),
        (lambda **given: HoltWinters(2, **given), "beta", [1.1]),
        (RLSRegressor, "forgetting", [0, 1.1]),
        (RLSRegressor, "delta", [0, 10**400]),
        (RLSRegressor, "fit_intercept", [1, None]),
    ],
)
def test_bad_settings(model, name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            model(**{name: value})


def test_bases_and_protocols():
    class Last(BaseForecaster):
        is_ready = reset = learn_one = forecast_one = lambda *_: None

    for abstract in (lambda: BaseForecaster(1), BaseRegressor):
        with pytest.raises(TypeError, match="abstract"):
            abstract()
    assert repr(Last(3)) == "Last(horizon=3)"
    kinds = BaseForecaster, ForecasterProtocol, BaseRegressor, RegressorProtocol
    for model, expected in [(Last(1), [1, 1, 0, 0]), (HoltWinters(2), [1, 1, 0, 0]), (RLSRegressor(), [0, 0, 1, 1])]:
        assert [isinstance(model, kind) for kind in kinds] == expected
