"""npz, mat and h5 files: opening them, and finding the keys of inputs and targets."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.examples import Examples, RawData
from regtool.data.read.arrays.examples import arrays_by_schema, training_arrays
from regtool.data.schema import Schema
from regtool.data.spelling import NameIndex
from regtool.exceptions import InputError, listing, missing_extra
from regtool.feedback import Notice
from regtool.files import read_npz, reading
from regtool.limits import require_memory

SUFFIXES = (".npz", ".mat", ".h5", ".hdf5")

_ROLES = {"test": r"test", "dev": r"(?<!e)val(?!ue)|dev"}
_INPUT_NAME = re.compile(r"(^|[\W_])x|x$|image|data|input|feature", re.I)
_TARGET_NAME = re.compile(r"(^|[\W_])y|y$|label|target", re.I)


def read_array_file(path: Path, settings: DataConfig) -> RawData:
    """The training arrays, and the file's dev and test arrays where they are named or plain to see."""
    with _opened(path) as arrays:
        keys = {"": _pair(arrays, path, "", settings.inputs, settings.target, need_target=True)}
        for role in _ROLES:
            inputs, target = getattr(settings, f"{role}_inputs"), getattr(settings, f"{role}_target")
            others = [key for key in arrays if _role(key) == role and key not in keys[""]]
            offered = settings.inputs is None and len(others) > 1 and not settings.dev_path
            if not getattr(settings, f"{role}_path") and (inputs or offered):
                keys[role] = _pair(arrays, path, role, inputs, target, need_target=True)
        loaded = {role: [_load(arrays, key, path) for key in pair if key] for role, pair in keys.items()}
    found = {
        f"{role}_{part}".lstrip("_"): str(key)
        for role, pair in keys.items()
        for part, key in zip(("inputs", "target"), pair, strict=True)
    }
    main = training_arrays(str(path), loaded[""][0], loaded[""][1], settings, found["target"])
    dev, test = (
        arrays_by_schema(f"{path} ({keys[role][0]})", loaded[role][0], loaded[role][1], settings, main.schema)
        if role in loaded
        else None
        for role in ("dev", "test")
    )
    told = f"{path.name}: {', '.join(f'{key} (data.{setting})' for setting, key in found.items())}."
    return replace(main, dev=dev, test=test, notices=(Notice(told), *main.notices), found_keys=found)


def read_array_file_by_schema(path: Path, settings: DataConfig, schema: Schema, role: str) -> Examples:
    """`role` is dev, test, or "" for new data, which may lack a target."""
    with _opened(path) as arrays:
        inputs, target = (getattr(settings, f"{role}_{part}", None) for part in ("inputs", "target"))
        own = role and any(_role(key) == role for key in arrays)
        if inputs is None and not own and settings.inputs in arrays:
            inputs, target = settings.inputs, settings.target if settings.target in arrays else None
        # A data set of its own, as dev, gives its test part, as a folder of IDX files does.
        if role == "dev" and inputs is None and not own and any(_role(key) == "test" for key in arrays):
            arrays = {key: array for key, array in arrays.items() if _role(key) == "test"}
        X, y = _pair(arrays, path, role, inputs, target, need_target=bool(role))
        return arrays_by_schema(
            str(path), _load(arrays, X, path), _load(arrays, y, path) if y else None, settings, schema
        )


def _role(key: str) -> str:
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, key, re.I)), "")


def _pair(
    arrays: Mapping[str, Any], path: Path, role: str, inputs: str | None, target: object, need_target: bool
) -> tuple[str, str | None]:
    """The keys of X and y: as given, else by their names and shapes."""
    prefix = f"data.{role}_" if role else "data."
    contents = listing((f"{key} {array.shape}" for key, array in arrays.items()), 12) or "no arrays"

    def choose(given: object, setting: str, candidates: list[str], name: re.Pattern[str]) -> str:
        named = [key for key in candidates if name.search(key)] or candidates
        key = NameIndex(arrays).match(str(given)) if given is not None else named[0] if len(named) == 1 else None
        if key is None:
            cause = f"has no array {given!r}" if given is not None else f"does not show which array is the {setting}"
            raise InputError(f"{path} {cause}.\nSet {prefix}{setting} to a key. It holds: {contents}.")
        return key

    own_role = _role(inputs) if inputs else role
    own = [key for key in arrays if _role(key) == own_role]
    own = own if any(len(arrays[key].shape) > 1 for key in own) else list(arrays)
    possible = [key for key in own if key != target and not _TARGET_NAME.fullmatch(key)]
    matrices = [key for key in possible if sum(side > 1 for side in arrays[key].shape) > 1]
    X = choose(inputs, "inputs", matrices or possible, _INPUT_NAME)
    ends = set(arrays[X].shape[:1] + arrays[X].shape[-1:])
    fitting = [key for key in own if key != X and ends & set(arrays[key].shape)]
    if target is None and not need_target and sum(bool(_TARGET_NAME.search(key)) for key in fitting) != 1:
        return X, None
    return X, choose(target, "target", fitting, _TARGET_NAME)


def _load(arrays: Mapping[str, Any], key: str, path: Path) -> Array:
    array = arrays[key]
    require_memory(2 * math.prod(array.shape) * array.dtype.itemsize, f"{key} in {path}", "Use fewer examples.")
    values = np.asarray(array.toarray() if hasattr(array, "toarray") else array[()])
    if values.dtype.hasobject and all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in values.flat):
        return np.array([cell.item() if cell.size else "" for cell in values.flat]).reshape(
            values.shape
        )  # MATLAB's cells
    return values


@contextmanager
def _opened(path: Path) -> Iterator[Mapping[str, Any]]:
    if path.suffix.lower() == ".npz":
        yield read_npz(path)
        return
    if path.suffix.lower() == ".mat" and not _is_hdf5_mat(path):
        yield _read_mat(path)
        return
    try:
        import h5py
    except ImportError:
        raise missing_extra(f"Reading {path.suffix} files", "arrays") from None
    with reading(path, "HDF5", KeyError, RuntimeError, ValueError), h5py.File(path) as file:
        items: dict[str, Any] = {}
        file.visititems(items.__setitem__)
        arrays = {key: item for key, item in items.items() if isinstance(item, h5py.Dataset) and item.shape}
        is_mat = path.suffix.lower() == ".mat"
        yield {key: _MatlabArray(item) for key, item in arrays.items() if key[0] != "#"} if is_mat else arrays


class _MatlabArray:
    """MATLAB's HDF5 files have the axes reversed, text as numbers, and cells as references."""

    def __init__(self, stored: Any) -> None:
        self._stored, self.shape, self.dtype = stored, stored.shape[::-1], stored.dtype

    def __getitem__(self, everything: tuple[()]) -> Array:
        values: Array = self._stored[everything].T
        if values.dtype.hasobject:
            return np.array([_MatlabArray(self._stored.file[cell])[()].item() for cell in values.flat])
        is_text = self._stored.attrs.get("MATLAB_class") == b"char"
        return np.array(["".join(map(chr, row)) for row in values.tolist()]) if is_text else values


def _is_hdf5_mat(path: Path) -> bool:
    """From version 7.3 on, a mat file is HDF5 behind a header of 512 bytes; Octave's have no such header."""
    with reading(path, "a MATLAB file"), path.open("rb") as stream:
        start = stream.read(516)
    return b"\x89HDF" in (start[:4], start[512:])


def _read_mat(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    with reading(path, "a MATLAB file", ValueError, TypeError, IndexError, matlab.MatReadError):
        return {key: array for key, array in matlab.loadmat(path).items() if not key.startswith("__")}
