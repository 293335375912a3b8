"""Folders of IDX files, the format of MNIST, gzipped or not."""

import gzip
import math
import re
import struct
from pathlib import Path

import numpy as np

from regtool.array_types import Array
from regtool.exceptions import InputError, listing
from regtool.files import reading
from regtool.limits import require_memory

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NAME = re.compile(r"[^.].*idx\d.ubyte(\.gz)?", re.I)
_READ_AT_ONCE = 2**20


def is_idx(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name)) and path.is_file()


def read_pair(folder: Path, test: bool) -> tuple[Array, Array] | None:
    """The folder's training or test images, with their labels."""
    files = {path.name.removesuffix(".gz"): path for path in sorted(folder.iterdir(), reverse=True) if is_idx(path)}
    own = [path for name, path in files.items() if bool(re.search("t10k|test", name, re.I)) == test]
    if not own:
        return None
    labels = [path for path in own if "label" in path.name.lower()]
    images = [path for path in own if path not in labels]
    if (len(images), len(labels)) != (1, 1):
        raise InputError(
            f"{folder} needs one file of images and one of labels for {'test' if test else 'train'}, but has "
            f"{listing(path.name for path in own)}.\n"
            "Name them like train-images-idx3-ubyte and train-labels-idx1-ubyte."
        )
    return read_idx(images[0]), read_idx(labels[0])


def read_idx(path: Path) -> Array:
    with reading(path, "an IDX file", struct.error, ValueError), path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        zero, code, axes = struct.unpack(">HBB", stream.read(4))
        if zero or code not in _TYPES or not 1 <= axes <= 4:
            raise ValueError("it does not start like one")
        shape, dtype = struct.unpack(f">{axes}I", stream.read(4 * axes)), np.dtype(_TYPES[code])
        size = math.prod(shape) * dtype.itemsize
        if size > path.stat().st_size * (1 if stream is raw else 1032):  # the most that gzip can shrink
            raise ValueError(f"it claims the shape {shape}, more than it holds")
        require_memory(size, str(path), "Use a file with fewer examples.")
        data = np.empty(size, np.uint8)
        for start in range(0, size, _READ_AT_ONCE):  # gzip would hold a second copy of a single read
            piece = data[start : start + _READ_AT_ONCE]
            if stream.readinto(piece.data) < len(piece):
                raise ValueError("it is cut off")
        if stream.read(1):
            raise ValueError(f"it holds more than the shape {shape} that it claims")
        return data.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)
