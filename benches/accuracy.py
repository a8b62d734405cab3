"""Accuracy and time of ESRNN beside statsforecast, on the M3, Tourism and M4 Hourly competition series."""

import argparse
import time
import warnings

import datasets
import esrnn
import numpy as np
from esrnn import metrics
from naive2 import Judge
from statsforecast import models
from tables import duration, table
from threadpoolctl import threadpool_limits

PEERS = ["AutoETS", "DynamicOptimizedTheta", "AutoTheta", "AutoCES"]
SEEDS = range(3)


def ours(data, series=None, **settings):
    """The point forecast and the bounds at 80 and 95, and the time."""
    started = time.perf_counter()
    result = esrnn.forecast(series or data.train, data.h, season_length=data.period, level=[80, 95], **settings)
    tables = [result.mean, result.lower[80], result.upper[80], result.lower[95], result.upper[95]]
    return np.array(tables), time.perf_counter() - started


def peer(name, data):
    """The time is that of a call with intervals, as ours is."""

    def one(y):
        try:
            result = getattr(models, name)(season_length=data.period).forecast(y, data.h, level=[80, 95])
        except Exception:  # a peer that fails on a series gets the naive forecast there
            result = models.Naive().forecast(y, data.h, level=[80, 95])
        return [result[key] for key in ("mean", "lo-80", "hi-80", "lo-95", "hi-95")]

    started = time.perf_counter()
    return np.array([one(y) for y in data.train]).transpose(1, 0, 2), time.perf_counter() - started


def scores(judge, tables):
    """OWA, sMAPE, coverage at 80 and 95, and MSIS."""
    mean, low80, high80, low95, high95 = tables
    covered = metrics.coverage(judge.actual, low80, high80), metrics.coverage(judge.actual, low95, high95)
    return judge.owa(mean), judge.errors(mean)[0], *covered, metrics.msis(judge.actual, low95, high95, judge.scale)


def compare(sets, peers):
    points, intervals, times, m3 = [], [], [], []
    for data in sets:
        judge, runs = Judge(data), [ours(data, seed=seed, n_jobs=1) for seed in SEEDS]
        owa, smape, cover80, cover95, msis = np.mean([scores(judge, tables) for tables, _ in runs], axis=0)
        threaded, threaded_time = ours(data, n_jobs=2)
        assert np.array_equal(threaded, runs[0][0])
        results = {name: peer(name, data) for name in peers}
        theirs = {name: scores(judge, tables) for name, (tables, _) in results.items()}
        owas = {name: score[0] for name, score in theirs.items()}
        if len(trio := [results[name][0][0] for name in peers if name != "AutoTheta"]) == 3:
            owas["median of three"] = judge.owa(np.median(trio, axis=0))
        best = min(owas, key=owas.get)
        points.append([data.name, owa, owas[best], best, owas["AutoETS"]])
        intervals.append(
            [
                data.name,
                f"{cover80:.1f}",
                f"{cover95:.1f}",
                f"{msis:.2f}",
                f"{np.nanmin([s[4] for s in theirs.values()]):.2f}",
            ]
        )
        times.append([data.name, np.mean([time for _, time in runs]), threaded_time, results["AutoETS"][1]])
        m3 += [(smape, data.test.size)] * data.name.startswith("M3")
    means = np.mean([[row[1], row[2], row[4]] for row in points], axis=0)
    table("OWA", ["set", "ESRNN", "best peer", "which", "AutoETS"], [*points, ["mean", *means[:2], "", means[2]]])
    print(f"\nM3 sMAPE over all points: {np.average([pair[0] for pair in m3], weights=[pair[1] for pair in m3]):.2f}")
    table("Intervals", ["set", "80% covers", "95% covers", "MSIS", "best peer's MSIS"], intervals)
    groups = {"the monthly sets": [row for row in times if "monthly" in row[0]], "all": times}
    totals = [[name, *np.sum([row[1:] for row in rows], axis=0)] for name, rows in groups.items()]
    rows = (
        [name, *map(duration, own), f"{own[2] / own[0]:.1f}×", f"{own[0] / own[1]:.2f}×"]
        for name, *own in times + totals
    )
    table("Fit and predict", ["set", "1 thread", "2 threads", "AutoETS", "AutoETS / 1 thread", "1 / 2 threads"], rows)


def ablate(sets):
    correctors, owas, times = ["none", "bias", "linear", "esn", "lstm", "pretrained", "auto"], [], []
    for data in sets:
        judge, runs = (
            Judge(data),
            [[ours(data, corrector=name, seed=seed, n_jobs=1) for seed in SEEDS] for name in correctors],
        )
        owas.append([np.mean([judge.owa(tables[0]) for tables, _ in seeds]) for seeds in runs])
        times.append([np.mean([time for _, time in seeds]) for seeds in runs])
    rows = [*([data.name, *row] for data, row in zip(sets, owas, strict=True)), ["mean", *np.mean(owas, axis=0)]]
    rows += [
        [f"time, {data.name}", *map(duration, row)]
        for data, row in zip(sets, times, strict=True)
        if data.name == "M3 monthly"
    ]
    table("OWA by corrector", ["set", *correctors], [*rows, ["time, all", *map(duration, np.sum(times, axis=0))]])


def small_sets(sets):
    rng = np.random.default_rng(0)
    walks = 100 + rng.normal(size=(1000, 72)).cumsum(axis=1)

    def ratio(data, judge, size):
        picks = [
            rng.choice(len(data.train), size, replace=False) for _ in range(max(200 // size, 20 if size < 100 else 1))
        ]
        chosen, errors = np.concatenate(picks), []
        for name in ("auto", "none"):
            mean = np.concatenate([ours(data, [data.train[i] for i in pick], corrector=name)[0][0] for pick in picks])
            errors.append(
                [metrics.smape(data.test[chosen], mean), metrics.mase(data.test[chosen], mean, judge.scale[chosen])]
            )
        return np.mean(np.divide(*errors))

    judged = [
        (data, Judge(data))
        for data in [*sets, datasets.Dataset("random walks", list(walks[:, :60]), walks[:, 60:], 12)]
    ]
    rows = [[data.name, *(ratio(data, judge, size) for size in (1, 5, 20))] for data, judge in judged]
    rows.insert(-1, ["mean of those", *np.mean([row[1:] for row in rows[:-1]], axis=0)])
    table("Error of auto over the backbone's", ["set", "1 series", "5 series", "20 series"], rows)
    print(f"\nAll {len(walks)} random walks at once: {ratio(*judged[-1], len(walks)):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--m4", metavar="FOLDER", help="holds Hourly-train.csv and Hourly-test.csv")
    parser.add_argument("--peers", nargs="*", choices=PEERS[1:], default=PEERS[1:], help="beside AutoETS")
    parser.add_argument("--only", choices=["compare", "ablate", "small"])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    sets = list(datasets.load(args.m4).values())
    parts = {
        "compare": lambda: compare(sets, ["AutoETS", *args.peers]),
        "ablate": lambda: ablate(sets),
        "small": lambda: small_sets(sets),
    }
    with threadpool_limits(1):
        for name in [args.only] if args.only else parts:
            parts[name]()
