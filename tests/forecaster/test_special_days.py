"""`holidays`, `events`, `static` and `ignore`."""

import tracemalloc

import dask.dataframe as dd
import esrnn
import holidays
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil.easter import easter
from esrnn import ESRNN
from esrnn.errors import DataError, UnknownCategoryWarning
from helpers import assert_same, long, seasonal, split

DAYS = pd.date_range("2021-01-01", "2024-06-10")
LIBRARIES = [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas]


def flat(*shape):
    return 100 * np.random.default_rng(0).lognormal(0, 0.03, shape)


def pretrained(h, **settings):
    return ESRNN(h, corrector="pretrained", **settings)


def is_holiday(code, times):
    country, _, region = code.partition("-")
    return times.normalize().isin(
        pd.to_datetime(list(holidays.country_holidays(country, region or None, range(2020, 2026))))
    )


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_series_follows_its_own_countrys_holidays(library, tmp_path):
    codes = ["DE-BY", "US", None]
    truth = np.array([np.where(is_holiday(code, DAYS), 0.4, 1) if code else np.ones(len(DAYS)) for code in codes])
    history, future = split(long(flat(*truth.shape) * truth, DAYS).assign(country=np.repeat(codes, len(DAYS))), 45)
    model = ESRNN(45, holidays="country").fit(library(history))
    point = np.asarray(model.predict()["ESRNN"])
    assert np.abs(point / 100 - truth[:, -45:].ravel()).max() < 0.1 and (truth[:, -45:] < 1).sum() == 5
    model.save(tmp_path / "model")
    assert ESRNN.load(tmp_path / "model").predict().equals(model.predict())


def test_a_bridge_day_and_the_hours_of_a_local_holiday():
    times = pd.date_range("2022-01-01", "2024-05-12 23:00", freq="h", tz="Europe/Berlin")
    days = times.tz_localize(None)
    bridge = (days.dayofweek == 4) & is_holiday("DE-BY", days - pd.Timedelta(days=1))
    truth = np.select([is_holiday("DE-BY", days), bridge], [0.5, 0.7], 1)
    point = pretrained(168, holidays="DE-BY").fit(long(flat(len(times)) * truth, times)[:-168]).predict()["ESRNN"]
    assert np.abs(point / 100 - truth[-168:]).max() < 0.12 and {0.5, 0.7} < set(truth[-168:])


@pytest.mark.parametrize(("freq", "h"), [("W-MON", 20), ("W-SUN", 20), ("MS", 6), ("ME", 6)])
def test_easter_moves_in_weekly_and_monthly_data(freq, h):
    times = pd.date_range(end="2016-06-30", periods=520 if "W" in freq else 300, freq=freq)
    periods = times.to_period("W" if "W" in freq else "M")
    fridays = pd.to_datetime([easter(year) for year in range(1990, 2017)]) - pd.Timedelta(days=2)
    truth = np.where(periods.isin(fridays.to_period(periods.freq)), 1.5, 1)
    point = pretrained(h, holidays="DE").fit(long(flat(len(times)) * truth, times)[:-h]).predict()["ESRNN"]
    assert np.abs(point / 100 - truth[-h:]).max() < 0.15 and truth[-h:].max() == 1.5


@pytest.mark.parametrize("library", [*LIBRARIES, lambda frame: {name: list(frame[name]) for name in frame}])
def test_events_of_all_series_and_of_one(library, tmp_path):
    starts = DAYS[[100, 390, 700, 1010, -9]]
    events = pd.DataFrame({"name": "fair", "start": starts, "end": starts + pd.Timedelta(days=2), "unique_id": None})
    events = pd.concat(
        [events, pd.DataFrame({"name": "strike", "start": starts - pd.Timedelta(days=4), "unique_id": "s001"})]
    )
    truth = np.ones((2, len(DAYS)))
    for at in DAYS.get_indexer(starts):
        truth[:, at : at + 3], truth[1, at - 4] = 1.8, 0.3
    model = pretrained(14, events=library(events.reset_index(drop=True))).fit(
        split(long(flat(*truth.shape) * truth, DAYS), 14)[0]
    )
    assert np.abs(model.predict()["ESRNN"] / 100 - truth[:, -14:].ravel()).max() < 0.12
    model.save(tmp_path / "model")
    assert_same(ESRNN.load(tmp_path / "model").predict(), model.predict())


def test_events_in_integer_times_and_added_after_fit():
    y = flat(200) * np.where(np.arange(200) % 37 == 20, 2, 1)
    past = {"name": ["sale"] * 5, "start": [1020 + 37 * k for k in range(5)]}
    model = pretrained(5, season_length=1, events=past).fit(long(y, range(1000, 1200)))
    assert model.predict()["ESRNN"].max() < 110
    model.events = {"name": [*past["name"], "sale", "new"], "start": [*past["start"], 1202, 1200]}
    with pytest.warns(UnknownCategoryWarning, match="'new'"):
        assert (model.predict()["ESRNN"] > 180).tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_new_series_borrows_the_season_and_level_of_its_like(library):
    kinds, rng = np.arange(60) % 2, np.random.default_rng(0)
    wave = np.sin(np.arange(54) * np.pi / 6)
    truth = np.where(kinds[:, None], 1000 * (1 + 0.4 * wave), 50 * (1 - 0.4 * wave))
    frame = long(truth * rng.lognormal(0, 0.15, truth.shape)).assign(kind=np.repeat(kinds, 54))
    history = split(frame, 6)[0].query("unique_id >= 's020' or ds >= '2018-11'")

    def error(**settings):
        point = np.asarray(pretrained(6, **settings).fit(library(history.reset_index(drop=True))).predict()["ESRNN"])
        return np.abs(point[:120] / truth[:20, -6:].ravel() - 1).mean()

    assert error(static=["kind"]) < 0.07 < 0.2 < error()


def test_what_is_borrowed_is_fixed_at_fit():
    frame = long(seasonal(30, 20)).assign(kind=np.repeat(np.arange(30) % 3, 20))
    model = ESRNN(6, static="kind", holidays="GB").fit(frame)
    together = model.predict(level=[80])
    assert_same(model.predict(frame[frame.unique_id == "s007"], level=[80]), together[together.unique_id == "s007"])
    lazy = dd.from_pandas(frame.sample(frac=1, random_state=0), 4)
    spread = ESRNN(6, static="kind", holidays="GB").fit(lazy).predict(lazy, level=[80]).compute()
    assert (
        spread.sort_values(["unique_id", "ds"]).iloc[:, 2:].to_numpy().tolist()
        == together.iloc[:, 2:].to_numpy().tolist()
    )
    newer = frame[frame.ds == frame.ds.max()].assign(ds=pd.Timestamp("2016-09-01"))
    assert_same(model.update(newer.drop(columns="kind")).predict(), model.predict(pd.concat([frame, newer])))
    with pytest.raises(DataError, match="'kind' must be constant.*'s000'"):
        model.update(newer.assign(kind=9))


@pytest.mark.parametrize("gaps", ["missing", "zero"])
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_ignored_values_count_as_missing(gaps, zone):
    times = pd.date_range("2024-02-20", periods=24 * 30, freq="h", tz=zone)
    frame = long(flat(2, len(times)), times)
    out = frame.ds.dt.tz_localize(None).between("2024-03-09", "2024-03-12 23:00") | (frame.ds == times[5])
    expected = pretrained(6, gaps=gaps).fit(frame.assign(y=frame.y.mask(out)))
    by_column = pretrained(6, gaps=gaps, ignore="out").fit(frame.assign(y=frame.y.mask(out, 0), out=out))
    by_range = pretrained(6, gaps=gaps, ignore=[("2024-03-09", "2024-03-12"), times[5], ("1990-01", "1991-01")])
    by_range.fit(frame.drop(index=frame.index[out][10:30]))
    for model in (by_column, by_range):
        assert_same(model.predict(level=[80]), expected.predict(level=[80]))
        assert_same(model.report(), expected.report())


def test_ranges_of_arrays_are_positions():
    y = flat(40)
    assert esrnn.forecast(y, 3, ignore=(30, 34)) == esrnn.forecast(np.r_[y[:30], [np.nan] * 5, y[35:]], 3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"holidays": "XX"}, "'XX', which is not known"),
        ({"holidays": "DE-XX"}, "'DE-XX', which is not known"),
        ({"holidays": "Germany"}, "no column 'Germany'.*holidays="),
        ({"holidays": "place"}, "'Atlantis', which is not known"),
        ({"holidays": ["US"]}, "holidays must be a code"),
        ({"static": ["price"]}, "'price' must be constant in a series, but series 's000' has 0 and 29"),
        ({"static": ["y"]}, "static must name"),
        ({"events": {"name": ["a"]}}, "'start'"),
        ({"events": {"name": ["a"], "start": ["1/2/24"]}}, "ISO text"),
        ({"events": {"name": ["a"], "start": [3]}}, "the data's times are dates"),
        ({"events": {"name": ["a"], "start": ["2016-02-02"], "end": ["2016-02-01"]}}, "before its start"),
        ({"events": {"name": range(129), "start": ["2016-02-02"] * 129}}, "the limit is 128"),
        ({"ignore": "out"}, "no column 'out', which ignore="),
        ({"ignore": [(1, 2, 3)]}, "pairs"),
    ],
)
def test_a_bad_setting_names_its_cause(settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ESRNN(3, **settings).fit(long(seasonal(1, 30)).assign(price=range(30), place="Atlantis"))


def test_holidays_need_dates():
    with pytest.raises(DataError, match="holidays needs dates"):
        esrnn.forecast(flat(30), 3, holidays="US")


def test_many_categories_take_one_column():
    frame = long(flat(200, 500), range(500)).assign(kind=np.random.default_rng(0).integers(0, 101, 100_000).astype(str))
    history, future = split(frame, 2)
    tracemalloc.start()
    pretrained(2, season_length=1, regressors=["kind"]).fit(history).predict(X_df=future)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 8 * len(frame)
