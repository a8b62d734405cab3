"""A forecaster as a description and arrays. docs/file-format.md specifies them."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from esrnn import _core
from esrnn._checks import integer
from esrnn._data.clock import NANOSECONDS, Clock
from esrnn._data.frequency import Frequency
from esrnn._data.id_codec import decode_dtype, decode_id, encode_dtype, encode_id
from esrnn._data.ids import Attribute, ColumnType
from esrnn._data.rows import Column, Rows, Source
from esrnn._data.sampling import End, Sampling
from esrnn._data.table import Times
from esrnn._data.write import Index, write
from esrnn._storage import Arrays, Kind
from esrnn.forecaster import regressors
from esrnn.forecaster.events import Event
from esrnn.forecaster.inputs import Vocabulary
from esrnn.forecaster.migrations import migrate
from esrnn.forecaster.settings import Settings
from esrnn.forecaster.trained import Trained

KIND = Kind("forecaster", _core.FORECASTER_VERSION)
_CORE = "core."


def _each(function: Callable[[Any], Any], values: Any) -> Any:
    return None if values is None else tuple(map(function, values))


def _store_event(event: Event) -> list[Any]:
    return [event.name, event.start, event.end, [(column, encode_id(value)) for column, value in event.ids]]


def _store_attribute(attribute: Attribute, backend: str) -> dict[str, Any]:
    values, order = _each(encode_id, attribute.values.tolist()), _each(encode_id, attribute.type.order)
    return {"values": values, "order": order, "dtype": encode_dtype(backend, attribute.type.dtype)}


def _type(backend: str, dtype: Any, order: Any) -> ColumnType:
    order = _each(decode_id, order)
    return ColumnType(decode_dtype(backend, dtype, order), order)


def _attribute(stored: dict[str, Any], backend: str) -> Attribute:
    return Attribute(
        np.fromiter(map(decode_id, stored["values"]), object), _type(backend, stored["dtype"], stored["order"])
    )


def to_parts(trained: Trained, rows: Rows | None) -> tuple[dict[str, Any], Arrays]:
    core, tensors, _ = trained.core.__getnewargs__()
    description: dict[str, Any] = {
        "settings": vars(trained.settings) | {"events": list(map(_store_event, trained.settings.events))},
        "sampling": {
            name: value for name, value in asdict(trained.sampling).items() if name not in ("gaps", "ignored")
        },
        "vocabulary": asdict(trained.vocabulary),
        "facts": trained.facts,
        "core": json.loads(core),
        "history": None,
    }
    arrays: Arrays = {_CORE + name: tensor for name, tensor in tensors.items()}
    if rows is not None:
        source, types = rows.source, rows.source.id_types or (ColumnType(),)
        backend = "pyarrow" if source.backend == "plain" else source.backend  # what the command read opens as Arrow
        own: Any = np.s_[:] if len(types) > 1 else 0  # one id column has its entry alone, and several a list
        description["history"] = {
            "backend": backend,
            "has_ids": source.has_ids,
            "id_dtype": [encode_dtype(backend, one.dtype) for one in types][own],
            "clock": asdict(rows.clock),
            "labels": {name: column.labels for name, column in rows.regressors.items()},
        }
        attributes = {name: _store_attribute(one, backend) for name, one in rows.attributes.items()}
        text = json.dumps(
            {
                "attributes": attributes,
                "ids": _each(encode_id, rows.ids.tolist()),
                "order": [_each(encode_id, one.order) for one in types][own],
            }
        )
        arrays |= {"ids": np.frombuffer(text.encode(), np.uint8), "offsets": rows.offsets, "y": rows.y}
        arrays |= dict(zip(("ticks", "times"), rows.stamps or (), strict=False))
        arrays |= {f"regressor.{at}": column.values for at, column in enumerate(rows.regressors.values())}
    return description, arrays


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"the stored model is damaged: {what} is not valid")


def _clock(stored: dict[str, Any]) -> Clock:
    clock = Clock(**stored)
    _require(clock.unit in NANOSECONDS and clock.kind in ("integer", "datetime", "date", "period"), "the time type")
    _require(all(isinstance(name, str | None) for name in (clock.zone, clock.dtype, clock.calendar)), "the time type")
    return clock


def _sampling(stored: dict[str, Any], gaps: str) -> Sampling:
    end = stored["end"] and End(integer("the end", stored["end"]["tick"], -(2**63)), _clock(stored["end"]["clock"]))
    return Sampling(
        Frequency(**stored["frequency"]), gaps, integer("the steps", stored["clock_change_steps"], 0), end or None
    )


def _history(stored: dict[str, Any], arrays: Arrays, settings: Settings) -> Rows:
    names = json.loads(arrays["ids"].tobytes())
    backend, dtypes, orders = stored["backend"], stored["id_dtype"], names["order"]
    _require(backend in ("numpy", "pandas", "polars", "pyarrow"), "the frame library")
    pairs = (
        zip(dtypes, orders, strict=True) if isinstance(dtypes, list) else [(dtypes, orders)] * bool(stored["has_ids"])
    )
    source = Source(backend, tuple(_type(backend, *pair) for pair in pairs))
    _require(len(source.id_types) in (0, len(settings.id_cols)), "the number of id columns")
    small_integers = all(type(value) is int and abs(value) < 2**63 for value in names["ids"])
    ids = np.fromiter(map(decode_id, names["ids"]), np.int64 if small_integers else object, len(names["ids"]))
    clock, y, offsets = _clock(stored["clock"]), arrays["y"], arrays["offsets"]
    _require(y.dtype == np.float64 and offsets.dtype == np.int64 and 0 < len(ids) == len(_core.Ragged(y, offsets)), "y")
    columns = {}
    for at, name in enumerate(settings.regressors):
        values, labels = arrays[f"regressor.{at}"], stored["labels"][name]
        coded = labels is None or not ((values < 0) | (values >= len(labels))).any()
        _require(values.shape == y.shape and values.dtype == y.dtype and coded, f"regressor {name!r}")
        columns[name] = Column(values, None if labels is None else tuple(map(str, labels)))
    if backend == "numpy":
        return Rows(source, clock, ids, offsets, y)
    ticks, times = arrays["ticks"], arrays["times"]
    attributes = {name: _attribute(names["attributes"][name], backend) for name in settings.schema.attributes}
    _require(all(len(attribute.values) == len(ids) for attribute in attributes.values()), "a static column")
    rows = Rows(source, clock, ids, offsets, y, (ticks, times), columns, attributes=attributes)
    _require(ticks.dtype == np.int64 and ticks.ndim == 1 and (ticks[1:] > ticks[:-1]).all(), "the list of times")
    _require(times.dtype == np.uint32 and times.shape == y.shape and times.max() < len(ticks), "the time column")
    _require(rows.lengths.all() and (np.diff(rows.series * len(ticks) + times) > 0).all(), "the order of rows")
    return rows


def from_parts(
    description: dict[str, Any], arrays: Arrays, version: int, defaults: Settings
) -> tuple[Trained, Rows | None]:
    """A setting that the file lacks is taken from `defaults`."""
    description, arrays = migrate(description, arrays, version)
    settings = replace(defaults, **description["settings"])
    tensors = {name.removeprefix(_CORE): array for name, array in arrays.items() if name.startswith(_CORE)}
    core = _core.Model(json.dumps(description["core"]), tensors, version)
    vocabulary = Vocabulary(**description["vocabulary"])
    encoding, names = vocabulary.regressors, [vocabulary.holidays, vocabulary.events, *vocabulary.statics.values()]
    _require(
        tuple(vocabulary.statics) == settings.static and all(isinstance(name, str) for own in names for name in own),
        "a name",
    )
    _require(tuple(encoding) == settings.regressors, "the list of regressors")
    _require(all(isinstance(label, str) for labels in encoding.values() for label in labels or ()), "a category")
    _require(
        regressors.category_counts(encoding) == description["core"]["settings"]["regressors"], "the list of categories"
    )
    sampling = replace(_sampling(description["sampling"], settings.gaps), ignored=settings.ignored_ranges)
    _require(core.horizon == settings.h + sampling.clock_change_steps, "the horizon")
    trained = Trained(settings, core, sampling, vocabulary, dict(description["facts"]))
    _require("freq" in trained.facts and len(trained.facts) == 4, "the summary")
    if description["history"] is None:
        return trained, None
    rows = _history(description["history"], arrays, settings)
    regressors.check_kinds(rows, encoding)
    try:
        write(Index.of(rows, settings.id_cols), np.zeros(1, np.int64), {"time": Times(rows.ticks[:1])})
    except ImportError:
        raise
    except Exception as error:  # each frame library has its own errors for a dtype that does not suit
        raise ValueError(f"the stored model is damaged: its id or time type is not valid ({error})") from None
    return trained, rows
