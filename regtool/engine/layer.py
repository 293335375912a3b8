"""What the engine asks of a layer.

A `Layer` says what it holds. Its `Pass` computes with that, for batches of one size, on buffers that are made once.
Between layers flows A, (K, units + 1, batch). Its last row is ones, which turn a bias into one more weight.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros

Shape = tuple[int, ...]  # of one example
Init = Literal["he", "xavier", "small"]
Masks = Sequence[Array | None]  # of a step, for each place that can drop units


class Slot(NamedTuple):
    """One of a layer's arrays in θ. Only weights are penalized; state gets no gradient, and its layer moves it."""

    name: str
    shape: tuple[int, int]  # of weights: (in, out)
    role: Literal["weights", "biases", "state"]


class Pass:
    output: Array
    gradient: Array | None = None  # ∂J/∂output, which the pass above fills; None if nothing below learns

    def forward(self, masks: Masks) -> None:
        """Fills `output` from that of the pass below."""

    def backward(self) -> None:
        """Fills its part of ∂J/∂θ, and the `gradient` of the pass below."""


class InputPass(Pass):
    """Its `output` is another array for each batch."""


@dataclass(frozen=True)
class Binding:
    """What a layer's pass works on."""

    below: Pass
    theta: Array  # the layer's own part: (K, its slots one after another)
    d_theta: Array | None  # None when predicting
    batch: int
    keep_probs: Sequence[tuple[float, ...]]  # of each net; none when predicting
    is_last: bool

    def buffers(self, units: int) -> tuple[Array, Array | None]:
        """For a pass's output and gradient. The last layer's are one, without ones: the loss works in place."""
        output = zeros((len(self.theta), units + (not self.is_last), self.batch), self.theta.dtype)
        output[:, units:] = 1
        return output, None if self.d_theta is None else output if self.is_last else zeros(output.shape, output.dtype)


class Layer:
    slots: tuple[Slot, ...] = ()
    is_activation = False
    is_rectifier = False  # so it has a kink at 0, and units that can die
    drops = False  # whether it takes the next of the `keep_probs` and masks

    def __init__(self, inputs: Shape) -> None:
        self.inputs = self.outputs = inputs

    @property
    def width(self) -> int:
        return math.prod(self.outputs)

    @property
    def size(self) -> int:
        return sum(math.prod(slot.shape) for slot in self.slots)

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        """Sets one net's slots, which are 0 so far."""

    def bind(self, at: Binding) -> Pass | None:
        """None where the layer has nothing to compute."""
        raise NotImplementedError
