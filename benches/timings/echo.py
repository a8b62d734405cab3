"""Echo state networks beside reservoirpy."""

import numpy as np
from esrnn import esn
from reservoirpy.nodes import Reservoir, Ridge
from tables import against, seconds, table
from timings.inputs import in_fresh_process, one_core

STEPS, WARMUP, AHEAD = 5000, 200, 2000
TRAINING = """
import numpy as np
from esrnn import esn
data = np.random.default_rng(0).normal(size=(1, 1_000_001, 1))
esn.ESNTrainer(esn.classic_esn(200, 1, 1, seed=0)).fit(data[:, :0], data[:, :{0}], data[:, 1 : {0} + 1])
result = None
"""


def measure(units, data):
    def our_fit():
        model = esn.classic_esn(units, 3, 3, readout_alpha=1e-4, seed=0)
        esn.ESNTrainer(model).fit(data[None, :WARMUP], data[None, WARMUP:-1], data[None, WARMUP + 1 :])
        return model

    def their_fit():
        reservoir = Reservoir(
            units, sr=0.9, input_scaling=0.2, rc_connectivity=10 / units, input_connectivity=1.0, seed=0
        )
        readout = Ridge(ridge=1e-4)
        readout.fit(reservoir.run(data[:-1])[WARMUP:], data[WARMUP + 1 :])
        return reservoir, readout

    def their_loop():
        value = data[-1]
        for _ in range(AHEAD):
            value = readout.step(reservoir.step(value))

    model, (reservoir, readout) = our_fit(), their_fit()
    step = seconds(lambda: model.forecast(data[None, -1:], horizon=AHEAD, reset=False), 5) / AHEAD
    return f"{units:,}", *against(seconds(our_fit), seconds(their_fit)), *against(step, seconds(their_loop) / AHEAD)


def run(_):
    data = np.sin(np.arange(WARMUP + STEPS + 1)[:, None] / [7, 11, 17])
    headings = ["units", "build and fit", "reservoirpy", "ratio", "closed-loop step", "reservoirpy", "ratio"]
    with one_core():
        table(
            f"{STEPS:,} training steps in float64, on one core",
            headings,
            (measure(units, data) for units in (100, 500, 2000)),
        )
    peaks = (
        (f"{steps:,}", f"{in_fresh_process(TRAINING.format(steps))[1] / 1e6:.1f} MB") for steps in (10_000, 1_000_000)
    )
    table("Peak memory of training 200 units, with the same data loaded", ["steps", "process"], peaks)
