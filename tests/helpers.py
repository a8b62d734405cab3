"""Generated series that many tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent / "data"


def seasonal(count=30, length=60, period=12, seed=0):
    """Positive series with a trend, a multiplicative season and noise."""
    rng, t = np.random.default_rng(seed), np.arange(length)
    level = rng.uniform(50, 500, (count, 1)) * (1 + rng.uniform(0, 0.01, (count, 1)) * t)
    wave = 1 + 0.3 * np.sin(2 * np.pi * (t / period + rng.random((count, 1))))
    return level * wave * np.exp(rng.normal(0, 0.03, (count, length)))


def cyclic(count=60, length=80, seed=0):
    """Autoregressive cycles, which smoothing cannot follow and a corrector can."""
    y = np.random.default_rng(seed).normal(size=(count, length + 30))
    for t in range(2, y.shape[1]):
        y[:, t] += 1.5 * y[:, t - 1] - 0.9 * y[:, t - 2]
    return y[:, 30:] + 100


def long(values, times=None):
    values = np.atleast_2d(values)
    count, length = values.shape
    times = pd.date_range("2015-01-01", periods=length, freq="MS") if times is None else pd.Index(times)
    ids = np.repeat([f"s{number:03}" for number in range(count)], length)
    return pd.DataFrame({"unique_id": ids, "ds": times.take(np.tile(np.arange(length), count)), "y": values.ravel()})


def sales(count=40, length=140, seed=0, additive=False):
    """Daily sales with a known promotion and price effect. `plain` is what they would be without them."""
    rng = np.random.default_rng(seed)
    plain = seasonal(count, length, 7, seed)
    promo = rng.random(plain.shape) < 0.15
    price = rng.uniform(2, 50, (count, 1)) * np.repeat(rng.uniform(0.8, 1.2, (count, length)), 5, axis=1)[:, :length]
    change = np.log(price / price.mean(axis=1, keepdims=True))
    lift = rng.uniform(0.3, 0.6, (count, 1)) * promo - rng.uniform(0.8, 1.6, (count, 1)) * change
    y = plain + lift * plain.mean(axis=1, keepdims=True) if additive else plain * np.exp(lift)
    columns = {"plain": plain, "promo": promo, "price": price, "noise": rng.normal(size=plain.shape)}
    frame = long(y, pd.date_range("2022-01-01", periods=length))
    return frame.assign(**{name: column.ravel() for name, column in columns.items()})


def split(frame, h):
    late = frame.groupby("unique_id").cumcount(ascending=False) < h
    return frame[~late], frame[late].reset_index(drop=True)


def assert_same(a, b):
    pd.testing.assert_frame_equal(a.reset_index(drop=True), b.reset_index(drop=True), check_exact=True)


def shops(length=150, seed=0):
    """Daily counts of three items in four stores of two regions, with a price whose elasticity is -1.5."""
    rng, times = np.random.default_rng(seed), pd.date_range("2023-01-02", periods=length)
    keys = pd.MultiIndex.from_product([[1, 2, 3, 4], ["jam", "oil", "tea"], times], names=["store", "item", "ds"])
    frame = keys.to_frame(index=False)
    price = np.repeat(rng.uniform(0.8, 1.2, len(frame)), 5)[: len(frame)]
    rate = np.repeat(rng.uniform(3, 80, 12), length) * (1 + 0.4 * (frame.ds.dt.dayofweek == 5)) * price**-1.5
    region = np.where(frame.store < 3, "north", "south")
    return frame.assign(region=region, price=4 * price, y=rng.poisson(rate).astype(float))
