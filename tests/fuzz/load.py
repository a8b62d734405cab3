"""A coverage-guided fuzzer of the loader and its migrations, in Python and Rust at once. `make fuzz` runs it.

An input picks a stored forecaster and edits it. The checksum is made valid, so that the edits get past it.
Loading must work or raise `ValueError`, and so must using whatever loads. A panic is another exception.
"""

import contextlib
import copy
import json
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["esrnn"]):
    from esrnn import ESRNN, _storage
    from esrnn.forecaster.store import KIND

ODD_VALUES = [None, True, False, -1, 0, 1, 2, 3, 16, 10**6, 2**32, 2**63 - 1, -(2**63), 1e-300, 1e38, 1e300, "", [], {}]
ODD_NUMBERS = [0, 1, -1, 255, 2**31, 2**63 - 1, -(2**63), 1e30, 1e300, np.nan, np.inf]
MOST_EDITS, HEADER_BYTES = 4, 4096


def stored(path):
    future = json.loads(path.with_suffix(".json").read_text())["future"]
    return _storage.load(path, KIND, lambda *parts: parts), future


SEEDS = [stored(path) for path in sorted(Path(__file__).parents[1].glob("stored/v*/*.esrnn"))]
SCRATCH = tempfile.TemporaryDirectory()


def descend(source, tree):
    """A container within `tree` and one of its keys, as deep as the input asks."""
    key = source.PickValueInList(list(tree) if isinstance(tree, dict) else list(range(len(tree))))
    is_branch = isinstance(tree[key], dict | list) and tree[key]
    return descend(source, tree[key]) if is_branch and source.ConsumeIntInRange(0, 7) else (tree, key)


def edit_description(source, description):
    parent, key = descend(source, description)
    match source.ConsumeIntInRange(0, 5), parent[key]:
        case 0, _:
            del parent[key]
        case 1, _:
            other, its_key = descend(source, description)
            parent[key] = copy.deepcopy(other[its_key])
        case 2, int() | float():
            parent[key] += source.ConsumeIntInRange(-20, 20)
        case 2, list():
            parent[key] = copy.deepcopy(parent[key]) * source.ConsumeIntInRange(2, 4)
        case 3, str():
            parent[key] = source.ConsumeUnicodeNoSurrogates(16)
        case _:
            parent[key] = copy.copy(source.PickValueInList(ODD_VALUES))


def edit_array(source, arrays):
    name = source.PickValueInList(sorted(arrays))
    array = arrays[name]
    match source.ConsumeIntInRange(0, 4):
        case 0:
            del arrays[name]
        case 1:
            arrays[name] = source.PickValueInList([array[1:], array[:0], array[::-1], array[None]])
        case 2:
            arrays[name] = array.astype(source.PickValueInList(["f4", "f8", "i8", "u4", "u1"]))
        case _ if array.size:
            arrays[name] = array = array.copy()
            odd = np.array(source.PickValueInList(ODD_NUMBERS)).astype(array.dtype)
            array.flat[source.ConsumeIntInRange(-1, array.size - 1)] = odd


def edit_bytes(source, contents):
    at, new = source.ConsumeIntInRange(0, HEADER_BYTES), source.ConsumeBytes(source.ConsumeIntInRange(1, 8))
    contents = contents[:at] + new + contents[at + len(new) :]
    before, key, after = contents.partition(b'"checksum":"')
    return before + key + b"%08x" % zlib.crc32(before + key + b"0" * 8 + after[8:]) + after[8:]


def use(model, future, path):
    ahead = {"X_df": pd.DataFrame(future)} if model.regressors else {}
    for call in (model.summary, lambda: model.predict(level=[80], **ahead), lambda: model.save(path)):
        with contextlib.suppress(ValueError):
            call()


def try_input(data):
    source, path = atheris.FuzzedDataProvider(data), Path(SCRATCH.name, "model")
    (description, arrays, version), future = source.PickValueInList(SEEDS)
    description, arrays = copy.deepcopy(description), dict(arrays)
    for _ in range(source.ConsumeIntInRange(0, MOST_EDITS)):
        if source.ConsumeIntInRange(0, 3) or not arrays:
            edit_description(source, description)
        else:
            edit_array(source, arrays)
    path.write_bytes(_storage.encode(KIND._replace(version=version), description, arrays))
    if source.ConsumeIntInRange(0, 7) == 7:
        path.write_bytes(edit_bytes(source, path.read_bytes()))
    try:
        model = ESRNN.load(path)
    except ValueError:
        return
    use(model, future, path)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv, try_input)
    atheris.Fuzz()
