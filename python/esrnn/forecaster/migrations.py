"""Brings a stored forecaster's description up to date, a version at a time. The core migrates its own part."""

import re
from typing import Any, TypeAlias

from esrnn._storage import Arrays

Stored: TypeAlias = tuple[dict[str, Any], Arrays]


def _from_version_1(description: dict[str, Any], arrays: Arrays) -> Stored:
    history, end = description["history"], None
    if history and "ticks" in arrays:
        end = {"tick": int(arrays["ticks"][-1]), "clock": history["clock"]}
    name = history and history["id_dtype"] and history["id_dtype"]["name"]
    if found := re.fullmatch(r"dictionary<values=(\w+), indices=(\w+), ordered=(\d)>\[pyarrow\]", name or ""):
        history = history | {"id_dtype": {"arrow": {"name": found[1], "index": found[2], "ordered": found[3] == "1"}}}
    extra_steps = description["core"]["settings"]["horizon"] - description["settings"]["h"]
    sampling = {"frequency": description["frequency"], "clock_change_steps": extra_steps, "end": end}
    frequency = {key: description["frequency"][key] for key in ("kind", "step")}
    categories = [0 if labels is None else max(len(labels), 1) for labels in description["encoding"].values()]
    core = description["core"] | {
        "settings": description["core"]["settings"] | {"frequency": frequency, "regressors": categories}
    }
    kept = {
        "settings": description["settings"],
        "facts": description["facts"],
        "core": core,
        "vocabulary": {"regressors": description["encoding"]},
    }
    renamed = {"core.weights" if name == "weights" else name: array for name, array in arrays.items()}
    return kept | {"sampling": sampling, "history": history}, renamed


def migrate(description: dict[str, Any], arrays: Arrays, version: int) -> Stored:
    for step in (_from_version_1,)[version - 1 :]:
        description, arrays = step(description, arrays)
    return description, arrays
