"""Ordinary series with the flaws that real ones have. Errors are against the noiseless truth."""

import esrnn
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN
from esrnn.errors import DataError
from helpers import long

MONTHS = np.array([0.7, 0.8, 1.0, 1.1, 1.2, 1.3, 1.1, 0.9, 0.9, 1.0, 0.8, 1.2])
WEEKDAYS = np.array([1.1, 1.0, 1.0, 1.05, 1.3, 0.9, 0.6])

pytestmark = pytest.mark.parametrize("corrector", ["auto", "pretrained"])


def noisy(truth, spread=0.04):
    return truth * np.random.default_rng(11).lognormal(0, spread, np.shape(truth))


def forecast(y, times, h, corrector, **regressors):
    """The point and the 80% bounds of the last h values, from those before."""
    frame = long(y, times).assign(**regressors)
    late = frame.ds >= times[-h]
    future = frame[late] if regressors else None
    result = esrnn.forecast(frame[~late], h, corrector=corrector, regressors=list(regressors), X_df=future, level=[80])
    return result.iloc[:, 2:].to_numpy().T


def error(point, truth):
    return np.abs(point - truth).sum() / np.abs(truth).sum()


@pytest.mark.parametrize(
    ("where", "factor"),
    [
        (44, 50),
        (20, 0.01),
        (56, 4),
        (71, 6),
        (slice(50, 54), 0),
        (slice(58, 62), [0.5, 0.1, 0.3, 0.7]),
        (slice(62, 72), np.nan),
    ],
)
def test_a_one_off_neither_returns_nor_moves_the_level(corrector, where, factor):
    truth = 300 * np.tile(MONTHS, 7) * 1.002 ** np.arange(84)
    y = noisy(truth)
    y[where] *= factor
    point = forecast(y, pd.date_range("2016-01-01", periods=84, freq="MS"), 12, corrector)[0]
    assert np.abs(point / truth[-12:] - 1).max() < 0.15


def test_an_old_step_leaves_the_intervals_narrow(corrector):
    truth = 50 * np.tile(MONTHS, 7) * np.where(np.arange(84) > 50, 2.5, 1)
    point, low, high = forecast(noisy(truth), pd.date_range("2016-01-01", periods=84, freq="MS"), 12, corrector)
    assert error(point, truth[-12:]) < 0.08 and error(high, low) < 0.8


@pytest.mark.parametrize("length", [15, 23])
def test_a_season_is_used_from_its_first_cycle_on(corrector, length):
    rng, truth = np.random.default_rng(0), np.resize(MONTHS, length + 12)
    truth = truth * rng.uniform(10, 1000, (20, 1))
    times = pd.date_range("2020-01-01", periods=length + 12, freq="MS")
    assert error(forecast(noisy(truth), times, 12, corrector)[0], truth[:, -12:].ravel()) < 0.05


@pytest.mark.parametrize(
    ("freq", "period", "length", "h"),
    [("MS", 7, 90, 10), ("D", 10, 300, 30), ("30s", 120, 3000, 300), ("h", 17, 900, 48)],
)
def test_a_period_that_the_calendar_does_not_have(corrector, freq, period, length, h):
    truth = 40 + 60.0 * (np.arange(length) % period < period / 4)
    assert (
        error(
            forecast(noisy(truth), pd.date_range("2001-01-01", periods=length, freq=freq), h, corrector)[0], truth[-h:]
        )
        < 0.04
    )


def test_a_season_that_few_series_have(corrector):
    wave, y = 25 * np.sin(np.arange(260) * np.pi / 15), np.random.default_rng(0).normal(80, 1, (200, 260))
    y[:3] += wave
    assert error(esrnn.forecast(y[:, :-20], 20, corrector=corrector).mean[:3], np.tile(80 + wave[-20:], (3, 1))) < 0.012


@pytest.mark.parametrize("end", ["2024-03-31", "2024-12-31", "2025-12-31"])
def test_dates_keep_their_place_across_leap_days_and_short_months(corrector, end):
    times = pd.date_range(end=end, periods=1500)
    special = np.select([times.is_month_end, (times.month % 9 == 3) & (times.day == 17)], [2.5, 0.2], 1)
    truth = 90 * WEEKDAYS[times.dayofweek] * special
    point, marked = forecast(noisy(truth), times, 45, corrector)[0], special[-45:] != 1
    size = np.maximum(truth, truth / special)[-45:]  # a dip is judged against the ordinary day
    assert (np.abs(point - truth[-45:]) / size)[marked].max() < 0.12


def test_weeks_keep_their_place_across_week_53(corrector):
    times = pd.date_range(end="2021-06-27", periods=460, freq="W")
    truth = 100 + 100 * np.exp(-(((times.dayofyear.to_numpy() - 140) / 12) ** 2))
    assert error(forecast(noisy(truth, 0.02), times, 26, corrector)[0], truth[-26:]) < 0.03


def test_closed_days_are_exactly_zero(corrector):
    times, flagged = pd.date_range("2023-01-01", periods=500), np.random.default_rng(0).random(500) < 0.07
    flagged[-4] = True
    closed = flagged | (times.dayofweek == 0)
    point, _, high = forecast(noisy(80 * WEEKDAYS[times.dayofweek] * ~closed), times, 21, corrector, shut=flagged)
    assert (point[closed[-21:]] == 0).all() and high[closed[-21:]].mean() < 4 and point[~closed[-21:]].min() > 40


@pytest.mark.parametrize("freq", ["D", "h"])
def test_times_that_never_have_a_row_are_asked_about(corrector, freq):
    times = pd.date_range("2024-01-01", periods=400, freq=freq)
    frame = long(noisy(np.full(400, 9.0)), times)[times.dayofweek != 2 if freq == "D" else times.hour != 3]
    with pytest.raises(DataError, match="never has a row.*gaps='zero'"):
        ESRNN(24, corrector=corrector).fit(frame)
    assert (esrnn.forecast(frame, 24, gaps="zero", corrector=corrector)["ESRNN"] == 0).any()


def test_a_summer_product_has_intervals_in_summer_and_none_in_winter(corrector):
    times = pd.date_range(end="2024-09-10", periods=1300)
    truth = 40 * np.exp(-(((times.dayofyear.to_numpy() - 200) / 22) ** 2))
    y = np.random.default_rng(0).poisson(truth).astype(float)
    _, low, high = forecast(y, times, 170, corrector)
    assert ((low <= y[-170:]) & (y[-170:] <= high))[truth[-170:] > 4].mean() > 0.65 and high[:30].max() < 1


@pytest.mark.parametrize("zeros", [slice(0, 292), slice(265, 292)])
def test_sales_resume_after_a_launch_or_a_closure(corrector, zeros):
    y = noisy(np.full(310, 60.0))
    y[zeros] = 0
    assert error(forecast(y, pd.date_range("2022-01-01", periods=310), 10, corrector)[0], np.full(10, 60)) < 0.1


def test_an_outage_does_not_erase_the_day(corrector):
    times = pd.date_range("2024-01-01", periods=24 * 120 + 4, freq="h")
    truth = 50 + 20 * np.cos(times.hour.to_numpy() * np.pi / 12)
    y = noisy(truth, 0.01)
    y[24 * 85 : 24 * 119] = np.nan
    assert error(forecast(y, times, 24, corrector)[0], truth[-24:]) < 0.03


def test_decay_stays_above_zero_and_noise_gets_no_trend(corrector):
    times, truth = pd.date_range("2019-01-01", periods=52, freq="MS"), 5000 * 0.92 ** np.arange(52)
    assert error(forecast(noisy(truth), times, 12, corrector)[0], truth[-12:]) < 0.2
    flat = np.random.default_rng(0).normal(50, 10, (30, 52))
    assert np.mean([abs(forecast(y, times, 12, corrector)[0, -1] / 50 - 1) for y in flat]) < 0.055


def test_rare_demand_has_a_lower_bound_of_zero(corrector):
    y = np.random.default_rng(0).poisson(0.03, (300, 130)).astype(float)
    point, low, _ = forecast(y, pd.date_range("2024-01-01", periods=130), 14, corrector)
    assert (low == 0).all() and 0.02 < point.mean() < 0.042


def test_regressors_may_bend_and_are_learned_from_the_whole_history(corrector):
    times, rng = pd.date_range("2021-01-01", periods=24 * 900, freq="h"), np.random.default_rng(0)
    heat = np.repeat(15 - 9 * np.cos(np.arange(900) / 58.1) + rng.normal(0, 4, 900), 24)
    heat[-48:] = np.repeat([-2, 30], 24)
    strike = np.isin(np.arange(len(times)) // 24, [*range(20, 700, 60), 899])
    truth = (
        (100 + 2 * np.abs(heat - 17))
        * (1 + 0.2 * np.sin(times.hour.to_numpy() * np.pi / 12))
        * np.where(strike, 0.6, 1)
    )
    assert error(forecast(noisy(truth, 0.02), times, 48, corrector, heat=heat, strike=strike)[0], truth[-48:]) < 0.05


def test_a_zero_in_a_price_or_in_sales_changes_little(corrector):
    times, price = pd.date_range("2023-01-02", periods=48, freq="W-MON"), np.random.default_rng(0).uniform(3, 6, 48)
    truth = 4000 / price**2
    y = noisy(truth)
    y[9] = 0
    tiny, zero = (forecast(y, times, 8, corrector, price=np.where(y > 0, price, low))[0] for low in (1e-9, 0))
    assert error(zero, tiny) < 0.01 and error(zero, truth[-8:]) < 0.12


def test_an_old_zero_leaves_a_large_offset_its_digits(corrector):
    wave = 5 * np.sin(np.arange(1210) * np.pi / 5)
    y = np.r_[0, 3e9 + wave[1:] + np.random.default_rng(0).normal(size=1209)]
    assert (
        np.abs(esrnn.forecast(y[:1200], 10, season_length=10, corrector=corrector).mean - 3e9 - wave[1200:]).max() < 1
    )
