"""Calls by name, for job queues."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from esrnn import bias_correction, global_residual, per_frequency, regression
from esrnn._record import Record
from esrnn.forecasting import contract, fitted

_MODULES = {
    "esrnn.global_residual": global_residual,
    "esrnn.bias_correction": bias_correction,
    "esrnn.per_frequency": per_frequency,
    "forecasting.fitted": fitted,
    "forecasting.contract": contract,
    "regression": regression,
}
_FUNCTIONS = {
    path: {
        name: value
        for name, value in vars(module).items()
        if name in getattr(module, "__all__", [name]) and inspect.isroutine(value)
    }
    for path, module in _MODULES.items()
}


class Runtime:
    """Runs the core functions by module and function name. Nothing else can be reached.

    Args:
        mode: Only "local".

    Raises:
        ValueError: For another mode, or from `execute` for an unknown module or function.

    Example:
        >>> from esrnn import Runtime
        >>> Runtime().execute("esrnn.bias_correction", "esrnn_bias_mean", [[2, 7]])
        {'result': 4.5}
    """

    def __init__(self, mode: str = "local") -> None:
        if mode != "local":
            raise ValueError(f"unknown mode {mode!r}; the only mode is 'local'")
        self.mode = mode

    def execute(self, module: str, function: str, args: Sequence[Any] | Mapping[str, Any] = ()) -> dict[str, Any]:
        """Calls `function` of `module` with `args`, by keyword if they are a mapping.

        Returns `{"result": value}`, with result objects as plain dicts.
        """
        if module not in _FUNCTIONS:
            raise ValueError(f"unknown module {module!r}; choose from {', '.join(_FUNCTIONS)}")
        if function not in _FUNCTIONS[module]:
            raise ValueError(f"{module} has no function {function!r}; choose from {', '.join(_FUNCTIONS[module])}")
        call = _FUNCTIONS[module][function]
        result = call(**args) if isinstance(args, Mapping) else call(*args)
        return {"result": result.to_dict() if isinstance(result, Record) else result}
