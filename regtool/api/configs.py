"""From what a caller names (a file, a run, a dict, arrays, or nothing) to a config."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from regtool import feedback
from regtool.config import Config, load_config, parse_config
from regtool.config.changes import Changes
from regtool.defaults import RUNS
from regtool.errors import InputError
from regtool.files import make_folder, write_npz
from regtool.runs.run import CONFIG, RunFolder, runs_in
from regtool.shell import short_path

Location = str | os.PathLike[str]
Settings = Location | Mapping[str, Any] | None


def find_config(given: Settings, changes: Changes | None, out: Location = RUNS, X: Any = None, y: Any = None) -> Config:
    changes = dict(changes or {})
    if X is not None or y is not None:
        changes |= _saved(X, y, Path(out) / "data")
        given = {"name": "arrays", **(given or {})} if given is None or isinstance(given, Mapping) else given
    if isinstance(given, Mapping):
        return parse_config(given, changes)
    path = _default_config(Path(out)) if given is None else Path(given)
    return load_config(RunFolder.open(path).path / CONFIG if path.is_dir() else path, changes)


def _default_config(out: Path) -> Path:
    if Path(CONFIG).is_file():
        feedback.say(f"Using {CONFIG}.")
        return Path(CONFIG)
    if runs := runs_in(out) or runs_in(RUNS):
        feedback.say(f"Using the newest run, {short_path(runs[-1].path)}.")
        return runs[-1].path
    raise InputError(
        f"There is no {CONFIG} here, and no run in {out}.\n"
        "Name a config, or write one with: regtool init DATA --target COLUMN"
    )


def _saved(X: Any, y: Any, folder: Path) -> dict[str, Any]:
    """Data in memory is saved beside the runs, so that they can be repeated, probed and resumed like any other."""
    if X is None or y is None:
        raise InputError("X and y go together.\nGive both, or name a file under data.path.")
    labels = np.asarray(y)
    labels = np.array([str(label) for label in labels.ravel()]) if labels.dtype.hasobject else labels
    make_folder(folder)
    draft, changes = (folder / f"new-{os.getpid()}", {"data.generate": None, "data.target": "y", "data.inputs": None})
    if isinstance(X, Mapping) or hasattr(X, "columns"):
        from regtool.data.read.tables.typed import write_parquet

        changes["data.target"], suffix = write_parquet(draft, X, labels), "parquet"
    else:
        try:
            inputs = np.asarray(X)
            write_npz(draft, {"X": inputs if inputs.dtype.kind in "biuf" else inputs.astype(float), "y": labels})
        except (TypeError, ValueError) as fault:
            raise InputError(
                f"X is no array of numbers: {fault}.\nFor text, give a DataFrame or a dict of columns."
            ) from None
        suffix = "npz"
    with draft.open("rb") as stream:
        name = hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    return changes | {"data.path": str(draft.replace(folder / f"{name}.{suffix}"))}
