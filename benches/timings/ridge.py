"""Ridge regression, and the small functions."""

import timeit

import numpy as np
from esrnn import bias_correction, global_residual
from esrnn.regression import ridge_regression
from sklearn.linear_model import Ridge
from tables import against, duration, seconds, table
from timings.inputs import one_core


def normal_equations(X, y):
    """The same result as `ridge_regression`: an intercept, and the residuals."""
    centred, target = X - X.mean(axis=0), y - y.mean()
    weights = np.linalg.solve(centred.T @ centred + np.eye(X.shape[1]), centred.T @ target)
    return weights, target - centred @ weights


def bare_normal_equations(X, y):
    return np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)


def measure(rows, columns):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, columns)), rng.normal(size=rows)
    assert np.allclose(ridge_regression(X, y).coefficients, normal_equations(X, y)[0])
    peers = {
        "NumPy": normal_equations,
        "NumPy, no intercept or residuals": bare_normal_equations,
        "scikit-learn": Ridge().fit,
    }
    with one_core():
        own = seconds(lambda: ridge_regression(X, y), 20)
        return [
            (f"{rows:,} × {columns}", name, *against(own, seconds(lambda f=fit: f(X, y), 20)))
            for name, fit in peers.items()
        ]


def run(_):
    rows = [row for shape in [(100, 10), (100_000, 50), (5000, 500)] for row in measure(*shape)]
    table("Ridge, on one core", ["size", "peer", "esrnn", "peer's time", "ratio"], rows)
    names = {**vars(global_residual), **vars(bias_correction), "y": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]}
    calls = [
        "window_scale(y)",
        "scaled_window(y, 2.0, 0.5)",
        "residual(y, y)",
        "apply_correction(y, y)",
        "bias_mean(y)",
        "apply_bias(y, 1.0)",
    ]
    times = (min(timeit.repeat(f"esrnn_{call}", globals=names, number=100_000)) / 100_000 for call in calls)
    table("Small functions, on a list of six", ["call", "time"], zip(calls, map(duration, times), strict=True))
