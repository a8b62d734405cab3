import contextlib

import esrnn
import numpy as np
import pandas as pd
import polars as pl
import pytest
from esrnn import ESRNN
from esrnn._data.frequency import parse_frequency
from esrnn.errors import DataError
from helpers import assert_same, long, seasonal
from hypothesis import given, settings
from hypothesis import strategies as st


def frame_at(times, name="s000"):
    return long(seasonal(1, len(times)), times).assign(unique_id=name)


def dates(start, freq, periods=40, **options):
    return pd.date_range(start, periods=periods, freq=freq, **options)


CALENDARS = {
    **{freq: dates("2001-01-01", freq) for freq in ("MS", "ME", "QS", "QE", "YS", "YE", "BMS", "BME", "2MS", "QE-NOV")},
    **{freq: dates("2023-12-20", freq) for freq in ("D", "3D", "B", "W-WED", "2W", "h", "15min", "90s", "250ms")},
    "15th": dates("2019-01-01", "MS") + pd.Timedelta(days=14, hours=9),
    "30th": pd.DatetimeIndex([pd.Timestamp("2019-01-30") + pd.DateOffset(months=k) for k in range(40)]),
    "29 February": pd.DatetimeIndex([pd.Timestamp("2000-02-29") + pd.DateOffset(years=k) for k in range(40)]),
    "hours into summer": dates("2023-03-24 12:00", "h", tz="Europe/Berlin"),
    "hours after winter": dates("2023-10-28 12:00", "h", tz="Europe/Berlin"),
    "days": dates("2023-02-19", "D", tz="Europe/Berlin"),
    "days without a midnight": dates("2018-10-10 12:00", "D")
    .normalize()
    .tz_localize("America/Sao_Paulo", nonexistent="shift_forward"),
    "+05:30": dates("2023-03-01", "h", tz="+05:30"),
    "before 1970": dates("1801-01-01", "ME"),
    "integers": pd.Index(range(-20, 180, 5)),
}


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
def test_the_calendar_continues(times):
    forecast = esrnn.forecast(frame_at(times[:32].delete(9)), 8)
    pd.testing.assert_series_equal(forecast.ds, pd.Series(times[32:], name="ds"), check_freq=False)


def test_each_series_keeps_its_own_anchor():
    for pair in [("W-MON", "W-FRI"), ("MS", "ME")]:
        times = [dates("2020-01-01", freq) for freq in pair]
        frame = pd.concat(frame_at(own[:37], name) for own, name in zip(times, "ab", strict=True))
        assert esrnn.forecast(frame, 3).ds.tolist() == [*times[0][37:], *times[1][37:]]


@pytest.mark.parametrize(
    ("freq", "seasons"),
    [("YS", [1]), ("QS", [4]), ("MS", [12]), ("W-TUE", [52]), ("B", [5]), ("D", [7, 365]), ("30min", [48, 336])],
)
def test_seasons_follow_the_frequency(freq, seasons):
    summary = ESRNN(2).fit(frame_at(dates("2001-01-01", freq).delete([6, 21]))).summary()
    assert (summary["freq"], summary["season_length"]) == (freq, seasons)


@pytest.mark.parametrize("start", ["2023-02-26", "2023-02-27 13:00", "2023-10-01", "2023-10-03 05:00"])
@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas])
def test_a_daily_cycle_keeps_its_local_time(start, library):
    times = dates(start, "h", 28 * 24 + 36, tz="Europe/Berlin")
    y = 10.0 + 50 * (times.hour == 8)
    model = ESRNN(48, season_length=24).fit(library(long(y[:-48], times[:-48])))
    assert model.predict()["ESRNN"].to_numpy() == pytest.approx(y[-48:], abs=2)
    assert model.report()["n_missing"][0] == 0


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        (["M", "1mo"], "M"),
        (["ME", pd.offsets.MonthEnd()], "ME"),
        (["Q", "3mo", "1q", "Q-DEC"], "Q"),
        (["A", "Y", "1y", "12M"], "Y"),
        (["AS", "YS-JAN"], "YS"),
        (["H", "1h", "60T", "60m", "3600s"], "h"),
        (["1h30m", "90min"], "90min"),
        (["1w", "7D", "W"], "W"),
        ([3, "3", "3i", np.int8(3)], "3"),
    ],
)
def test_spellings_of_a_frequency(spellings, name):
    assert {str(parse_frequency(spelling)) for spelling in spellings} == {name}


@settings(max_examples=1500)
@given(st.text() | st.text("0123456789-BDHMQSWYEahimnos ", max_size=25) | st.integers())
def test_any_frequency_is_read_or_refused(text):
    with contextlib.suppress(ValueError):
        frequency = parse_frequency(text)
        assert parse_frequency(str(frequency)) == frequency
        assert min(frequency.seasons(), default=1) >= 1


DAYS = dates("2020-01-01", "D")
IRREGULAR = pd.Timestamp("2020") + pd.to_timedelta(np.random.default_rng(0).integers(1, 10**5, 40).cumsum(), "s")


@pytest.mark.parametrize(
    ("frame", "freq", "message"),
    [
        (
            pd.concat([frame_at(DAYS, "a"), frame_at(dates("2020", "W", 8), "b")]),
            None,
            "mixes.*'a' has freq 'D'.*'b' has freq 'W'",
        ),
        (pd.concat([frame_at(DAYS, "a"), frame_at(dates("2020", "MS"), "b")]), None, "mixes.*'b' has freq 'M'"),
        (pd.concat([frame_at(dates("2020", "MS"), "a"), frame_at(dates("2020", "QS"), "b")]), None, "mixes"),
        (frame_at(DAYS), "MS", "contradict freq 'MS'.*has freq 'D'"),
        (frame_at(DAYS), "B", "contradict"),
        (frame_at(DAYS), "h", "contradict"),
        (frame_at(DAYS), 1, "does not suit"),
        (frame_at(range(9)), "D", "does not suit"),
        (frame_at(dates("2020", "MS")), "D", "contradict freq 'D'.*has freq 'M'"),
        (frame_at(dates("2020", "MS")), "ME", "contradict"),
        (frame_at(dates("2020", "W-TUE")), "W-MON", "contradict"),
        (frame_at(IRREGULAR), None, "irregular"),
        (frame_at(dates("2020", "h").insert(3, pd.Timestamp("2020-01-01 02:30"))), None, "irregular"),
        (frame_at(dates("2020", "s").insert(0, pd.Timestamp("1700"))), None, "far from the rest.*1700-01-01"),
        (frame_at(dates("1980", "YS").insert(0, pd.Timestamp("1700"))), None, "far from the rest"),
        (frame_at([0, 1, 2, 3, 2**62]), None, "far from the rest"),
        (frame_at(DAYS[:1]), None, "pass freq="),
        (frame_at(dates("2220", "YS", unit="ns")), None, "2262"),
        (frame_at(np.arange(100, 125, dtype="int8")), None, "127"),
    ],
)
def test_bad_times(frame, freq, message):
    with pytest.raises(DataError, match=message):
        esrnn.forecast(frame, 8, freq=freq)


def test_sales_without_their_zero_rows():
    y = np.random.default_rng(0).poisson(0.7, (12, 90)).astype(float)
    y[:, 0], y[3, 50:], y[0, -1] = 1, 0, 2
    full = long(y, dates("2022-01-01", "D", 90))
    sold = full[full.y > 0]
    with pytest.raises(DataError, match="gaps='zero'"):
        ESRNN(7).fit(sold)
    assert_same(esrnn.forecast(sold, 7, gaps="zero", level=[80]), esrnn.forecast(full, 7, level=[80]))
    assert_same(ESRNN(7, gaps="zero").cross_validation(sold, n_windows=2), ESRNN(7).cross_validation(full, n_windows=2))
    assert esrnn.forecast(sold, 7, gaps="missing")["ESRNN"].min() > 0.5


def test_an_absent_row_is_a_missing_value():
    frame = long(seasonal(3))
    absent = frame.index.isin([5, 6, 70, 150])
    assert_same(esrnn.forecast(frame[~absent], 4), esrnn.forecast(frame.assign(y=frame.y.mask(absent)), 4))


def test_series_that_end_early_are_not_taken_for_sales():
    frame = long(np.tile(np.arange(1, 41), (2, 1))).drop(index=range(55, 80))
    assert esrnn.forecast(frame, 1).ds.tolist() == [pd.Timestamp("2018-05-01"), pd.Timestamp("2016-04-01")]
