"""Reads all of a table's rows at once, and types its columns by what they hold."""

from collections.abc import Collection, Mapping

import pyarrow as pa

from regtool.config import DataConfig
from regtool.config.schema import Kind
from regtool.data.columns import Table
from regtool.data.read.tables.arrow import ArrowColumn, is_text
from regtool.data.read.tables.column_types import guess_kind, settle
from regtool.data.read.tables.raw_column import RawColumn
from regtool.data.read.tables.table_file import Block, TableFile
from regtool.data.read.tables.totals import refuse_labelled_totals, refuse_summed_row
from regtool.data.schema import ColumnType
from regtool.exceptions import InputError

_BYTES_WORTH_RELEASING = 2**17


def all_rows(file: TableFile, as_text: Collection[str]) -> Block:
    """One block, in which each column is text or numbers throughout."""
    parts: dict[str, list[ArrowColumn]] = {}
    for block in file.blocks(as_text):
        for name, cells in block.items():
            parts.setdefault(name, []).append(cells)
    if not parts:
        raise InputError(f"{file.name} has no rows of data.\nGive a file that has some below its header.")
    # Where a word turns up late among numbers, the spelling of the earlier cells matters after all.
    if mixed := {name for name, own in parts.items() if len(set(map(is_text, own))) > 1}:
        parts.clear()
        return all_rows(file, {*as_text, *mixed})
    return {name: pa.chunked_array(own) for name, own in parts.items()}


class WholeTable:
    def __init__(self, file: TableFile, settings: DataConfig, as_text: Collection[str]) -> None:
        self._file, self._settings = file, settings
        self._block, self._raw = all_rows(file, as_text), dict[str, RawColumn]()
        refuse_labelled_totals(self._block, self.locate)

    def locate(self, row: int) -> str:
        return f"{self._file.name}, {self._file.locate(row)}"

    def raw(self, name: str) -> RawColumn:
        if name not in self._raw:
            large = self._block[name].nbytes > _BYTES_WORTH_RELEASING
            self._raw[name] = RawColumn(name, self._block.pop(name), self._settings, self.locate)
            if large:  # else Arrow's copy of the table and numpy's would both be held
                pa.default_memory_pool().release_unused()
        return self._raw[name]

    def read(self, kinds: Mapping[str, Kind | None]) -> tuple[dict[str, ColumnType], Table]:
        """Each column as its given kind, or a guessed one."""
        guessed = {name: guess_kind(self.raw(name), kind) for name, kind in kinds.items()}
        parsed_by = {self._file.proven_decimal} if self._file.proven_decimal else set()
        marks, orders = set(parsed_by), set()
        for name, own in guessed.items():
            if own.kind == "number":
                marks |= self.raw(name).proven_marks(own.unit)
            elif own.kind == "date":
                orders |= self.raw(name).proven_orders()
        custom = self._file.customary_decimal
        types = {}
        for name, own in guessed.items():
            column = self.raw(name)
            types[name] = settle(column, own, marks if column.parsed is None else parsed_by or marks, custom, orders)
        table = {name: self.raw(name).read(own) for name, own in types.items()}
        refuse_summed_row(table.values(), self.locate)
        return types, table
