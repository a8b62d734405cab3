"""The `events` and `ignore` settings, in a form that can be compared and stored."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from esrnn._checks import several
from esrnn._data.id_codec import decode_id
from esrnn._data.moments import Moment, as_moment
from esrnn._data.table import PlainTable

MAX_EVENTS = 1_000_000
MAX_RANGES = 10_000


class Event(NamedTuple):
    name: str
    start: Moment
    end: Moment
    ids: tuple[tuple[str, Any], ...] = ()
    """The columns and values that a series must have. With none, every series has the event."""


def _is_null(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def _records(table: Any, what: str) -> list[Mapping[str, Any]]:
    if isinstance(table, Mapping):
        return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    if isinstance(table, PlainTable):
        return list(table.records())
    import narwhals as nw

    try:
        return list(nw.from_native(table, eager_only=True).iter_rows(named=True))
    except TypeError:
        raise TypeError(f"{what} must be a frame in memory, got {type(table).__name__}") from None


def _event(record: Any, keys: Sequence[str]) -> Event:
    if isinstance(record, Event):
        return record
    if isinstance(record, list):  # as it was stored
        return Event(*record[:3], tuple((column, decode_id(value)) for column, value in record[3]))  # type: ignore[call-arg]
    if absent := [name for name in ("name", "start") if _is_null(record.get(name))]:
        raise ValueError(f"events needs a {absent[0]!r} in every row; got {record}")
    start, end = as_moment(record["start"], "the start of an event"), record.get("end")
    ids = tuple((column, record[column]) for column in keys if not _is_null(record.get(column)))
    return Event(str(record["name"]), start, start if _is_null(end) else as_moment(end, "the end of an event"), ids)


def read_events(events: Any, keys: Sequence[str]) -> tuple[Event, ...]:
    """`keys` are the columns that may restrict an event to some series."""
    records = several(events) if isinstance(events, list | tuple | None) else _records(events, "events")
    if len(records) > MAX_EVENTS:
        raise ValueError(f"events has {len(records)} rows; the limit is {MAX_EVENTS}")
    return tuple(_event(record, keys) for record in records)


def read_ignore(ignore: Any) -> str | tuple[tuple[Moment, Moment], ...] | None:
    """A column's name, or ranges that include both ends. One pair is one range, and a lone time its own."""
    if ignore is None or isinstance(ignore, str):
        return ignore
    if hasattr(ignore, "columns") or isinstance(ignore, Mapping):
        ignore = [
            (row.get("start"), row.get("start") if _is_null(row.get("end")) else row["end"])
            for row in _records(ignore, "ignore")
        ]
    is_pair = (
        isinstance(ignore, tuple) and len(ignore) == 2 and not any(isinstance(end, list | tuple) for end in ignore)
    )
    ranges = [several(one) for one in ([ignore] if is_pair else several(ignore))]
    if len(ranges) > MAX_RANGES or any(len(one) not in (1, 2) for one in ranges):
        raise ValueError(f"ignore must be a column's name, or at most {MAX_RANGES} pairs of a start and an end")
    return (
        tuple((as_moment(one[0], "a time of ignore"), as_moment(one[-1], "a time of ignore")) for one in ranges) or None
    )
