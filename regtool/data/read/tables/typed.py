"""Tables whose columns bring their own types: Parquet, and columns in memory."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from regtool.data.read.tables.arrow import ArrowColumn
from regtool.data.read.tables.table_file import Block, distinct_names, spell_cell
from regtool.data.schema import LabelDtype, Mark
from regtool.exceptions import InputError, listing
from regtool.feedback import Notice
from regtool.files import reading
from regtool.limits import require_memory

_BLOCK_ROWS = 65_536


class TypedTable:
    has_header = True
    customary_decimal: Mark | None = "."
    proven_decimal: Mark | None = None

    def __init__(self, name: str, fields: Any, batches: Callable[[], Iterable[Any]]) -> None:
        """`fields` is the Arrow schema of the `batches`."""
        self.name, self._fields, self._batches = name, fields, batches
        names = distinct_names(fields.names)
        places = {name: at for at, name in enumerate(names) if not name.startswith("__index_level_")}  # pandas' own
        self._kept = {name: at for name, at in places.items() if _is_plain(fields[at].type)}
        self.columns = list(self._kept)
        others = listing(name for name in places if name not in self._kept)
        self.notices = [Notice(f"Left out (lists or bytes): {others}.", is_warning=True)] if others else []

    @classmethod
    def of(cls, name: str, table: Any) -> TypedTable:
        return cls(name, table.schema, lambda: table.to_batches(_BLOCK_ROWS))

    def blocks(self, as_text: Collection[str]) -> Iterator[Block]:
        with reading(Path(self.name), "a table", pa.ArrowException):
            for batch in filter(len, self._batches()):
                yield {name: _simplified(batch[at], name in as_text) for name, at in self._kept.items()}

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def label_dtype(self, name: str) -> LabelDtype | None:
        kind = self._fields[self._kept[name]].type
        return "bool" if pa.types.is_boolean(kind) else "float" if pa.types.is_floating(kind) else None


def open_parquet(path: Path) -> TypedTable:
    """A file, or a folder of parts whose subfolders, such as year=2024, are columns too."""
    import pyarrow.dataset

    with reading(path, "Parquet", pa.ArrowException):
        parts = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive" if path.is_dir() else None)
        require_memory(parts.count_rows() * len(parts.schema), str(path), "Use fewer rows.")
    return TypedTable(str(path), parts.schema, lambda: parts.to_batches(batch_size=_BLOCK_ROWS, batch_readahead=1))


def as_arrow(columns: Any) -> Any:
    """From a DataFrame of any library, or a dict of columns."""
    try:
        if not (isinstance(columns, Mapping) or hasattr(columns, "iloc")):
            return pa.table(columns)
        names, arrays = [], []
        for name, cells in columns.items():
            names.append(str(name))
            arrays.append(_arrow_column(cells))
        return pa.table(arrays, names)
    except (pa.ArrowException, TypeError, ValueError) as fault:
        raise InputError(f"The columns make no table: {fault}.\nGive columns of one length.") from None


def _arrow_column(cells: Any) -> ArrowColumn:
    """Mixed values, and pandas' intervals and periods, become the text that a CSV export would have."""
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    try:
        column = pa.array(cells, from_pandas=True)
        if not isinstance(getattr(column.type, "value_type", column.type), pa.ExtensionType):
            return column
    except pa.ArrowException, TypeError, OverflowError:
        pass
    return pa.array([None if cell is None else spell_cell(cell) for cell in cells], pa.string())


def _is_plain(kind: Any) -> bool:
    is_a = pa.types
    if is_a.is_dictionary(kind):
        return _is_plain(kind.value_type)
    tests = (
        is_a.is_primitive,
        is_a.is_decimal,
        is_a.is_null,
        is_a.is_string,
        is_a.is_large_string,
        is_a.is_string_view,
    )
    return any(test(kind) for test in tests) and not is_a.is_interval(kind)


def _simplified(column: ArrowColumn, as_text: bool) -> ArrowColumn:
    """Text, float64 or a duration."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or (pa.types.is_integer(kind) and not as_text):
        return column.cast("float64", safe=False)
    return column if pa.types.is_duration(kind) else column.cast("string")
