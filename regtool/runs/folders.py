"""Numbered folders, of which two commands never get the same."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from regtool.exceptions import InputError
from regtool.files import make_folder, writing


class InUse(InputError):
    pass


def slug(text: str) -> str:
    """Safe as a file's name on any system, and as a word in a shell."""
    return re.sub(r"[^\w.=]+", "-", text)[:50].strip("-.") or "run"


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def numbered(parent: Path, name: str) -> list[tuple[int, Path]]:
    found = (re.fullmatch(rf"{re.escape(slug(name))}-(\d+)", path.name) for path in parent.glob("*"))
    return sorted((int(match[1]), parent / match[0]) for match in found if match)


def new_folder(parent: Path, name: str, fill: Callable[[Path], None]) -> Path:
    """Filled under a hidden name and then renamed, so it never exists half made."""
    draft = parent / f".new-{os.urandom(8).hex()}"
    make_folder(draft)
    try:
        fill(draft)
        with writing(parent):
            for number in count(max((taken for taken, _ in numbered(parent, name)), default=0) + 1):
                path = parent / f"{slug(name)}-{number:03}"
                try:
                    return draft.rename(path)
                except OSError:
                    if not path.exists():  # else another command was quicker
                        raise
        raise AssertionError("count() never ends")
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its process ends, however that happens."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", blocking=False)
    with writing(folder):
        try:
            lock.acquire()
        except Timeout:
            raise InUse(f"{folder} is in use by another regtool command.\nWait for it to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()
