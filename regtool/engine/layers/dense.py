"""A fully connected layer.

    Z = Wᵀ·A + b        dW = A·dZᵀ        db = Σ dZ        dA = W·dZ

The biases follow the weights in θ, so they are the last row of one matrix Wb. Against A's row of ones, one product
then gives Z, and another both dW and db.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from regtool.array_types import Array
from regtool.engine.layer import (
    Binding,
    Call,
    Init,
    InputPass,
    Layer,
    ListedPass,
    Pass,
    Shape,
    Slot,
    start_weights,
)
from regtool.engine.layers.input_scale import InputScalePass

_SMALL_PRODUCT = 8_192


class Dense(Layer):
    def __init__(self, inputs: Shape, units: int) -> None:
        self.inputs, self.outputs = inputs, (units,)
        self.slots = (Slot("W", (math.prod(inputs), units), "weights"), Slot("b", (1, units), "biases"))

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        start_weights(arrays[0], init, random)

    def bind(self, at: Binding) -> Pass:
        return _DensePass(at, self.width)


class _DensePass(ListedPass):
    def __init__(self, at: Binding, units: int) -> None:
        super().__init__()
        Wb, below = at.theta.reshape(len(at.theta), -1, units), at.below  # (K, n_in + 1, units)
        dWb = None if at.d_theta is None else at.d_theta.reshape(Wb.shape)
        if isinstance(below, InputScalePass):
            Wb, below = below.scaled(Wb, dWb), below.below
        self.output, self.gradient = at.buffers(units)
        self._forward += _product(Wb.mT, below, self.output[:, :units])
        if dWb is not None and self.gradient is not None:
            dZ = self.gradient[:, :units]
            self._backward += _product(below, dZ.mT, dWb)
            if below.gradient is not None:
                self._backward += _product(Wb[:, :-1], dZ, below.gradient[:, :-1])


def _product(left: Array | Pass, right: Array | Pass, out: Array) -> list[Call]:
    """The calls that make out = left · right for each net. A pass stands for its output."""
    if isinstance(left, InputPass):
        return [lambda: np.matmul(left.output, right, out)]  # type: ignore[arg-type]
    if isinstance(right, InputPass):
        return [lambda: np.matmul(left, right.output, out)]  # type: ignore[arg-type]
    a, b = (side.output if isinstance(side, Pass) else side for side in (left, right))
    # `dot` starts sooner than `matmul`, and only it is fast for an outer product, as below a single unit.
    if out[0].flags.c_contiguous and (a.shape[2] == 1 or (len(out) == 1 and out.size <= _SMALL_PRODUCT)):
        return [partial(np.ndarray.dot, *net) for net in zip(a, b, out, strict=True)]
    return [partial(np.matmul, a, b, out)]
