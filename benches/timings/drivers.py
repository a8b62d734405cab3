"""Holt, Damped and Theta together."""

import datasets
from esrnn import _core, batch
from esrnn.forecasting.fitted import damped_fitted, holt_fitted, theta_fitted
from statsforecast.models import AutoETS, OptimizedTheta
from tables import duration, seconds, table


def measure(data):
    def batched(series, n_jobs):
        return seconds(lambda: batch.select_backbone(series, data.h, n_jobs=n_jobs), 15)

    peers = AutoETS(model="AAN", damped=False), AutoETS(model="AAN", damped=True), OptimizedTheta()
    theirs = seconds(lambda: [model.forecast(y, data.h) for y in data.train for model in peers], 1)
    for name in reversed(_core.instruction_sets()):
        _core.use_instruction_set(name)
        loop = seconds(
            lambda: [fit(y, data.h) for y in data.train for fit in (holt_fitted, damped_fitted, theta_fitted)]
        )
        one = batched(data.train, 1)
        cells = (f"{duration(own / len(data.train))} ({theirs / own:.0f}×)" for own in (one, loop))
        scaling = one / batched(data.train, 2), batched(data.train * 10, 1) / batched(data.train * 10, 2)
        yield data.name, name, duration(theirs / len(data.train)), *cells, *(f"{ratio:.2f}×" for ratio in scaling)
    _core.use_instruction_set(_core.instruction_sets()[-1])


def run(args):
    sets = [data for name, data in datasets.load(args.m4).items() if name in ("M3 yearly", "M3 monthly", "M4 Hourly")]
    headings = ["set", "instructions", "statsforecast", "batch", "Python loop", "2 threads", "2 threads, set × 10"]
    table("The three drivers, for each series", headings, (row for data in sets for row in measure(data)))
