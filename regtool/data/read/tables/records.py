"""JSON, JSON Lines and ARFF, each parsed by its library into columns."""

import json
import re
from collections.abc import Iterator
from typing import Any

from regtool.data.read.tables.content import Content
from regtool.data.read.tables.typed import TypedTable, as_arrow
from regtool.data.spelling import tidy
from regtool.exceptions import InputError
from regtool.files import reading
from regtool.limits import require_memory

_SPACE = re.compile(r"\s*")
_BYTES_A_CHARACTER = 10  # once parsed


def open_json(content: Content) -> TypedTable:
    """One object a line, a list of objects, or an object of columns."""
    with content.text() as stream:
        text = stream.read()
    require_memory(_BYTES_A_CHARACTER * len(text), str(content.path), "Save the table as CSV or Parquet.")
    try:
        values = list(_json_values(text))
    except (ValueError, RecursionError) as fault:
        raise InputError(f"{content.path} is not valid JSON: {fault}.\nCorrect it, or save it as CSV.") from None
    rows = _rows_inside(values[0]) if len(values) == 1 else values
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError(
            f"{content.path} holds no table.\n" + 'Give one object for each row, such as {"age": 31, "y": "yes"}.'
        )
    columns: dict[str, list[Any]] = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        cells = [row.get(key) for row in rows]
        earlier = columns.get(tidy(key), cells)  # a key may be padded in only some rows
        columns[tidy(key)] = [before if cell is None else cell for cell, before in zip(cells, earlier, strict=True)]
    return TypedTable.of(str(content.path), as_arrow(columns))


def open_arff(content: Content) -> TypedTable:
    from scipy.io import arff

    faults = (arff.ArffError, NotImplementedError, ValueError, IndexError, StopIteration)
    with content.text() as stream, reading(content.path, "ARFF", *faults):
        rows, header = arff.loadarff(stream)
    columns = {name: rows[name].astype(str) if rows[name].dtype.kind == "S" else rows[name] for name in header.names()}
    return TypedTable.of(str(content.path), as_arrow(columns))


def _json_values(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        yield value


def _rows_inside(value: Any) -> list[Any]:
    """The rows of a file that is one value, in any of the layouts that pandas writes."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [
            isinstance(row, list) and dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]
        ]
    tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        by_row = all(key.isdecimal() for key in value)
        return parts if by_row else [{name: part.get(key) for name, part in value.items()} for key in parts[0]]
    return [value]
