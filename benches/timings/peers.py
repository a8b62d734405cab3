"""Fit and predict with intervals, one thread each, beside the library that a user would otherwise take."""

import functools
import logging

import datasets
import esrnn
import holidays
import numpy as np
import pandas as pd
from esrnn import _core
from statsforecast.models import AutoETS, DynamicOptimizedTheta
from tables import against, duration, seconds, table
from timings.inputs import daily, monthly, one_core

LEVELS = [80, 95]
FIELD_TREES = {"n_estimators": 400, "learning_rate": 0.05, "objective": "huber"}
DAYS, DAYS_AHEAD = 3 * 365, 28


def statistical(model, season, series, h, sample, repeats=2):
    """Scaled up from a sample of the series."""
    work = functools.partial(model(season_length=season).forecast, h=h, level=LEVELS)
    return seconds(lambda: [work(y) for y in series[:sample]], repeats) * len(series) / len(series[:sample])


def lightgbm(frame, **trees):
    """With lags, the calendar, holidays and conformal intervals."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean
    from mlforecast.utils import PredictionIntervals

    days_off = pd.to_datetime(list(holidays.US(years=range(2020, 2026))))

    def holiday(dates):
        return dates.isin(days_off)

    model = MLForecast(
        LGBMRegressor(n_jobs=1, verbose=-1, **trees),
        "D",
        lags=[1, 2, 7, 14, 28, 364],
        lag_transforms={1: [RollingMean(7), RollingMean(28)]},
        date_features=["dayofweek", "dayofyear", holiday],
    )
    intervals = PredictionIntervals(h=DAYS_AHEAD)
    return seconds(lambda: model.fit(frame, prediction_intervals=intervals).predict(DAYS_AHEAD, level=LEVELS), 1)


def prophet(frame):
    from prophet import Prophet

    def work():
        model = Prophet().add_country_holidays("US").fit(frame[["ds", "y"]])
        model.predict(model.make_future_dataframe(DAYS_AHEAD, include_history=False))

    logging.getLogger("cmdstanpy").disabled = True
    return seconds(work)


def cases(m4):
    """The work, our call, the peer's name and its time."""
    forecast = functools.partial(esrnn.forecast, level=LEVELS, n_jobs=1)
    for count, corrector in [(500, "pretrained"), (5000, "pretrained"), (100_000, "auto")]:
        y = monthly(count, 100, seed=1)
        own = functools.partial(forecast, y, 12, season_length=12, corrector=corrector)
        yield (
            f"{corrector}: {count:,} monthly series",
            own,
            "DynamicOptimizedTheta",
            statistical(DynamicOptimizedTheta, 12, y, 12, 500),
        )
    sets = datasets.load(m4).values()
    theirs = sum(
        statistical(AutoETS, data.period, data.train[::12], data.h, None, 1) * len(data.train) / len(data.train[::12])
        for data in sets
    )
    yield (
        f"auto: the {len(sets)} competition sets",
        lambda: [forecast(data.train, data.h, season_length=data.period) for data in sets],
        "AutoETS",
        theirs,
    )
    for count in (100, 1000):
        frame = daily(count, DAYS)
        own, name = (
            functools.partial(forecast, frame, DAYS_AHEAD, holidays="US", corrector="pretrained"),
            f"pretrained: {count:,} daily series",
        )
        yield name, own, "AutoETS", statistical(AutoETS, 7, frame.y.to_numpy().reshape(count, -1), DAYS_AHEAD, 8)
        yield name, own, "LightGBM, as in the field suite", lightgbm(frame, **FIELD_TREES)
        yield name, own, "LightGBM's defaults", lightgbm(frame)
    frame = daily(1, DAYS)
    theirs = prophet(frame)
    for corrector in ("auto", "pretrained"):
        yield (
            f"{corrector}: one daily series",
            functools.partial(forecast, frame, DAYS_AHEAD, holidays="US", corrector=corrector),
            "Prophet",
            theirs,
        )


def timed(name, work, peer, theirs):
    """With the machine's widest instructions, and with AVX2 if those are wider."""
    sets, times = _core.instruction_sets(), []
    for instructions in sets[-2:] if sets[-1] == "avx512" else sets[-1:]:
        _core.use_instruction_set(instructions)
        times.append(seconds(work, 1 if theirs > 200 else 5))
    return name, peer, *against(times[-1], theirs), f"{theirs / times[0]:.1f}×"


def updates():
    frame = daily(10_000, 1000)
    model, last = esrnn.ESRNN(7, corrector="pretrained").fit(frame), frame[frame.ds == frame.ds.max()]
    for name, rows in [("one row", last[5000:5001]), ("a row for every series", last)]:
        days = (pd.Timedelta(days=day) for day in range(1, 100) if len(rows) == 1 or day < 4)
        added = [rows.assign(ds=rows.ds + day) for day in days]
        yield (
            name,
            duration(np.median([seconds(lambda own=own: model.update(own), 1) for own in added])),
            duration(seconds(model.future_frame, 1)),
        )


def run(args):
    with one_core():
        headings = ["work", "peer", "esrnn", "peer's time", "ratio", "with AVX2"]
        table(
            "Monthly series have 100 values; daily ones three years, and holidays",
            headings,
            (timed(*case) for case in cases(args.m4)),
        )
        table(
            "Updating a history of 10 million rows",
            ["rows", "update", "the next call that reads the history"],
            updates(),
        )
