"""Messages, and tables of scores."""

import sys
from collections.abc import Mapping, Sequence


def say(message: object) -> None:
    """One line on standard error."""
    line = " ".join(str(message).split())
    print("esrnn:", "".join(char if char.isprintable() else "?" for char in line), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Mapping[str, Sequence[float]]) -> None:
    width = max(map(len, rows))
    print("model".ljust(width), *(f"{heading:>12}" for heading in headings))
    for name, values in rows.items():
        print(
            name.ljust(width), *(f"{value:12.3f}" for value in values), *["-".rjust(12)] * (len(headings) - len(values))
        )
