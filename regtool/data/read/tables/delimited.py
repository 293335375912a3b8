"""Delimited text, read once in blocks that each end with a whole row."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.read.tables.arrow import ArrowColumn, from_numpy, from_texts, to_numpy
from regtool.data.read.tables.content import Content
from regtool.data.read.tables.layout import SAMPLE_ROWS, Row, column_names, find_layout, find_separator, split_rows
from regtool.data.read.tables.numbers import plain_columns, plain_numbers
from regtool.data.read.tables.table_file import Block, is_skipped
from regtool.data.schema import Mark, Schema
from regtool.exceptions import InputError, counted
from regtool.feedback import Notice

_SAMPLE_CHARACTERS = 2**22
_BLOCK_CHARACTERS = 2**22
_CHARACTERS_A_COLUMN = 2**12  # each column of a block costs calls, so wide tables take larger blocks
_THREADS = 2  # cutting the blocks keeps no more busy
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


class DelimitedText:
    def __init__(
        self, content: Content, settings: DataConfig, expected: Collection[str], schema: Schema | None
    ) -> None:
        self.name, self._content, self._settings = str(content.path), content, settings
        with content.text() as stream:
            head = stream.readlines(_SAMPLE_CHARACTERS)[: 5 * SAMPLE_ROWS]
        if any("\0" in line for line in head):
            raise InputError(
                f"{self.name} is not a table in text: it has zero bytes.\nSave it as CSV in UTF-8, or give it "
                "the ending of its format (.xlsx, .parquet, .npz, .mat, .h5, .gz, .zip)."
            )
        declared = re.fullmatch(r'"?sep=([^"])"?[,;]*', head[0].strip("\r\n")) if head else None
        head[: bool(declared)] = [""] if declared else []
        chosen = {"tab": "\t", "space": " "}.get(settings.separator, settings.separator)
        self._separator = chosen if chosen != "auto" else declared[1] if declared else find_separator(head, expected)
        rows = list(islice(split_rows(head, self._separator), SAMPLE_ROWS))
        self._layout = layout = find_layout(rows, settings.header, expected, self.name, schema)
        self._names = column_names(layout, schema)
        self.columns = [name for name in self._names if name]
        self.has_header = layout.header is not None
        self.customary_decimal: Mark | None = "." if self._separator == "," else None
        whole_rows = [row.cells for row in layout.sample if len(row.cells) >= layout.used.stop]
        self.proven_decimal, plain = plain_columns(whole_rows, settings.decimal)
        # Where nothing shows the mark, 1.234 may be a thousand and more.
        self._mark = settings.decimal if settings.decimal != "auto" else self.proven_decimal or self.customary_decimal
        self._plain = {name for at, name in enumerate(self._names) if at in plain}
        self.notices = [
            Notice(
                f"{content.path.name}: {content.encoding.upper()}, "
                f"{_SEPARATOR_NAMES.get(self._separator, self._separator)} (data.separator), "
                f"{layout.describe()} (data.header)."
            )
        ]

    def blocks(self, as_text: Collection[str]) -> Iterator[Block]:
        numbers = self._plain.difference(as_text)
        with ThreadPoolExecutor(_THREADS) as pool:
            ahead: deque[Future[Block]] = deque()
            for text, lines_above in self._pieces():
                ahead.append(pool.submit(self._block, text, lines_above, numbers))
                if len(ahead) > _THREADS and (block := ahead.popleft().result()):
                    yield block
            yield from filter(None, (future.result() for future in ahead))

    def locate(self, row: int) -> str:
        rows = (row for piece in self._pieces() for row in self._rows(*piece))
        return f"line {next(islice(rows, row, None)).line}"

    def _pieces(self) -> Iterator[tuple[str, int]]:
        """The text below the header, cut at line ends outside quotes, each piece with the lines above it."""
        size = max(_BLOCK_CHARACTERS, _CHARACTERS_A_COLUMN * self._layout.width)
        closed = _closed_quotes(self._separator)
        with self._content.text() as stream:
            lines_above = sum(1 for _ in islice(stream, self._layout.lines_above))
            while text := stream.read(size) + stream.readline():
                at = 0
                while text.find('"', at) >= 0 and (at := _end_of(closed, text, at)) < len(text):
                    runs_on = _end_of(_OPEN_QUOTE, text, at) == len(text)
                    if not (more := runs_on and stream.read(len(text) - at) + stream.readline()):
                        raise InputError(
                            f"{self.name}, line {lines_above + _line_ends(text[:at]) + 1}: a quote opens here and "
                            'does not close at the end of its cell.\nClose it; inside quoted text, write a quote as "".'
                        )
                    text += more
                yield text, lines_above
                lines_above += _line_ends(text)

    def _block(self, text: str, lines_above: int, numbers: Collection[str]) -> Block:
        """Empty where the text has no row."""
        columns = self._split(text, lines_above)
        empty = np.ones(len(columns[0]), bool)
        for at, (name, column) in enumerate(zip(self._names, columns, strict=True)):
            if not name and not _blank(column).all():
                outside = next(row for row in self._rows(text, lines_above) if any(row.cells[at : at + 1]))
                raise InputError(
                    f"{self.name}, line {outside.line}: there is a value outside the table's columns.\n"
                    "Give its column a name in the header, or remove the value."
                )
            if empty.any():
                empty &= _blank(column)
        if empty.all():
            return {}
        kept = from_numpy(~empty) if empty.any() else None
        block = {}
        for name, column in zip(self._names, columns, strict=True):
            cells = column if kept is None else column.filter(kept)
            if name:
                block[name] = plain_numbers(cells, self._mark) if self._mark and name in numbers else cells
        return block

    def _split(self, text: str, lines_above: int) -> list[ArrowColumn]:
        """Arrow splits rows of equal width at full speed. The rest needs a look at each row."""
        labels = [str(at) for at in range(self._layout.width)]
        padded_quotes = '"' in text and ' "' in text and re.search(rf'(^|[{self._separator}\r\n]) +"', text)
        if self._separator != " " and not padded_quotes and not self._settings.skip_rows:
            raw = text.encode()
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(raw),
                    pyarrow.csv.ReadOptions(column_names=labels, block_size=len(raw) + 1, use_threads=False),
                    pyarrow.csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.string()), check_utf8=False),
                )
                return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table]
        rows = [self._filled_out(row) for row in self._rows(text, lines_above)]
        return [from_texts(cells) for cells in (zip(*rows, strict=True) if rows else [()] * len(labels))]

    def _rows(self, text: str, lines_above: int) -> Iterator[Row]:
        rows = split_rows(_LINE.findall(text), self._separator, lines_above)
        return (row for row in rows if not is_skipped(row.cells, self._settings.skip_rows))

    def _filled_out(self, row: Row) -> list[str]:
        width, needed = self._layout.width, self._layout.used.stop
        if len(row.cells) < needed or any(row.cells[width:]):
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


_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_OPEN_QUOTE = re.compile(r' *+"(?:[^"]++|"")*+')


def _closed_quotes(separator: str) -> re.Pattern[str]:
    """Matches up to the first quoted cell that does not close properly."""
    ends = re.escape(separator + "\t" * (separator == " ")) + r"\r\n"
    opening = rf'(?<![^{ends}]) *+"'
    return re.compile(
        r'(?:[^" ]++'
        rf'|{opening}(?:[^"]++|"")*+"(?= *[{ends}]|\s*\Z)'
        rf'|{opening}(?:[^"\r\n]++|"")*+"'  # as in "5" pipe, which can swallow no row
        rf'|(?!{opening})[" ])*+'
    )


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start


def _line_ends(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _blank(column: ArrowColumn) -> Array:
    return np.equal(to_numpy(pc.binary_length(pc.utf8_trim_whitespace(column)), 0), 0)
