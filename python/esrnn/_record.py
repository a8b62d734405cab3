"""The base of result objects."""

import inspect
from typing import Any, ClassVar

import numpy as np


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list | np.ndarray):
        return np.array_equal(a, b, equal_nan=True)
    return bool(a == b)


def _field(index: int) -> property:
    def read(record: "Record") -> Any:
        value = record._values[index]
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        return value.copy() if isinstance(value, list | dict) else value

    return property(read)


class Record:
    """Read-only fields, declared as annotations. Compares by value, pickles, and prints its fields."""

    __slots__ = ("_values",)
    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        for name in inspect.get_annotations(cls):
            setattr(cls, name, _field(len(cls._fields)))
            cls._fields += (name,)

    def __init__(self, *values: Any) -> None:
        if len(values) != len(self._fields):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")
        self._values = values

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(map(_same, self._values, other._values))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"
