"""Folders of images: in class folders or beside a table of labels, with or without train, dev and test."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.columns import TextColumn, gaps
from regtool.data.examples import Examples, Images, RawData
from regtool.data.read.images.decoding import decode, decode_for_training
from regtool.data.read.images.finding import files_below, is_image, subfolders
from regtool.data.schema import ColumnType, Schema
from regtool.data.spelling import split_named, tidy
from regtool.exceptions import InputError, counted, listing
from regtool.feedback import Notice
from regtool.files import is_visible

_STREAMED = 4096
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def read_image_folder(folder: Path, settings: DataConfig) -> RawData:
    top = _unwrapped(folder)
    listed = {split: _ImageList(root) for split, root in _split_folders(top).items()}
    raw = _read_train(top, listed["train"], settings)
    notices, held_out = list(raw.notices), {}
    for split in ("dev", "test"):
        if split in listed and not settings.dev_path and not getattr(settings, f"{split}_path"):
            if examples := _read_held_out(top, split, listed[split], raw, settings):
                held_out[split] = examples
            else:
                notices.append(Notice(f"{listed[split].root.name}/ has no labels, so it is left out.", is_warning=True))
    if skipped := [name for own in listed.values() for name in own.skipped if not name.lower().endswith(_TABLES)]:
        notices.append(Notice(f"Left out, as no images that regtool reads: {listing(skipped, 3)}.", is_warning=True))
    return replace(raw, dev=held_out.get("dev"), test=held_out.get("test"), notices=tuple(notices))


def read_images_by_schema(path: Path, schema: Schema, streamed: bool) -> Iterator[Examples]:
    """A folder or a single image. Only what is not streamed needs class folders."""
    if not schema.image_shape:
        raise InputError(f"{path} holds images, but the model was trained on a table.\nGive a table.")
    found = _ImageList(path)
    if not streamed:
        found.require_classes()
    at_once = _STREAMED if streamed else len(found.paths)
    for start in range(0, len(found.paths), at_once):
        examples = found.examples(start, decode(found.paths[start : start + at_once], schema))
        yield examples if schema.task == "classification" else replace(examples, target=None)


def _read_train(top: Path, images: _ImageList, settings: DataConfig) -> RawData:
    if not images.has_classes or settings.target is not None:
        for table in _label_tables(top, "train", images.root):
            from regtool.data.read.images.listed import read_label_table

            if raw := read_label_table(table, settings, images.root):
                return raw
    if settings.group_by is not None or settings.order_by is not None or settings.task == "regression":
        raise InputError(f"{top} holds classes of images.\nRemove data.group_by, order_by and task.")
    images.require_classes()
    bare = Schema("classification", "class", ColumnType("category"), id_column="file")
    pixels, schema = decode_for_training(images.paths, settings, bare)
    return RawData(schema, images.examples(0, pixels))


def _read_held_out(top: Path, split: str, images: _ImageList, raw: RawData, settings: DataConfig) -> Examples | None:
    """None where the pictures have no labels, as a contest's test set has not."""
    classes = raw.main.target.levels if isinstance(raw.main.target, TextColumn) else ()
    if images.has_classes or set(images.labels.levels) & set(classes):
        images.require_classes()
        return images.examples(0, decode(images.paths, raw.schema))
    for table in _label_tables(top, split, images.root):
        from regtool.data.read.images.listed import read_listed_by_schema

        examples = read_listed_by_schema(table, settings, raw.schema, images.root)
        if examples.target is not None and not gaps(examples.target).all():
            return examples
    return None


def _unwrapped(folder: Path) -> Path:
    """Unpacking an archive often leaves a folder that holds only another."""
    while len(inner := subfolders(folder)) == 1 and subfolders(inner[0]) and not inner[0].is_symlink():
        if any(is_image(entry.name) or entry.suffix.lower() in _TABLES for entry in folder.iterdir()):
            break
        folder = inner[0]
    return folder


def _split_in(name: str) -> str | None:
    """Also within a longer name, such as seg_train or test2017."""
    return split_named(name) or next(filter(None, map(split_named, re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name))), None)


def _split_folders(folder: Path) -> dict[str, Path]:
    inside = [own for own in subfolders(folder) if any(is_image(path.name) for path in files_below(own))]
    found: dict[str, Path] = {}
    for own in sorted(inside, key=lambda own: split_named(own.name) is None):
        if split := _split_in(own.name):
            found.setdefault(split, own)
    # A class may be called train too, but then it holds no folders and stands among other classes.
    if "train" in found and (subfolders(found["train"]) or (len(found) > 1 and 2 * len(found) >= len(inside))):
        return found
    return {"train": folder}


def _label_tables(top: Path, split: str, root: Path) -> list[Path]:
    """Those in the split's folder or named for the split; for train, also those named for none."""
    entries = dict.fromkeys(entry for folder in (top, root) for entry in sorted(folder.iterdir()))
    tables = [entry for entry in entries if entry.suffix.lower() in _TABLES and is_visible(entry.name)]
    own = [table for table in tables if _split_in(table.stem) == split or table.parent != top]
    others = [table for table in tables if not _split_in(table.stem) and "submission" not in table.stem.lower()]
    return own or (others if split == "train" else [])


class _ImageList:
    """The images below a folder, each labelled by the class folder that it lies in."""

    def __init__(self, root: Path) -> None:
        self.root = root if root.is_dir() else root.parent
        files = list(files_below(root)) if root.is_dir() else [root]
        self.paths = [path for path in files if is_image(path.name)]
        self.skipped = [path.name for path in files if not is_image(path.name)]
        if not self.paths:
            held = f" It has {listing(self.skipped, 4)}; to train on one of these, name the file." if files else ""
            raise InputError(
                f"{root} has no images or IDX files.\nPut each class's images in a folder of its own.{held}"
            )
        self._names = [path.relative_to(self.root).as_posix() for path in self.paths]
        depth = len(_unwrapped(root).parts) if root.is_dir() else len(root.parts)
        self.labels = TextColumn.of(
            [tidy(path.parts[depth]) if path.parts[depth + 1 :] else None for path in self.paths]
        )

    @property
    def has_classes(self) -> bool:
        return len(self.labels.levels) > 1

    def require_classes(self) -> None:
        if (loose := gaps(self.labels)).any():
            raise InputError(
                f"{self.root} has {counted(int(loose.sum()), 'image')} outside any class folder, such as "
                f"{self.paths[loose.argmax()].name}.\nPut each class's images in a folder of its own, named for the "
                "class; or add a table with a column of file names and a column called label."
            )

    def examples(self, start: int, pixels: Array) -> Examples:
        rows = slice(start, start + len(pixels))
        positions = np.arange(rows.start, rows.stop)
        return Examples(str(self.root), Images(pixels), self.labels[rows], positions, TextColumn.of(self._names[rows]))
