"""A table file's bytes or text, also where it is compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

from regtool.exceptions import InputError, listing
from regtool.files import decoded, is_visible, reading

_COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MEGABYTE = 2**20


class Content:
    def __init__(self, path: Path) -> None:
        self.path, outer = path, path.suffix.lower()
        self._member = _only_member(path) if outer == ".zip" else None
        self.suffix = PurePath(self._member or (path.stem if outer in _COMPRESSED else path.name)).suffix.lower()

    @contextmanager
    def bytes(self) -> Iterator[IO[bytes]]:
        with reading(self.path, "a table", UnicodeError, lzma.LZMAError, RuntimeError):
            if self._member:
                with zipfile.ZipFile(self.path) as archive, archive.open(self._member) as stream:
                    yield stream
            else:
                with _COMPRESSED.get(self.path.suffix.lower(), open)(self.path, "rb") as stream:
                    yield stream

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Line ends stay as they are."""
        with self.bytes() as raw, io.TextIOWrapper(raw, self.encoding, newline="") as stream:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream

    @cached_property
    def encoding(self) -> str:
        """Of the first part that is not plain ASCII, since the whole file would have to be held twice."""
        with self.bytes() as raw:
            while (part := raw.read(_MEGABYTE)) and part.isascii():
                pass
            while not part[-1:].isascii() and (more := raw.read(2)):  # never end inside a character
                part += more
        return decoded(part).encoding


def _only_member(path: Path) -> str:
    with reading(path, "a zip archive"), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if all(map(is_visible, name.split("/")))]
    if len(names) != 1:
        raise InputError(
            f"{path} holds {listing(names, 4) or 'nothing'}, not one table.\nUnpack it, and name the data."
        )
    return names[0]
