"""Reads dev, test and new rows by the saved schema.

A cell that can mean only one thing is read as that, and an ambiguous one as in training. Its neighbours can get it
refused, but never read another way. The one exception: if no training date showed an order, the whole file must.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from regtool import feedback
from regtool.config import DataConfig
from regtool.data.columns import Column
from regtool.data.examples import Examples
from regtool.data.read.tables.formats import open_table
from regtool.data.read.tables.raw_column import RawColumn
from regtool.data.read.tables.table_file import Block, TableFile
from regtool.data.read.tables.totals import refuse_labelled_totals, refuse_summed_row
from regtool.data.read.tables.whole_table import all_rows
from regtool.data.schema import ColumnType, DateOrder, Mark, Schema
from regtool.data.spelling import NameIndex, other_mark
from regtool.exceptions import InputError, listing

_UNSETTLED = "nothing in the file or in training settles it"
_UNLIKE_TRAINING = "the file's other cells are not written as in training"


def open_by_schema(path: Path, settings: DataConfig, schema: Schema) -> TableFile:
    header = "none" if settings.header == "none" and schema.file_order else "auto"
    expected = () if schema.file_order else [*schema.columns, schema.target]
    return open_table(path, settings.model_copy(update={"header": header}), expected, schema)


class NewRows:
    """Columns are taken by name. The target may be absent."""

    def __init__(self, file: TableFile, settings: DataConfig, schema: Schema) -> None:
        self._file, self._settings, self._schema = file, settings, schema
        names = NameIndex(file.columns)
        if lacking := [name for name in schema.columns if names.match(name) is None]:
            raise InputError(
                f"{file.name} lacks columns that the model needs: {listing(lacking)}.\n"
                f"Add them under those names. It has: {listing(file.columns)}."
            )
        self._inputs = {name: str(names.match(name)) for name in schema.columns}
        self._target, self._ids = names.match(schema.target), names.match(schema.id_column or "")
        self._types = {found: schema.columns[name] for name, found in self._inputs.items()}
        if self._target and schema.task == "regression":
            self._types[self._target] = schema.target_type
        # The reader may parse numbers itself only where it would use the saved mark.
        mark = settings.decimal if settings.decimal != "auto" else file.proven_decimal or file.customary_decimal
        parsed = {name for name, own in self._types.items() if own.kind == "number" and own.decimal == mark}
        self._as_text = set(file.columns) - (parsed - {self._ids})

    def whole(self) -> Examples:
        """To be trained or scored on, so a totals row or an unreadable target is refused."""
        block, locate = all_rows(self._file, self._as_text), partial(self._locate, 0)
        refuse_labelled_totals(block, locate)
        examples = replace(self._examples(block, 0), target=self._targets(block, 0))
        refuse_summed_row(examples.table.values(), locate)
        return examples

    def chunks(self) -> Iterator[Examples]:
        """To be predicted, which needs no target."""
        done = 0
        for block in self._file.blocks(self._as_text):
            examples = self._examples(block, done)
            try:
                examples = replace(examples, target=self._targets(block, done))
            except InputError as fault:
                feedback.warn(f"Some rows are not scored. {str(fault).splitlines()[0]}")
            done += len(examples)
            yield examples

    def _examples(self, block: Block, done: int) -> Examples:
        inputs = {name: self._read(block, found, done) for name, found in self._inputs.items()}
        ids = self._raw(block, self._ids, done).verbatim() if self._ids else None
        return Examples(self._file.name, inputs, None, done + np.arange(len(next(iter(block.values())))), ids)

    def _targets(self, block: Block, done: int) -> Column | None:
        if self._target is None:
            return None
        if self._schema.task == "regression":
            return self._read(block, self._target, done)
        return self._raw(block, self._target, done).labels(self._schema.target_type)

    def _read(self, block: Block, name: str, done: int) -> Column:
        column, saved, settings = self._raw(block, name, done), self._types[name], self._settings
        if column.parsed is not None or saved.kind not in ("number", "date"):
            return column.read(saved)
        if saved.kind == "number":
            if settings.decimal != "auto":
                return column.read(replace(saved, decimal=settings.decimal))
            return column.read(replace(saved, decimal=self._decimal(column, saved)), either_way=True)
        if settings.date_order != "auto":
            return column.read(replace(saved, date_order=settings.date_order))
        return column.read(replace(saved, date_order=self._date_order(column, saved)), either_way=True)

    def _decimal(self, column: RawColumn, saved: ColumnType) -> Mark:
        """For cells such as 1,234. A mark that training never had goes by the format's custom, or needs proof."""
        numbers, custom, unfamiliar = (
            column.numbers(saved.unit),
            self._file.customary_decimal,
            other_mark(saved.decimal),
        )
        with_saved, with_unfamiliar = (numbers.ambiguous(mark) & ~column.gaps for mark in (saved.decimal, unfamiliar))
        if not (doubtful := with_saved | with_unfamiliar).any():
            return saved.decimal
        as_in_training = with_saved.any() or saved.thousands or (saved.decimal == "," and not custom)
        mark = saved.decimal if as_in_training else custom or unfamiliar
        proven = self._proven_marks[column.name] or self._switched_marks
        if other_mark(mark) in proven:
            raise column.ambiguous_number(doubtful, _UNLIKE_TRAINING)
        if mark not in (saved.decimal, custom, *proven):
            raise column.ambiguous_number(doubtful, _UNSETTLED)
        return mark

    def _date_order(self, column: RawColumn, saved: ColumnType) -> DateOrder | None:
        doubtful = column.dates.ambiguous() & ~column.gaps
        if saved.date_order == "ymd" or not doubtful.any():
            return saved.date_order
        if order := saved.date_order or ("dmy" if column.dates.dotted[doubtful].all() else None):
            if self._proven_orders[column.name] - {order}:
                raise column.ambiguous_date(doubtful, _UNLIKE_TRAINING)
            return order
        proven = self._proven_orders[column.name] or set().union(*self._proven_orders.values())
        if len(proven) != 1:
            raise column.ambiguous_date(doubtful, _UNSETTLED)
        return next(iter(proven))

    @cached_property
    def _proven_marks(self) -> dict[str, set[Mark]]:
        proven: dict[str, set[Mark]] = {name: set() for name in self._types}
        for column in self._scan("number"):
            proven[column.name] |= column.proven_marks(self._types[column.name].unit)
        return proven

    @cached_property
    def _switched_marks(self) -> set[Mark]:
        """Those that a column has now and did not have in training."""
        return {mark for name, marks in self._proven_marks.items() for mark in marks - {self._types[name].decimal}}

    @cached_property
    def _proven_orders(self) -> dict[str, set[DateOrder]]:
        proven: dict[str, set[DateOrder]] = {name: set() for name in self._types}
        for column in self._scan("date"):
            proven[column.name] |= column.proven_orders()
        return proven

    def _scan(self, kind: str) -> Iterator[RawColumn]:
        """All of the file, so that what it proves does not depend on where a chunk ends."""
        for block in self._file.blocks(self._as_text):
            yield from (self._raw(block, name, 0) for name, own in self._types.items() if own.kind == kind)

    def _raw(self, block: Block, name: str, done: int) -> RawColumn:
        return RawColumn(name, block[name], self._settings, partial(self._locate, done))

    def _locate(self, done: int, row: int) -> str:
        return f"{self._file.name}, {self._file.locate(done + row)}"
