"""Resetting and pickling a model whose state is native."""

import copyreg
from typing import Any


class NativeState:
    _settings: Any
    _configure: Any
    _dump: Any
    _restore: Any

    def reset(self) -> None:
        """Restores the just-constructed state."""
        self._configure(*self._settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> tuple[str, dict[str, Any]]:
        return self._dump(), vars(self).copy()

    def __setstate__(self, state: tuple[str, dict[str, Any]]) -> None:
        self._restore(state[0])
        vars(self).update(state[1])
