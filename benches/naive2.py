"""The M4 competition's Naive2, which OWA is relative to."""

import numpy as np
from esrnn import metrics


def _is_seasonal(y, period):
    if period == 1 or len(y) < 3 * period:
        return False
    centred = y - y.mean()
    acf = np.array([centred[lag:] @ centred[:-lag] for lag in range(1, period + 1)]) / (centred @ centred)
    return abs(acf[-1]) > 1.645 * np.sqrt((1 + 2 * (acf[:-1] ** 2).sum()) / len(y))


def naive2(y, h, period):
    if not _is_seasonal(y, period):
        return np.full(h, y[-1])
    weights = np.ones(period) if period % 2 else np.r_[0.5, np.ones(period - 1), 0.5]
    trend = np.convolve(y, weights / period, "valid")
    times = np.arange(len(trend)) + period // 2
    indices = np.bincount(times % period, y[times] / trend) / np.bincount(times % period)
    return y[-1] / indices[(len(y) - 1) % period] * indices[(len(y) + np.arange(h)) % period]


class Judge:
    """Scores forecasts of one data set."""

    def __init__(self, dataset):
        self.actual = dataset.test
        self.scale = metrics.naive_scale(dataset.train, dataset.period)
        self.naive2 = self.errors(np.array([naive2(y, dataset.h, dataset.period) for y in dataset.train]))

    def errors(self, forecast):
        """sMAPE and MASE."""
        return np.array([metrics.smape(self.actual, forecast), metrics.mase(self.actual, forecast, self.scale)])

    def owa(self, forecast):
        return float(np.mean(self.errors(forecast) / self.naive2))
