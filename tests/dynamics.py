"""Systems that echo state networks are judged on."""

import numpy as np

LYAPUNOV_STEPS = 55.2


def _standardised(samples):
    kept = np.array(samples)[1000:13_000].reshape(1, 12_000, -1)
    return (kept - kept.mean(axis=1)) / kept.std(axis=1)


def lorenz():
    return integrate(lambda x, y, z: np.array([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]), 0.02)


def integrate(slope, dt):
    points = [np.ones(3)]
    for _ in range(13_000):
        a = slope(*points[-1])
        b = slope(*points[-1] + dt / 2 * a)
        c = slope(*points[-1] + dt / 2 * b)
        points.append(points[-1] + dt / 6 * (a + 2 * b + 2 * c + slope(*points[-1] + dt * c)))
    return _standardised(points)


def mackey_glass():
    x = [1.2] * 171
    for _ in range(130_000):
        x.append(x[-1] + 0.1 * (0.2 * x[-171] / (1 + x[-171] ** 10) - 0.1 * x[-1]))
    return _standardised(x[170::10])


def forecasts(model, data, horizon, truth=None):
    """Trains on 5,000 samples, and returns the errors of five later forecasts, each after a fresh warmup."""
    from esrnn.esn import ESNTrainer

    ESNTrainer(model).fit(data[:, :200], data[:, 200:5200], data[:, 201:5201])
    starts, truth = range(5200, 7201, 500), data if truth is None else truth
    predicted = model.forecast(np.concatenate([data[:, start - 200 : start] for start in starts]), horizon=horizon)
    return predicted - np.concatenate([truth[:, start : start + horizon] for start in starts])


def valid_steps(errors):
    return np.median(np.cumprod(np.sqrt((errors**2).mean(axis=2)) <= 0.4, axis=1).sum(axis=1))
