"""Finds a table's layout from its first rows: the separator, the header, and where the data starts."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from regtool.data.read.tables.table_file import distinct_names
from regtool.data.schema import Schema
from regtool.data.spelling import is_gap, is_value, number_pattern, plain_number_pattern, tidy
from regtool.exceptions import InputError

SAMPLE_ROWS = 200
_SEPARATORS = "\t;|, "  # of equally good ones the first wins: a comma or space is the likeliest inside a cell
_JUDGED_COLUMNS = 60
_LONGEST_CELL = 2**30
_FEWEST_IN_A_SERIES, _YEARS = 6, range(1700, 2101)
_SHORT_WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,8}")
_NUMBERS_IN_A_ROW = re.compile(rf"{plain_number_pattern('.')}(?: +{plain_number_pattern('.')})+")
_SPACED_THOUSANDS = re.compile(number_pattern("."))


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    header: Row | None
    lines_above: int  # before the first row of data
    width: int
    used: range  # the columns from the first to the last that has a name, or a value in the sample
    sample: list[Row]

    def describe(self) -> str:
        start = self.header.line if self.header else self.lines_above + 1
        return f"header on line {start}" if self.header else f"no header, data from line {start}"


def split_rows(lines: Iterable[str], separator: str, lines_above: int = 0) -> Iterator[Row]:
    """The rows that hold anything, with their cells trimmed. The separator " " stands for any white space."""
    csv.field_size_limit(max(_LONGEST_CELL, csv.field_size_limit()))  # csv has no limit but this shared one
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = lines_above
    for cells in reader:
        first, done = done + 1, lines_above + reader.line_num
        if any(trimmed := [cell.strip() for cell in cells]):
            yield Row(first, done, trimmed)


def find_separator(lines: Sequence[str], expected: Collection[str]) -> str:
    """The one that gives rows of equal width and leaves the fewest other separators inside cells.

    One that sets an `expected` name apart in a row of that width comes first.
    """

    def score(separator: str) -> float:
        rows = list(islice(split_rows(lines, separator), SAMPLE_ROWS))
        width, agreeing = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0] if rows else (1, 0)
        if width == 1:
            return 0.5 if separator == "," else -1
        cells = [cell for row in rows[-20:] for cell in row.cells[:_JUDGED_COLUMNS]]
        others = _SEPARATORS.strip(" ") + '"'
        mixed = sum(any(mark in cell for mark in others) and not is_value(cell) for cell in cells) / len(cells)
        # Text has spaces by nature, so they must divide it cleanly to count.
        fit = 0.5 + agreeing / len(rows) - mixed * (2 if separator == " " else 0.5) - 0.3 * (separator == " ")
        fit -= (
            0.5
            * sum(any(map(_is_several_numbers, row.cells[:_JUDGED_COLUMNS])) for row in rows[-20:])
            / len(rows[-20:])
        )
        named = _row_with(expected, rows)
        return fit + 3 * bool(named and len(named.cells) == width)

    return max((mark for mark in _SEPARATORS if mark == "," or any(mark in line for line in lines)), key=score)


def _is_several_numbers(cell: str) -> bool:
    return " " in cell and bool(_NUMBERS_IN_A_ROW.fullmatch(cell)) and not _SPACED_THOUSANDS.match(cell)


def find_layout(
    rows: Sequence[Row], header: int | str, expected: Collection[str], source: str, schema: Schema | None
) -> Layout:
    """`header` is a line, "none" or "auto". A row that has some of the `expected` names is the header."""
    if not rows:
        raise InputError(f"{source} is empty.\nGive a file that has rows of data.")
    shape = _Shape(rows)
    if isinstance(header, int):
        named = next((row for row in rows if row.line == header), None)
        if named is None:
            raise InputError(f"data.header is {header}, but that line of {source} is empty.\nCount lines from 1.")
    elif header == "none":
        named = None
    elif schema and schema.file_order:  # training had no header, so a weak sign of one would only cost a row
        named = shape.words_above_values()
    else:
        named = _row_with(expected, rows) or shape.words_above_values() or shape.unlike_the_rest()
    start = rows.index(named) + 1 if named else shape.first_data_row()
    first = named or rows[start]
    sample = list(rows[start:])
    filled = [i for i in range(len(first.cells)) if any(any(row.cells[i : i + 1]) for row in (first, *sample))]
    lines_above = named.last_line if named else first.line - 1
    return Layout(named, lines_above, len(first.cells), range(filled[0], filled[-1] + 1), sample)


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


def _row_with(expected: Collection[str], rows: Sequence[Row]) -> Row | None:
    wanted = {tidy(name).casefold() for name in expected}

    def fit(row: Row) -> tuple[int, int]:
        return len(wanted.intersection(tidy(cell).casefold() for cell in row.cells)), row.filled

    best = max(rows[:50], key=fit) if wanted else None
    return best if best and fit(best)[0] and 2 * best.filled >= rows[-1].filled else None


def _whole_numbers(row: Row) -> list[int]:
    return [int(cell) for cell in row.cells if _SHORT_WHOLE_NUMBER.fullmatch(cell)]


def _is_series(numbers: Sequence[int]) -> bool:
    """Different years, or even steps such as wavelengths, in any order."""
    steps = {later - earlier for earlier, later in pairwise(sorted(numbers))}
    if len(numbers) < _FEWEST_IN_A_SERIES or 0 in steps:
        return False
    return len(steps) == 1 or all(number in _YEARS for number in numbers)


class _Shape:
    """What the body of the table looks like, judged by the later half of the sample."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        later = rows[len(rows) // 2 :]
        self._width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
        columns = list(zip(*(row.cells for row in later if len(row.cells) == self._width), strict=True))
        self._used = sum(map(any, columns))
        self._values = []
        for index, cells in enumerate(columns[:_JUDGED_COLUMNS]):
            present = [cell for cell in cells[:30] if not is_gap(cell)]
            if 2 * sum(map(is_value, present)) > len(present):
                self._values.append(index)

    def words_above_values(self) -> Row | None:
        solid = self._solid_rows()
        is_data = [self._count(row)[1] == 0 for row in solid]
        body = next((i for i in range(len(solid)) if all(is_data[i : i + 2])), len(solid))
        # A stray word in an early row of numbers does not make it the header.
        named = [row for row in solid[:body] if self._count(row)[1] > (0 if row is solid[0] else self._count(row)[0])]
        taken = {row.last_line for row in self._rows}
        return max(named, key=lambda row: (self._count(row)[1], row.filled, row.line - 1 not in taken), default=None)

    def unlike_the_rest(self) -> Row | None:
        """A first row whose words never recur, or whose numbers alone read like names."""
        solid = self._solid_rows()
        if not self._values:
            return solid[0] if self._never_recurs(solid) else None
        numbers = _whole_numbers(solid[0])
        counts_up = len(numbers) > 2 and numbers == list(range(len(numbers)))
        is_named = _is_series(numbers) and not any(_is_series(_whole_numbers(row)) for row in solid[1:])
        return solid[0] if counts_up or is_named else None

    def first_data_row(self) -> int:
        for index, row in enumerate(self._rows):
            if self._solid(row) or (len(row.cells) == self._width and self._count(row)[0]):
                return index
        return 0

    def _solid_rows(self) -> list[Row]:
        return [row for row in self._rows if self._solid(row)] or list(self._rows)

    def _solid(self, row: Row) -> bool:
        return 2 * row.filled > self._used and not row.cells[0].startswith(("# ", "sep="))

    def _count(self, row: Row) -> tuple[int, int]:
        """How many values, and how many words, the row has in the columns of values."""
        cells = [row.cells[i] for i in self._values if i < len(row.cells) and not is_gap(row.cells[i])]
        values = sum(map(is_value, cells))
        return values, len(cells) - values

    @staticmethod
    def _never_recurs(rows: Sequence[Row]) -> bool:
        first, *rest = rows
        recurring = sum(
            any(row.cells[i : i + 1] == [cell] for row in rest) for i, cell in enumerate(first.cells) if cell
        )
        return 2 * recurring < first.filled
