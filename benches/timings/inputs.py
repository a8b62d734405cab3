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
