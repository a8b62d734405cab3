"""Input past a limit is refused before it can cost much, which a cap on memory and CPU time proves."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import resource, sys
import numpy as np, pandas as pd
import esrnn
from esrnn import batch, esn, online

with open(sys.argv[1], "wb") as file:
    file.truncate(17 * 2**30)
sparse = pd.DataFrame({"ds": np.arange(40) * 10**9 + np.arange(40) % 2, "y": 1.0})
many = pd.DataFrame({"ds": range(300), "y": 1.0, "kind": [f"k{i}" for i in range(300)]})
wide = esn.classic_esn(20_000, 1, 1, spectral_radius=None)
x = np.ones((1, 5, 1))
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

for call in [
    lambda: esrnn.ESRNN(20_001),
    lambda: esrnn.ESRNN(1, season_length=10**6 + 1),
    lambda: esrnn.forecast(sparse, 1, freq=1, gaps="zero"),
    lambda: esrnn.ESRNN(1, regressors=["kind"]).fit(many),
    lambda: esrnn.forecast(np.ones((300_000, 1)), 20_000),
    lambda: esrnn.forecast(np.ones((100_000, 1)), 20_000),
    lambda: esrnn.ESRNN.load(sys.argv[1]),
    lambda: batch.select_backbone(np.ones((60_000, 1)), 65_536),
    lambda: online.HoltWinters(10**8),
    lambda: online.SeasonalNaive(horizon=10**5),
    lambda: online.ScoreCalibrator("split", alpha=0.1, window=10**9),
    lambda: online.RLSRegressor().learn_one({str(i): 1.0 for i in range(100_000)}, 1),
    lambda: esn.ESNLayer(2**20 + 1, 1),
    lambda: esn.ESNLayer(10**5, 1, in_degree=None),
    lambda: esn.ESNTrainer(wide).fit(x, x, x),
    lambda: esn.forecast_series(np.arange(20), 10**9, reservoir_size=5),
]:
    try:
        call()
        print("accepted line", call.__code__.co_firstlineno)
    except ValueError:
        pass
print(esrnn.regression.ridge_regression(np.ones((1, 10**5)), [1]).coefficients.size)
print(np.isfinite(esrnn.forecast(np.arange(10.0**6) % 7, 20_000, season_length=10**6, effort=0.01).mean).all())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_limits(tmp_path):
    command, environment = [sys.executable, "-c", SCRIPT, tmp_path / "huge"], os.environ | {"MALLOC_ARENA_MAX": "2"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    (tmp_path / "huge").unlink()
    assert (result.stdout, result.returncode) == ("0\nTrue\n", 0), result.stderr
