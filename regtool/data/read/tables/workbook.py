"""Spreadsheets. Their cells become text, so that they are judged exactly like a CSV export's."""

from collections.abc import Collection, Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from regtool.config import DataConfig
from regtool.data.read.tables.arrow import from_texts
from regtool.data.read.tables.content import Content
from regtool.data.read.tables.layout import SAMPLE_ROWS, Row, column_names, find_layout
from regtool.data.read.tables.table_file import Block, is_skipped, spell_cell
from regtool.data.schema import Mark, Schema
from regtool.data.spelling import NameIndex
from regtool.exceptions import InputError, listing
from regtool.feedback import Notice
from regtool.files import reading
from regtool.limits import require_memory

_BYTES_A_CELL = 100


class Workbook:
    customary_decimal: Mark | None = "."
    proven_decimal: Mark | None = None

    def __init__(
        self, content: Content, settings: DataConfig, expected: Collection[str], schema: Schema | None
    ) -> None:
        path = content.path
        self.name = str(path)
        with content.bytes() as stream, reading(path, "a workbook", CalamineError):
            book = CalamineWorkbook.from_filelike(stream)
            wanted = NameIndex(book.sheet_names).match(settings.sheet) if settings.sheet else None
            if settings.sheet and not wanted:
                raise InputError(f"{path} has no sheet {settings.sheet!r}.\nIt has: {listing(book.sheet_names)}.")
            visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {name: self._rows(book, name) for name in ([wanted] if wanted else visible or book.sheet_names)}
        sheet = self._choose(sheets, expected)
        layout = find_layout(sheets[sheet][:SAMPLE_ROWS], settings.header, expected, self.name, schema)
        below = (row for row in sheets[sheet] if row.line > layout.lines_above)
        self._data = [row for row in below if not is_skipped(row.cells, settings.skip_rows)]
        self._names = [name or f"margin {i}" for i, name in enumerate(column_names(layout, schema), start=1)]
        self._kept = [i for i in range(layout.width) if i in layout.used or any(r.cells[i] for r in self._data)]
        self.columns = [self._names[i] for i in self._kept]
        self.has_header = layout.header is not None
        self.notices = [Notice(f"{path.name}: sheet {sheet} (data.sheet), {layout.describe()} (data.header).")]

    def blocks(self, as_text: Collection[str]) -> Iterator[Block]:
        if self._data:
            yield {self._names[i]: from_texts(row.cells[i] for row in self._data) for i in self._kept}

    def locate(self, row: int) -> str:
        return f"line {self._data[row].line}"

    def _rows(self, book: CalamineWorkbook, name: str) -> list[Row]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        require_memory(sheet.height * sheet.width * _BYTES_A_CELL, self.name, "Save the table as CSV.")
        top = sheet.start[0] if sheet.start else 0
        texts = ([spell_cell(cell) for cell in cells] for cells in sheet.to_python())
        return [Row(line, line, cells) for line, cells in enumerate(texts, start=top + 1) if any(cells)]

    def _choose(self, sheets: dict[str, list[Row]], expected: Collection[str]) -> str:
        filled = [name for name, rows in sheets.items() if rows] or list(sheets)[:1]
        tables = [name for name in filled if sum(row.filled > 1 for row in sheets[name][:SAMPLE_ROWS]) > 1]
        fitting = [
            name for name in tables if any(any(map(NameIndex(row.cells).match, expected)) for row in sheets[name][:20])
        ]
        candidates = fitting or tables or filled
        if len(candidates) != 1:
            raise InputError(f"{self.name} has tables on the sheets {listing(candidates)}.\nName one with data.sheet.")
        return candidates[0]
