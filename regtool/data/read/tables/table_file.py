"""What every table format gives: named Arrow columns, in blocks, and a way back from a row to its line."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from regtool.data.columns import spell_number
from regtool.data.read.tables.arrow import ArrowColumn
from regtool.data.schema import Mark
from regtool.data.spelling import tidy
from regtool.feedback import Notice

Block = dict[str, ArrowColumn]


class TableFile(Protocol):
    name: str
    notices: list[Notice]  # the guesses that were made, each with the key that overrides it
    columns: list[str]
    has_header: bool
    customary_decimal: Mark | None  # where the format all but implies one
    proven_decimal: Mark | None  # of the columns that come as numbers, where their spelling showed it

    def blocks(self, as_text: Collection[str]) -> Iterator[Block]:
        """Without empty rows. Columns outside `as_text` may come as numbers, in some blocks or in all."""

    def locate(self, row: int) -> str:
        """Such as "line 12", for a row counted from 0."""


def distinct_names(given: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, text in enumerate(given, start=1):
        name = tidy(text) or f"column {number}"
        while name in names:
            name = f"{name} (column {number})"
        names[name] = None
    return list(names)


def spell_cell(cell: object) -> str:
    """A typed value as a CSV export would have it."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell).strip()
    # A fourth decimal keeps 1.234 from ever being taken for a thousand and more.
    spelled = spell_number(cell)
    return f"{spelled}0" if spelled[-4:-3] == "." and "e" not in spelled else spelled


def is_skipped(cells: Sequence[str], skip_rows: Collection[str]) -> bool:
    first = next(filter(None, cells), "")
    return bool(skip_rows) and tidy(first).casefold() in {tidy(word).casefold() for word in skip_rows}
