"""How a message names a setting: as an argument, or as an option of the command."""

from contextvars import ContextVar

as_options: ContextVar[bool] = ContextVar("as_options", default=False)
_OPTIONS = {"X_df": "future", "h": "horizon"}


def setting(name: str, value: str | None = None) -> str:
    """`gaps='zero'` or `--gaps zero`; with no value, `gaps=` or `--gaps`."""
    if as_options.get():
        return f"--{_OPTIONS.get(name, name).replace('_', '-')} {value or ''}".rstrip()
    return f"{name}={'' if value is None else repr(value)}"


def argument(name: str) -> str:
    """What was passed under this name, as the subject of a sentence."""
    return setting(name) if as_options.get() else name
