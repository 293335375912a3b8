"""Between Arrow and numpy, by their buffers.

Arrow's own conversions import pandas wherever that is installed, which takes longer than reading most tables.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regtool.array_types import Array

ArrowColumn = Any


def is_text(column: ArrowColumn) -> bool:
    return bool(pa.types.is_string(column.type))


def to_numpy(column: ArrowColumn, gap: float) -> Array:
    column = column.fill_null(from_numpy(np.array([gap], float)).cast(column.type)[0]) if column.null_count else column
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return np.concatenate([np.from_dlpack(chunk) for chunk in chunks])


def to_mask(column: ArrowColumn) -> Array:
    return to_numpy(column.cast(pa.uint8()), 0).view(bool)


def from_numpy(values: Array) -> ArrowColumn:
    stored = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(stored)])


def from_texts(texts: Iterable[str]) -> ArrowColumn:
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def only_where(kept: ArrowColumn, column: ArrowColumn) -> ArrowColumn:
    """Null elsewhere."""
    return pc.if_else(kept, column, pa.nulls(1, column.type)[0])
