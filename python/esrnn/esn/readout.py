"""The linear readout."""

from typing import Any, Self

import numpy as np

from esrnn import _checks, _core
from esrnn._checks import integer
from esrnn._storage import Arrays
from esrnn.esn import _arguments
from esrnn.esn._arguments import SEQUENCE, Array


class RidgeReadout:
    """`weight @ x + bias`, fitted by ridge regression. The bias is not penalised.

    `alpha="auto"` takes the penalty, from 1e-8 to 100, with the least error on the last fifth of every sequence.

    Args:
        in_features: The width of what it reads.
        out_features: That of its outputs.
        alpha: The penalty, or "auto".
        bias: Whether there is a constant.
        name: Its key among targets.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.
        RuntimeError: If it is called before it is fitted.

    Example:
        >>> from esrnn import esn
        >>> esn.RidgeReadout(1, 1, alpha=0).fit([[0], [1], [2]], [[1], [3], [5]]).weight.round(6)
        array([[2.]])
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        alpha: float | str = "auto",
        bias: bool = True,
        name: str = "output",
    ) -> None:
        self.in_features, self.out_features = integer("in_features", in_features), integer("out_features", out_features)
        named = isinstance(alpha, str)
        self.alpha = _checks.choice("alpha", alpha, ["auto"]) if named else _checks.nonnegative("alpha", alpha)
        if not isinstance(name, str):
            raise TypeError(f"name must be text, got {name!r}")
        self.name, self._has_bias = name, bool(bias)
        self._map: tuple[Array, Array] | None = None
        self._alpha: float | None = None

    @classmethod
    def from_weights(cls, weight: Any, bias: Any = None, *, name: str = "output") -> Self:
        """A readout that is already fitted, with copies of these weights."""
        weight = _arguments.array("weight", weight, ("out_features", "in_features"), dtype=float)
        readout = cls(weight.shape[1], weight.shape[0], bias=bias is not None, name=name)
        readout._set_weights(weight, np.zeros(len(weight)) if bias is None else bias)
        return readout

    def _set_weights(self, weight: Any, bias: Any) -> None:
        sizes = self.out_features, self.in_features
        self._map = (
            _arguments.array("weight", weight, ("out_features", "in_features"), *sizes, dtype=float).copy(),
            _arguments.array("bias", bias, ("out_features",), self.out_features, dtype=float).copy(),
        )

    @property
    def is_fitted(self) -> bool:
        return self._map is not None

    @property
    def weight(self) -> Array | None:
        return self._map[0].copy() if self._map else None

    @property
    def bias(self) -> Array | None:
        return self._map[1].copy() if self._map and self._has_bias else None

    @property
    def alpha_(self) -> float | None:
        """The penalty that the fit used."""
        return self._alpha

    def _fitted(self) -> tuple[Array, Array]:
        if self._map is None:
            raise RuntimeError(
                f"the readout {self.name!r} is not fitted; train it first, as ESNTrainer(model).fit does"
            )
        return self._map

    def _training(self, targets: Any, batch: int, steps: int) -> tuple[Array, float | None, bool]:
        targets = _arguments.array("targets", targets, SEQUENCE, batch, steps, self.out_features)
        if not steps:
            raise ValueError("there must be at least one training row, got none")
        return targets, None if isinstance(self.alpha, str) else self.alpha, self._has_bias

    def _adopt(self, weights: list[Array], alpha: float) -> None:
        self._map, self._alpha = (weights[0].reshape(self.out_features, self.in_features), weights[1]), alpha

    def fit(self, states: Any, targets: Any) -> Self:
        """Pools all rows. Both arrays are (batch, time, features), or both (rows, features)."""
        states, targets = _arguments.numbers("states", states), _arguments.numbers("targets", targets)
        if states.ndim == targets.ndim == 2:
            states, targets = states[None], targets[None]
        states = _arguments.array("states", states, SEQUENCE, None, None, self.in_features)
        self._adopt(*_core.readout_fit(states, self._training(targets, *states.shape[:2])))
        return self

    def __call__(self, states: Any) -> Array:
        """The outputs, along the last axis."""
        fitted, states = self._fitted(), _arguments.numbers("states", states)
        leading = states.shape[:-1]
        states = _arguments.array("states", states, (*["rows"] * len(leading), "features"), *leading, self.in_features)
        return _core.readout_apply(states, fitted).reshape(*leading, self.out_features)

    def __getstate__(self) -> tuple[dict[str, Any], Arrays]:
        """The settings and the arrays, which a model file holds too."""
        settings = {name: getattr(self, name) for name in ("in_features", "out_features", "alpha", "name", "alpha_")}
        return settings | {"bias": self._has_bias}, dict(zip(("weight", "bias"), self._map or (), strict=False))

    def __setstate__(self, parts: tuple[dict[str, Any], Arrays]) -> None:
        settings, arrays = parts
        RidgeReadout.__init__(self, **{name: value for name, value in settings.items() if name != "alpha_"})
        if arrays:
            self._set_weights(arrays["weight"], arrays["bias"])
            self._alpha = settings["alpha_"]

    def __repr__(self) -> str:
        return f"RidgeReadout({self.in_features}, {self.out_features}, alpha={self.alpha!r}, name={self.name!r})"
