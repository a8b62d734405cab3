"""The anomaly detector on the Numenta Anomaly Benchmark, and on clean streams of ten million events."""

import argparse
import json
import runpy
from pathlib import Path

import esrnn
import numpy as np
import pandas as pd
from esrnn.online import AnomalyDetector
from tables import table

EVENTS = 10_000_000


def labelled(folder):
    """The folder holds the streams, `anomaly_windows.json`, and `scoring.py` with the standard profile."""
    raw_score = runpy.run_path(folder / "scoring.py")["raw_score"]
    windows = {Path(name).stem: own for name, own in json.loads((folder / "anomaly_windows.json").read_text()).items()}
    streams = {
        path.stem: pd.read_csv(path, header=0, names=["ds", "y"], parse_dates=["ds"]) for path in folder.glob("*.csv")
    }
    for alpha in (0.001, AnomalyDetector().alpha, 0.00025):
        results = {name: esrnn.detect(stream, alpha=alpha) for name, stream in streams.items()}
        scores = [
            raw_score(own.ds.to_numpy(), own.anomaly, np.array(windows[name], "M8[ns]"))
            for name, own in results.items()
        ]
        total, count = np.sum(scores, axis=0)
        yield (
            f"{alpha:g}",
            len(streams),
            sum(own.anomaly.sum() for own in results.values()),
            f"{50 * (total + count) / count:.1f}",
        )


def clean():
    rng = np.random.default_rng(0)
    noises = {
        "normal": lambda level: level + rng.normal(size=EVENTS),
        "Student's t, 3 degrees": lambda level: level + rng.standard_t(3, EVENTS),
        "Poisson": rng.poisson,
    }
    for period in (1, 7, 24, 96, 288, 2016):
        for name, noisy in noises.items():
            y, detector = noisy(10 + 6 * np.cos(2 * np.pi * np.arange(EVENTS) / period)), AnomalyDetector()
            found = detector.detect_many(y)
            misses = np.nanmean(np.abs(y - found["expected"]).reshape(10, -1), axis=1)
            yield period, name, detector.season_length_, misses[0], misses[-1], found["anomaly"].mean() / detector.alpha


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the labelled streams")
    table("Labelled streams", ["alpha", "streams", "alerts", "score"], labelled(parser.parse_args().folder))
    headings = ["season", "noise", "season found", "miss: first million", "last million", "false alarms / alpha"]
    table("Clean streams", headings, clean())
