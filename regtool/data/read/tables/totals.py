"""A totals row at the foot of a table would be learnt as an example, so it is refused."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow.compute as pc

from regtool.config.yaml_text import inline
from regtool.data.columns import Column, TextColumn, spell_number
from regtool.data.read.tables.arrow import ArrowColumn
from regtool.data.read.tables.table_file import Block
from regtool.exceptions import InputError

_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|totale|(?P<mean>average|mean|avg))\b.{0,20}", re.I)
_FOOT = 3


def refuse_labelled_totals(block: Block, locate: Callable[[int], str]) -> None:
    rows = len(next(iter(block.values())))
    for row in range(max(0, rows - _FOOT), rows):
        filled = ((column, cell) for column in block.values() if (cell := column[row].as_py()) not in (None, ""))
        column, cell = next(filled, (None, ""))
        labelled = rows > _FOOT and isinstance(cell, str) and _TOTAL.fullmatch(cell.strip())
        if not labelled or pc.sum(pc.starts_with(column, cell[:4])).as_py() > 1:  # then it is a level
            continue
        # Average is a common grade too, so such a row must also look the part.
        if not labelled["mean"] or any(_is_blank_or_mean(other, row) for other in block.values()):
            raise _refusal(locate(row), cell.strip())


def _is_blank_or_mean(column: ArrowColumn, row: int) -> bool:
    if (cell := column[row].as_py()) in (None, ""):
        return True
    return (
        isinstance(cell, float)
        and cell % 1 != 0
        and math.isclose(cell, pc.mean(column[:row]).as_py() or 0, rel_tol=0.01)
    )


def refuse_summed_row(columns: Iterable[Column], locate: Callable[[int], str]) -> None:
    """Finds one without a label: in most columns of numbers, the last is the sum of all above."""
    ends = [
        column
        for column in columns
        if not isinstance(column, TextColumn) and len(column) > 2 * _FOOT and np.nan_to_num(column[-1]) != 0
    ]
    summed = [
        column
        for column in ends[:20]
        if np.isclose(np.nansum(column[:-1]), column[-1], rtol=1e-4, atol=0) and np.count_nonzero(column) > _FOOT
    ]
    if summed and 2 * len(summed) > len(ends[:20]):
        raise _refusal(locate(len(ends[0]) - 1), spell_number(ends[0][-1]))


def _refusal(place: str, first_cell: str) -> InputError:
    return InputError(
        f"{place}: this looks like a totals row, not an example.\n"
        f"Delete it, or leave it out with data.skip_rows: {inline([first_cell])}."
    )
