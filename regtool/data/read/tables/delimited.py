"""Delimited text. Arrow reads regular files at full speed; irregular ones are checked and rewritten for it."""

import csv
import gzip
import io
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regtool.config import DataConfig
from regtool.data.examples import MARKS, Mark, Schema
from regtool.data.read.tables.layout import SAMPLE_ROWS, Row, UnclosedQuote, find_layout, find_separator, split_rows
from regtool.data.read.tables.table_file import Block, blank, column_names, is_skipped, is_text
from regtool.data.spelling import GAPS, is_gap, number_pattern, plain_number_pattern
from regtool.errors import InputError, counted
from regtool.files import encoding_of, reading

_MEGABYTE = 2**20
_BLOCK_BYTES = 4 * _MEGABYTE
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_ENCODING_NAMES = {"utf_8_sig": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_GAP_SPELLINGS = sorted({form(gap) for gap in GAPS for form in (str, str.upper, str.title)} | {"NaN", " "})


class DelimitedText:
    def __init__(self, path: Path, settings: DataConfig, expected: Collection[str], schema: Schema | None) -> None:
        self.name, self._path, self._settings = str(path), path, settings
        self._zipped = path.suffix.lower() == ".gz"
        self._encoding = encoding_of(self._telling_bytes(), path)
        with self._lines() as lines:
            head = lines.readlines(4 * _MEGABYTE)[: 5 * SAMPLE_ROWS]
            if any("\0" in line for line in head):
                raise InputError(
                    f"{path} is not a table in text: it has zero bytes.\nSave it as CSV in UTF-8, or give it "
                    "the ending of its format (.xlsx, .parquet, .npz, .mat, .h5, .gz)."
                )
            declared = re.fullmatch(r'"?sep=([^"])"?[,;]*', head[0].strip("\r\n")) if head else None
            head[: bool(declared)] = [""] if declared else []
            chosen = {"tab": "\t", "space": " "}.get(settings.separator, settings.separator)
            self._separator = (
                chosen if chosen != "auto" else declared[1] if declared else find_separator(head, expected)
            )
            rows = list(islice(split_rows(head, self._separator), SAMPLE_ROWS))
        self._layout = layout = find_layout(rows, settings.header, expected, self.name)
        self._names = column_names(layout, schema)
        self._padded_quotes = any(f'{self._separator} "' in line or line.startswith(' "') for line in head)
        self.columns = [name for name in self._names if name]
        self.has_header = layout.header is not None
        self.customary_decimal: Mark | None = "." if self._separator == "," else None
        self._quotes_checked = False
        self.proven_decimal: Mark | None = None
        self._mark, self._numbers = self._plain_numbers()
        self.measured: Collection[str] = {
            self._names[i]
            for i in self._numbers
            if len({row.cells[i] for row in layout.sample if self._mark in "".join(row.cells[i : i + 1])}) > 50
        }
        self.description = (
            f"{_ENCODING_NAMES[self._encoding]}, {_SEPARATOR_NAMES.get(self._separator, self._separator)} "
            f"(data.separator), {layout.describe()} (data.header)"
        )

    def blocks(self, as_text: Collection[str], streamed: bool) -> Iterator[Block]:
        done = 0
        for tables in self._attempts(as_text, streamed):
            seen = 0
            try:
                for table in tables:
                    table = self._checked(table)
                    seen += len(table)
                    if seen > done:  # a later attempt takes over where the last one failed
                        table, done = table.slice(len(table) - (seen - done)), seen
                        block = {name: table[i] for i, name in enumerate(self._names) if name}
                        del table  # so that each column's memory is freed as soon as it is converted
                        yield block
                return
            except (pa.ArrowInvalid, UnicodeError, OSError) as error:
                fault = error
        raise InputError(f"{self.name} cannot be read as a table: {fault}.\nSave it again as CSV.")

    def locate(self, row: int) -> str:
        return f"line {next(islice(self._data_rows(), row, None)).line}"

    def _attempts(self, as_text: Collection[str], streamed: bool) -> Iterator[Iterator[Any]]:
        """The fastest way first: numbers parsed by Arrow; then all as text; then from a regular copy."""
        regular = self._separator != " " and not self._padded_quotes and not self._settings.skip_rows
        if regular:
            yield from self._typed_then_text(self._path, as_text, streamed)
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "regular.csv"
            with copy.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream).writerows(self._regular(row) for row in self._data_rows())
            if copy.stat().st_size:
                yield from self._typed_then_text(copy, as_text, streamed)
            yield iter(())

    def _typed_then_text(self, path: Path, as_text: Collection[str], streamed: bool) -> Iterator[Iterator[Any]]:
        numbers = {i for i in self._numbers if i in self._layout.used and self._names[i] not in as_text}
        for typed in (numbers, set()) if numbers else (numbers,):
            yield self._read(path, typed, streamed)

    def _read(self, path: Path, numbers: Collection[int], streamed: bool) -> Iterator[Any]:
        original, labels = path == self._path, [str(i) for i in range(self._layout.width)]
        options = (
            pyarrow.csv.ReadOptions(
                column_names=labels,
                skip_rows=self._layout.lines_above if original else 0,
                encoding=self._encoding if original and self._encoding != "utf_8_sig" else "utf8",
                block_size=_BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(delimiter=self._separator if original else ",", newlines_in_values=not original),
            pyarrow.csv.ConvertOptions(
                column_types={label: "float64" if int(label) in numbers else "string" for label in labels},
                null_values=_GAP_SPELLINGS,
                decimal_point=self._mark,
            ),
        )
        with pa.input_stream(str(path), compression="gzip" if original and self._zipped else None) as stream:
            if streamed:
                yield from (pa.Table.from_batches([batch]) for batch in pyarrow.csv.open_csv(stream, *options))
            else:
                yield pyarrow.csv.read_csv(stream, *options)

    def _plain_numbers(self) -> tuple[Mark, set[int]]:
        """The file's decimal mark, and the columns whose sample leaves no doubt that they are numbers."""
        rows = [row.cells for row in self._layout.sample[:50] if len(row.cells) >= self._layout.used.stop]
        columns = [[cell for cell in cells if not is_gap(cell)] for cells in zip(*rows, strict=False)]
        plain: dict[Mark, set[int]] = {}
        proving: dict[Mark, set[int]] = {}
        for mark, other in (MARKS, MARKS[::-1]):
            fits, fits_other = re.compile(plain_number_pattern(mark)), re.compile(number_pattern(other))
            plain[mark] = {i for i, cells in enumerate(columns) if cells and all(map(fits.fullmatch, cells))}
            proving[mark] = {i for i in plain[mark] if not all(map(fits_other.match, columns[i]))}
        given = self._settings.decimal
        best = given if given != "auto" else max(MARKS, key=lambda mark: len(proving[mark]))
        self.proven_decimal = best if proving[best] else None
        # Where nothing shows the mark, 1.234 may be a thousand and more.
        return best, plain[best] if proving[best] or best in (given, self.customary_decimal) else set()

    def _checked(self, table: Any) -> Any:
        """Drops empty rows, and refuses what Arrow lets pass: a quote left open, or cells under no name."""
        empty = np.ones(len(table), bool)
        for name, column in zip(self._names, table.columns, strict=True):
            if not name and not blank(column).all():
                raise InputError(
                    f"{self.name}, {self._first_line_outside()}: there is a value outside the table's columns.\n"
                    "Give its column a name in the header, or remove the value."
                )
            if is_text(column) and not self._quotes_checked and pc.any(pc.match_substring(column, "\n")).as_py():
                self._quotes_checked = all(self._data_rows(strict=True))
            if empty.any():
                empty &= blank(column)
        return table.filter(pa.array(~empty)) if empty.any() else table

    def _first_line_outside(self) -> str:
        margins = [i for i, name in enumerate(self._names) if not name]
        return next(f"line {row.line}" for row in self._data_rows() if any(any(row.cells[i : i + 1]) for i in margins))

    def _regular(self, row: Row) -> list[str]:
        width, needed = self._layout.width, self._layout.used.stop
        if len(row.cells) < needed or any(row.cells[width:]):
            if row.last_line > row.line:
                all(self._data_rows(strict=True))
            first = "the header" if self.has_header else "the first row"
            fix = (
                f"Complete the row (was the file cut off?), or drop it with data.skip_rows: [{row.cells[0]!r:.60}]."
                if len(row.cells) < needed
                else "Put quotes around text that holds the separator, or name the extra column in the header."
            )
            raise InputError(
                f"{self.name}, line {row.line}: {counted(len(row.cells), 'cell')}, but {first} has {needed}.\n{fix}"
            )
        return (row.cells + [""] * width)[:width]

    def _data_rows(self, strict: bool = False) -> Iterator[Row]:
        above = self._layout.lines_above
        with self._lines() as lines:
            body = ("" if number < above else line for number, line in enumerate(lines))
            for row in split_rows(body, self._separator, strict):
                if not is_skipped(row.cells, self._settings.skip_rows):
                    yield row

    @contextmanager
    def _lines(self) -> Iterator[IO[str]]:
        try:
            with self._bytes() as raw, io.TextIOWrapper(raw, self._encoding, newline="") as lines:
                yield lines
        except UnclosedQuote as fault:
            raise InputError(
                f"{self.name}, line {fault}: a quote opens here and does not close at the end of its cell.\n"
                'Close it; inside quoted text, write a quote as "".'
            ) from None

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        with (
            reading(self._path, "a table", UnicodeError),
            (gzip.open if self._zipped else open)(self._path, "rb") as raw,
        ):
            yield cast(IO[bytes], raw)

    def _telling_bytes(self) -> bytes:
        """The first part that is not plain ASCII, which may lie far down a large file."""
        with self._bytes() as raw:
            while (part := raw.read(_MEGABYTE)) and part.isascii():
                pass
            while not part[-1:].isascii() and (more := raw.read(2)):  # never end inside a character
                part += more
        return part
