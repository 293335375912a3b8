"""Picks the reader for a path, and gathers an experiment's train, dev and test sources."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from regtool import limits
from regtool.config import DataConfig
from regtool.data.examples import Column, Examples, Images, Reading, Schema, TextColumn, gaps
from regtool.data.read.arrays import files as array_files
from regtool.data.read.arrays import idx
from regtool.data.read.arrays.examples import columns_as_pixels, first_source, source_by_schema
from regtool.data.read.arrays.generated import generate
from regtool.data.read.images import folders as image_folders
from regtool.data.targets import find_classes
from regtool.errors import InputError, counted, nearest

# Settings that act only once the data is in memory: configs that differ in these alone share one reading.
_AFTER_READING = {"split", "train_dev", "train_rows", "folds", "normalize", "bins"}


@dataclass(frozen=True)
class Loaded:
    reading: Reading
    classes: tuple[str, ...]
    digest: str  # of the values read, so saving a file another way does not change it


def reading_key(settings: DataConfig) -> str:
    return settings.model_dump_json(exclude=_AFTER_READING | (set() if settings.generate else {"split_seed"}))


def load(settings: DataConfig) -> Loaded:
    reading = _read_training_data(settings)
    sources = {"main": reading.main, "dev": reading.dev, "test": None if settings.dev_path else reading.test}
    for role, path in (("dev", settings.dev_path), ("test", settings.test_path)):
        if path:
            _require_existing(path, f"data.{role}_path")
            sources[role] = next(read_by_schema(path, settings, reading.schema, role), None)
            if sources[role] is None:
                raise InputError(f"{path} has no rows of data.\nGive a file that has some, or remove data.{role}_path.")
    notices, labelled = list(reading.notices), {}
    for role, source in sources.items():
        if source is not None:
            labelled[role] = _with_targets(source, reading.schema.target, notices)
    if len(main := labelled["main"]) < limits.FEWEST_ROWS:
        raise InputError(
            f"{main.name} has only {counted(len(main), 'row')} with a target, too few to split and judge.\n"
            f"Give at least {limits.FEWEST_ROWS}; a firm diagnosis takes thousands."
        )
    regression = reading.schema.task == "regression"
    classes = () if regression else find_classes(list(labelled.values()), settings.labels, reading.schema.target)
    reading = replace(reading, main=main, dev=labelled.get("dev"), test=labelled.get("test"), notices=tuple(notices))
    return Loaded(reading, classes, _digest(labelled))


def read_by_schema(origin: Any, settings: DataConfig, schema: Schema, role: str = "") -> Iterator[Examples]:
    """A dev or test file in one piece; or with no role new data, from a path or from memory, in chunks."""
    if not isinstance(origin, Path):
        if not (isinstance(origin, Mapping) or hasattr(origin, "columns")):
            yield source_by_schema("X", np.asarray(origin), None, settings, schema)
            return
    else:
        _require_existing(origin, "the data")
        if _is_idx_folder(origin):
            pair = idx.read_pair(origin, test=True) or idx.read_pair(origin, test=False)
            assert pair
            yield source_by_schema(str(origin), *pair, settings, schema)
            return
        if idx.is_idx(origin):
            yield source_by_schema(str(origin), idx.read_idx(origin), None, settings, schema)
            return
        if origin.is_dir() or origin.suffix.lower() in image_folders.SUFFIXES:
            yield from image_folders.read_images_by_schema(origin, schema, streamed=not role)
            return
        if origin.suffix.lower() in array_files.SUFFIXES:
            yield array_files.read_array_file_by_schema(origin, settings, schema, role)
            return
    yield from _read_table_by_schema(origin, settings, schema, streamed=not role)


def _read_table_by_schema(origin: Any, settings: DataConfig, schema: Schema, streamed: bool) -> Iterator[Examples]:
    from regtool.data.read.tables import training_table as tables

    if not schema.columns:
        raise InputError("The model was trained on images, but this is a table.\nGive a folder or an array of images.")
    if isinstance(origin, Path):
        cells = tables.open_by_schema(origin, settings, schema)
    else:
        from regtool.data.read.tables.typed import Columnar

        cells = Columnar(origin)
    for source in tables.read_table_by_schema(cells, settings, schema, streamed):
        yield columns_as_pixels(source, settings, schema) if schema.image_shape else source


def _read_training_data(settings: DataConfig) -> Reading:
    if settings.generate:
        reading = first_source(settings.generate.kind, *generate(settings.generate, settings.split_seed), settings, "y")
        return replace(reading, notices=())
    path = settings.path
    assert path
    _require_existing(path, "data.path")
    if _is_idx_folder(path):
        train, test = idx.read_pair(path, test=False), idx.read_pair(path, test=True)
        if train is None:
            raise InputError(f"{path} has only test files.\nAdd train-images-idx3-ubyte and train-labels-idx1-ubyte.")
        reading = first_source(str(path), *train, settings, "label")
        return replace(reading, test=test and source_by_schema(f"{path} (test)", *test, settings, reading.schema))
    if path.is_dir():
        return image_folders.read_image_folder(path, settings)
    if idx.is_idx(path) or path.suffix.lower() in image_folders.SUFFIXES:
        raise InputError(f"{path} is only a part of a data set.\nSet data.path to the folder that holds all of it.")
    if path.suffix.lower() in array_files.SUFFIXES:
        return array_files.read_array_file(path, settings)
    from regtool.data.read.tables.training_table import read_table

    return read_table(path, settings)


def _is_idx_folder(path: Path) -> bool:
    return path.is_dir() and any(map(idx.is_idx, path.iterdir()))


def _require_existing(path: Path, key: str) -> None:
    if not path.exists():
        match = path.parent.is_dir() and nearest(path.name, (entry.name for entry in path.parent.iterdir()))
        fix = (
            f"Did you mean {match}?"
            if match
            else "Check its spelling; in a config, paths start from the config's folder."
        )
        raise InputError(f"{path} does not exist ({key}).\n{fix}")


def _with_targets(source: Examples, target: str, notices: list[str]) -> Examples:
    if source.target is None or (lacking := gaps(source.target)).all():
        raise InputError(
            f"{source.name} has no values of the target, {target}, so it cannot be trained or scored on.\n"
            "For rows without a target, use regtool predict."
        )
    if not lacking.any():
        return source
    notices.append(f"{Path(source.name).name}: left out {counted(int(lacking.sum()), 'row')} without a target.")
    return source.take(np.flatnonzero(~lacking))


def _digest(sources: Mapping[str, Examples]) -> str:
    digest = hashlib.sha256()
    for role, source in sources.items():
        inputs = source.inputs
        columns: list[Column | None] = [inputs.pixels] if isinstance(inputs, Images) else list(inputs.values())
        digest.update(role.encode())
        for column in (*columns, source.target, source.groups, source.order):
            if isinstance(column, TextColumn):
                digest.update("\0".join(column.levels).encode(errors="replace"))
                column = column.codes
            if column is not None:
                digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()
