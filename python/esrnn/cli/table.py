"""Tables of scores for the terminal."""

from collections.abc import Mapping, Sequence


def print_table(headings: Sequence[str], rows: Mapping[str, Sequence[float]]) -> None:
    width = max(map(len, rows))
    print("model".ljust(width), *(f"{heading:>12}" for heading in headings))
    for name, values in rows.items():
        print(
            name.ljust(width), *(f"{value:12.3f}" for value in values), *["-".rjust(12)] * (len(headings) - len(values))
        )
