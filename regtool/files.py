"""Reading and writing files safely: text encodings, array archives and writes by rename."""

import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from regtool.array_types import Array, Arrays
from regtool.exceptions import CannotWrite, InputError
from regtool.lazy_imports import import_lightly
from regtool.limits import require_memory


class Decoded(NamedTuple):
    text: str
    encoding: str


def decoded(raw: bytes) -> Decoded:
    import_lightly("bs4")
    from bs4 import UnicodeDammit

    found = UnicodeDammit(raw or b" ", user_encodings=["utf-8", "windows-1252"])  # it takes no text for a failure
    return Decoded(found.unicode_markup or "", found.original_encoding or "utf-8")


def is_visible(name: str) -> bool:
    """False for what systems and programs leave in a folder or an archive."""
    return bool(name) and not name.startswith(".") and name not in ("__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")


@contextmanager
def reading(path: Path, kind: str, *faults: type[Exception]) -> Iterator[None]:
    """Turns what a library raises about a bad file into a message that names the file."""
    faults += (OSError, EOFError, zlib.error, zipfile.BadZipFile)
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.\nCheck the spelling and the folder.") from None
    except faults as fault:
        cause = getattr(fault, "strerror", None) or fault
        raise InputError(
            f"{path} cannot be read as {kind}: {cause}.\nCheck that it is the right file, whole and readable."
        ) from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as fault:
        raise CannotWrite(
            f"Cannot write {path}: {fault.strerror or fault}.\n"
            "Make room, or choose a place that you can write to. What was saved before is intact."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    with writing(path):
        try:
            with draft.open("xb") as stream:
                yield stream
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def first_unused(paths: Iterable[Path]) -> Iterator[Path]:
    """Claims it as an empty file, so that no other command gets it too. A failure gives it back."""
    for path in paths:
        with writing(path), suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def make_folder(path: Path) -> None:
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode(errors="replace"))


def write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def read_npz(path: Path) -> Arrays:
    """Never unpickles, and weighs what each array claims before making room for it."""
    with reading(path, "an npz archive", ValueError, RuntimeError), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        require_memory(sum(member.file_size for member in members), str(path), "Use a smaller file.")
        return {member.filename.removesuffix(".npy"): _read_array(archive, member) for member in members}


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    npy = np.lib.format
    with archive.open(member) as stream:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream)[0] == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise ValueError(f"{member.filename} holds pickled objects; save it as numbers, or with astype(str)")
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
            raise ValueError(f"{member.filename} claims the shape {shape}, more than it holds")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
