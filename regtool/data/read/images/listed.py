"""Pictures whose targets stand in a table."""

from dataclasses import replace
from pathlib import Path

from regtool.config import DataConfig
from regtool.data.columns import TextColumn, as_text
from regtool.data.examples import Examples, Images, RawData
from regtool.data.read.images.decoding import decode, decode_for_training
from regtool.data.read.images.finding import is_image, named_in_table
from regtool.data.read.tables.formats import open_table
from regtool.data.read.tables.new_rows import NewRows
from regtool.data.read.tables.training_table import open_training_table, read_training_table
from regtool.data.read.tables.whole_table import WholeTable
from regtool.data.schema import Schema
from regtool.data.spelling import NameIndex
from regtool.exceptions import InputError, listing
from regtool.feedback import Notice

_USUAL_TARGETS = ("label", "class", "target", "category", "y")


def read_label_table(path: Path, settings: DataConfig, folder: Path) -> RawData | None:
    """None if the table names none of the folder's pictures."""
    file = open_training_table(path, settings)
    if settings.target is None:
        usual = next(filter(None, map(NameIndex(file.columns).match, _USUAL_TARGETS)), None)
        settings = settings.model_copy(
            update={"target": usual or (file.columns[1] if len(file.columns) == 2 else None)}
        )
    return with_pictures(read_training_table(file, settings), path, settings, folder)


def with_pictures(raw: RawData, path: Path, settings: DataConfig, folder: Path | None = None) -> RawData | None:
    """The table's rows, with the pictures that they name as their inputs."""
    table = raw.main.table
    if (found := named_in_table(path, table, folder)) is None:
        name, column = next(iter(table.items()), ("", None))
        if len(table) == 1 and isinstance(column, TextColumn) and all(map(is_image, column.levels)):
            raise InputError(
                f"{path}: {name} names pictures, such as {column.levels[0]}, but they are not there.\n"
                "Give their paths from the table's folder."
            )
        return None
    name, paths = found
    bare = replace(raw.schema, columns={}, input_order=(), id_column=name)
    pixels, schema = decode_for_training(paths, settings, bare)
    notices = [Notice(f"The inputs are the pictures that {name} names (data.drop).")]
    if others := listing(other for other in table if other != name):
        notices.append(Notice(f"Left out (beside pictures): {others}.", is_warning=True))
    main = replace(raw.main, inputs=Images(pixels), ids=as_text(table[name]))
    return replace(raw, schema=schema, main=main, notices=(*raw.notices, *notices))


def read_listed_by_schema(path: Path, settings: DataConfig, schema: Schema, folder: Path | None = None) -> Examples:
    expected = () if schema.file_order else [schema.id_column or "", schema.target]
    file = open_table(path, settings.model_copy(update={"header": "auto"}), expected, schema)
    whole = WholeTable(file, settings, as_text=file.columns)
    columns = {name: whole.raw(name).verbatim() for name in file.columns if name != schema.target}
    if (found := named_in_table(path, {**columns}, folder)) is None:
        raise InputError(
            f"The model was trained on images, but {path} is a table that names none.\n"
            "Give a folder or an array of images."
        )
    rows = NewRows(file, settings, schema).whole()
    return replace(rows, inputs=Images(decode(found[1], schema)), ids=columns[found[0]])
