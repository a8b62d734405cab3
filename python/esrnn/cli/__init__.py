"""The `esrnn` command."""

import importlib
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from esrnn.cli.options import build_parser


def say(message: object) -> None:
    """One line on standard error, with the class's settings named as options."""
    line = " ".join(str(message).split()).replace("report() lists them", "the others are unaffected")
    line = re.sub(r"\b(gaps|errors)='(\w+)'", r"--\1 \2", line).replace("X_df=", "--future").replace("X_df", "--future")
    line = re.sub(r"\b(freq|gaps|regressors|(?:id|time|target)_col)=", lambda m: f"--{m[1].replace('_', '-')}", line)
    print("esrnn:", "".join(char if char.isprintable() else "?" for char in line), file=sys.stderr)


def _show_warning(message: object, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            importlib.import_module(f"esrnn.cli.{args.command}").run(args)
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, TypeError, OverflowError, OSError, ImportError, MemoryError) as error:
        say(f"error: {error or 'out of memory'}")
        return 2
    return 0
