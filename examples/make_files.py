"""Generates `sales.csv`, the example file, and the pictures in the docs. Run it from the repository's root."""

import sys

import numpy as np
import pandas as pd
from esrnn import ESRNN, esn
from matplotlib.figure import Figure

sys.path.append("tests")
import dynamics  # noqa: E402

rng, months = np.random.default_rng(0), np.arange(72)
shops = []
for name, level, growth, peak in [("harbour", 420, 0.004, 6), ("market", 260, 0.008, 11), ("station", 610, -0.002, 2)]:
    season = 1 + 0.25 * np.cos(np.pi * (months - peak) / 6) + 0.1 * (months % 12 == 11)
    sold = level * season * np.exp(growth * months + rng.normal(0, 0.012, 72).cumsum() + rng.normal(0, 0.035, 72))
    dates = pd.date_range("2020-01-01", periods=72, freq="MS")
    shops.append(pd.DataFrame({"unique_id": name, "ds": dates, "y": sold.round().astype(int)}))
sales = pd.concat(shops)
sales.to_csv("examples/sales.csv", index=False)
ESRNN(h=12).fit(sales).plot("market", level=[80, 95]).savefig("docs/images/forecast.png", dpi=90)

data = dynamics.lorenz()
warmup, train, target, forecast_warmup, truth = esn.prepare_esn_data(data, 200, 5000, 900)
model = esn.classic_esn(500, 3, 3, seed=0)
esn.ESNTrainer(model).fit(warmup, train, target)
predicted, times = model.forecast(forecast_warmup, horizon=900), np.arange(900) / dynamics.LYAPUNOV_STEPS
figure = Figure(figsize=(9, 4), layout="constrained")
for feature, axes in enumerate(figure.subplots(3, sharex=True)):
    axes.plot(times, truth[0, :, feature], color="0.25", linewidth=1, label="Lorenz-63")
    axes.plot(times, predicted[0, :, feature], linewidth=1, label="forecast")
    axes.set_ylabel("xyz"[feature])
axes.set_xlabel("Lyapunov times")
figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
figure.savefig("docs/images/lorenz.png", dpi=90)
