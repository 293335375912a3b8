"""What the engine is told: the settings that a stack shares, and those that differ along it."""

import math
from dataclasses import dataclass, field
from typing import Literal, Protocol

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.augmentation import Augmentation
from regtool.engine.layer import Init
from regtool.engine.penalties import Penalties


class InputRows(Protocol):
    """Examples that are encoded only when a batch needs them."""

    def __len__(self) -> int: ...

    def fill(self, rows: Array, out: Array) -> None:
        """Writes these rows, ready for the first layer, into `out`: (len(rows), width)."""


class LabelledRows(Protocol):
    @property
    def inputs(self) -> InputRows: ...

    @property
    def targets(self) -> Array:
        """(m,) class numbers, or scaled values."""


class Judge(Protocol):
    def error(self, Z: Array, targets: Array) -> tuple[float, Array]:
        """Of one model's logits, (outputs, rows): the error that ranks epochs, and what to keep of each row."""


@dataclass(frozen=True)
class StackSettings:
    """Models that agree in these, on the same rows, train as one stack."""

    architecture: Architecture
    epochs: int
    batch_size: int
    init: Init = "he"
    init_scale: float = 1
    output_init_scale: float = 1
    optimizer: Literal["sgd", "momentum", "rmsprop", "adam", "muon"] = "adam"
    beta1: float = 0.9
    beta2: float = 0.999
    schedule: Literal["constant", "cosine"] = "constant"
    clip_norm: float | None = None
    label_smoothing: float = 0
    class_weights: tuple[float, ...] | None = None
    augmentation: Augmentation | None = None
    dtype: str = "float32"
    folds: int = 1  # whose curves are averaged

    def steps(self, m: int) -> int:
        """Of an epoch through m rows."""
        return math.ceil(m / self.batch_size)


@dataclass(frozen=True)
class ModelSettings:
    keep_probs: tuple[float, ...]  # the input's, then each hidden layer's
    seed: int = 0
    learning_rate: float = 1e-3
    penalties: Penalties = field(default_factory=Penalties)
    patience: int | None = None
    member: int = 0  # place among its model's nets; in a model, its first net's
