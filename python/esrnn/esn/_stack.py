"""Layers as the core runs them. States are passed in and out, so a call that fails has stored nothing."""

from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from esrnn import _core
from esrnn.esn import _arguments
from esrnn.esn._arguments import SEQUENCE, Array

Inputs: TypeAlias = tuple[Array, Array]
"""Feedback and driver, in the working dtype. With no driver, the second has no features."""


class Layer(Protocol):
    """What a stack needs of an `ESNLayer`."""

    reservoir_size: int
    feedback_size: int
    input_size: int | None
    _native: _core.Reservoir
    _state: Array | None


AnyLayer = TypeVar("AnyLayer", bound=Layer)


@dataclass(frozen=True)
class Stack(Generic[AnyLayer]):
    layers: tuple[AnyLayer, ...]
    concat_input: bool
    square_even: bool

    @property
    def driver_size(self) -> int:
        return max(layer.input_size or 0 for layer in self.layers)

    @property
    def features(self) -> int:
        given = self.layers[0].feedback_size + self.driver_size if self.concat_input else 0
        return given + sum(layer.reservoir_size for layer in self.layers)

    def check(self, name: str, given: tuple[Any, ...], batch: int | None = None, dtype: Any = None) -> Inputs:
        if len(given) != 1 + bool(self.driver_size):
            expected = "(feedback, driver)" if self.driver_size else "(feedback,), as there is no driver"
            raise ValueError(f"{name} must be {expected}; got {len(given)} arrays")
        size = self.layers[0].feedback_size
        feedback = _arguments.array(f"the feedback of {name}", given[0], SEQUENCE, batch, None, size, dtype=dtype)
        shape = (*feedback.shape[:2], self.driver_size)
        if not self.driver_size:
            return feedback, np.empty(shape, feedback.dtype)
        return feedback, _arguments.array(f"the driver of {name}", given[1], SEQUENCE, *shape, dtype=feedback.dtype)

    def states_for(self, inputs: Inputs, *, reset: bool) -> list[Array]:
        """Each stored state, or zeros where it is of another batch size or dtype."""
        states = []
        for layer in self.layers:
            state, shape, dtype = layer._state, (len(inputs[0]), layer.reservoir_size), inputs[0].dtype
            fits = not reset and state is not None and (state.shape, state.dtype) == (shape, dtype)
            states.append(state if fits and state is not None else np.zeros(shape, dtype))
        return states

    def keep(self, states: list[Array]) -> None:
        for layer, state in zip(self.layers, states, strict=True):
            layer._state = state.reshape(-1, layer.reservoir_size)

    def for_core(self, inputs: Inputs, states: list[Array]) -> tuple[Any, ...]:
        return [layer._native for layer in self.layers], self.concat_input, self.square_even, states, *inputs

    def run(
        self,
        inputs: Inputs,
        states: list[Array],
        *,
        readout: tuple[Array, Array] | None = None,
        keep_outputs: bool = False,
        horizon: int = 0,
        ahead: Array | None = None,
    ) -> tuple[Array, list[Array]]:
        ahead = np.empty(0, inputs[0].dtype) if ahead is None else ahead
        outputs, states = _core.esn_run(self.for_core(inputs, states), readout, keep_outputs, horizon, ahead)
        width = self.features if readout is None else len(readout[1])
        return outputs.reshape(len(inputs[0]), inputs[0].shape[1] * keep_outputs + horizon, width), states
