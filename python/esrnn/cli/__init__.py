"""The `esrnn` command."""

import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from esrnn._spelling import as_options
from esrnn.cli.options import parse
from esrnn.cli.terminal import notes, say


def _show_warning(message: object, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    noted: list[str] = []
    spelling, noting = as_options.set(True), notes.set(noted)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            importlib.import_module(f"esrnn.cli.{args.command}").run(args)
        for line in dict.fromkeys(noted):
            say(line)
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, TypeError, OverflowError, OSError, ImportError, MemoryError) as error:
        say(" ".join([f"error: {str(error) or 'out of memory'}", *(f"[{line}]" for line in noted)]))
        return 2
    finally:
        as_options.reset(spelling)
        notes.reset(noting)
    return 0
