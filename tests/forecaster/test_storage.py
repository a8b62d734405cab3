import datetime as dt
import json
import pickle
import subprocess
import sys
import uuid
import zlib
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import safetensors.numpy
from esrnn import ESRNN, _core, _storage, esn
from esrnn.errors import NotFittedError
from esrnn.forecaster.store import KIND
from helpers import DATA, assert_same, cyclic, long, sales, split
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The path of a small model with every kind of part."""
    path = tmp_path_factory.mktemp("models") / "small.esrnn"
    frame = sales(4, 24).assign(kind=lambda frame: np.where(frame.promo, "on", "off"))
    ESRNN(2, season_length=1, corrector="bias", regressors=["price", "kind"]).fit(frame).save(path)
    return path


@pytest.mark.parametrize("corrector", ["auto", "esn", "none"])
def test_a_loaded_model_gives_the_same_bits(corrector, tmp_path):
    frame = long(cyclic(60, 40))
    model = ESRNN(4, corrector=corrector, effort=0.2).fit(frame)
    model.save(tmp_path / "model")
    for copy in (ESRNN.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same(copy.predict(level=[80]), model.predict(level=[80]))
        assert copy.summary() == model.summary()
    assert safetensors.numpy.load_file(tmp_path / "model")["y"].tolist() == frame.y.tolist()
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_model_without_its_history(tmp_path):
    y = cyclic(5)
    model = ESRNN(4).fit(y)
    model.save(tmp_path / "full")
    model.save(tmp_path / "bare", history=False)
    bare = ESRNN.load(tmp_path / "bare")
    assert bare.predict(y) == model.predict() == ESRNN.load(tmp_path / "full").predict()
    with pytest.raises(NotFittedError, match=r"predict\(data\)"):
        bare.predict()


@pytest.mark.parametrize("name", ["auto", "esn"])
def test_version_1_still_opens(name):
    model = ESRNN.load(DATA / f"forecaster-{name}-v1.esrnn")
    expected = json.loads((DATA / "expected-v1.json").read_text())[name]
    future = split(sales(12, 44), 4)[1] if model.regressors else None
    assert model.predict(level=[80], X_df=future).iloc[:8, 2:].to_numpy() == pytest.approx(np.array(expected), rel=0.08)


def test_every_truncation_and_byte_flip_is_refused(small, tmp_path):
    whole, path = small.read_bytes(), tmp_path / "damaged"
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            with pytest.raises(ValueError, match="damaged"):
                _core.decode_model(*KIND, damaged)
    path.write_bytes(whole + b" ")
    with pytest.raises(ValueError, match="cannot load.*damaged"):
        ESRNN.load(path)


def leaves(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    return [path] * bool(path) + [leaf for key, child in children for leaf in leaves(child, (*path, key))]


ODD = st.sampled_from([None, True, -1, 0, 1, 3, 10**6, 2**63, 1e300, "", "x", [], [0], [2, 2], {}])


@settings(max_examples=500)
@pytest.mark.filterwarnings("ignore")
@given(data=st.data())
def test_a_file_that_is_wrong_under_a_valid_checksum_raises_or_works(small, data):
    description, arrays = _storage.load(small, KIND, lambda *parts: parts[:2])
    if data.draw(st.booleans()):
        *parents, key = data.draw(st.sampled_from(leaves(description)))
        node = description
        for parent in parents:
            node = node[parent]
        node[key] = data.draw(ODD)
    else:
        name = data.draw(st.sampled_from(sorted(arrays)))
        array = arrays[name]
        arrays[name] = data.draw(
            st.sampled_from([array[1:], array[::-1], array * 100, array[None], array.astype("f4")])
        )
    _storage.save(path := small.with_name("fuzzed"), KIND, description, arrays)
    try:
        model = ESRNN.load(path)
    except ValueError as error:
        assert "cannot load" in str(error)
    else:
        assert len(model.report()) > 0 if description["history"] else model.summary()


@pytest.mark.parametrize(
    ("path", "value"), [(("sampling", "frequency", "anchor"), 2**62), (("history", "id_dtype", "name"), [])]
)
def test_damage_that_would_reach_a_library_is_named(path, value, tmp_path):
    ESRNN(2, corrector="none").fit(long(cyclic(2, 30))).save(file := tmp_path / "model")
    description, arrays = _storage.load(file, KIND, lambda *parts: parts[:2])
    description[path[0]][path[1]][path[2]] = value
    _storage.save(file, KIND, description, arrays)
    with pytest.raises(ValueError, match="cannot load"):
        ESRNN.load(file)


def test_a_newer_version_and_another_kind(small, tmp_path):
    newer = small.read_bytes().replace(b'"format_version":"2"', b'"format_version":"3"')
    at = newer.index(b'"checksum":"') + 12
    checksum = zlib.crc32(newer[:at] + b"0" * 8 + newer[at + 8 :])
    (tmp_path / "newer").write_bytes(newer[:at] + b"%08x" % checksum + newer[at + 8 :])
    with pytest.raises(ValueError, match="version 3.*newer esrnn"):
        ESRNN.load(tmp_path / "newer")
    with pytest.raises(ValueError, match="forecaster, not esn"):
        esn.load(small)


def test_a_save_that_is_killed_midway_leaves_the_old_file(small, tmp_path):
    (path := tmp_path / "model").write_bytes(b"the old file")
    script = """
import resource, signal, sys, esrnn
model = esrnn.ESRNN.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
model.save(sys.argv[2])
"""
    assert subprocess.run([sys.executable, "-B", "-c", script, small, path]).returncode < 0
    assert path.read_bytes() == b"the old file"
    assert sorted(file.stat().st_size for file in tmp_path.iterdir()) == [12, 1000]


def test_one_model_is_always_the_same_bytes(small, tmp_path):
    for _ in range(5):
        ESRNN.load(small).save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == small.read_bytes()


def test_a_setting_that_a_file_lacks_takes_its_default_and_an_unknown_block_is_named(small, tmp_path):
    description, arrays = _storage.load(small, KIND, lambda *parts: parts[:2])
    del description["settings"]["alias"]
    _storage.save(path := tmp_path / "model", KIND, description, arrays)
    assert ESRNN.load(path).alias == "ESRNN"
    description["core"]["features"]["blocks"][1] = "tides"
    _storage.save(path, KIND, description, arrays)
    with pytest.raises(ValueError, match="block tides; upgrade"):
        ESRNN.load(path)


DAYS = pd.to_datetime(["2020-01-01", "2021-06-01"])
IDS = [
    pd.Series(["a", "b"], dtype=pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    pd.Series(["a", "b"], dtype=pd.ArrowDtype(pa.string())).astype("category"),
    pd.Series([1, 2], dtype="int64[pyarrow]"),
    *map(pd.Series, [DAYS, DAYS.tz_localize("Asia/Tokyo"), DAYS.to_period("Q"), DAYS.date, DAYS - DAYS[0]]),
    *map(pd.Series, [[True, False], [b"a", b"b"], [Decimal("1.5"), Decimal(2)], [("a", 1), ("b", 2)]]),
    pd.Series([uuid.UUID(int=1), uuid.UUID(int=2)]),
    pd.Series(pd.cut([1, 9], 2)),
    *map(pl.Series, [[dt.date(2020, 1, 1), dt.date(2021, 1, 1)], [Decimal("1.5"), Decimal("2.0")]]),
    pl.Series(DAYS).dt.cast_time_unit("ms").dt.replace_time_zone("Asia/Tokyo"),
    *map(pa.array, [DAYS.tz_localize("Asia/Tokyo"), [Decimal("1.5"), Decimal("2.0")], [b"a", b"b"]]),
]


@pytest.mark.parametrize("ids", IDS, ids=lambda ids: str(getattr(ids, "dtype", None) or ids.type))
def test_whatever_fits_saves_and_loads(ids, tmp_path):
    make = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}[type(ids).__module__.partition(".")[0]]
    picks = np.repeat([0, 1], 5)
    frame = make(
        {
            "unique_id": ids[picks] if make is pl.DataFrame else ids.take(picks),
            "ds": np.tile(range(5), 2),
            "y": picks + 1.0,
        }
    )
    model = ESRNN(np.int64(2), corrector=np.str_("none"), nonnegative=np.True_, progress=np.False_).fit(frame)
    model.save(tmp_path / "model")
    assert ESRNN.load(tmp_path / "model").predict().equals(model.predict())
