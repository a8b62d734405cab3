"""Writes a forecaster of every kind, as the installed release stores it: `python write_forecasters.py FOLDER`.

Run it once, at the commit that fixes a format version, and commit the folder. Each `NAME.esrnn` comes with
`NAME.json`, which holds its summary, its true future with the regressors, its forecasts, and the history if the
model was saved without one.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from esrnn import ESRNN


def frame(values, times, ids=None, **columns):
    count, length = values.shape
    ids = [f"s{number:03}" for number in range(count)] if ids is None else ids
    keys = {"unique_id": np.repeat(ids, length), "ds": pd.Index(times).take(np.tile(np.arange(length), count))}
    return pd.DataFrame(keys | {name: column.ravel() for name, column in {"y": values.round(3), **columns}.items()})


def cycles(rng, count, length):
    """Autoregressive cycles, which smoothing cannot follow, so that correctors earn a large weight."""
    y = rng.normal(size=(count, length + 30))
    for t in range(2, y.shape[1]):
        y[:, t] += 1.5 * y[:, t - 1] - 0.9 * y[:, t - 2]
    return y[:, 30:]


def monthly(rng, count=60, length=52):
    season = 1 + 0.3 * np.sin(2 * np.pi * (np.arange(length) / 12 + rng.random((count, 1))))
    values = (100 + cycles(rng, count, length)) * season * rng.uniform(1, 5, (count, 1))
    return frame(values, pd.date_range("2019-01-01", periods=length, freq="MS"))


def counted(rng):
    return frame(100 + cycles(rng, 60, 44), range(44), ids=np.arange(60) * 7)


def intermittent(rng):
    demand = (rng.random((60, 60)) < rng.uniform(0.1, 0.6, (60, 1))) * rng.integers(1, 6, (60, 60))
    values = np.vstack([demand, 100 + cycles(rng, 20, 60)])
    return frame(values, pd.date_range("2023-01-02", periods=60, freq="W-MON"))


def sparse_sales(rng):
    sales = frame(rng.poisson(0.8, (20, 70)).astype(float), pd.date_range("2024-01-01", periods=70))
    return sales[(sales.y > 0) | (sales.ds >= "2024-03-06")]


def hourly(rng):
    times = pd.date_range(end="2024-04-02", periods=24 * 26, freq="h", tz="Europe/Berlin")
    shape = (1 + 0.4 * np.sin(times.hour.to_numpy() * np.pi / 12)) * np.where(times.dayofweek > 4, 0.6, 1)
    return frame((100 + cycles(rng, 4, len(times))) * shape, times)


def promotions(rng, count=16, length=90):
    shape = count, length
    promo, weather = rng.random(shape) < 0.15, rng.normal(size=shape)
    price = (rng.uniform(2, 50, (count, 1)) * rng.uniform(0.8, 1.2, shape)).round(2)
    event = rng.choice(["none", "fair", "storm"], shape, p=[0.8, 0.1, 0.1])
    lift = 0.4 * promo + 0.05 * weather - 1.2 * np.log(price / price.mean(axis=1, keepdims=True))
    lift += 0.3 * (event == "fair") - 0.5 * (event == "storm")
    values = (100 + cycles(rng, *shape)) * np.resize([1, 1, 1, 1, 1.2, 1.4, 0.7], length) * np.exp(lift)
    times = pd.date_range("2024-01-01", periods=length)
    return frame(values, times, promo=promo, price=price, weather=weather.round(2), event=event)


def shops(rng, count=6, length=420):
    times = pd.date_range(end="2024-12-27", periods=length)
    closed = np.where(times.strftime("%m-%d").isin(["12-25", "01-01", "07-04"]), 0.3, 1)
    fair = np.where(times.isin(pd.to_datetime(FAIRS["start"])), 1.6, 1)
    values = (100 + cycles(rng, count, length)) * np.where(times.dayofweek > 4, 1.3, 1) * closed * fair
    return frame(values, times, region=np.resize(["north", "south"], count).repeat(length))


def as_arrays(data):
    return data.y.to_numpy().reshape(data.unique_id.nunique(), -1)


def as_categories(data):
    return data.astype({"unique_id": pd.CategoricalDtype(sorted(set(data.unique_id), reverse=True), ordered=True)})


def as_arrow(data):
    return pa.Table.from_pandas(data, preserve_index=False)


FAIRS = {"name": ["fair"] * 3, "start": ["2024-03-12", "2024-08-20", "2024-12-23"]}
PLANNING = {"holidays": "US", "static": ["region"], "point": "mean", "bounds": [0, 400], "hierarchy": [[], ["region"]]}
REGRESSORS = ["promo", "price", "weather", "event"]
# name: the data, its library, the settings, and whether the history is saved
MODELS = {
    "auto": (monthly, pd.DataFrame, {"h": 4}, True),
    "lstm": (counted, pl.from_pandas, {"h": 4, "corrector": "lstm", "season_length": 1}, True),
    "linear": (monthly, as_arrow, {"h": 4, "corrector": "linear", "backbone": "damped"}, True),
    "esn": (counted, as_arrays, {"h": 4, "corrector": "esn", "season_length": 1}, True),
    "bias": (monthly, as_categories, {"h": 4, "corrector": "bias", "backbone": "select", "alias": "f"}, True),
    "none": (sparse_sales, pd.DataFrame, {"h": 5, "corrector": "none", "gaps": "zero"}, True),
    "intermittent": (intermittent, pl.from_pandas, {"h": 4, "corrector": "linear", "season_length": 1}, True),
    "zoned": (hourly, pd.DataFrame, {"h": 12, "corrector": "lstm"}, True),
    "regressors": (promotions, pd.DataFrame, {"h": 5, "corrector": "linear", "regressors": REGRESSORS}, True),
    "no-history": (promotions, pl.from_pandas, {"h": 5, "corrector": "linear", "regressors": REGRESSORS}, False),
    "planning": (shops, pd.DataFrame, {"h": 7, "corrector": "pretrained", **PLANNING}, True),
}


def columns(data):
    times = data.ds if data.ds.dtype.kind == "i" else data.ds.map(pd.Timestamp.isoformat)
    return data.assign(ds=times).to_dict("list")


def write(folder, name, generate, convert, settings, with_history):
    data = generate(np.random.default_rng(list(name.encode())))
    is_future = data.ds >= np.sort(data.ds.unique())[-settings["h"]]
    history, future = data[~is_future], data[is_future]
    if convert is as_categories:
        future = future.sort_values(["unique_id", "ds"], ascending=[False, True])
    model = ESRNN(**settings, events=pd.DataFrame(FAIRS) if generate is shops else None).fit(convert(history))
    result = model.predict(level=[80], X_df=convert(future) if model.regressors else None)
    if model.hierarchy:
        result = result[result.group == "unique_id"]
    if convert is as_arrays:
        forecasts = [result.mean, result.lower[80], result.upper[80]]
    else:
        forecasts = [result[model.alias + suffix] for suffix in ("", "-lo-80", "-hi-80")]
    record = {
        "settings": settings,
        "library": type(result).__module__.partition(".")[0],
        "summary": model.summary(),
        "history": None if with_history else columns(history),
        "future": columns(future),
        "forecasts": [[float(f"{value:.7g}") for value in np.ravel(table)] for table in forecasts],
    }
    model.save(folder / f"{name}.esrnn", history=with_history)
    (folder / f"{name}.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for name, case in MODELS.items():
        write(folder, name, *case)
