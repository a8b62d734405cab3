"""How long `esn.forecast_series` follows chaotic systems with its defaults, in Lyapunov times."""

import numpy as np
from esrnn import esn
from scipy.integrate import solve_ivp
from tables import table

SAMPLES, TRIALS, LONGEST = 5000, 11, 20
VALID_ERROR = 0.4

# Each system's slope, a start, and its sampling interval.
SYSTEMS = {
    "Lorenz-63": (lambda x, y, z: (10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z), (1, 1, 1), 0.02),
    "Rössler": (lambda x, y, z: (-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)), (1, 1, 1), 0.1),
    "Chen": (lambda x, y, z: (35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z), (-10, 0, 37), 0.01),
    "Halvorsen": (
        lambda x, y, z: tuple(-1.27 * a - 4 * b - 4 * c - b * b for a, b, c in ((x, y, z), (y, z, x), (z, x, y))),
        (-5, 0, 0),
        0.02,
    ),
    "Rucklidge": (lambda x, y, z: (-2 * x + 6.7 * y - y * z, x, y * y - z), (1, 0, 4.5), 0.1),
    "Sprott B": (lambda x, y, z: (y * z, x - y, 1 - x * y), (0.05, 0.05, 0.05), 0.1),
}


def follow(slope, start, times):
    options = {"method": "DOP853", "t_eval": times, "rtol": 1e-10, "atol": 1e-12}
    return solve_ivp(lambda _, state: slope(*state), (0, times[-1]), start, **options).y.T


def lyapunov_steps(slope, points, dt, stride=50, nudge=1e-6):
    """The samples in which a small error grows by e, from a nudged copy that is drawn back again and again."""
    direction, growth = np.ones(3) / np.sqrt(3), []
    for point in points[::stride]:
        ends = [follow(slope, start, [stride * dt])[0] for start in (point, point + nudge * direction)]
        growth.append(np.linalg.norm(ends[1] - ends[0]) / nudge)
        direction = (ends[1] - ends[0]) / (nudge * growth[-1])
    return stride / np.mean(np.log(growth))


def trajectory(name):
    slope, start, dt = SYSTEMS[name]
    points = follow(slope, start, dt * np.arange(30_000))[2000:]
    return points, lyapunov_steps(slope, points, dt)


def valid_times(points, unit):
    horizon = int(LONGEST * unit)
    for trial in range(TRIALS):
        past, actual = np.split(points[1500 * trial :][: SAMPLES + horizon], [SAMPLES])
        errors = (esn.forecast_series(past, horizon, seed=trial) - actual) / past.std(axis=0)
        yield np.cumprod(np.sqrt((errors**2).mean(axis=1)) <= VALID_ERROR).sum() / unit


if __name__ == "__main__":
    rows = []
    for name in SYSTEMS:
        points, unit = trajectory(name)
        times = list(valid_times(points, unit))
        rows.append([name, SYSTEMS[name][2], f"{unit:.0f}", f"{np.median(times):.1f}", f"{min(times):.1f}"])
    table(
        f"Valid time over {TRIALS} trials", ["system", "interval", "samples a Lyapunov time", "median", "least"], rows
    )
