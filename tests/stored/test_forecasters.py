"""Forecasters that earlier releases stored open whole, and forecast as well as they did."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from esrnn import ESRNN

FILES = sorted(Path(__file__).parent.glob("v*/*.esrnn"))


def reopen(path):
    """What was recorded of a model, the model, and its point forecast and 80% bounds today."""
    record, model = json.loads(path.with_suffix(".json").read_text()), ESRNN.load(path)
    history = record["history"] and pd.DataFrame(record["history"])
    result = model.predict(history, level=[80], X_df=pd.DataFrame(record["future"]) if model.regressors else None)
    if model.hierarchy:
        result = result[result.group == "unique_id"]
    if record["library"] == "esrnn":
        return record, model, result, np.reshape([result.mean, result.lower[80], result.upper[80]], (3, -1))
    return record, model, result, np.array([result[model.alias + suffix] for suffix in ("", "-lo-80", "-hi-80")])


def resave(model, path, folder):
    (folder / path.name).with_suffix(".json").write_text(path.with_suffix(".json").read_text())
    model.save(folder / path.name)
    return folder / path.name


def tensors(path):
    """The weights of every network."""
    return np.concatenate(
        [[], *(array for array in safetensors.numpy.load_file(path).values() if array.dtype == np.float32)]
    )


def point_error(actual, point, low, high):
    return np.abs(point - actual).sum()


def interval_score(actual, point, low, high):
    return (high - low + 10 * (np.maximum(low - actual, 0) + np.maximum(actual - high, 0))).sum()


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_forecaster_opens_whole(path, tmp_path):
    record, model, result, forecasts = reopen(path)
    assert {name: model.summary()[name] for name in record["summary"]} == record["summary"]
    for name, value in record["settings"].items():
        assert json.loads(json.dumps(getattr(model, name))) == value
    if not record["history"]:
        assert type(result).__module__.startswith(record["library"])
    if record["library"] != "esrnn":
        assert np.asarray(result["unique_id"]).tolist() == record["future"]["unique_id"]
        assert (
            pd.to_datetime(list(np.asarray(result["ds"])), utc=True) == pd.to_datetime(record["future"]["ds"], utc=True)
        ).all()
    stored, kept = (tensors(file) for file in (path, resave(model, path, tmp_path)))
    assert np.array_equal(np.sort(stored), np.sort(kept))
    assert (reopen(tmp_path / path.name)[3] == forecasts).all()


def test_stored_forecasters_forecast_their_futures_as_well_as_they_did():
    ratios = []
    for path in FILES:
        record, _, _, forecasts = reopen(path)
        actual = np.array(record["future"]["y"])
        ratios.append(
            [
                score(actual, *forecasts) / score(actual, *np.array(record["forecasts"]))
                for score in (point_error, interval_score)
            ]
        )
    assert (np.mean(ratios, axis=0) < 1.03).all() and np.max(ratios) < 1.3, np.round(ratios, 3).tolist()
