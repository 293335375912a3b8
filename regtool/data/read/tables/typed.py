"""Parquet files and tables in memory, whose columns bring their own types."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from regtool.data.examples import Array, Mark
from regtool.data.read.tables.table_file import ArrowColumn, Block, distinct_names
from regtool.errors import InputError, listing
from regtool.files import reading, replacing
from regtool.limits import require_memory

_STREAMED_ROWS = 65_536


class Columnar:
    has_header = True
    customary_decimal: Mark | None = "."
    proven_decimal: Mark | None = None
    measured: Collection[str] = ()

    def __init__(self, origin: Any) -> None:
        """From a Parquet file's path, or from anything Arrow takes: a DataFrame, a dict of columns."""
        self._path = origin if isinstance(origin, Path) else None
        self.name = str(self._path or "X")
        if self._path:
            with reading(self._path, "Parquet", pa.ArrowException):
                self._file = pyarrow.parquet.ParquetFile(pa.OSFile(self.name))
            fields = self._file.schema_arrow
        else:
            self._table = as_arrow(origin)
            fields = self._table.schema
        names = distinct_names(fields.names)
        self._kept = {name: i for i, name in enumerate(names) if _is_plain(fields[i].type)}
        self.columns = list(self._kept)
        nested = [name for name in names if name not in self._kept]
        self.description = "Parquet" + (f"; lists and bytes are left out: {listing(nested)}" if nested else "")

    def blocks(self, as_text: Collection[str], streamed: bool) -> Iterator[Block]:
        with reading(Path(self.name), "Parquet", pa.ArrowException):
            for table in self._tables(streamed):
                if len(table):
                    yield {name: _simplified(table[i], name in as_text) for name, i in self._kept.items()}

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def _tables(self, streamed: bool) -> Iterator[Any]:
        if not self._path:
            yield self._table
        elif streamed:
            yield from (pa.Table.from_batches([batch]) for batch in self._file.iter_batches(_STREAMED_ROWS))
        else:
            require_memory(self._file.metadata.num_rows * len(self.columns) * 16, self.name, "Use fewer rows.")
            yield self._file.read()


def as_arrow(columns: Any) -> Any:
    try:
        table = pa.table(columns)
        return table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    except (pa.ArrowException, TypeError, ValueError) as fault:
        raise InputError(f"X is no table: {fault}.\nGive columns of one length, each of one type.") from None


def write_parquet(path: Path, X: Any, y: Array) -> str:
    """Returns the name that the target's column got."""
    table, target = as_arrow(X), "y"
    if y.size != len(table):
        raise InputError(f"X has {len(table):,} rows and y has {y.size:,} values.\nGive one for each row.")
    while target in table.column_names:
        target += "_"
    with replacing(path) as stream:
        pyarrow.parquet.write_table(table.append_column(target, pa.array(y.ravel())), stream)
    return target


def _is_plain(kind: Any) -> bool:
    return not (pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _simplified(column: ArrowColumn, as_text: bool) -> ArrowColumn:
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or (pa.types.is_integer(kind) and not as_text):
        return column.cast("float64", safe=False)
    if pa.types.is_duration(kind):
        return column.cast(pa.duration("s"), safe=False).cast("int64").cast("float64")
    return column.cast("string")
