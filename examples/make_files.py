"""Generates the example files, and the pictures in the docs. Run it from the repository's root."""

import contextlib
import re
import shutil
import sys
import tempfile
from pathlib import Path

import holidays
import numpy as np
import pandas as pd
from esrnn import esn
from matplotlib.figure import Figure

sys.path.append("tests")
import dynamics  # noqa: E402


def monthly_sales():
    rng, months = np.random.default_rng(0), np.arange(72)
    for name, level, growth, peak in [
        ("harbour", 420, 0.004, 6),
        ("market", 260, 0.008, 11),
        ("station", 610, -0.002, 2),
    ]:
        season = 1 + 0.25 * np.cos(np.pi * (months - peak) / 6) + 0.1 * (months % 12 == 11)
        sold = level * season * np.exp(growth * months + rng.normal(0, 0.012, 72).cumsum() + rng.normal(0, 0.035, 72))
        dates = pd.date_range("2020-01-01", periods=72, freq="MS")
        yield pd.DataFrame({"unique_id": name, "ds": dates, "y": sold.round().astype(int)})


def daily_cafes():
    """Holidays empty the cafés in town and fill those on the coast. The price's elasticity is -1.2, a regatta fills the
    harbour, roadworks hurt the station for a spring, and the pier has just opened."""
    rng, days = np.random.default_rng(1), pd.date_range("2023-01-01", "2025-11-16")
    is_holiday = days.isin(pd.to_datetime(list(holidays.US(years=range(2023, 2026)))))
    regatta = days.isin(pd.to_datetime(["2023-06-17", "2023-09-09", "2024-06-15", "2024-09-14", "2025-06-21"]))
    cafes = [("beach", "coast", 210), ("campus", "town", 380), ("harbour", "coast", 260), ("market", "town", 440)]
    for name, region, level in [*cafes, ("pier", "coast", 180), ("station", "town", 620), ("village", "coast", 150)]:
        week, holiday, summer = (
            ([0, 0, 0, 0.05, 0.15, 0.5, 0.45], 0.45, 0.3)
            if region == "coast"
            else ([0, 0.04, 0.06, 0.05, 0.1, -0.2, -0.35], -0.9, -0.05)
        )
        price = rng.choice([4.0, 4.0, 4.0, 4.0, 4.2, 3.6], len(days)).repeat(7)[: len(days)]
        log = np.take(week, days.dayofweek) + holiday * is_holiday - 1.2 * np.log(price / 4)
        log += (
            summer * np.cos(2 * np.pi * (days.dayofyear.to_numpy() - 200) / 365)
            + rng.normal(0, 0.003, len(days)).cumsum()
        )
        log += 0.6 * regatta * (name == "harbour") - 0.8 * (name == "station") * (days >= "2025-03-03") * (
            days <= "2025-05-25"
        )
        sold_out = rng.random(len(days)) < 0.01
        sold = rng.poisson(level * np.exp(log + rng.normal(0, 0.03, len(days))) * np.where(sold_out, 0.3, 1))
        frame = pd.DataFrame(
            {"unique_id": name, "ds": days, "y": sold, "region": region, "price": price, "sold_out": sold_out * 1}
        )
        yield frame[-5:] if name == "pier" else frame


def draw_pages():
    """Each page's examples save its picture."""
    root = Path.cwd()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(root / "examples", "examples")
        for page in [root / "README.md", *root.glob("docs/guides/*.md")]:
            exec("\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)), {})
        for picture in Path().glob("*.png"):
            shutil.copy(picture, root / "docs" / "images")


def draw_lorenz():
    warmup, train, target, forecast_warmup, truth = esn.prepare_esn_data(dynamics.lorenz(), 200, 5000, 900)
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


if __name__ == "__main__":
    pd.concat(monthly_sales()).to_csv("examples/sales.csv", index=False)
    pd.concat(daily_cafes()).to_csv("examples/cafes.csv", index=False)
    draw_pages()
    draw_lorenz()
