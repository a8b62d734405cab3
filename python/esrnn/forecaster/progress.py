"""A progress bar for work that lasts over a second."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_DELAY = 1.0
_WIDTH = 30


@contextlib.contextmanager
def progress_bar(label: str, wanted: bool | None) -> Iterator[Callable[[float], None] | None]:
    """Yields what the core calls with the share that is done. By default, only on a terminal or in a notebook."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    started, shown = time.monotonic(), ""

    def show(share: float) -> None:
        nonlocal shown
        line = f"\r{label} [{'#' * round(share * _WIDTH):<{_WIDTH}}] {share:4.0%}"
        if time.monotonic() - started > _DELAY and line != shown:
            shown = line
            print(line, end="", file=sys.stderr, flush=True)

    try:
        yield show if wanted else None
        if shown:
            show(1.0)
    finally:
        if shown:
            print(file=sys.stderr)
