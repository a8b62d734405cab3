import numpy as np
import pytest
from esrnn.online import HoltWinters, ResidualDetector, ScoreCalibrator


def misses(model, length=300_000):
    y = 10 * np.sin(2 * np.pi * np.arange(length) / model.season_length) + np.random.default_rng(0).normal(size=length)
    return ResidualDetector(model, "y", score="absolute").score_many({"y": y})


@pytest.mark.parametrize("period", [24, 52, 58, 60, 96, 168, 2016])
def test_the_defaults_are_stable_for_every_season(period):
    model = HoltWinters(period)
    assert misses(model)[-20_000:].mean() < 1 and (model.beta == 0.05) == (period < 58)


@pytest.mark.parametrize(("period", "alpha", "gamma"), [(12, 0.1, 0.8), (96, 0.2, 0.1), (30, 0.6, 0.3)])
def test_the_warning_starts_where_the_misses_grow(period, alpha, gamma):
    def radius(beta):
        slope = [alpha * beta] * (period - 2)
        return np.abs(np.roots([1, alpha + slope[0] - 1, *slope, slope[0] + gamma - 1, 1 - alpha - gamma])).max()

    betas = np.geomspace(0.001, 1, 200)
    first = int(np.argmax([radius(beta) > 1 for beta in betas]))
    HoltWinters(period, alpha=alpha, beta=betas[first - 1], gamma=gamma)
    with pytest.warns(RuntimeWarning, match="unstable"):
        assert HoltWinters(period, alpha=alpha, beta=betas[first], gamma=gamma).beta == betas[first]


@pytest.mark.parametrize(("alpha", "window"), [(0.01, 500), (0.001, 5000), (0.02, 100)])
def test_adaptive_thresholds_for_rare_alerts_stay_finite(alpha, window):
    scores = np.random.default_rng(0).random(200_000)
    thresholds = ScoreCalibrator("aci", alpha=alpha, window=window).update_many(scores)[window:]
    assert np.isinf(thresholds).mean() < 0.005
    assert (scores[window:] > thresholds).mean() == pytest.approx(alpha, rel=0.1)
