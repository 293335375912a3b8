"""Training states on disk, saved by the clock."""

import time
from pathlib import Path

from regtool import feedback
from regtool.engine.state import State
from regtool.errors import InputError
from regtool.files import make_folder, read_npz, write_npz

_LEAST_SECONDS = 1.0
_SHARE_OF_TIME = 0.01


class Checkpoint:
    def __init__(self, path: Path | None) -> None:
        """With no path, as on a cluster's worker, nothing is saved."""
        self._path = path
        self._due = time.monotonic() + _LEAST_SECONDS

    def restore(self, fresh: State) -> State:
        if not (self._path and self._path.exists()):
            return fresh
        try:
            state = State.from_arrays(read_npz(self._path), epochs=len(fresh.tracks[0].log))
            if state.theta.shape[1:] != fresh.theta.shape[1:] or len(state.tracks) != len(fresh.tracks):
                raise ValueError
        except (InputError, KeyError, IndexError, ValueError):
            feedback.say(f"{self._path} is damaged, so training starts over; the result is the same.")
            return fresh
        return state

    def save_if_due(self, state: State) -> None:
        if (started := time.monotonic()) >= self._due:
            self.save(state)
            self._due = time.monotonic() + max(_LEAST_SECONDS, (time.monotonic() - started) / _SHARE_OF_TIME)

    def save(self, state: State) -> None:
        if self._path:
            make_folder(self._path.parent)
            write_npz(self._path, state.to_arrays())
