"""A stack of reservoirs with a readout: running, training, forecasting and storing it."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from esrnn import _core, _storage
from esrnn._checks import integer
from esrnn.esn import _arguments
from esrnn.esn._arguments import SEQUENCE, Array
from esrnn.esn._stack import Inputs, Stack
from esrnn.esn.layer import ESNLayer
from esrnn.esn.readout import RidgeReadout

_KIND = _storage.Kind("esn", 1)


class ESNModel:
    """Layers, each fed by the one before, and a readout of `[f, d, h1, ..., hK]`.

    Args:
        reservoirs: A layer, or several.
        readout: Without one, the model returns its features.
        concat_input: Whether that vector starts with the feedback `f` and the driver `d`.
        square_even: Whether every other unit in it is squared.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.
        RuntimeError: If outputs are asked of a readout that is not fitted.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> data = np.sin(np.arange(400) / 5).reshape(1, -1, 1)
        >>> model = esn.classic_esn(50, 1, 1, seed=0)
        >>> esn.ESNTrainer(model).fit(data[:, :50], data[:, 50:-1], data[:, 51:])
        >>> model.forecast(data, horizon=30).shape
        (1, 30, 1)
    """

    def __init__(
        self,
        reservoirs: ESNLayer | Sequence[ESNLayer],
        readout: RidgeReadout | None = None,
        *,
        concat_input: bool = True,
        square_even: bool = False,
    ) -> None:
        layers: tuple[Any, ...] = tuple(reservoirs) if isinstance(reservoirs, list | tuple) else (reservoirs,)
        if odd := [layer for layer in layers if not isinstance(layer, ESNLayer)]:
            raise TypeError(f"reservoirs must be an ESNLayer or a list of them, got {type(odd[0]).__name__}")
        if readout is not None and not isinstance(readout, RidgeReadout):
            raise TypeError(f"readout must be a RidgeReadout or None, got {type(readout).__name__}")
        if not layers or len(set(map(id, layers))) < len(layers):
            raise ValueError("reservoirs must hold at least one layer, and none twice")
        for before, layer in itertools.pairwise(layers):
            if layer.feedback_size != before.reservoir_size:
                raise ValueError(
                    f"feedback_size must be the last layer's {before.reservoir_size} units, got {layer.feedback_size}"
                )
        if len(sizes := {layer.input_size for layer in layers if layer.input_size}) > 1:
            raise ValueError(f"layers that take the driver must share one input_size, got {sorted(sizes)}")
        self._stack, self._readout = Stack(layers, bool(concat_input), bool(square_even)), readout
        if readout and readout.in_features != self._stack.features:
            raise ValueError(
                f"in_features must be the feature vector's width, {self._stack.features}; got {readout.in_features}"
            )

    @property
    def reservoirs(self) -> tuple[ESNLayer, ...]:
        return self._stack.layers

    @property
    def readout(self) -> RidgeReadout | None:
        return self._readout

    @property
    def concat_input(self) -> bool:
        return self._stack.concat_input

    @property
    def square_even(self) -> bool:
        return self._stack.square_even

    def _needed_readout(self, call: str) -> RidgeReadout:
        if self._readout is None:
            raise ValueError(f"{call} needs a readout, and this model has none")
        return self._readout

    def _consume(self, inputs: tuple[Any, ...], outputs: bool, reset: bool) -> Array:
        stack = self._stack
        checked = stack.check("the inputs", inputs)
        readout = self._readout._fitted() if outputs and self._readout else None
        result, states = stack.run(
            checked, stack.states_for(checked, reset=reset), readout=readout, keep_outputs=outputs
        )
        stack.keep(states)
        return result

    def __call__(self, *inputs: Any) -> Array:
        """The output for each row of `feedback` (and `driver`); without a readout, the features. It never resets."""
        return self._consume(inputs, True, False)

    def warmup(self, *inputs: Any, return_outputs: bool = False, reset: bool = True) -> Array | None:
        """Drives the state with true `inputs`, from zeros if `reset`. With `return_outputs`, returns the outputs."""
        outputs = self._consume(inputs, bool(return_outputs), reset)
        return outputs if return_outputs else None

    def _driver_ahead(self, forecast_inputs: Any, warmup: Inputs, horizon: int) -> Array | None:
        given = () if forecast_inputs is None else _arguments.inputs("forecast_inputs", forecast_inputs)
        size, feedback = self._stack.driver_size, warmup[0]
        if not given and (not size or horizon == 1):
            return None
        if len(given) != bool(size):
            expected = "(driver,)" if size else "None, as there is no driver"
            raise ValueError(f"forecast_inputs must be {expected}; got {len(given)} arrays")
        driver = _arguments.array(
            "the forecast driver", given[0], SEQUENCE, len(feedback), None, size, dtype=feedback.dtype
        )
        if driver.shape[1] not in (horizon - 1, horizon):
            raise ValueError(f"the forecast driver must have length {horizon - 1} or {horizon}, got {driver.shape[1]}")
        return np.ascontiguousarray(driver[:, : horizon - 1])

    def forecast(
        self,
        warmup_inputs: Any,
        forecast_inputs: Any = None,
        *,
        horizon: int,
        return_warmup: bool = False,
        reset: bool = True,
    ) -> Array:
        """Warms up on true values that end at sample T, then feeds its own outputs back.

        Prediction i estimates `f[T + 1 + i]`; prediction 0 is the warmup's last output. The forecast driver starts
        at `d[T + 1]`, and has `horizon - 1` rows, or `horizon` with the last unused.

        Args:
            warmup_inputs: The true feedback, and any driver.
            forecast_inputs: The driver ahead.
            horizon: Samples to forecast.
            return_warmup: Whether the outputs of the warmup come first.
            reset: Whether the state starts from zeros.
        """
        horizon, stack, readout = integer("horizon", horizon), self._stack, self._needed_readout("forecast")
        if readout.out_features != (size := self.reservoirs[0].feedback_size):
            raise ValueError(
                f"to feed outputs back, out_features must equal feedback_size, {size}; got {readout.out_features}"
            )
        warmup = stack.check("warmup_inputs", _arguments.inputs("warmup_inputs", warmup_inputs))
        if not warmup[0].shape[1]:
            raise ValueError("warmup_inputs must have at least one time step, got none")
        ahead, states = self._driver_ahead(forecast_inputs, warmup, horizon), stack.states_for(warmup, reset=reset)
        outputs, states = stack.run(
            warmup, states, readout=readout._fitted(), keep_outputs=bool(return_warmup), horizon=horizon, ahead=ahead
        )
        if not np.isfinite(outputs).all():
            warnings.warn("the forecast diverged: some values are not finite", RuntimeWarning, stacklevel=2)
        stack.keep(states)
        return outputs

    def reset_reservoirs(self) -> None:
        """Clears every layer's state."""
        for layer in self.reservoirs:
            layer.reset_state()

    def _named(self) -> dict[str, ESNLayer]:
        return {f"reservoir_{index}": layer for index, layer in enumerate(self.reservoirs)}

    def get_reservoir_states(self) -> dict[str, Array]:
        """A copy of each layer's state, leaving out layers that have none."""
        return {name: state for name, layer in self._named().items() if (state := layer.state) is not None}

    def set_reservoir_states(self, states: Mapping[str, Any], strict: bool = True) -> None:
        """Takes `states` as `get_reservoir_states` gives them. If `strict`, a missing or odd key is a `KeyError`."""
        layers = self._named()
        if strict and set(states) != set(layers):
            raise KeyError(f"states must have exactly the keys {list(layers)}, got {list(states)}")
        checked = [(layer, layer._checked_state(states[name])) for name, layer in layers.items() if name in states]
        for layer, state in checked:
            layer._state = state

    def save(self, path: _storage.PathLike, include_states: bool = False) -> None:
        """Writes one file at `path`, atomically, that `esrnn.esn.load` reads; with `include_states`, the states too."""
        description: dict[str, Any] = {"concat_input": self.concat_input, "square_even": self.square_even}
        description["layers"] = len(self.reservoirs)
        arrays: _storage.Arrays = {}
        for name, part in (self._named() | ({"readout": self._readout} if self._readout else {})).items():
            description[name], own = part.__getstate__()
            arrays |= {f"{name}.{key}": array for key, array in own.items() if include_states or key != "state"}
        _storage.save(path, _KIND, description, arrays)

    def __repr__(self) -> str:
        options = f"concat_input={self.concat_input}, square_even={self.square_even}"
        units = [layer.reservoir_size for layer in self.reservoirs]
        return f"ESNModel(units={units}, readout={self._readout!r}, {options})"


def load(path: _storage.PathLike) -> ESNModel:
    """Reads a saved model, whose outputs have the same bits. No code in the file is run.

    Args:
        path: A file that `ESNModel.save` wrote.

    Raises:
        ValueError: If it is damaged, or of a later format.
        OSError: If it cannot be read.

    Example:
        >>> from esrnn import esn
        >>> esn.headless_esn(20, 1).save("model.esrnn")
        >>> esn.load("model.esrnn").reservoirs[0].reservoir_size
        20
    """

    def build(description: Any, arrays: _storage.Arrays, _version: int) -> ESNModel:
        def part(cls: Any, name: str) -> Any:
            own = {key.partition(".")[2]: array for key, array in arrays.items() if key.partition(".")[0] == name}
            built = cls.__new__(cls)
            built.__setstate__((description[name], own))
            return built

        layers = [part(ESNLayer, f"reservoir_{index}") for index in range(description["layers"])]
        readout = part(RidgeReadout, "readout") if "readout" in description else None
        return ESNModel(
            layers, readout, concat_input=description["concat_input"], square_even=description["square_even"]
        )

    return _storage.load(path, _KIND, build)


class ESNTrainer:
    """Fits a model's readout in one pass.

    Args:
        model: An `ESNModel` with a readout.

    Raises:
        ValueError: If a size, shape or setting is out of range.
        TypeError: If an argument has the wrong type.

    Example:
        >>> import numpy as np
        >>> from esrnn import esn
        >>> data = np.sin(np.arange(400) / 5).reshape(1, -1, 1)
        >>> model = esn.classic_esn(50, 1, 1, seed=0)
        >>> esn.ESNTrainer(model).fit(data[:, :50], data[:, 50:-1], data[:, 51:])
        >>> model.readout.is_fitted
        True
    """

    def __init__(self, model: ESNModel) -> None:
        if not isinstance(model, ESNModel):
            raise TypeError(f"model must be an ESNModel, got {type(model).__name__}")
        self.model = model

    def fit(self, warmup_inputs: Any, train_inputs: Any, targets: Any) -> None:
        """Resets, runs `warmup_inputs`, then regresses the features of `train_inputs` on `targets`, with no shift."""
        stack, readout = self.model._stack, self.model._needed_readout("fit")
        train = stack.check("train_inputs", _arguments.inputs("train_inputs", train_inputs))
        batch, steps = train[0].shape[:2]
        warmup = stack.check("warmup_inputs", _arguments.inputs("warmup_inputs", warmup_inputs), batch, train[0].dtype)
        if isinstance(targets, Mapping):
            if readout.name not in targets:
                raise ValueError(f"targets must have the readout's name, {readout.name!r}; got {list(targets)}")
            if extra := [key for key in targets if key != readout.name]:
                warnings.warn(
                    f"targets has keys that name no readout, and are ignored: {extra}", UserWarning, stacklevel=2
                )
            targets = targets[readout.name]
        training = readout._training(targets, batch, steps)
        states = stack.run(warmup, stack.states_for(warmup, reset=True))[1]
        weights, alpha, states = _core.esn_train(stack.for_core(train, states), training)
        readout._adopt(weights, alpha)
        stack.keep(states)
