"""A forecaster as a description and arrays. docs/file-format.md specifies them."""

import importlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from esrnn import _core
from esrnn._data.clock import NANOSECONDS, Clock
from esrnn._data.frequency import Frequency
from esrnn._data.rows import Column, Rows, Source
from esrnn._data.sampling import Sampling
from esrnn._data.write import Times, write
from esrnn._storage import Arrays
from esrnn.forecaster import regressors
from esrnn.forecaster.settings import Settings
from esrnn.forecaster.trained import Trained

KIND = "forecaster"


def _name_dtype(source: Source) -> dict[str, Any] | None:
    dtype = source.id_dtype
    if dtype is None:
        return None
    if source.backend == "polars":
        return {"name": dtype.base_type().__name__}
    if hasattr(dtype, "index_type"):
        return {"name": str(dtype.value_type), "index": str(dtype.index_type), "ordered": dtype.ordered}
    stored = str(dtype) == "string" and hasattr(dtype, "storage")
    return {
        "name": f"string[{dtype.storage}]" if stored else str(dtype),
        "ordered": bool(getattr(dtype, "ordered", False)),
    }


def _find_dtype(backend: str, named: dict[str, Any] | None, order: tuple[Any, ...] | None) -> Any:
    if named is None:
        return None
    library, name = importlib.import_module(backend), named["name"]
    if backend == "polars":
        return {dtype.__name__: dtype for dtype in vars(library.datatypes).values() if isinstance(dtype, type)}[name]
    if backend == "pyarrow":
        values = library.type_for_alias(name)
        index = library.type_for_alias(named["index"]) if "index" in named else None
        return values if index is None else library.dictionary(index, values, named["ordered"])
    if order is not None:
        return library.CategoricalDtype(order, named["ordered"])
    return np.dtype(object) if name == "str" and library.__version__ < "3" else library.api.types.pandas_dtype(name)


def to_parts(trained: Trained, rows: Rows | None) -> tuple[dict[str, Any], Arrays]:
    core, weights = trained.core.__getnewargs__()
    description: dict[str, Any] = {
        "settings": asdict(trained.settings),
        "frequency": asdict(trained.sampling.frequency),
        "encoding": trained.encoding,
        "facts": trained.facts,
        "core": json.loads(core),
        "history": None,
    }
    arrays: Arrays = {"weights": weights}
    if rows is not None:
        source, ids = rows.source, rows.ids.tolist()
        if odd := [value for value in (*ids, *(source.id_order or ())) if not isinstance(value, str | int | float)]:
            raise TypeError(
                f"ids such as {odd[0]!r} cannot be saved; make them text or integers, or pass history=False"
            )
        description["history"] = {
            "backend": source.backend,
            "has_ids": source.has_ids,
            "id_dtype": _name_dtype(source),
            "clock": asdict(rows.clock),
            "labels": {name: column.labels for name, column in rows.regressors.items()},
        }
        text = json.dumps({"ids": ids, "order": source.id_order})
        arrays |= {"ids": np.frombuffer(text.encode(), np.uint8), "offsets": rows.offsets, "y": rows.y}
        arrays |= dict(zip(("ticks", "times"), rows.stamps or (), strict=False))
        arrays |= {f"regressor.{at}": column.values for at, column in enumerate(rows.regressors.values())}
    return description, arrays


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"the stored model is damaged: {what} is not valid")


def _history(stored: dict[str, Any], arrays: Arrays, settings: Settings) -> Rows:
    names = json.loads(arrays["ids"].tobytes())
    order, backend = names["order"] and tuple(names["order"]), stored["backend"]
    _require(backend in ("numpy", "pandas", "polars", "pyarrow"), "the frame library")
    source = Source(backend, bool(stored["has_ids"]), _find_dtype(backend, stored["id_dtype"], order), order)
    small_integers = all(type(value) is int and abs(value) < 2**63 for value in names["ids"])
    ids = np.fromiter(names["ids"], np.int64 if small_integers else object, len(names["ids"]))
    clock, y, offsets = Clock(**stored["clock"]), arrays["y"], arrays["offsets"]
    _require(clock.unit in NANOSECONDS and clock.kind in ("integer", "datetime", "date", "period"), "the time type")
    _require(all(isinstance(name, str | None) for name in (clock.zone, clock.dtype)), "the time type")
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
    rows = Rows(source, clock, ids, offsets, y, (ticks, times), columns)
    _require(ticks.dtype == np.int64 and ticks.ndim == 1 and (ticks[1:] > ticks[:-1]).all(), "the list of times")
    _require(times.dtype == np.uint32 and times.shape == y.shape and times.max() < len(ticks), "the time column")
    _require(rows.lengths.all() and (np.diff(rows.series * len(ticks) + times) > 0).all(), "the order of rows")
    return rows


def from_parts(description: dict[str, Any], arrays: Arrays) -> tuple[Trained, Rows | None]:
    settings = Settings(**description["settings"])
    core = _core.Model(json.dumps(description["core"]), arrays["weights"])
    encoding = description["encoding"]
    _require(tuple(encoding) == settings.regressors, "the list of regressors")
    _require(all(isinstance(label, str) for labels in encoding.values() for label in labels or ()), "a category")
    _require(regressors.width(encoding) == description["core"]["settings"]["regressors"], "the list of categories")
    _require(core.horizon >= settings.h, "the horizon")
    sampling = Sampling(Frequency(**description["frequency"]), settings.gaps, core.horizon - settings.h)
    trained = Trained(settings, core, sampling, encoding, dict(description["facts"]))
    _require("freq" in trained.facts and len(trained.facts) == 4, "the summary")
    if description["history"] is None:
        return trained, None
    rows = _history(description["history"], arrays, settings)
    regressors.check_kinds(rows, encoding)
    try:
        write(rows, "id", np.zeros(1, np.int64), {"time": Times(rows.ticks[:1])})
    except ImportError:
        raise
    except Exception as error:  # each frame library has its own errors for a dtype that does not suit
        raise ValueError(f"the stored model is damaged: its id or time type is not valid ({error})") from None
    return trained, rows
