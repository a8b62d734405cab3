"""Thresholds that turn scores into alerts at a chosen rate."""

from collections.abc import Hashable
from typing import Any, Literal

from esrnn import _checks, _core
from esrnn._arrays import Floats
from esrnn._core import real
from esrnn.online import _arguments

_PARAMS: dict[str, set[str]] = {"split": set(), "aci": {"gamma"}}
_USUAL_GAMMA, _USUAL_FROM_ALPHA = 0.01, 0.05


def _default_gamma(alpha: float, window: int) -> float:
    """The level wanders by about sqrt(gamma * alpha / 2). For a rare alert, four times that must stay above the level
    at which the threshold becomes infinite."""
    if not 0 < alpha < _USUAL_FROM_ALPHA:
        return _USUAL_GAMMA
    return min(max((alpha - 1 / (window + 1)) ** 2 / (8 * alpha), alpha * 1e-6), _USUAL_GAMMA)


class ScoreCalibrator:
    """Learns a threshold that about a share `alpha` of scores exceed, from the last `window` of them.

    "split" takes their quantile. "aci" also moves the quantile's level, at the rate `gamma`, as alerts
    come too often or too seldom. Use one calibrator for each lead.

    Args:
        method: "split" or "aci".
        alpha: The share of scores that should exceed the threshold.
        window: The scores that are held.
        **params: For "aci", `gamma`.

    Raises:
        ValueError: If an argument is out of range, or the window is too short for `alpha`.

    Example:
        >>> from esrnn.online import ScoreCalibrator
        >>> ScoreCalibrator("split", alpha=0.25, window=5).update_many([3, 1, 4, 2, 6]).tolist()
        [inf, inf, inf, 4.0, 4.0]
    """

    def __init__(self, method: Literal["split", "aci"], *, alpha: float, window: int = 100, **params: float) -> None:
        if not isinstance(method, str) or method not in _PARAMS:
            raise ValueError(f"method must be 'split' or 'aci', got {method!r}")
        if unknown := sorted(params.keys() - _PARAMS[method]):
            raise ValueError(f"method {method!r} has no parameter {unknown[0]!r}")
        alpha, window = real("alpha", alpha), _checks.count("window", window)
        gamma = real("gamma", params.get("gamma", _default_gamma(alpha, window))) if method == "aci" else 0.0
        if method == "aci" and gamma <= 0:
            raise ValueError(f"gamma must be above 0, got {gamma}")
        self._native = _core.Calibrator(alpha, window, gamma)
        self._adapts = method == "aci"
        self._issued: dict[Hashable, float] = {}

    @property
    def method_id(self) -> str:
        return "aci" if self._adapts else "split"

    method = method_id

    @property
    def alpha(self) -> float:
        return self._native.settings[0]

    @property
    def window(self) -> int:
        return self._native.settings[1]

    @property
    def params(self) -> dict[str, float]:
        return {"gamma": self._native.settings[2]} if self._adapts else {}

    def predict(self, key: Hashable) -> float:
        """The threshold for the score that `update` will later bring under `key`."""
        threshold = self._native.threshold()
        if self._adapts:
            self._issued[key] = threshold
        return threshold

    def update(self, key: Hashable, score: float) -> None:
        score, issued = real("score", score), None
        if self._adapts:
            hash(key)  # an empty dict would not look at it
            issued = self._issued.pop(key, None)
        self._native.update(score, issued)

    def update_many(self, scores: Any) -> Floats:
        """`predict`, then `update`, for each score in turn. Returns the thresholds."""
        return self._native.thresholds(_arguments.column("scores", scores))

    def p_value(self, score: float) -> float:
        """The share of held scores, with this one, that are at least as large."""
        return self._native.p_value(real("score", score))

    def reset(self) -> None:
        """Restores the just-constructed state."""
        self._native, self._issued = _core.Calibrator(*self._native.settings), {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.dump(), "_issued": self._issued.copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_core.Calibrator.restore(state["_native"]))

    def __repr__(self) -> str:
        params = "".join(f", {name}={value:g}" for name, value in self.params.items())
        return f"{type(self).__name__}({self.method_id!r}, alpha={self.alpha:g}, window={self.window}{params})"
