"""What every table format gives: named Arrow columns, in blocks, and a way back from a row to its line."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regtool.data.examples import Array, Mark, Schema
from regtool.data.read.tables.layout import Layout
from regtool.data.spelling import tidy

ArrowColumn = Any
Block = dict[str, ArrowColumn]


class Cells(Protocol):
    name: str
    description: str  # the guesses that were made, each with the key that overrides it
    columns: list[str]
    has_header: bool
    measured: Collection[str]  # columns that start with many different fractions, and so are no labels
    customary_decimal: Mark | None  # where the format all but implies one
    proven_decimal: Mark | None  # of the columns that come as numbers, where their spelling showed it

    def blocks(self, as_text: Collection[str], streamed: bool) -> Iterator[Block]:
        """Without empty rows; one block unless streamed. Columns outside `as_text` may come as float64."""

    def locate(self, row: int) -> str:
        """Such as "line 12", for a row counted from 0."""


def column_names(layout: Layout, schema: Schema | None) -> list[str]:
    """A name for each of the layout's columns. Empty margins do not count, and their name is ""."""
    used = layout.used
    if schema and schema.file_order:
        without_target = [name for name in schema.file_order if name != schema.target]
        for span in (range(layout.width), used):
            for names in (schema.file_order, without_target):
                if len(names) == len(span):
                    return [names[i - span.start] if i in span else "" for i in range(layout.width)]
    given = layout.header.cells if layout.header else [""] * layout.width
    return [""] * used.start + distinct_names(given[used.start : used.stop]) + [""] * (layout.width - used.stop)


def distinct_names(given: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, text in enumerate(given, start=1):
        name = tidy(text) or f"column {number}"
        while name in names:
            name = f"{name} (column {number})"
        names[name] = None
    return list(names)


def to_numpy(column: ArrowColumn, gap: float) -> Array:
    # Arrow's own to_numpy() imports pandas where that is installed.
    column = pc.fill_null(column, gap) if column.null_count else column
    if isinstance(column, pa.ChunkedArray):
        return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks or [column.combine_chunks()]])
    return np.from_dlpack(column)


def to_mask(column: ArrowColumn) -> Array:
    return to_numpy(column.cast(pa.uint8()), 0).view(bool)


def is_text(column: ArrowColumn) -> bool:
    return bool(pa.types.is_string(column.type))


def blank(column: ArrowColumn) -> Array:
    if is_text(column):
        return to_mask(pc.equal(pc.utf8_trim_whitespace(column), ""))
    return to_mask(column.is_null())


def is_skipped(cells: Sequence[str], skip_rows: Collection[str]) -> bool:
    first = next(filter(None, cells), "")
    return bool(skip_rows) and tidy(first).casefold() in {tidy(word).casefold() for word in skip_rows}
