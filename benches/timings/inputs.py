"""Generated series, and ways to run work apart from the benchmark's own process."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np


def monthly(count, length, seed=0):
    """Wandering levels with a season and noise, built in blocks so that nothing but the result is large."""
    rng, y = np.random.default_rng(seed), np.empty((count, length))
    for block in np.array_split(y, -(-y.size // 200_000)) if count > 1 else [y]:
        walk = (
            rng.normal(0.002, 0.02, block.shape).cumsum(axis=1)
            * min(1, (200 / length) ** 0.5)
            * (length < 10**4 or 0.05)
        )
        wave = rng.uniform(0, 0.3, (len(block), 1)) * np.sin(
            2 * np.pi * (np.arange(length) / 12 + rng.random((len(block), 1)))
        )
        block[:] = 100 * np.exp(walk + wave + rng.normal(0, 0.04, block.shape))
    return y


def daily(count, days, seed=0):
    """A long frame of sales with a week, a year, US holidays and noise."""
    import holidays
    import pandas as pd

    rng, times = np.random.default_rng(seed), pd.date_range(end="2024-10-31", periods=days)
    is_holiday = times.isin(pd.to_datetime(list(holidays.US(years=range(times[0].year, 2026)))))
    week = rng.normal(0, 0.15, (count, 7))[:, times.dayofweek]
    year = rng.uniform(0, 0.3, (count, 1)) * np.sin(
        2 * np.pi * (times.dayofyear.to_numpy() / 365 + rng.random((count, 1)))
    )
    level = rng.uniform(3, 7, (count, 1)) + rng.normal(0, 0.008, (count, days)).cumsum(axis=1)
    y = np.exp(level + week + year + rng.normal(-0.2, 0.2, (count, 1)) * is_holiday + rng.normal(0, 0.1, (count, days)))
    return pd.DataFrame({"unique_id": np.repeat(np.arange(count), days), "ds": np.tile(times, count), "y": y.ravel()})


def in_fresh_process(script):
    """Runs a script that sets `result`. Returns that, and the process's peak memory in bytes."""
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024"
    report = f"\nimport json; print(json.dumps([result, {peak}]))"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    return json.loads(subprocess.check_output([sys.executable, "-c", script + report], env=environment))


@contextlib.contextmanager
def one_core():
    """For calls that have no `n_jobs`."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
