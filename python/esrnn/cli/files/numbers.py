"""Columns as numbers. What can be read in two ways is refused or named."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from esrnn._arrays import Floats
from esrnn._data.table import Labels
from esrnn.cli.files.sheet import Sheet, Text, Typed
from esrnn.cli.terminal import note

_FLAGS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "": np.nan}


class _Reading(NamedTuple):
    """A cell is its column's name and its row."""

    values: Floats
    fault: tuple[str, int] | None
    doubt: tuple[str, int] | None
    is_settled: bool
    has_unmarked: bool


def _read(sheet: Sheet, names: list[str], mark: str) -> Iterator[_Reading]:
    """Neighbours among one file's cells are read in one call."""
    for _, group in groupby(names, lambda name: getattr(sheet.columns[name], "cells", name)):
        own = list(group)
        if isinstance(first := sheet.columns[own[0]], Typed):
            yield _Reading(first.table.numbers(first.name), None, None, False, False)
            continue
        indices = [column.index for name in own if isinstance(column := sheet.columns[name], Text)]
        values, *places, is_settled, has_unmarked = first.cells.numbers(indices, first.rows, mark)
        fault, doubt = (None if at is None else (own[at // len(sheet)], at % len(sheet)) for at in places)
        yield _Reading(values, fault, doubt, is_settled, has_unmarked)


def _joined(readings: list[_Reading]) -> _Reading:
    values, faults, doubts, settled, unmarked = zip(*readings, strict=True)
    fault, doubt = (next(filter(None, cells), None) for cells in (faults, doubts))
    return _Reading(
        values[0] if len(values) == 1 else np.concatenate(values), fault, doubt, any(settled), any(unmarked)
    )


def _writes_decimal_commas(sheet: Sheet) -> bool:
    """Semicolons and dates with points are the habits of places that do."""
    cells = (*sheet.columns, *(str(column.cell(0)) for column in sheet.columns.values() if isinstance(column, Text)))
    return sheet.delimiter == ";" or any(re.match(r"\d\d?\.\d\d?\.\d\d", cell) for cell in cells)


def read_numbers(sheet: Sheet, names: list[str], decimal: str | None) -> Floats:
    """One column after another. They share one decimal mark, so any of their cells can settle it for all."""
    reading = _joined(list(_read(sheet, names, decimal or ".")))
    if reading.fault and not decimal:
        other = _joined(list(_read(sheet, names, ",")))
        # The mark that reads further is the file's.
        places = [(names.index(own.fault[0]), own.fault[1]) for own in (reading, other) if own.fault]
        reading = other if places[0] < places[-1] or not other.fault else reading
    if reading.fault:
        raise sheet.fault(*reading.fault, ", which is not a number like the others; fix it or leave it empty")
    if reading.doubt and not reading.is_settled and not decimal:
        cell = sheet.columns[reading.doubt[0]].cell(reading.doubt[1])
        if "," in cell or sheet.delimiter != "," and (reading.has_unmarked or _writes_decimal_commas(sheet)):
            raise sheet.fault(*reading.doubt, ", which could be thousands or decimals; pass --decimal . or --decimal ,")
        if sheet.delimiter != ",":
            note(
                f"{sheet.path}: reading the point in {cell} as a decimal mark; if it groups thousands, pass --decimal ,"
            )
    return reading.values


def read_regressor(sheet: Sheet, name: str, decimal: str | None, *, is_categorical: bool | None) -> Floats | Labels:
    """Numbers, flags as numbers, or categories. A model may have settled which."""
    column = sheet.columns[name]
    if column.kind == "number" and not is_categorical:
        return read_numbers(sheet, [name], decimal)
    labels = column.labels
    words = ["" if label is None else str(label).lower() for label in labels.names]
    if set(words) <= _FLAGS.keys() and not is_categorical:
        return np.array([_FLAGS[word] for word in words]).take(labels.codes)
    return read_numbers(sheet, [name], decimal) if is_categorical is False else labels
