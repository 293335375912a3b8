"""What the engine is told: a plan that a stack shares, and knobs that differ along it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Protocol

from regtool.engine.arrays import Array

Activation = Literal["relu", "tanh", "sigmoid"]
Loss = Literal["binary", "multiclass", "regression"]


class Inputs(Protocol):
    """Examples that are encoded only when a batch needs them."""

    def __len__(self) -> int: ...

    def fill(self, rows: Array, out: Array) -> None:
        """Writes these rows, ready for the first layer, into `out`: (len(rows), width)."""


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    targets: Array  # (m,) class numbers, or scaled values


@dataclass(frozen=True)
class Architecture:
    sizes: tuple[int, ...]  # inputs, hidden layers, outputs
    activation: Activation
    loss: Loss
    ensemble: int = 1  # nets whose outputs are averaged into one model

    @property
    def parameters(self) -> int:
        return sum((n_in + 1) * n_out for n_in, n_out in pairwise(self.sizes))


@dataclass(frozen=True)
class Augmentation:
    image_shape: tuple[int, int, int] | None = None
    flip: bool = False
    translate: float = 0
    rotate: float = 0
    zoom: float = 0
    crop: float = 1
    distort: float = 0
    noise: float = 0


@dataclass(frozen=True)
class Plan:
    """Models with equal plans, on the same rows, train as one stack."""

    architecture: Architecture
    epochs: int
    batch_size: int
    init: Literal["he", "xavier", "small"] = "he"
    optimizer: Literal["sgd", "momentum", "rmsprop", "adam"] = "adam"
    beta1: float = 0.9
    beta2: float = 0.999
    schedule: Literal["constant", "cosine"] = "constant"
    clip_norm: float | None = None
    label_smoothing: float = 0
    class_weights: tuple[float, ...] | None = None
    balanced_error: bool = False
    augmentation: Augmentation | None = None
    dtype: str = "float32"


@dataclass(frozen=True)
class Knobs:
    keep_probs: tuple[float, ...]  # the input's, then each hidden layer's
    seed: int = 0
    learning_rate: float = 1e-3
    lambd: float = 0
    l1: float = 0
    weight_decay: float = 0
    max_norm: float | None = None
    patience: int | None = None
    member: int = 0  # place in its ensemble
