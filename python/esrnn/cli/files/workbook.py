"""A sheet of an Excel workbook."""

from pathlib import Path

from esrnn._core import Cells
from esrnn.errors import DataError


def read_workbook(path: str, wanted: str | None, option: str, threads: int | None) -> Cells:
    """`wanted` is a sheet's name or its number from 1, as `option` gave it."""

    def choose(sheets: list[tuple[str, bool]]) -> str:
        names, filled = [name for name, _ in sheets], [name for name, is_filled in sheets if is_filled]
        if wanted is None:
            if len(filled) != 1:
                raise ValueError(
                    f"it has the sheets {filled[:20]}; choose one with {option}" if filled else "it is empty"
                )
            return filled[0]
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        if found := (numbered | {name.casefold(): name for name in names}).get(wanted.casefold()):
            return found
        raise ValueError(f"it has no sheet {wanted!r}, which {option} names; it has {names[:20]}")

    try:
        return Cells.of_workbook(Path(path).read_bytes(), choose, threads)
    except ValueError as error:
        raise DataError(f"cannot read {path}: {error}") from None
