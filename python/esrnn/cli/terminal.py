"""Messages, and tables of scores."""

import sys
from collections.abc import Mapping, Sequence
from contextvars import ContextVar

notes: ContextVar[list[str]] = ContextVar("notes")
"""What a command has guessed or left out. It is told at the end, so that a failure is still one line."""


def note(message: str) -> None:
    notes.get().append(message)


def say(message: object) -> None:
    """One line on standard error."""
    line = " ".join(str(message).split())
    print("esrnn:", "".join(char if char.isprintable() else "?" for char in line), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Mapping[str, Sequence[float | None]]) -> None:
    width = max(map(len, rows))
    print("model".ljust(width), *(f"{heading:>12}" for heading in headings))
    for name, values in rows.items():
        padded = [*values, *[None] * (len(headings) - len(values))]
        print(name.ljust(width), *("-".rjust(12) if value is None else f"{value:12.3f}" for value in padded))
