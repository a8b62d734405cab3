"""Model files on disk. The container and its checksum are the Rust core's."""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from esrnn import _core

PathLike: TypeAlias = str | os.PathLike[str]
Arrays: TypeAlias = dict[str, NDArray[Any]]
T = TypeVar("T")

MAX_FILE_BYTES = 16 * 2**30
_DTYPES = {"F32": "<f4", "F64": "<f8", "I64": "<i8", "U32": "<u4", "U8": "|u1"}


class Kind(NamedTuple):
    """A kind of model, and the format version in which it is written."""

    name: str
    version: int


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path, which replaces `path` in one step if the block ends well."""
    target = Path(os.path.realpath(path))
    if Path(path).exists() and not Path(path).is_file() and not target.is_dir():
        yield Path(path)  # a device or a pipe is written to, never replaced
        return
    scratch = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        scratch.touch(exist_ok=False)
        if target.is_file():
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) if error.errno else error from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def _check_size(size: int, path: PathLike) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{path}: {size} bytes is over the {MAX_FILE_BYTES >> 30} GiB limit of a model file")


def encode(kind: Kind, description: Mapping[str, Any], arrays: Arrays) -> bytes:
    names = {np.dtype(dtype): name for name, dtype in _DTYPES.items()}
    stored = [(name, names[array.dtype], array.shape, array.tobytes()) for name, array in arrays.items()]
    return _core.encode_model(kind.name, kind.version, json.dumps(description), stored)


def save(path: PathLike, kind: Kind, description: Mapping[str, Any], arrays: Arrays) -> None:
    _check_size(sum(array.nbytes for array in arrays.values()), path)
    contents = encode(kind, description, arrays)
    _check_size(len(contents), path)
    with replacing(path) as scratch:
        scratch.write_bytes(contents)


def load(path: PathLike, kind: Kind, build: Callable[[Any, Arrays, int], T]) -> T:
    """Passes a file's description, arrays and version to `build`. Any fault in them becomes a `ValueError`."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        _check_size(size, path)
        contents = file.read(size)
    try:
        version, description, stored = _core.decode_model(kind.name, kind.version, contents)
        arrays = {name: np.frombuffer(data, _DTYPES[dtype]).reshape(shape) for name, dtype, shape, data in stored}
        return build(json.loads(description), arrays, version)
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, NotImplementedError) as error:
        raise ValueError(f"cannot load {path}: the model in it is damaged ({error!r})") from None
