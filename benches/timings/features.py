"""Each method of a fitted model, and detection, on each kind of frame and at three sizes."""

import tempfile
from pathlib import Path

import esrnn
import polars as pl
from tables import duration, seconds, table
from timings.inputs import daily

COUNTS, DAYS, DAYS_AHEAD = (1, 500, 5000), 730, 28
SETTINGS = {"holidays": "US", "corrector": "pretrained", "progress": False}


def calls(frame, convert, path):
    past, last = convert(frame[frame.ds < frame.ds.max()]), convert(frame[frame.ds == frame.ds.max()])
    model = esrnn.ESRNN(DAYS_AHEAD, **SETTINGS).fit(past)
    grouped = convert(frame.assign(store=frame.unique_id % 20, family=frame.unique_id // 20))
    tree = esrnn.ESRNN(DAYS_AHEAD, hierarchy=[[], ["store"], ["family"]], **SETTINGS).fit(grouped)
    backtest = model.cross_validation(past, level=[80])
    return {
        "fit": lambda: esrnn.ESRNN(DAYS_AHEAD, **SETTINGS).fit(past),
        "predict": lambda: model.predict(level=[80, 95]),
        "predict, a hierarchy": lambda: tree.predict(level=[80, 95]),
        "predict_total": lambda: model.predict_total(7, quantiles=[0.95]),
        "sample, 100 paths": lambda: model.sample(100),
        "components": lambda: model.components(detail=True),
        "effects": model.effects,
        "fitted_values": model.fitted_values,
        "cross_validation": lambda: model.cross_validation(past, level=[80]),
        "evaluate": lambda: esrnn.evaluate(backtest, past),
        "save and load": lambda: (model.save(path), esrnn.ESRNN.load(path)),
        "update, a day": lambda: model.update(last),
        "detect": lambda: esrnn.detect(past),
    }


def run(_):
    columns = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in COUNTS:
            frame = daily(count, DAYS, seed=2)
            for library, convert in [("pandas", lambda frame: frame), ("polars", pl.from_pandas)]:
                work = calls(frame, convert, Path(folder, "model.esrnn"))
                repeats = 3 if count < COUNTS[-1] else 1
                columns[f"{count:,}, {library}"] = [duration(seconds(call, repeats)) for call in work.values()]
    title = f"Series of {DAYS} days with holidays, pretrained, every core"
    table(title, ["call", *columns], zip(work, *columns.values(), strict=True))
