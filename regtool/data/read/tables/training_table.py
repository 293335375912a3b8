"""Reads a table of any format into typed columns, and gives each column its role."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from regtool.config import DataConfig
from regtool.config.schema import Kind
from regtool.data.examples import Column, ColumnType, Examples, Reading, Schema, Table, TextColumn, gaps
from regtool.data.read.arrays.examples import with_image_shape
from regtool.data.read.roles import find_roles
from regtool.data.read.tables.delimited import DelimitedText
from regtool.data.read.tables.raw_column import RawColumn
from regtool.data.read.tables.table_file import Block, Cells
from regtool.data.read.tables.totals import refuse_labelled_totals, refuse_summed_row
from regtool.data.spelling import GAPS, TEXT_GAPS, find_column, is_id_name, match_name
from regtool.data.targets import choose_task
from regtool.errors import InputError, listing
from regtool.limits import require_memory

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def open_table(path: Path, settings: DataConfig, expected: Collection[str], schema: Schema | None = None) -> Cells:
    """`expected` are names that its header should have."""
    if path.suffix.lower() in (".parquet", ".pq"):
        from regtool.data.read.tables.typed import Columnar

        return Columnar(path)
    if path.suffix.lower() in _WORKBOOKS:
        from regtool.data.read.tables.workbook import Workbook

        return Workbook(path, settings, expected, schema)
    return DelimitedText(path, settings, expected, schema)


def read_table(path: Path, settings: DataConfig) -> Reading:
    """The training file, which settles the schema."""
    require_memory(path.stat().st_size, str(path), "Use a file with fewer rows.")
    named = isinstance(settings.target, str) and not settings.target.isdecimal()
    headerless = str(settings.target).startswith("column ")
    cells = open_table(path, settings, [str(settings.target)] if named and not headerless else [])
    target = _find_target(cells, settings)
    roles = find_roles(cells.columns, settings, cells.name, target)
    inputs, groups, order = roles.inputs, roles.groups, roles.order
    kinds: dict[str, Kind] = roles.kinds | {groups: "category"} if groups else roles.kinds
    if settings.task == "regression":
        kinds[target] = "number"
    reader = BlockReader(cells, settings, _whole(cells, {target, *kinds} - ({target} & {*cells.measured})), first_row=0)
    wanted = dict.fromkeys([*inputs, target, *filter(None, (groups, order))])
    types, table = reader.read({name: kinds.get(name) for name in wanted}, keep=target)
    task, reason = choose_task(table[target], settings.task, target)
    labels = reader.labels(target, types[target].kind) if task == "classification" else table[target]
    if order and types[order].kind == "category":
        raise InputError(f"data.order_by: column {order!r} holds text.\nName a column of dates or numbers.")
    schema = Schema(
        task=task,
        target=target,
        target_decimal=types[target].decimal,
        columns={name: types[name] for name in inputs},
        input_order=tuple(inputs),
        file_order=() if cells.has_header else tuple(cells.columns),
        id_column=_find_id(cells.columns, table, target),
    )
    columns = {name: table[name] for name in inputs}
    source = Examples(cells.name, columns, labels, np.arange(len(labels)), None, table.get(groups), table.get(order))
    notices = (f"{path.name}: {cells.description}.", *_describe_types(types), reason)
    return with_image_shape(Reading(schema, source, notices=notices), settings)


def read_table_by_schema(cells: Cells, settings: DataConfig, schema: Schema, streamed: bool) -> Iterator[Examples]:
    """A dev, test or new file, by column name and saved types. The target may be absent."""
    names = {name: match_name(name, cells.columns) for name in schema.columns}
    if lacking := [name for name, found in names.items() if found is None]:
        raise InputError(
            f"{cells.name} lacks columns that the model needs: {listing(lacking)}.\n"
            f"Add them under those names. It has: {listing(cells.columns)}."
        )
    inputs = {name: found for name, found in names.items() if found}
    target, ids = (match_name(name, cells.columns) if name else None for name in (schema.target, schema.id_column))
    saved = {found: schema.columns[name] for name, found in inputs.items()}
    if target and schema.task == "regression":
        saved[target] = ColumnType("number", schema.target_decimal)
    as_text = {name for name in cells.columns if name not in saved or saved[name].kind != "number" or name == ids}
    done = 0
    for block in cells.blocks(as_text, streamed):
        rows = len(block[cells.columns[0]])
        reader = BlockReader(cells, settings, block, done)
        labels = reader.labels(target, None) if target and schema.task == "classification" else None
        spelled_ids = reader.raw(ids).verbatim() if ids else None
        saved, table = reader.read({name: known.kind for name, known in saved.items()}, saved=saved)
        columns = {name: table[found] for name, found in inputs.items()}
        yield Examples(
            cells.name, columns, labels or table.get(target or ""), np.arange(done, done + rows), spelled_ids
        )
        done += rows


def read_columns(path: Path, settings: DataConfig, wanted: Sequence[str]) -> tuple[list[Column], Callable[[int], str]]:
    """A few named columns, and a way to tell where a row stands."""
    cells = open_table(path, settings, wanted)
    names = [find_column(name, cells.columns, f"it needs {listing(wanted)}", cells.name) for name in wanted]
    reader = BlockReader(cells, settings, _whole(cells, names), first_row=0)
    return list(reader.read(dict.fromkeys(names))[1].values()), reader.locate


def open_by_schema(path: Path, settings: DataConfig, schema: Schema) -> Cells:
    header = "none" if settings.header == "none" else "auto"
    expected = () if schema.file_order else [*schema.columns, schema.target]
    return open_table(path, settings.model_copy(update={"header": header}), expected, schema)


class BlockReader:
    def __init__(self, cells: Cells, settings: DataConfig, block: Block, first_row: int) -> None:
        self._cells, self._settings, self._block, self._first_row = cells, settings, block, first_row
        self._raw: dict[str, RawColumn] = {}
        refuse_labelled_totals(block, self.locate)

    def locate(self, row: int) -> str:
        return f"{self._cells.name}, {self._cells.locate(self._first_row + row)}"

    def raw(self, name: str) -> RawColumn:
        if name not in self._raw:
            cells = self._block.pop(name)
            large = cells.nbytes > 2**17
            self._raw[name] = RawColumn(name, cells, self._settings, self.locate)
            del cells
            if large:  # else Arrow's copy of the table and numpy's would both be held
                pa.default_memory_pool().release_unused()
        return self._raw[name]

    def read(
        self, given: Mapping[str, Kind | None], saved: Mapping[str, ColumnType] | None = None, keep: str = ""
    ) -> tuple[dict[str, ColumnType], Table]:
        """Each column as its given kind or a guessed one. What no cell settles is read as `saved` has it."""
        kinds = {name: kind or self.raw(name).guess_kind() for name, kind in given.items()}
        marks = {mark for name in kinds if kinds[name] == "number" for mark in self.raw(name).proven_marks()}
        marks |= {self._cells.proven_decimal} if self._cells.proven_decimal else set()
        orders = {order for name in kinds if kinds[name] == "date" for order in self.raw(name).proven_orders()}
        types, table = {}, {}
        for name, kind in kinds.items():
            before, custom = (saved or {}).get(name), self._cells.customary_decimal
            own_marks = {before.decimal} if before and len(marks) != 1 else marks
            own_orders = {before.date_order} if before and before.date_order and not orders else orders
            types[name] = self.raw(name).settle(kind, own_marks, custom, own_orders)
            table[name] = self.raw(name).read(types[name])
            if name != keep:
                del self._raw[name]
        refuse_summed_row(table.values(), self.locate)
        return types, table

    def labels(self, name: str, kind: Kind | None) -> TextColumn:
        raw = self.raw(name)
        return raw.words(GAPS if (kind or raw.guess_kind()) == "number" else TEXT_GAPS)


def _whole(cells: Cells, as_text: Collection[str]) -> Block:
    block = next(cells.blocks(as_text, streamed=False), None)
    if block is None:
        raise InputError(f"{cells.name} has no rows of data.\nGive a file that has some below its header.")
    return block


def _find_target(cells: Cells, settings: DataConfig) -> str:
    if len(cells.columns) < 2:
        raise InputError(
            f"{cells.name} has a single column ({cells.description}).\n"
            "A table needs inputs and a target; if it has them, name what divides them with data.separator."
        )
    if settings.target is None:
        raise InputError(
            f"data.target is missing: which column of {cells.name} is to be predicted?\n"
            f"Give its name, or its number from 1. The columns are: {listing(cells.columns, 30)}."
        )
    target = find_column(settings.target, cells.columns, "data.target", cells.name)
    if isinstance(settings.target, str) and any(name.startswith(f"{target} (column ") for name in cells.columns):
        raise InputError(f"{cells.name} has several columns named {target!r}.\nRename all but the target.")
    return target


def _find_id(names: Collection[str], table: Table, target: str) -> str | None:
    """The column that `predict` copies to its output: named like an id, or else different in every row."""

    def identifies(column: Column | None, named: bool) -> bool:
        if column is None:  # dropped, so not read
            return named
        if isinstance(column, TextColumn):
            return len(column.levels) >= len(column) * (0.5 if named else 1)
        return named and not gaps(column).any() and 2 * len(np.unique(column)) >= len(column)

    candidates = sorted((name for name in names if name != target), key=lambda name: not is_id_name(name))
    return next((name for name in candidates if identifies(table.get(name), is_id_name(name))), None)


def _describe_types(types: Mapping[str, ColumnType]) -> Iterator[str]:
    if any(found.decimal == "," for found in types.values()):
        yield "Numbers have decimal commas (data.decimal)."
    for name, found in types.items():
        if found.kind in ("date", "time"):
            order = f", read as {found.date_order} (data.date_order)" if found.date_order else ""
            yield f"{name} holds {found.kind}s{order}."
