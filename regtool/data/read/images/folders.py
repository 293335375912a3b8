"""Folders of class folders, with or without train/, dev/ and test/ above them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from regtool.config import DataConfig
from regtool.data.examples import Column, Examples, Images, ImageShape, Reading, Schema, TextColumn
from regtool.data.prepare.splits import split_named
from regtool.data.spelling import tidy
from regtool.errors import InputError, counted, listing

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm")

_STREAMED = 4096


def read_image_folder(folder: Path, settings: DataConfig) -> Reading:
    from regtool.data.read.images.decoding import decode_all, usual_size

    if settings.group_by is not None or settings.order_by is not None or settings.task == "regression":
        raise InputError(f"{folder} holds classes of images.\nRemove data.group_by, order_by and task.")
    roots = _split_folders(folder)
    listed = {split: _Listing(root) for split, root in roots.items()}
    main = listed["train"]
    main.require_classes()
    given = settings.image_size
    height, width = usual_size(main.paths) if given == "auto" else (given, given) if isinstance(given, int) else given
    pixels = decode_all(main.paths, height, width, {"auto": None, "grey": 1, "color": 3}[settings.image_color])
    shape: ImageShape = (height, width, pixels.shape[3])
    colour = "grey" if shape[2] == 1 else "in colour"
    notices = [f"{folder.name}: images at {height}×{width} (data.image_size), {colour} (data.image_color)."]
    if skipped := [name for found in listed.values() for name in found.skipped]:
        notices.append(f"Left out, as no images that regtool reads: {listing(skipped, 3)}.")
    own = {}
    for split in ("dev", "test"):
        if split in listed and not settings.dev_path and not getattr(settings, f"{split}_path"):
            if listed[split].loose == listed[split].paths:
                notices.append(f"{roots[split].name}/ has no class folders, so it is left out.")
                continue
            listed[split].require_classes()
            own[split] = listed[split].source(0, decode_all(listed[split].paths, *shape))
    schema = Schema("classification", "class", id_column="file", image_shape=shape)
    return Reading(schema, main.source(0, pixels), own.get("dev"), own.get("test"), tuple(notices))


def read_images_by_schema(path: Path, schema: Schema, streamed: bool) -> Iterator[Examples]:
    """A folder or a single image. Only training needs class folders."""
    from regtool.data.read.images.decoding import decode_all

    if not schema.image_shape:
        raise InputError(f"{path} holds images, but the model was trained on a table.\nGive a table.")
    found = _Listing(path)
    if not streamed:
        found.require_classes()
    at_once = _STREAMED if streamed else len(found.paths)
    for start in range(0, len(found.paths), at_once):
        yield found.source(start, decode_all(found.paths[start : start + at_once], *schema.image_shape))


def _split_folders(folder: Path) -> dict[str, Path]:
    inside = (entry for entry in sorted(folder.iterdir()) if entry.is_dir() and _visible(entry.name))
    found = {split: entry for entry in inside if (split := split_named(entry.name))}
    # A class may be called "train" too, but then it holds images and no folders.
    has_splits = "train" in found and any(entry.is_dir() and _visible(entry.name) for entry in found["train"].iterdir())
    return found if has_splits else {"train": folder}


def _visible(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


class _Listing:
    """The images below a folder, in an order that does not depend on the file system."""

    def __init__(self, root: Path) -> None:
        self._root = root if root.is_dir() else root.parent
        files = list(self._walk(root)) if root.is_dir() else [root]
        self.paths = [path for path in files if path.suffix.lower() in SUFFIXES]
        self.skipped = [path.name for path in files if path.suffix.lower() not in SUFFIXES]
        self._names = [path.relative_to(self._root).as_posix() for path in self.paths]
        self.loose = [path for path, name in zip(self.paths, self._names, strict=True) if "/" not in name]
        if not self.paths:
            held = (
                f" It has {listing(self.skipped, 4)}; to train on one of these, name the file." if self.skipped else ""
            )
            raise InputError(
                f"{root} has no images or IDX files.\nPut each class's images in a folder of its own.{held}"
            )

    @staticmethod
    def _walk(root: Path) -> Iterator[Path]:
        seen = set()
        for parent, folders, files in os.walk(root, followlinks=True):
            real = Path(parent).resolve()
            folders[:] = [] if real in seen else sorted(filter(_visible, folders))
            if real not in seen:  # links may form a loop
                yield from (Path(parent, name) for name in sorted(filter(_visible, files)))
            seen.add(real)

    def require_classes(self) -> None:
        if self.loose:
            raise InputError(
                f"{self._root} has {counted(len(self.loose), 'image')} outside any class folder, such as "
                f"{self.loose[0].name}.\nPut each class's images in a folder of its own, named for the class."
            )

    def source(self, start: int, pixels: np.ndarray) -> Examples:
        names: Sequence[str] = self._names[start : start + len(pixels)]
        labels: Column = TextColumn.of([tidy(name.partition("/")[0]) if "/" in name else None for name in names])
        rows = np.arange(start, start + len(pixels))
        return Examples(str(self._root), Images(pixels), labels, rows, ids=TextColumn.of(names))
