"""What the engine asks of a layer.

A `Layer` says what it holds. Its `Pass` computes with that, for batches of one size, on buffers that are made once.
Between layers flows A, (K, units + 1, batch). Its last row is ones, which turn a bias into one more weight.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.shards import Shard

Shape = tuple[int, ...]  # of one example: (units,), or among the convolutions (height, channels, width)
Init = Literal["he", "xavier", "small"]
Masks = Sequence[Array | None]  # of a step, for each place that can drop units
Call = Callable[[], object]

_SMALL = 0.01


class Slot(NamedTuple):
    """One of a layer's arrays in θ. Only weights are penalized; state gets no gradient, and its layer moves it."""

    name: str
    shape: tuple[int, int]  # of weights: (in, out)
    role: Literal["weights", "biases", "state"]


class Band(NamedTuple):
    """Some rows of a convolution's output, with the calls that make them and those that take their gradient down."""

    rows: slice
    Z: Array  # (K, rows, channels, width · batch)
    dZ: Array
    forward: list[Call]
    backward: list[Call]


class Pass:
    output: Array
    gradient: Array | None = None  # ∂J/∂output, which the pass above fills; None if nothing below learns
    choices: Sequence[Array] = ()  # that the last forward pass made; where one changes, J has a kink
    bands: Sequence[Band] = ()  # that a convolution leaves to the pooling above it, in place of a whole output

    def forward(self, masks: Masks) -> None:
        """Fills `output` from that of the pass below."""

    def backward(self) -> None:
        """Fills its part of ∂J/∂θ, and the `gradient` of the pass below."""


class ListedPass(Pass):
    """Its work is two lists of calls, whose views are made once."""

    def __init__(self) -> None:
        self._forward: list[Call] = []
        self._backward: list[Call] = []

    def forward(self, masks: Masks) -> None:
        for call in self._forward:
            call()

    def backward(self) -> None:
        for call in self._backward:
            call()


class InputPass(Pass):
    """Its `output` is another array for each batch."""


@dataclass(frozen=True)
class Binding:
    """What a layer's pass works on."""

    below: Pass
    theta: Array  # the layer's own part: (K, its slots one after another)
    d_theta: Array | None  # None when predicting
    shard: Shard
    keep_probs: Sequence[tuple[float, ...]]  # of each net; none when predicting
    above: Layer | None

    @property
    def batch(self) -> int:
        return self.shard.size

    def buffers(self, units: int) -> tuple[Array, Array | None]:
        """For a pass's output and gradient. The last layer's are one, without ones: the loss works in place."""
        is_last = self.above is None
        output = zeros((len(self.theta), units + (not is_last), self.batch), self.theta.dtype)
        output[:, units:] = 1
        return output, None if self.d_theta is None else output if is_last else zeros(output.shape, output.dtype)


class Layer:
    slots: tuple[Slot, ...] = ()
    is_activation = False
    is_rectifier = False  # so its units can die
    pools = False
    drops = False  # whether it takes the next of the `keep_probs` and masks

    def __init__(self, inputs: Shape) -> None:
        self.inputs = self.outputs = inputs

    @property
    def width(self) -> int:
        return math.prod(self.outputs)

    @property
    def channels(self) -> int:
        """Of a picture. Otherwise each unit is one."""
        return self.outputs[1] if len(self.outputs) == 3 else self.width

    @property
    def size(self) -> int:
        return sum(math.prod(slot.shape) for slot in self.slots)

    def views(self, theta: Array) -> list[Array]:
        """Of the layer's own part of θ: (K, *shape) for each slot."""
        parts = np.split(theta, np.cumsum([math.prod(slot.shape) for slot in self.slots[:-1]], dtype=int), axis=1)
        return [part.reshape(len(theta), *slot.shape) for part, slot in zip(parts, self.slots, strict=True)]

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        """Sets one net's slots, which are 0 so far."""

    def bind(self, at: Binding) -> Pass | None:
        """None where the layer has nothing to compute."""
        raise NotImplementedError


def by_channel(A: Array, shape: Shape) -> Array:
    """A view without the ones: (K, height, channels, width · batch), or for a flat layer (K, 1, units, batch)."""
    return A[:, :-1].reshape(len(A), *(shape[:2] if len(shape) == 3 else (1, *shape)), -1)


def start_weights(W: Array, init: Init, random: np.random.Generator) -> None:
    """W ~ N(0, σ²) with σ² = 2/n_in (He), 1/n_in (Xavier) or 0.01² (small)."""
    sigma = {"he": math.sqrt(2 / len(W)), "xavier": math.sqrt(1 / len(W)), "small": _SMALL}[init]
    W[:] = random.standard_normal(W.shape, np.float32) * sigma
