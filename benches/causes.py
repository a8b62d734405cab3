"""How well `effects` finds known causes in generated sales, and whether a higher price ever raises a forecast."""

import holidays
import numpy as np
import pandas as pd
from esrnn import ESRNN
from tables import table

TRUTH = {"Independence Day": 50.0, "price": -1.5, "promo": 30.0, "noise": 0.0}
PANELS = 30


def generated(count, seed, days=4 * 365):
    """Prices change weekly, the level wanders, and every US holiday has the same lift."""
    rng, times = np.random.default_rng(seed), pd.date_range("2020-01-01", periods=days)
    shape = (count, days)
    is_holiday = times.isin(pd.to_datetime(list(holidays.US(years=range(2020, 2025)))))
    price = rng.uniform(2, 20, (count, 1)) * np.repeat(rng.uniform(0.8, 1.2, shape), 7, axis=1)[:, :days]
    promo = rng.random(shape) < 0.1
    level = rng.uniform(3, 7, (count, 1)) + rng.normal(0, 0.005, shape).cumsum(axis=1) + 0.3 * (times.dayofweek > 4)
    causes = np.log1p(TRUTH["Independence Day"] / 100) * is_holiday + np.log1p(TRUTH["promo"] / 100) * promo
    y = np.exp(level + causes + TRUTH["price"] * np.log(price / price.mean(1, keepdims=True)))
    columns = {"y": y * rng.lognormal(0, 0.1, shape), "price": price, "promo": promo, "noise": rng.normal(size=shape)}
    keys = {"unique_id": np.repeat(np.arange(count), days), "ds": np.tile(times, count)}
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})


def rises_with_price(model, frame):
    """The share of forecasts that rise when their price does, from half the usual to twice."""
    plan = model.future_frame().assign(promo=False, noise=0.0)
    usual = plan.unique_id.map(frame.groupby("unique_id").price.mean())
    points = [model.predict(X_df=plan.assign(price=usual * factor)).ESRNN for factor in np.geomspace(0.5, 2, 41)]
    return np.mean(np.diff(points, axis=0) > 0)


def run():
    rows, rises = [], []
    for count in (1, 20):
        found = []
        for seed in range(PANELS):
            frame = generated(count, seed)
            model = ESRNN(14, holidays="US", regressors=["price", "promo", "noise"]).fit(frame)
            found.append(model.effects().set_index("name"))
            rises.append(rises_with_price(model, frame))
        for name, truth in TRUTH.items():
            own = pd.DataFrame([effects.loc[name] for effects in found])
            error = f"{100 * (own.effect / truth - 1).abs().median():.1f}%" if truth else ""
            shares = (own.lower <= truth) & (truth <= own.upper), own.verdict == "none"
            rows.append([count, name, truth, own.effect.mean(), error, *(f"{100 * s.mean():.0f}%" for s in shares)])
    headings = ["series", "cause", "truth", "mean estimate", "median error", "95% covers", 'is "none"']
    table(f"Effects in {PANELS} generated panels", headings, rows)
    print(f"\nForecasts that rise with their price: {100 * np.mean(rises):.3f}%")
