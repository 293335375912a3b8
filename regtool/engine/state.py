"""Where training stands between two epochs. A state never changes, so it can be saved at any moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from regtool.array_types import Array

Progress = Literal["training", "completed", "diverged"]
_STATUSES: tuple[Progress, ...] = ("training", "completed", "diverged")

SCORES = ("train_loss", "train_error", "dev_loss", "dev_error", "penalty")


def history_columns(layers: int) -> list[str]:
    norms = [f"{what}_norm_{layer}" for what in ("weight", "gradient") for layer in range(1, layers + 1)]
    return [*SCORES, *norms]


@dataclass(frozen=True)
class ModelState:
    """One model's course so far."""

    log: Array  # (all epochs, columns). Later states write on below `epochs`, which spares a copy each epoch
    weights: Array  # (ensemble, parameters), of `best_epoch`: what is delivered
    starting_loss: float
    status: Progress = "training"
    epochs: int = 0
    best_epoch: int = 0
    contenders: Mapping[int, Array] = field(default_factory=dict)  # what the judge kept of the best few epochs
    dropout_losses: tuple[tuple[int, float], ...] = ()  # after some of the epochs, each with its number

    @property
    def history(self) -> Array:
        return self.log[: self.epochs]


@dataclass(frozen=True)
class StackState:
    models: tuple[ModelState, ...]
    theta: Array  # (nets still training, parameters)
    moments: Array  # (moments, nets still training, parameters)

    @property
    def active(self) -> list[int]:
        return [number for number, model in enumerate(self.models) if model.status == "training"]

    @property
    def epoch(self) -> int:
        return max(model.epochs for model in self.models)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {
            "theta": self.theta,
            "moments": self.moments,
            "counts": np.array([(_STATUSES.index(model.status), model.best_epoch) for model in self.models]),
            "starting_losses": np.array([model.starting_loss for model in self.models]),
        }
        for number, model in enumerate(self.models):
            arrays[f"history_{number}"] = model.history
            arrays[f"weights_{number}"] = model.weights
            arrays[f"contender_epochs_{number}"] = np.array(list(model.contenders), int)
            arrays[f"contenders_{number}"] = np.array(list(model.contenders.values()))
            arrays[f"dropout_losses_{number}"] = np.array(model.dropout_losses)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], epochs: int) -> StackState:
        models = []
        for number, (status, best_epoch) in enumerate(arrays["counts"].tolist()):
            history = arrays[f"history_{number}"]
            contenders = arrays[f"contender_epochs_{number}"].tolist(), arrays[f"contenders_{number}"]
            models.append(
                ModelState(
                    log=np.pad(history, ((0, epochs - len(history)), (0, 0))),
                    weights=arrays[f"weights_{number}"],
                    starting_loss=float(arrays["starting_losses"][number]),
                    status=_STATUSES[status],
                    epochs=len(history),
                    best_epoch=best_epoch,
                    contenders=dict(zip(*contenders, strict=True)),
                    dropout_losses=tuple((int(at), loss) for at, loss in arrays.get(f"dropout_losses_{number}", ())),
                )
            )
        return cls(tuple(models), arrays["theta"], arrays["moments"])
