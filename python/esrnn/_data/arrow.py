"""What Arrow's own functions leave undone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Integers


def selectable(dtype: Any) -> Any:
    """Arrow cannot select from views."""
    return {"string_view": "large_string", "binary_view": "large_binary"}.get(str(dtype), dtype)


def text_buffers(column: Any) -> tuple[NDArray[np.uint8], Integers]:
    """The letters of a chunked column of text, and where each text starts, then where the last ends."""
    text = column.cast("large_string")
    text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    _, ends, letters = text.buffers()
    own_ends = np.require(np.frombuffer(ends, np.int64, len(text) + 1, 8 * text.offset), requirements="A")
    return np.frombuffer(letters or b"", np.uint8), own_ends


def repeated(values: list[Any], rows: Integers, dtype: Any, order: Sequence[Any] | None) -> Any:
    """An array of `values[row]` for each row. A dictionary has the categories `order`, if there are any."""
    import pyarrow as pa

    if dtype is not None and pa.types.is_dictionary(dtype):
        listed = [value for value in order or dict.fromkeys(values) if value is not None]
        places = {value: place for place, value in enumerate(listed)}
        # Chunks with a dictionary each may have held more values than their index counts.
        fits = len(listed) <= np.iinfo(str(dtype.index_type)).max + 1
        indices = pa.array([places.get(value) for value in values], dtype.index_type if fits else pa.int32())
        dictionary = repeated(listed, np.arange(len(listed)), dtype.value_type, None)
        return pa.DictionaryArray.from_arrays(indices.take(rows), dictionary, ordered=dtype.ordered)
    if hasattr(dtype, "storage_type"):
        stored = [getattr(value, "bytes", value) for value in values]
        return pa.ExtensionArray.from_storage(dtype, repeated(stored, rows, dtype.storage_type, None))
    taken = pa.array(values, selectable(dtype)).take(rows)
    return taken if dtype is None else taken.cast(dtype)
