"""Where training stands between two epochs. A state never changes, so it can be saved at any moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from regtool.engine.arrays import Array

Status = Literal["training", "completed", "diverged"]
_STATUSES: tuple[Status, ...] = ("training", "completed", "diverged")

SCORES = ("train_loss", "train_error", "dev_loss", "dev_error", "penalty")


def history_columns(layers: int) -> list[str]:
    norms = [f"{what}_norm_{layer}" for what in ("weight", "gradient") for layer in range(1, layers + 1)]
    return [*SCORES, *norms]


@dataclass(frozen=True)
class Track:
    """One model's course so far."""

    log: Array  # (all epochs, columns). Later tracks write on below `epochs`, which spares a copy each epoch
    weights: Array  # (ensemble, parameters), of `best_epoch`: what is delivered
    starting_loss: float
    status: Status = "training"
    epochs: int = 0
    best_epoch: int = 0
    contenders: Mapping[int, Array] = field(default_factory=dict)  # dev predictions of the best few epochs

    @property
    def history(self) -> Array:
        return self.log[: self.epochs]


@dataclass(frozen=True)
class State:
    tracks: tuple[Track, ...]
    theta: Array  # (nets still training, parameters)
    moments: Array  # (moments, nets still training, parameters)

    @property
    def active(self) -> list[int]:
        return [model for model, track in enumerate(self.tracks) if track.status == "training"]

    @property
    def epoch(self) -> int:
        return max(track.epochs for track in self.tracks)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "theta": self.theta,
            "moments": self.moments,
            "counts": np.array([(_STATUSES.index(track.status), track.best_epoch) for track in self.tracks]),
            "starting_losses": np.array([track.starting_loss for track in self.tracks]),
        }
        for model, track in enumerate(self.tracks):
            arrays[f"history_{model}"] = track.history
            arrays[f"weights_{model}"] = track.weights
            arrays[f"contender_epochs_{model}"] = np.array(list(track.contenders), int)
            arrays[f"contenders_{model}"] = np.array(list(track.contenders.values()))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], epochs: int) -> "State":
        tracks = []
        for model, (status, best_epoch) in enumerate(arrays["counts"].tolist()):
            history = arrays[f"history_{model}"]
            contenders = arrays[f"contender_epochs_{model}"].tolist(), arrays[f"contenders_{model}"]
            tracks.append(
                Track(
                    log=np.pad(history, ((0, epochs - len(history)), (0, 0))),
                    weights=arrays[f"weights_{model}"],
                    starting_loss=float(arrays["starting_losses"][model]),
                    status=_STATUSES[status],
                    epochs=len(history),
                    best_epoch=best_epoch,
                    contenders=dict(zip(*contenders, strict=True)),
                )
            )
        return cls(tuple(tracks), arrays["theta"], arrays["moments"])
