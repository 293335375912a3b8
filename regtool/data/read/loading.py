"""Picks the reader for a path, and gathers an experiment's train, dev and test rows."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from regtool import limits
from regtool.config import DataConfig
from regtool.data.columns import Column, TextColumn, gaps
from regtool.data.examples import Examples, Images, RawData
from regtool.data.read.arrays import files, idx
from regtool.data.read.arrays.examples import arrays_by_schema, training_arrays
from regtool.data.read.arrays.generated import generate
from regtool.data.read.arrays.pixels import matrix_of, new_images, training_images
from regtool.data.read.images.finding import files_below, is_image
from regtool.data.read.in_memory import InMemory, new_rows_in_memory
from regtool.data.schema import Schema
from regtool.data.targets import find_classes
from regtool.exceptions import InputError, counted, nearest
from regtool.feedback import Notice

_AFTER_READING = (
    "split",
    "train_dev",
    "train_rows",
    "mix_dev",
    "folds",
    "group_copies",
    "normalize",
    "bins",
    "max_levels",
    "min_level_rows",
)
_FILES_LOOKED_AT = 100
_MOST_COLUMNS_BESIDE_PICTURES = 3  # with more, a column of file names is an id in a table of its own


def reading_settings(settings: DataConfig) -> DataConfig:
    """With defaults for all that acts only later, so that configs which read alike share one reading."""
    later = _AFTER_READING if settings.generate else (*_AFTER_READING, "split_seed")
    return settings.model_copy(update={name: DataConfig.model_fields[name].default for name in later})


def load(settings: DataConfig, in_memory: InMemory | None = None) -> RawData:
    """`in_memory` stands for the file at `settings.path`."""
    raw = in_memory.read(settings) if in_memory else _read_training_data(settings)
    if settings.image_shape and raw.main.table:
        images, schema = training_images(raw.main.name, matrix_of(raw.main), settings, raw.schema)
        raw = replace(raw, schema=schema, main=replace(raw.main, inputs=images))
    found, notices = replace(raw, test=None).files if settings.dev_path else raw.files, list(raw.notices)
    for role, path in (("dev", settings.dev_path), ("test", settings.test_path)):
        if path:
            _require_file_or_folder(path, f"data.{role}_path")
            found[role] = next(read_by_schema(path, settings, raw.schema, role))
    found = {
        role: _with_targets(found[role], raw.schema.target, notices)
        for role in ("main", "dev", "test")
        if role in found
    }
    if len(main := found["main"]) < limits.FEWEST_ROWS:
        raise InputError(
            f"{main.name} has only {counted(len(main), 'row')} with a target, too few to split and judge.\n"
            f"Give at least {limits.FEWEST_ROWS}; a firm diagnosis takes thousands."
        )
    if (shape := raw.schema.image_shape) and not settings.generate:
        colour = "grey" if shape[2] == 1 else "in colour"
        notices.append(Notice(f"Images at {shape[0]}×{shape[1]} (data.image_size), {colour} (data.image_color)."))
    regression = raw.schema.task == "regression"
    classes = () if regression else find_classes(list(found.values()), settings.labels, raw.schema.target)
    return RawData(
        raw.schema, main, found.get("dev"), found.get("test"), tuple(notices), raw.found_keys, classes, _digest(found)
    )


def read_by_schema(origin: Any, settings: DataConfig, schema: Schema, role: str = "") -> Iterator[Examples]:
    """A dev or test file in one piece; or with no role new data, from a path or from memory, in chunks."""
    from_file = isinstance(origin, Path)
    for examples in (
        _from_path(origin, settings, schema, role) if from_file else new_rows_in_memory(origin, settings, schema)
    ):
        if schema.image_shape and examples.table:
            examples = replace(examples, inputs=new_images(examples.name, matrix_of(examples), settings, schema))
        yield examples


def _from_path(path: Path, settings: DataConfig, schema: Schema, role: str) -> Iterator[Examples]:
    _require_file_or_folder(path, "the data")
    if _is_idx_folder(path):
        pair = idx.read_pair(path, test=True) or idx.read_pair(path, test=False)
        assert pair
        yield arrays_by_schema(str(path), *pair, settings, schema)
    elif idx.is_idx(path):
        yield arrays_by_schema(str(path), idx.read_idx(path), None, settings, schema)
    elif _is_image_folder(path) or is_image(path.name):
        from regtool.data.read.images.folders import read_images_by_schema

        yield from read_images_by_schema(path, schema, streamed=not role)
    elif path.suffix.lower() in files.SUFFIXES:
        yield files.read_array_file_by_schema(path, settings, schema, role)
    elif not schema.columns:
        from regtool.data.read.images.listed import read_listed_by_schema

        yield read_listed_by_schema(path, settings, schema)
    else:
        from regtool.data.read.tables.new_rows import NewRows, open_by_schema

        rows = NewRows(open_by_schema(path, settings, schema), settings, schema)
        yield from [rows.whole()] if role else rows.chunks()


def _read_training_data(settings: DataConfig) -> RawData:
    if settings.generate:
        X, y = generate(settings.generate, settings.split_seed)
        return replace(training_arrays(settings.generate.kind, X, y, settings, "y"), notices=())
    path = settings.path
    assert path
    _require_file_or_folder(path, "data.path")
    if _is_idx_folder(path):
        train, test = idx.read_pair(path, test=False), idx.read_pair(path, test=True)
        if train is None:
            raise InputError(f"{path} has only test files.\nAdd train-images-idx3-ubyte and train-labels-idx1-ubyte.")
        raw = training_arrays(str(path), *train, settings, "label")
        return replace(raw, test=test and arrays_by_schema(f"{path} (test)", *test, settings, raw.schema))
    if _is_image_folder(path):
        from regtool.data.read.images.folders import read_image_folder

        return read_image_folder(path, settings)
    if idx.is_idx(path) or is_image(path.name):
        raise InputError(f"{path} is only a part of a data set.\nSet data.path to the folder that holds all of it.")
    if path.suffix.lower() in files.SUFFIXES:
        return files.read_array_file(path, settings)
    from regtool.data.read.tables.training_table import open_training_table, read_training_table

    raw = read_training_table(open_training_table(path, settings), settings)
    if _may_name_pictures(raw):
        from regtool.data.read.images.listed import with_pictures

        return with_pictures(raw, path, settings) or raw
    return raw


def _may_name_pictures(raw: RawData) -> bool:
    table = raw.main.table
    names_files = any(isinstance(own, TextColumn) and any(map(is_image, own.levels[:1])) for own in table.values())
    return list(table) == [raw.schema.id_column] or (names_files and len(table) <= 1 + _MOST_COLUMNS_BESIDE_PICTURES)


def _is_idx_folder(path: Path) -> bool:
    return path.is_dir() and any(map(idx.is_idx, path.iterdir()))


def _is_image_folder(path: Path) -> bool:
    """Any folder but one that holds only the parts of a Parquet table."""
    if not path.is_dir():
        return False
    first = list(islice((own for own in files_below(path) if not own.name.startswith("_")), _FILES_LOOKED_AT))
    return not first or any(own.suffix.lower() not in (".parquet", ".pq") for own in first)


def _require_file_or_folder(path: Path, key: str) -> None:
    if path.name == "-" or (path.exists() and not (path.is_file() or path.is_dir())):
        raise InputError(
            f"{path.name if path.name == '-' else path} is a pipe or a device ({key}), and regtool goes through its "
            "data more than once.\nSave the data to a file, and name that."
        )
    if not path.exists():
        match = path.parent.is_dir() and nearest(path.name, (entry.name for entry in path.parent.iterdir()))
        fix = (
            f"Did you mean {match}?"
            if match
            else "Check its spelling; in a config, paths start from the config's folder."
        )
        raise InputError(f"{path} does not exist ({key}).\n{fix}")


def _with_targets(examples: Examples, target: str, notices: list[Notice]) -> Examples:
    if examples.target is None or (lacking := gaps(examples.target)).all():
        raise InputError(
            f"{examples.name} has no values of the target, {target}, so it cannot be trained or scored on.\n"
            "For rows without a target, use regtool predict."
        )
    if not lacking.any():
        return examples
    text = f"{Path(examples.name).name}: left out {counted(int(lacking.sum()), 'row')} without a target."
    notices.append(Notice(text, is_warning=True))
    return examples.take(np.flatnonzero(~lacking))


def _digest(found: Mapping[str, Examples]) -> str:
    digest = hashlib.sha256()
    for role, examples in found.items():
        inputs = examples.inputs
        columns: list[Column | None] = [inputs.pixels] if isinstance(inputs, Images) else list(inputs.values())
        digest.update(role.encode())
        for column in (*columns, examples.target, examples.groups, examples.order):
            if isinstance(column, TextColumn):
                digest.update("\0".join(column.levels).encode(errors="replace"))
                column = column.codes
            if column is not None:
                digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()
