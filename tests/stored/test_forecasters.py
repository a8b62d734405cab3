"""Forecasters that earlier releases stored open whole, and forecast as well as they did."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN

FILES = sorted(Path(__file__).parent.glob("v*/*.esrnn"))


def reopen(path):
    """What was recorded of a model, the model, and its point forecast and 80% bounds today."""
    record, model = json.loads(path.with_suffix(".json").read_text()), ESRNN.load(path)
    history = record["history"] and pd.DataFrame(record["history"])
    result = model.predict(history, level=[80], X_df=pd.DataFrame(record["future"]) if model.regressors else None)
    if record["library"] == "esrnn":
        return record, model, result, np.reshape([result.mean, result.lower[80], result.upper[80]], (3, -1))
    return record, model, result, np.array([result[model.alias + suffix] for suffix in ("", "-lo-80", "-hi-80")])


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_forecaster_opens_whole(path, tmp_path):
    record, model, result, forecasts = reopen(path)
    assert {name: model.summary()[name] for name in record["summary"]} == record["summary"]
    for name, value in record["settings"].items():
        assert getattr(model, name) == (tuple(value) if name == "regressors" else value)
    if not record["history"]:
        assert type(result).__module__.startswith(record["library"])
    if record["library"] != "esrnn":
        assert np.asarray(result["unique_id"]).tolist() == record["future"]["unique_id"]
        assert (
            pd.to_datetime(list(np.asarray(result["ds"])), utc=True) == pd.to_datetime(record["future"]["ds"], utc=True)
        ).all()
    assert forecasts == pytest.approx(np.array(record["forecasts"]), rel=1e-4, abs=1e-6)

    model.save(again := tmp_path / path.name)
    again.with_suffix(".json").write_text(json.dumps(record))
    assert (reopen(again)[3] == forecasts).all()
