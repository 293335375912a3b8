"""Data that a caller hands over: an array, a DataFrame or a dict of columns."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.config.values import absolute
from regtool.data.examples import Examples, RawData
from regtool.data.read.arrays.examples import arrays_by_schema, require_width, training_arrays
from regtool.data.schema import Schema
from regtool.exceptions import InputError
from regtool.files import make_folder, replacing, write_npz

_NAME = "X"


def is_table(X: Any) -> bool:
    return isinstance(X, Mapping) or hasattr(X, "columns")


class InMemory:
    """Training data. `target` is the name that y has beside X."""

    def __init__(self, X: Any, y: Any) -> None:
        if X is None or y is None:
            raise InputError("X and y go together.\nGive both, or name a file under data.path.")
        self._y, self.target, self._table = _with_plain_gaps(y), "y", None
        self.path = absolute(_NAME)  # for the config, until it is saved
        self._X = None if is_table(X) else _as_array(X)
        if self._X is None or (self._X.ndim == 2 and self._X.dtype.kind not in "biuf"):
            from regtool.data.read.tables.typed import as_arrow

            table = as_arrow(X if self._X is None else {f"x{n}": cells for n, cells in enumerate(self._X.T, start=1)})
            if self._y.size != len(table):
                raise InputError(
                    f"X has {len(table):,} rows and y has {self._y.size:,} values.\nGive one for each row."
                )
            while self.target in table.column_names:
                self.target += "_"
            self._table = table.append_column(self.target, as_arrow({"y": self._y.ravel()})[0])

    @property
    def settings(self) -> dict[str, Any]:
        """That point a config at this data."""
        keys = dict.fromkeys(("data.generate", "data.inputs"))
        return keys | {"data.path": str(self.path), "data.target": self.target}

    def read(self, settings: DataConfig) -> RawData:
        if self._table is None:
            return training_arrays(_NAME, np.asarray(self._X), self._y, settings, self.target)
        from regtool.data.read.tables.training_table import read_training_table
        from regtool.data.read.tables.typed import TypedTable

        return read_training_table(TypedTable.of(_NAME, self._table), settings)

    def save(self, folder: Path) -> None:
        """As a file that reads the same, named by its content."""
        make_folder(folder)
        draft = folder / f".new-{os.urandom(8).hex()}"
        if self._table is None:
            write_npz(draft, {"X": self._X, "y": self._y})
        else:
            import pyarrow.parquet

            with replacing(draft) as stream:
                pyarrow.parquet.write_table(self._table, stream)
        with draft.open("rb") as saved:
            name = hashlib.file_digest(saved, "sha256").hexdigest()[:16]
        self.path = absolute(draft.replace(folder / f"{name}.{'npz' if self._table is None else 'parquet'}"))


def new_rows_in_memory(X: Any, settings: DataConfig, schema: Schema) -> Iterator[Examples]:
    if not is_table(X):
        X = _as_array(X)
        if X.dtype.kind in "biuf" or schema.image_shape:
            yield arrays_by_schema(_NAME, X, None, settings, schema)
            return
        require_width(_NAME, X, schema)
        X = dict(zip(schema.input_order, X.T, strict=True))
    if not schema.columns:
        raise InputError("The model was trained on images, but X is a table.\nGive a folder or an array of images.")
    from regtool.data.read.tables.new_rows import NewRows
    from regtool.data.read.tables.typed import TypedTable, as_arrow

    yield from NewRows(TypedTable.of(_NAME, as_arrow(X)), settings, schema).chunks()


def _as_array(X: Any) -> Array:
    try:
        array = np.asarray(X)
    except (TypeError, ValueError) as fault:
        raise InputError(f"X is no array: {fault}.\nGive rows of one length, or a DataFrame.") from None
    if array.dtype.kind == "O" and all(cell is None or isinstance(cell, Real) for cell in array.flat):
        return array.astype(float)
    return array


def _with_plain_gaps(y: Any) -> Array:
    """Python objects become numbers with NaN for a gap, or text with "" for one."""
    labels = np.asarray(y)
    if not labels.dtype.hasobject:
        return labels
    cells = [None if cell is None or str(cell) in ("nan", "<NA>", "NaT") else cell for cell in labels.flat]
    if all(cell is None or isinstance(cell, Real | np.bool_) for cell in cells):
        return np.array(cells, float if None in cells else None)
    return np.array(["" if cell is None else str(cell) for cell in cells])
