"""Fit and predict on arrays of many shapes."""

import esrnn
import numpy as np
from statsforecast.models import AutoETS, DynamicOptimizedTheta
from tables import against, seconds, table
from timings.inputs import monthly

PEER_SAMPLE = 500


def measure(name, series, h, peer):
    own = seconds(lambda: esrnn.forecast(series, h, season_length=12, n_jobs=1), 5 if len(series) == 1 else 1)
    sample = series[:PEER_SAMPLE]
    theirs = seconds(lambda: [peer(season_length=12).forecast(y, h) for y in sample], 3 if len(series) == 1 else 1)
    return name, peer.__name__, *against(own, theirs * len(series) / len(sample))


def run(_):
    lengths = np.random.default_rng(0).lognormal(4, 1, 10_000).astype(int).clip(8, 2000)
    cases = [
        ("1 series of 120", monthly(1, 120), 12, AutoETS),
        ("1 series of 120", monthly(1, 120), 12, DynamicOptimizedTheta),
        ("20 of 120", monthly(20, 120), 12, AutoETS),
        ("1,000 of 120", monthly(1000, 120), 12, AutoETS),
        ("1,000 of 120", monthly(1000, 120), 12, DynamicOptimizedTheta),
        ("100,000 of 100", monthly(100_000, 100), 12, DynamicOptimizedTheta),
        ("100,000 of 20", monthly(100_000, 20), 6, DynamicOptimizedTheta),
        (
            "10,000 of 8 to 2,000",
            [y[:n] for y, n in zip(monthly(10_000, 2000), lengths, strict=True)],
            12,
            DynamicOptimizedTheta,
        ),
        ("3 of 20,000", monthly(3, 20_000), 12, DynamicOptimizedTheta),
        ("50 of 3,000, h = 1,000", monthly(50, 3000), 1000, DynamicOptimizedTheta),
    ]
    title = f"Fit and predict, one thread (the peer's time is scaled up from {PEER_SAMPLE} series)"
    table(title, ["series", "peer", "esrnn", "peer's time", "ratio"], (measure(*case) for case in cases))
