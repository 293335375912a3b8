"""Finds image files: below a folder, or by the names that a table gives."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from regtool.data.columns import Table, as_text
from regtool.data.spelling import by_unique_key, loose_key
from regtool.exceptions import InputError
from regtool.files import is_visible

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm", ".pnm")

_SAMPLE = 200
_USUAL_FOLDER = re.compile(r"image|img|photo|pic", re.I)


def is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in sorted(folder.iterdir()) if is_visible(entry.name) and entry.is_dir()]


def files_below(root: Path) -> Iterator[Path]:
    """In an order that does not depend on the file system."""
    seen = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else sorted(filter(is_visible, folders))
        if real not in seen:  # links may form a loop
            yield from (Path(parent, name) for name in sorted(filter(is_visible, files)))
        seen.add(real)


def named_in_table(table: Path, columns: Table, folder: Path | None = None) -> tuple[str, list[Path]] | None:
    """The column that names a picture in each row, by path, name or bare stem, and those pictures.

    Without a `folder`, names are sought in those beside the table that are called like it or like images.
    """
    if folder is None:
        stem, beside = table.name.partition(".")[0].lower(), subfolders(table.parent)
        alike = [own for own in beside if own.name.lower().startswith(stem)]
        finder = _Finder(table.parent, alike or [own for own in beside if _USUAL_FOLDER.search(own.name)])
    else:
        finder = _Finder(table.parent, [folder])
    samples = {name: as_text(column[:_SAMPLE]).spelled() for name, column in columns.items()}
    for name, sample in sorted(samples.items(), key=lambda pair: not is_image(pair[1][0])):
        if 2 * len(set(filter(None, map(finder.find, sample)))) > len(sample):
            cells = as_text(columns[name]).spelled()
            return name, [finder.require(cell, f"{table}, row {row}") for row, cell in enumerate(cells, start=1)]
    return None


class _Finder:
    def __init__(self, base: Path, folders: Sequence[Path]) -> None:
        self._base, self._folders = base, folders
        paths = [str(path) for folder in folders for path in files_below(folder) if is_image(path.name)]
        self._by_stem = by_unique_key(paths, lambda path: loose_key(Path(path).stem))

    def find(self, cell: str) -> Path | None:
        given = PurePosixPath(cell.replace("\\", "/"))
        if is_image(cell) and (direct := next(filter(os.path.isfile, (own / given for own in self._roots)), None)):
            return direct
        found = self._by_stem.get(loose_key(given.stem if is_image(cell) else given.name))
        return Path(found) if found else None

    def require(self, cell: str, place: str) -> Path:
        if found := self.find(cell):
            return found
        raise InputError(
            f"{place}: no single picture is called {cell!r:.80}.\nAdd it, correct the name, or remove the row."
        )

    @property
    def _roots(self) -> tuple[Path, ...]:
        return self._base, *self._folders
