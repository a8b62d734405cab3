import pickle
from math import inf

import numpy as np
import pytest
from esrnn.online import Forecast, HoltWinters, ResidualDetector, RLSRegressor, ScoreCalibrator, SeasonalNaive

SCORES = [3, 1, 4, 2, 6, 5, 0.5, 2.5]


def test_detector_example():
    model = SeasonalNaive(1, horizon=2, residual_alpha=0.5)
    detector = ResidualDetector(model, "v", lead=2)
    events = [{"v": v, "unread": None} for v in (3, 5, 4, 8, 20, 6)]
    explained = [(detector.explain_one(event), detector.learn_one(event))[0] for event in events]
    assert explained == [(0.0, None, None)] * 3 + [(1.5, 5, 3), (8, 4, 16), (0.8, 8, -2)]
    assert (detector.model, detector.forecast_for({}).origin) == (model, 5)
    assert repr(detector) == f"ResidualDetector({model!r}, target='v', lead=2, score='scaled')"
    assert ResidualDetector(model, "v", score="absolute").score_one({"v": 9}) == 3


def test_an_unrelated_class_whose_forecast_fails():
    class Mine:
        horizon, last = 1, 0.0

        def learn_one(self, value, /):
            self.last = value

        def forecast_one(self):
            return Forecast(0, (1,), (1 / (self.last + 1),), (1,))

    detector = ResidualDetector(Mine(), "v")
    with pytest.raises(ZeroDivisionError):
        detector.score_many({"v": [5, -1]})
    assert (detector.model.last, detector.score_one({"v": 3})) == (0, 2)
    with pytest.raises(ZeroDivisionError):
        detector.learn_one({"v": -1})
    assert (detector.model.last, detector.forecast_for({})) == (-1, None)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((SeasonalNaive(), {"lead": lead}) for lead in (0, 2, True, 1.0)),
        *((RLSRegressor(), {"lead": lead}) for lead in (1, False, 0.0)),
        *((SeasonalNaive(), {"target": target}) for target in ("", 1)),
        (SeasonalNaive(), {"score": "cqr"}),
    ],
)
def test_bad_detectors(model, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ResidualDetector(model, **{"target": "v", **options})


def test_a_detector_needs_a_model_and_a_target():
    with pytest.raises(TypeError, match="model"):
        ResidualDetector(object(), "v")
    with pytest.raises(ValueError, match="'v'"):
        ResidualDetector(SeasonalNaive(), "v").score_one({"w": 1})


@pytest.mark.parametrize(
    ("method", "params", "issued"),
    [("split", {}, [inf, inf, inf, 4, 4, 6, 6, 6]), ("aci", {"gamma": 0.2}, [inf, inf, 3, inf, 4, inf, inf, 6])],
)
def test_calibrator_example(method, params, issued):
    calibrator, thresholds = ScoreCalibrator(method, alpha=0.25, window=5, **params), []
    for key, score in enumerate(SCORES):
        thresholds.append(calibrator.predict(key))
        calibrator = pickle.loads(pickle.dumps(calibrator))
        with pytest.raises(ValueError, match="score"):
            calibrator.update(key, inf)
        calibrator.update(key, score)
    assert (thresholds, calibrator.p_value(5)) == (issued, 0.5)
    assert (calibrator.method_id, calibrator.alpha, calibrator.window, calibrator.params) == (method, 0.25, 5, params)
    calibrator.reset()
    assert calibrator.update_many(SCORES).tolist() == issued


def test_keys():
    split, adaptive = (ScoreCalibrator(method, alpha=0.5, window=3) for method in ("split", "aci"))
    split.update([], split.p_value(1))
    for call in (lambda: adaptive.predict([]), lambda: adaptive.update([], 1)):
        with pytest.raises(TypeError, match="unhashable"):
            call()
    assert (adaptive.params, adaptive.p_value(0)) == ({"gamma": 0.01}, 1)
    eager = ScoreCalibrator("aci", alpha=0.5, gamma=1)
    eager.predict("late"), eager.update("unknown", 7)
    assert eager.predict("other") == 7
    eager.update("late", 1)
    assert eager.predict("other") == -inf


@pytest.mark.parametrize(
    ("method", "options", "name"),
    [
        ("other", {}, "method"),
        ("split", {"gamma": 0.1}, "gamma"),
        ("aci", {"gamma": 0}, "gamma"),
        ("aci", {"alpha": 1}, "alpha"),
        ("split", {"window": 2.0}, "window"),
        ("split", {"alpha": 0.01, "window": 98}, "too short.*99"),
    ],
)
def test_bad_calibrators(method, options, name):
    with pytest.raises(ValueError, match=name):
        ScoreCalibrator(method, **{"alpha": 0.1, **options})


@pytest.mark.parametrize("method", ["split", "aci"])
@pytest.mark.parametrize("alpha", [0.01, 0.1])
def test_alerts_fire_at_the_chosen_rate(method, alpha):
    y = np.sin(np.arange(50_000) * np.pi / 12) + np.random.default_rng(0).standard_t(4, 50_000)
    scores = ResidualDetector(HoltWinters(24), "y").score_many({"y": y})[48:]
    assert (scores > ScoreCalibrator(method, alpha=alpha, window=500).update_many(scores)).mean() == pytest.approx(
        alpha, rel=0.2
    )
