"""Online models beside river."""

import esrnn
import numpy as np
import pandas as pd
from esrnn import online
from river import anomaly, linear_model, time_series
from tables import against, seconds, table
from timings.inputs import in_fresh_process

EVENTS = 100_000
STREAM = """
from esrnn.online import *
detector, calibrator = ResidualDetector(HoltWinters(24, horizon=3), "y", lead=2), ScoreCalibrator("aci", alpha=0.05)
for t in range({}):
    event = {{"y": t * 7919 % 101 / 7}}
    calibrator.predict(t), calibrator.update(t, detector.score_one(event)), detector.learn_one(event)
result = None
"""


def holt_winters(values):
    listed = values.tolist()

    def ours():
        model = online.HoltWinters(24)
        for y in listed:
            model.learn_one(y)
            model.forecast_one()

    def theirs():
        model = time_series.HoltWinters(alpha=0.2, beta=0.05, gamma=0.1, seasonality=24)
        for y in listed[:48]:
            model.learn_one(y)
        for y in listed:
            model.learn_one(y)
            model.forecast(1)

    return ours, lambda: online.ResidualDetector(online.HoltWinters(24), "y").score_many({"y": values}), theirs


def regression(values, covariates):
    columns = {f"x{number}": column for number, column in enumerate(covariates)}
    events = list(
        zip((dict(zip(columns, row, strict=True)) for row in covariates.T.tolist()), values.tolist(), strict=True)
    )

    def loop(model):
        for x, y in events:
            model.learn_one(x, y)
            model.predict_one(x)

    return (
        lambda: loop(online.RLSRegressor()),
        lambda: online.ResidualDetector(online.RLSRegressor(), "y").score_many(columns | {"y": values}),
        lambda: loop(linear_model.BayesianLinearRegression()),
    )


def detection(values):
    listed, trees = values.tolist(), anomaly.HalfSpaceTrees(limits={"y": (values.min(), values.max())}, seed=0)
    events = [{"y": y} for y in listed[:20_000]]
    theirs = seconds(lambda: [(trees.score_one(x), trees.learn_one(x)) for x in events]) / len(events)
    frame = pd.DataFrame({"ds": pd.date_range("2020", periods=len(values), freq="h"), "y": values})
    calls = {
        "Python loop": lambda: [found.anomaly for found in map(online.AnomalyDetector().detect_one, listed)],
        "whole array": lambda: online.AnomalyDetector().detect_many(values),
        "detect, a frame": lambda: esrnn.detect(frame, n_jobs=1),
        "detect, series of 4,000": lambda: esrnn.detect(values.reshape(-1, 4000), n_jobs=1),
    }
    return [("AnomalyDetector", name, *against(seconds(call, 5) / len(values), theirs)) for name, call in calls.items()]


def run(_):
    rng, rows = np.random.default_rng(0), []
    values = 10 + np.sin(np.arange(EVENTS) * np.pi / 12) + rng.normal(size=EVENTS)
    for name, calls in [
        ("HoltWinters", holt_winters(values)),
        ("RLS, 8 covariates", regression(values, rng.normal(size=(8, EVENTS)))),
    ]:
        loop, whole, theirs = (seconds(call, 5) / EVENTS for call in calls)
        rows += [(name, "Python loop", *against(loop, theirs)), (name, "whole array", *against(whole, theirs))]
    table("Learn and forecast, for each event", ["model", "call", "esrnn", "river", "ratio"], rows + detection(values))
    peaks = (
        (f"{count:,}", f"{in_fresh_process(STREAM.format(count))[1] / 1e6:.1f} MB") for count in (10_000, 10_000_000)
    )
    table("Peak memory of a detector and its calibrator", ["events", "process"], peaks)
