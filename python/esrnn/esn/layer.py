"""One reservoir, and its state."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from esrnn import _checks, _core
from esrnn._checks import integer
from esrnn._storage import Arrays
from esrnn.esn import _arguments
from esrnn.esn._arguments import Array
from esrnn.esn._stack import Stack

_ACTIVATIONS = ("tanh", "relu", "sigmoid", "identity")
_SETTINGS = (
    "reservoir_size",
    "feedback_size",
    "input_size",
    "spectral_radius",
    "leak_rate",
    "input_scaling",
    "bias",
    "bias_scaling",
    "activation",
    "topology",
    "in_degree",
    "seed",
)
_WEIGHTS = ("starts", "columns", "recurrent", "inputs", "bias")


def _dynamics(spectral_radius: Any, leak_rate: Any, activation: Any) -> dict[str, Any]:
    return {
        "spectral_radius": None if spectral_radius is None else _checks.nonnegative("spectral_radius", spectral_radius),
        "leak_rate": _checks.nonnegative("leak_rate", leak_rate),
        "activation": _checks.choice("activation", activation, _ACTIVATIONS),
    }


class ESNLayer:
    """`h[t] = (1 - a) h[t-1] + a g(weight_hh h[t-1] + weight_feedback f[t] + weight_input d[t] + bias_h)`.

    `a` is `leak_rate` and `g` the activation. The defaults assume inputs of about unit variance. The settings are
    read-only attributes.

    Args:
        reservoir_size: The number of units.
        feedback_size: The features of the series.
        input_size: The features of the driver, if there is one.
        spectral_radius: That of `weight_hh`; `None` leaves it as drawn.
        leak_rate: Above 0 and at most 1.
        input_scaling: The bound of the input weights: one, or one for each input.
        bias: Whether there are biases.
        bias_scaling: Their bound.
        activation: "tanh", "relu", "sigmoid" or "identity".
        topology: "random" or "ring".
        in_degree: How many units each one hears; `None` is all.
        seed: Fresh by default.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> data = np.sin(np.arange(400) / 5).reshape(1, -1, 1)
        >>> esn.ESNLayer(20, 1, seed=0)(data).shape
        (1, 400, 20)
    """

    reservoir_size: int
    feedback_size: int
    input_size: int | None
    spectral_radius: float | None
    leak_rate: float
    input_scaling: float | tuple[float, ...] | None
    bias: bool
    bias_scaling: float | None
    activation: str
    topology: str | None
    in_degree: int | None
    seed: int | None

    def __init__(
        self,
        reservoir_size: int,
        feedback_size: int,
        input_size: int | None = None,
        *,
        spectral_radius: float | None = 0.9,
        leak_rate: float = 1.0,
        input_scaling: float | Sequence[float] = 0.2,
        bias: bool = True,
        bias_scaling: float = 0.5,
        activation: str = "tanh",
        topology: str = "random",
        in_degree: int | None = 10,
        seed: int | None = None,
    ) -> None:
        per_input = np.ndim(input_scaling) > 0
        scales = [_checks.nonnegative("input_scaling", scale) for scale in np.ravel(input_scaling)]
        vars(self).update(
            _dynamics(spectral_radius, leak_rate, activation),
            reservoir_size=integer("reservoir_size", reservoir_size, 1, _core.MAX_UNITS),
            feedback_size=integer("feedback_size", feedback_size, 1, _core.MAX_UNITS),
            input_size=None if input_size is None else integer("input_size", input_size, 0, _core.MAX_UNITS),
            input_scaling=tuple(scales) if per_input else scales[0],
            bias=bool(bias),
            bias_scaling=_checks.nonnegative("bias_scaling", bias_scaling),
            topology=_checks.choice("topology", topology, ("random", "ring")),
            in_degree=None if in_degree is None else integer("in_degree", in_degree),
            seed=(seed := int.from_bytes(os.urandom(8)) if seed is None else integer("seed", seed, 0, 2**64 - 1)),
        )
        width = self.feedback_size + (self.input_size or 0)
        if per_input and np.shape(input_scaling) != (width,):
            raise ValueError(f"input_scaling must be one value or {width}, feedback first; got {len(scales)}")
        degree = None if topology == "ring" else self.in_degree or self.reservoir_size
        drawn = (
            self.reservoir_size,
            degree,
            scales if per_input else scales * width,
            self.bias_scaling if bias else None,
        )
        self._adopt(_core.Reservoir.draw(*drawn, seed, self.leak_rate, activation))

    def _adopt(self, native: _core.Reservoir) -> None:
        self._native = native if self.spectral_radius is None else native.with_radius(self.spectral_radius)
        self._state: Array | None = None

    @classmethod
    def from_weights(
        cls,
        weight_hh: Any,
        weight_feedback: Any,
        weight_input: Any = None,
        bias_h: Any = None,
        *,
        spectral_radius: float | None = None,
        leak_rate: float = 1.0,
        activation: str = "tanh",
    ) -> Self:
        """A layer with copies of these weights. `weight_hh` is rescaled only if `spectral_radius` is given."""
        recurrent = _arguments.array("weight_hh", weight_hh, ("units", "units"), dtype=float)
        units = len(recurrent)
        feedback = _arguments.array("weight_feedback", weight_feedback, ("units", "features"), units, dtype=float)
        if recurrent.shape != (units, units) or not feedback.size:
            raise ValueError(
                f"weight_hh must be square and weight_feedback non-empty, got {recurrent.shape} and {feedback.shape}"
            )
        driver = np.empty((units, 0)) if weight_input is None else weight_input
        driver = _arguments.array("weight_input", driver, ("units", "features"), units, dtype=float)
        biases = _arguments.array(
            "bias_h", np.zeros(units) if bias_h is None else bias_h, ("units",), units, dtype=float
        )
        layer = cls.__new__(cls)
        vars(layer).update(
            dict.fromkeys(_SETTINGS) | _dynamics(spectral_radius, leak_rate, activation),
            reservoir_size=units,
            feedback_size=feedback.shape[1],
            input_size=driver.shape[1] or None,
            bias=bias_h is not None,
        )
        rows, columns = np.nonzero(recurrent)
        starts = np.searchsorted(rows, np.arange(units + 1))
        sparse = starts.astype(np.uint32), columns.astype(np.uint32), recurrent[rows, columns]
        layer._adopt(
            _core.Reservoir(sparse, np.hstack([feedback, driver]).T.copy(), biases, layer.leak_rate, activation)
        )
        return layer

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTINGS:
            raise AttributeError(f"{name} is read-only; make a new layer")
        super().__setattr__(name, value)

    def __call__(self, feedback: Any, *driver: Any) -> Array:
        """The states, (batch, time, units). It goes on from the stored state, and never resets."""
        stack = Stack((self,), concat_input=False, square_even=False)
        checked = stack.check("the inputs", (feedback, *driver))
        outputs, states = stack.run(checked, stack.states_for(checked, reset=False), keep_outputs=True)
        stack.keep(states)
        return outputs

    @property
    def weight_hh(self) -> Array:
        starts, columns, values = self._native.weights()[0]
        dense = np.zeros((self.reservoir_size, self.reservoir_size))
        dense[np.repeat(np.arange(self.reservoir_size), np.diff(starts)), columns] = values
        return dense

    def _input_weights(self) -> Array:
        return self._native.weights()[1].reshape(-1, self.reservoir_size).T

    @property
    def weight_feedback(self) -> Array:
        return self._input_weights()[:, : self.feedback_size].copy()

    @property
    def weight_input(self) -> Array | None:
        return self._input_weights()[:, self.feedback_size :].copy() if self.input_size else None

    @property
    def bias_h(self) -> Array | None:
        return self._native.weights()[2] if self.bias else None

    def get_state(self) -> Array | None:
        """A copy of the latest state, (batch, units), or `None`."""
        return None if self._state is None else self._state.copy()

    @property
    def state(self) -> Array | None:
        return self.get_state()

    def _checked_state(self, state: Any) -> Array:
        return _arguments.array("state", state, ("batch", "units"), None, self.reservoir_size).copy()

    def set_state(self, state: Any) -> None:
        """Stores a copy of `state`, which is (batch, units)."""
        self._state = self._checked_state(state)

    def reset_state(self, batch_size: int | None = None) -> None:
        """Clears the state or, given a size, stores zeros."""
        dtype = np.float64 if self._state is None else self._state.dtype
        shape = None if batch_size is None else (integer("batch_size", batch_size), self.reservoir_size)
        self._state = None if shape is None else np.zeros(shape, dtype)

    @property
    def detach_state_between_calls(self) -> bool:
        return True

    @detach_state_between_calls.setter
    def detach_state_between_calls(self, value: bool) -> None:
        if not value:
            raise ValueError("detach_state_between_calls must stay True: there are no gradients to carry between calls")

    def __getstate__(self) -> tuple[dict[str, Any], Arrays]:
        """The settings and the arrays, which a model file holds too."""
        sparse, *dense = self._native.weights()
        parts: list[Any] = [*sparse, *dense]
        arrays = dict(zip(_WEIGHTS, parts, strict=True))
        state = {} if self._state is None else {"state": self._state.copy()}
        return {name: getattr(self, name) for name in _SETTINGS}, arrays | state

    def __setstate__(self, parts: tuple[dict[str, Any], Arrays]) -> None:
        settings, arrays = parts
        vars(self).update(
            {name: tuple(value) if isinstance(value := settings[name], list) else value for name in _SETTINGS}
        )
        starts, columns, values, inputs, bias = (arrays[name] for name in _WEIGHTS)
        self._native = _core.Reservoir((starts, columns, values), inputs, bias, self.leak_rate, self.activation)
        width = integer("feedback_size", self.feedback_size) + integer("input_size", self.input_size or 0, 0)
        if (bias.size, inputs.size) != (integer("reservoir_size", self.reservoir_size), bias.size * width):
            raise ValueError("a layer's weights do not match its sizes")
        self._state = arrays["state"].copy() if "state" in arrays else None
        if self._state is not None:
            self._checked_state(
                np.nan_to_num(self._state)
            )  # a forecast that diverged leaves a state that is not finite

    def __repr__(self) -> str:
        return f"ESNLayer({', '.join(f'{name}={getattr(self, name)!r}' for name in _SETTINGS)})"
