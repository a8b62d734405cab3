"""An anomaly detector that needs no tuning."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn import _checks, _core
from esrnn._arrays import Floats, as_floats
from esrnn._core import real
from esrnn.online._state import NativeState

USUAL_ALPHA = 0.0005


def as_columns(numbers: Floats, flags: NDArray[np.bool_]) -> dict[str, NDArray[Any]]:
    score, threshold, expected, lower, upper = numbers
    return {
        "score": score,
        "threshold": threshold,
        "anomaly": flags,
        "expected": expected,
        "lower": lower,
        "upper": upper,
    }


class AnomalyDetector(_core.Detector, NativeState):
    """Watches one stream for spikes, level shifts and changes of pattern or variance, in constant memory.

    It finds its own season, uses no later value, and raises one alert for each incident.

    Args:
        alpha: The rate of false alarms: alerts for each event of a stream in which nothing happens.
        season_length: The season, in steps; 1 is none. By default it is found, up to about 3,000.
        window: The events by which it judges what is usual. By default 8,192, and fewer for a larger `alpha`.

    Raises:
        ValueError: If a setting is out of range, or a value is infinite or no number. Nothing changes then.

    Example:
        >>> import numpy as np
        >>> from esrnn.online import AnomalyDetector
        >>> detector = AnomalyDetector()
        >>> _ = detector.detect_many(np.random.default_rng(0).normal(50, 1, 1000))
        >>> detector.detect_one(50.5).anomaly, detector.detect_one(70.0).anomaly
        (False, True)
    """

    def __init__(
        self, *, alpha: float = USUAL_ALPHA, season_length: int | None = None, window: int | None = None
    ) -> None:
        self._configure(
            real("alpha", alpha),
            None if season_length is None else _checks.count("season_length", season_length),
            None if window is None else _checks.count("window", window),
        )

    @property
    def alpha(self) -> float:
        """The rate of false alarms."""
        return self._settings[0]

    @property
    def season_length(self) -> int | None:
        """The season that was given. `season_length_` is the one in use."""
        return self._settings[1]

    @property
    def window(self) -> int:
        """The events by which it judges what is usual."""
        return self._settings[2]

    def skip(self, steps: int = 1) -> None:
        """Lets so many `steps` pass with no value, so that the season keeps its phase."""
        self._skip(_checks.count("steps", steps))

    def detect_many(self, y: Any) -> dict[str, NDArray[Any]]:
        """`detect_one` for each of the values `y`, as an array for each field. If it raises, nothing has changed."""
        try:
            values = as_floats(y, 1)
        except TypeError as error:
            raise ValueError(f"y must be a sequence of real numbers: {error}") from None
        if np.isinf(values).any():
            raise ValueError(
                f"y must hold finite or missing values, got an infinity in row {np.argmax(np.isinf(values))}"
            )
        return as_columns(*self._detect_many(values)[:2])

    def __repr__(self) -> str:
        return f"{type(self).__name__}(alpha={self.alpha:g}, season_length={self.season_length}, window={self.window})"
