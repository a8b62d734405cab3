"""Delimited text, perhaps compressed: its separator, and its cells."""

import argparse
import csv
import gzip
import zlib
from itertools import islice

from esrnn._core import Cells, is_number
from esrnn.cli.files.spellings import are_counted, is_value
from esrnn.cli.terminal import note
from esrnn.errors import DataError

MAX_UNPACKED_LETTERS = 2**31
_DELIMITERS = ";\t|,"
_NONE = "\x1f"
"""A separator that no text has, for a file of one column."""
_SURVEYED_LINES, _SURVEYED_LETTERS = 60, 2**16


def _decode(path: str, encoding: str) -> str:
    try:
        if not path.lower().endswith(".gz"):
            with open(path, encoding=encoding) as file:
                return file.read()
        with gzip.open(path, "rt", encoding=encoding) as file:
            pieces = list(islice(iter(lambda: file.read(2**24), ""), MAX_UNPACKED_LETTERS // 2**24 + 1))
    except (UnicodeError, LookupError) as error:
        raise DataError(f"{path} is not {encoding} text ({error}); name its encoding with --encoding") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"cannot unpack {path}: {error}") from None
    if sum(map(len, pieces)) > MAX_UNPACKED_LETTERS:
        raise DataError(f"{path} unpacks to over the limit of {MAX_UNPACKED_LETTERS >> 30} GiB; unpack it first")
    return "".join(pieces)


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _is_one_column(path: str, lines: list[str], decimal: str | None) -> bool:
    """Whether the commas are those of numbers, such as 100,5."""
    first = next((at for at, line in enumerate(lines) if is_number(line)), len(lines))
    numbers = [line for line in lines[first:] if is_number(line)]
    if 2 * len(numbers) <= len(lines) - first or not any("," in line for line in numbers):
        return False
    if decimal == "," or first:
        return decimal == "," or len(_split(lines[first - 1], ",")) == 1
    is_one = not are_counted([line.partition(",")[0] for line in numbers])
    reading = "one number; for two, pass --delimiter ," if is_one else "two numbers; for one, pass --decimal ,"
    note(f"{path}: reading {numbers[0]!r} as {reading}")
    return is_one


def _find_delimiter(path: str, text: str, decimal: str | None) -> str:
    """The one that yields the most values, with the comma last since other cells may hold it."""
    lines = [line.strip(" ") for line in text[:_SURVEYED_LETTERS].split("\n") if line.strip()][:_SURVEYED_LINES]

    def score(delimiter: str) -> tuple[int, int]:
        rows = [cells for line in lines if len(cells := _split(line, delimiter)) > 1]
        return sum(bool(cell) and is_value(cell) for cells in rows for cell in cells), len(rows)

    present = [delimiter for delimiter in _DELIMITERS if 2 * sum(delimiter in line for line in lines) >= len(lines)]
    if present in ([], [","]) and _is_one_column(path, lines, decimal):
        return _NONE
    present = present or [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines[-2:])]
    return max(present, key=score) if len(present) > 1 else next(iter(present), ",")


def read_text(path: str, args: argparse.Namespace, threads: int | None) -> tuple[Cells, str]:
    """The cells, and their separator."""
    text, given = _decode(path, args.encoding), {"\\t": "\t", "tab": "\t"}.get(args.delimiter, args.delimiter)
    if given is not None and (len(given.encode()) != 1 or given in '"\n'):
        raise ValueError(f"--delimiter must be one ASCII character, such as ';'; got {given!r}")
    delimiter = given or _find_delimiter(path, text, args.decimal)
    try:
        return Cells.of_delimited(text, ord(delimiter), threads), delimiter
    except ValueError as error:
        raise DataError(f"cannot read {path}: {error}") from None
