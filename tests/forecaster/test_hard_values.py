from decimal import Decimal

import esrnn
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN
from esrnn.errors import DataError, NotFittedError, SkippedSeriesWarning
from helpers import assert_same, long, seasonal
from hypothesis import given
from hypothesis import strategies as st

NAN = float("nan")


@pytest.mark.parametrize("constant", [0.0, 7.3, -1e12])
def test_a_constant_stays_constant_and_harms_no_neighbour(constant):
    y = seasonal(30, 72)
    result = esrnn.forecast([np.full(60, constant), *y[:, :60]], 12, season_length=12, level=[95])
    assert (np.array([result.mean[0], result.lower[95][0], result.upper[95][0]]) == constant).all()
    assert np.abs(result.mean[1:] / y[:, 60:] - 1).mean() < 0.04


@pytest.mark.parametrize("shift", [0, -20])
def test_zeros_and_negatives_get_an_additive_season(shift):
    pattern = np.array([0, 5, 20, 40, 20, 5.0]) + shift
    assert esrnn.forecast(np.tile(pattern, 8), 6, season_length=6).mean == pytest.approx(pattern, abs=0.5)


@pytest.mark.parametrize(("count", "rate"), [(400, 0.05), (400, 0.3), (60, 0.6)])
def test_intermittent_totals_add_up(count, rate):
    rng = np.random.default_rng(1)
    y = (rng.random((count, 124)) < rate) * rng.integers(1, 6, (count, 124)).astype(float)
    model = ESRNN(24, season_length=12).fit(y[:, :100])
    result = model.predict(level=[50, 95])
    assert (result.lower[50] <= result.mean).all() and (result.mean <= result.upper[50]).all()
    assert (result.mean >= 0).all() and (result.mean <= y[:, :100].max(axis=1, keepdims=True)).all()
    assert result.mean.sum() == pytest.approx(y[:, 100:].sum(), rel=0.1)
    assert (y[:, 100:] <= result.upper[95]).mean() > 0.95
    assert (model.report()["method"] == "intermittent").mean() > 0.9


def test_a_last_window_of_zeros():
    mean = esrnn.forecast([0, 0, 3, 0, 5, 1, 0, 2] * 3 + [0] * 30, 6).mean
    assert ((mean >= 0) & (mean < 0.5)).all()


@pytest.mark.parametrize("tail", [[1000], [100, 1000, 100], [50], [50, 50, 50], [160, 160]])
@pytest.mark.parametrize("neighbours", [0, 40])
def test_a_spike_or_a_drop_sets_no_trend(tail, neighbours):
    y = np.r_[100 + np.random.default_rng(0).normal(size=60), tail]
    mean = esrnn.forecast([y, *seasonal(neighbours)], 18, season_length=12).mean[0]
    assert 0.8 * y.min() < mean.min() and mean.max() < 1.2 * y.max()


def test_short_series_beside_long_ones():
    short = [[5.0], [5.0, 6], [5.0, 7, 6], [5.0, 7, 6, 8, 7], [NAN, 4.0, NAN]]
    model = ESRNN(18, season_length=12).fit([*short, *seasonal(20)])
    result = model.predict(level=[80])
    assert ((result.mean[:5] > 0) & (result.mean[:5] < 20)).all()
    assert (result.lower[80][:5] < result.mean[:5]).all()
    assert model.report()["method"][:6].tolist() == ["naive", "naive", "naive", "mean", "naive", "mean"]


@pytest.mark.parametrize("count", [1, 40])
def test_units_and_dtypes_do_not_matter(count):
    frame = long(seasonal(count).round())
    expected = esrnn.forecast(frame, 6)["ESRNN"].to_numpy()
    for factor in (1e-9, 1e15, 1e300):
        assert esrnn.forecast(frame.assign(y=frame.y * factor), 6)["ESRNN"].to_numpy() / factor == pytest.approx(
            expected
        )
    for y in (frame.y.astype("int32"), frame.y.astype("float32"), frame.y.astype("Int64"), frame.y.map(Decimal)):
        assert (esrnn.forecast(frame.assign(y=y), 6)["ESRNN"] == expected).all()
    rounded = frame.assign(y=(frame.y / 7).astype("float32"))
    assert esrnn.forecast(rounded, 6)["ESRNN"].to_numpy() * 7 == pytest.approx(expected, rel=1e-3)


def test_a_large_offset_keeps_its_variation():
    wave = np.sin(2 * np.pi * np.arange(84) / 12)
    y = 1e9 + wave + np.random.default_rng(0).normal(0, 0.05, (20, 84))
    assert np.abs(esrnn.forecast(y[:, :72], 12, season_length=12).mean - 1e9 - wave[72:]).mean() < 0.06


def test_missing_values_are_filled():
    y = seasonal(12, 84)
    frame = long(y[:, :72])
    frame.loc[frame.groupby("unique_id").cumcount().isin([0, 1, 20, 21, 22, 23, 50, 70, 71]), "y"] = NAN
    model = ESRNN(12).fit(frame)
    forecast = model.predict()
    assert forecast.ds[0] == pd.Timestamp("2021-01-01")
    assert np.abs(forecast["ESRNN"] / y[:, 72:].ravel() - 1).mean() < 0.05
    assert model.report()[["n_obs", "n_missing"]].drop_duplicates().values.tolist() == [[63, 9]]


def test_a_bad_series_is_refused_alone():
    y = seasonal(6)
    y[1], y[4, 9] = NAN, np.inf
    model = ESRNN(3).fit(long(y))
    with pytest.warns(SkippedSeriesWarning, match="2 of 6.*'s001'") as caught:
        forecast = model.predict(level=[80])
    assert len(caught) == 1
    assert forecast.isna().any(axis=1).tolist() == np.repeat([False, True, False, False, True, False], 3).tolist()
    assert model.report()["status_name"].tolist() == ["ok", "empty_series", "ok", "ok", "non_finite_input", "ok"]
    good = long(y).query("unique_id not in ['s001', 's004']")
    assert_same(forecast.dropna(), model.predict(good, level=[80]))
    with pytest.raises(DataError, match="'s001' has no values"):
        ESRNN(3, errors="raise").fit(long(y))


def test_clipping_at_zero():
    y = np.linspace(30, 1, 30)
    model = ESRNN(10).fit(y)
    assert (model.predict().mean[-1], model.report()["clipped"][0]) == (0, True)
    assert esrnn.forecast(y, 10, nonnegative=False).mean[-1] < 0 > esrnn.forecast(y - 2, 10).mean[-1]
    assert esrnn.forecast(y - 2, 10, nonnegative=True, level=[80]).lower[80].min() == 0


VALUE = st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0, 2.0, NAN])


@given(st.lists(st.lists(VALUE, max_size=40), min_size=1, max_size=8), st.integers(1, 9), st.sampled_from([None, 2, 4]))
def test_any_series_with_a_finite_value_gets_a_finite_forecast(series, h, period):
    result = esrnn.forecast([[*y, 1.0] for y in series], h, season_length=period, level=[90])
    assert np.isfinite([result.mean, result.lower[90], result.upper[90]]).all()
    assert (result.lower[90] <= result.mean).all() and (result.mean <= result.upper[90]).all()


@pytest.mark.parametrize(
    "settings",
    [
        *({"h": h} for h in (0, -1, 1.5, 10**6, 10**30)),
        *({"season_length": m} for m in (0, [12, 0], 10**7, "12", [2, 3, 4, 5, 6])),
        *({"effort": effort} for effort in (0, NAN, 1e9, "1")),
        *({name: "other"} for name in ("freq", "backbone", "corrector", "gaps", "nonnegative", "errors", "seed")),
        {"n_jobs": 0},
        {"regressors": ["y"]},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        ESRNN(**{"h": 3, **settings})


def test_bad_calls_name_their_cause():
    with pytest.raises(NotFittedError, match="call fit"):
        ESRNN(3).predict()
    model = ESRNN(3).fit(long(seasonal(2)))
    for level in (0, 100, 0.95, NAN):
        with pytest.raises(ValueError, match="level"):
            model.predict(level=[level])
    with pytest.raises(ValueError, match="quantiles"):
        model.predict(quantiles=[10])
    before = model.predict()
    for data, cause in [
        (long(seasonal(2))[:0], "empty"),
        ([], "empty"),
        ("sales.csv", "long frame"),
        (np.ones((2, 2, 2)), "2-D"),
    ]:
        with pytest.raises(DataError, match=cause):
            model.fit(data)
    assert_same(model.predict(), before)
