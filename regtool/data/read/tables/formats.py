"""Opens a table by its format, or refuses the format by its name."""

import re
from collections.abc import Collection
from pathlib import Path

from regtool.config import DataConfig
from regtool.data.read.tables import records, typed
from regtool.data.read.tables.content import Content
from regtool.data.read.tables.delimited import DelimitedText
from regtool.data.read.tables.table_file import TableFile
from regtool.data.schema import Schema
from regtool.exceptions import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_UNREAD = {
    "a Stata file": ".dta",
    "an SPSS file": ".sav .zsav .por",
    "a SAS file": ".sas7bdat .xpt",
    "an R file": ".rds .rda .rdata",
    "a pickle": ".pkl .pickle .joblib .pt .pth",
    "a database": ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf .sql",
    "an Arrow file": ".feather .arrow .ipc",
    "an ORC or Avro file": ".orc .avro",
    "a LIBSVM file": ".libsvm .svm .svmlight",
    "a single array, with no target": ".npy",
    "a YAML file": ".yaml .yml",
    "an XML or HTML file": ".xml .html .htm",
    "a document": ".pdf .doc .docx .odt .rtf .numbers .ipynb",
    "an archive": ".tar .tgz .7z .rar .zst",
    "compressed, though its format is read only unpacked": ".parquet .pq .npz .mat .h5 .hdf5",
}


def open_table(path: Path, settings: DataConfig, expected: Collection[str], schema: Schema | None = None) -> TableFile:
    """`expected` are names that its header should have."""
    if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
        return typed.open_parquet(path)
    content = Content(path)
    if kind := next((kind for kind, suffixes in _UNREAD.items() if content.suffix in suffixes.split()), None):
        raise InputError(
            f"{path} is {kind} ({content.suffix}), which regtool does not read.\n"
            "Give the data as CSV, Parquet, a workbook, JSON, ARFF, npz, mat or h5, or as a folder of images."
        )
    if content.suffix in _WORKBOOKS:
        from regtool.data.read.tables.workbook import Workbook

        return Workbook(content, settings, expected, schema)
    if content.suffix == ".arff":
        return records.open_arff(content)
    with content.text() as stream:
        is_json = content.suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(stream.read(200))
    return records.open_json(content) if is_json else DelimitedText(content, settings, expected, schema)
