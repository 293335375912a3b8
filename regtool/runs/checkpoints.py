"""Training states on disk, saved by the clock."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from regtool import feedback
from regtool.config import Config
from regtool.engine.state import StackState
from regtool.exceptions import InputError
from regtool.files import make_folder, read_npz, write_npz
from regtool.runs.folders import fingerprint

CHECKPOINTS = "checkpoints"

_LEAST_SECONDS = 1.0
_SHARE_OF_TIME = 0.01


def checkpoint_path(folder: Path, configs: Sequence[Config], fold: int) -> Path:
    return folder / CHECKPOINTS / f"{fingerprint(fold, *(config.fingerprint for config in configs))}.npz"


def discard_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)


class Checkpoint:
    def __init__(self, path: Path | None) -> None:
        """With no path, as on a cluster's worker, nothing is saved."""
        self._path = path
        self._latest: StackState | None = None
        self._due = time.monotonic() + _LEAST_SECONDS

    def restore(self, fresh: StackState) -> StackState:
        if not (self._path and self._path.exists()):
            return fresh
        try:
            state = StackState.from_arrays(read_npz(self._path), epochs=len(fresh.models[0].log))
            if state.theta.shape[1:] != fresh.theta.shape[1:] or len(state.models) != len(fresh.models):
                raise ValueError
        except InputError, KeyError, IndexError, ValueError:
            feedback.say(f"{self._path} is damaged, so training starts over; the result is the same.")
            return fresh
        return state

    def note(self, state: StackState) -> None:
        """Saves the state if that is due, and else keeps it for `save`."""
        self._latest = state
        if (started := time.monotonic()) >= self._due:
            self.save()
            self._due = time.monotonic() + max(_LEAST_SECONDS, (time.monotonic() - started) / _SHARE_OF_TIME)

    def save(self) -> None:
        if self._path and self._latest:
            make_folder(self._path.parent)
            write_npz(self._path, self._latest.to_arrays())
