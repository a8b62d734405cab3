"""Finds the header and the rows of data among some cells. Each row that is left out is named."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from esrnn._core import Cells, is_missing, is_number
from esrnn.cli.files.roles import has_known_name
from esrnn.cli.files.sheet import Sheet, Text
from esrnn.cli.files.spellings import are_counted, is_date, is_value
from esrnn.cli.terminal import note
from esrnn.errors import DataError

_HEADER_WITHIN = 50
_COMPARED_COLUMNS = 200
"""The first columns of a very wide table tell as much as all."""


def _is_word(cell: str) -> bool:
    return not is_value(cell)


def _is_note(row: list[str]) -> bool:
    return _is_word(row[0]) and not any(row[1:])


def _names_periods(row: list[str], below: list[str]) -> bool:
    """Whether a row has dates above numbers."""
    under_dates = [under for cell, under in zip(row, below, strict=True) if is_date(cell)]
    return (
        len(under_dates) > 1 and all(is_number(cell) or is_missing(cell) for cell in under_dates) and any(under_dates)
    )


def _likeliest(top: list[list[str]], widths: list[int]) -> int:
    """The first that names every column, or else has the most words, unless a row of only values comes before it."""
    used = [any(column) for column in zip(*top[len(top) // 2 :], strict=True)]
    usual_width, scores = Counter(widths[::-1]).most_common(1)[0][0], []
    for row, below, width in zip(top, [*top[1:], top[-1]], widths, strict=True):
        cells = [cell for cell, is_used in zip(row, used, strict=True) if cell and is_used]
        words = sum(map(_is_word, cells)) if len(cells) >= min(2, sum(used)) else -1  # a title is one cell
        names_all = len(cells) >= sum(used) - (not row[0]) and words >= 0 and not _is_data(row, below)
        scores.append((names_all, words, width == usual_width, any(map(has_known_name, cells))))
        if words == 0:
            break
    best = scores.index(max(scores))
    return best if scores[best][1] >= 0 else 0


def _is_data(row: list[str], below: list[str]) -> bool:
    """Whether a row is like the one below it, so that the table has no header."""
    if any(map(is_date, row)):
        return True
    numbers = [cell for cell in row if is_number(cell)]
    is_alike = all(_is_word(cell) == _is_word(under) for cell, under in zip(row, below, strict=True) if cell and under)
    counts = are_counted(numbers) and (len(numbers) > 2 or len(numbers[0]) > 3) and not is_number(row[0])
    return all(map(is_value, row)) and bool(row[0]) or bool(numbers) and is_alike and bool(row[0]) and not counts


def _find(top: list[list[str]], widths: list[int]) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    best = _likeliest(top, widths)
    across = [at for at in range(len(top) - 1) if _names_periods(top[at], top[at + 1])]
    if across:
        return across[0], across[0] + 1
    if _is_data(top[best], top[min(best + 1, len(top) - 1)]):
        return None, next(at for at, row in enumerate(top) if any(cell and is_value(cell) for cell in row))
    has_units = (
        best + 2 < len(top)
        and len(top[0]) > 1
        and not any(cell[:1].isdigit() or is_number(cell) for cell in top[best + 1])
    )
    is_sparse_row = (
        has_units
        and _is_word(top[best + 1][0])
        and all(_is_word(cell) <= _is_word(under) for cell, under in zip(*top[best + 1 : best + 3], strict=True))
    )
    return best, best + 1 + (has_units and not is_sparse_row)


def sheet_of(path: str, cells: Cells, delimiter: str | None) -> Sheet:
    if not len(cells):
        raise DataError(f"{path} is empty")
    columns, lines, widths = cells.columns(), cells.lines(), cells.widths()
    top = [
        [cells.get(row, column) for column in columns[:_COMPARED_COLUMNS]]
        for row in range(min(len(cells), _HEADER_WITHIN))
    ]
    (header, first), end = _find(top, widths[: len(top)].tolist()), len(cells)
    while end > first + 1 and len(columns) > 1 and _is_note(cells.row(end - 1)) and not _is_note(cells.row(first)):
        end -= 1
    if left_out := [row for row in (*range(first), *range(end, len(cells))) if row != header]:
        listed = ", ".join(f"{lines[row]} ({next(filter(None, cells.row(row)))!r:.30})" for row in left_out[:5])
        note(f"{path}: left out as a title, units or a note: row {listed}{' and more' * (len(left_out) > 5)}")
    names = [""] * len(columns) if header is None else cells.row(header)
    kept = [(name, Text(cells, column, (first, end))) for name, column in zip(names, columns, strict=True)]
    kept = [(name, column) for name, column in kept if name or column.sample]
    sheet = Sheet.of(path, [name for name, _ in kept], [column for _, column in kept], lines[first:end], delimiter)
    if header is not None:
        _check_widths(sheet, widths[first:end], kept[-1][1].index + 1)
    return sheet


def _check_widths(sheet: Sheet, widths: NDArray[np.uint32], needed: int) -> None:
    for name in list(sheet.columns)[1:]:
        if name in sheet.unnamed:
            labels = sheet.columns[name].labels
            row = int(np.argmax(np.array([label is not None for label in labels.names])[labels.codes]))
            raise sheet.fault(name, row, ", but has no name; if that is a decimal comma, quote it or use semicolons")
    if (short := np.flatnonzero(widths < needed)).size:
        note(f"{sheet.path}: {short.size} rows, from row {sheet.lines[short[0]]}, lack their last cells")
