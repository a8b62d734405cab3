"""What the forecaster returns, other than frames, and the names of its interval columns."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from esrnn._arrays import Floats, Integers
from esrnn._checks import several
from esrnn._record import Record


class Forecasts(Record):
    """The forecasts of arrays: h values for one series, or series × h. A refused series is NaN.

    Attributes:
        mean: The point forecast.
        lower, upper: For each level, the ends of its interval.
        quantiles: For each probability, its quantile.
        status: 300 for a series that was forecast.

    Example:
        >>> import esrnn
        >>> list(esrnn.forecast([3, 5, 4, 6, 5, 7], 2, level=[80]).upper)
        [80]
    """

    __slots__ = ()
    mean: Floats
    lower: dict[float, Floats]
    upper: dict[float, Floats]
    quantiles: dict[float, Floats]
    status: Integers | int


class Summary(dict[str, Any]):
    """What a fit inferred and chose. A dict that prints as a table."""

    def __repr__(self) -> str:
        lines = [f"{name:<16}{value}" for name, value in self.items() if name not in ("held_back_error", "weights")]
        lines.append("held-back error, relative to the backbone's (weight in the forecast)")
        lines += [
            f"  {name:<14}{error:.3f} ({self['weights'][name]:.2f})" for name, error in self["held_back_error"].items()
        ]
        return "\n".join(lines)


def _between(name: str, values: Any, low: float, high: float, example: str) -> list[float]:
    given = several(values)
    for value in given:
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            raise TypeError(f"{name} must hold numbers, such as {example}; got {value!r}")
        if not low < float(value) < high:
            raise ValueError(f"each of {name} must lie above {low} and below {high}, such as {example}; got {value}")
    return sorted({value.item() if isinstance(value, np.generic) else value for value in given})


@dataclass(frozen=True)
class Bands:
    """The intervals and quantiles that a call asks for."""

    levels: list[float]
    quantiles: list[float]

    @classmethod
    def parse(cls, level: Any = None, quantiles: Any = None) -> "Bands":
        return cls(_between("level", level, 1, 100, "[80, 95]"), _between("quantiles", quantiles, 0, 1, "[0.1, 0.9]"))

    @property
    def probabilities(self) -> list[float]:
        tails = [(100 - level) / 200 for level in self.levels]
        return [*reversed(tails), *((100 + level) / 200 for level in self.levels), *self.quantiles]

    def names(self, alias: str) -> list[str]:
        """The point forecast's column, then one for each probability."""
        lower, upper = ([f"{alias}-{side}-{level}" for level in self.levels] for side in ("lo", "hi"))
        return [alias, *reversed(lower), *upper, *(f"{alias}-ql{quantile}" for quantile in self.quantiles)]

    def sort(self, point: Floats, tables: list[Floats]) -> "Tables":
        """Names a table for each probability."""
        parts = iter(tables)
        lower, upper, quantiles = (
            {key: next(parts) for key in keys} for keys in (self.levels[::-1], self.levels, self.quantiles)
        )
        for level in self.levels:  # a mean can lie outside an interval, as that of intermittent demand does
            np.minimum(lower[level], point, out=lower[level])
            np.maximum(upper[level], point, out=upper[level])
        return Tables(self, point, lower, upper, quantiles)


@dataclass(frozen=True)
class Tables:
    """Series × steps, for the point forecast and each band."""

    bands: Bands
    point: Floats
    lower: dict[float, Floats]
    upper: dict[float, Floats]
    quantiles: dict[float, Floats]

    def columns(self, alias: str) -> dict[str, Floats]:
        tables = [self.point, *self.lower.values(), *self.upper.values(), *self.quantiles.values()]
        return dict(zip(self.bands.names(alias), tables, strict=True))
