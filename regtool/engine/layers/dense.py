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
from regtool.engine.division import Division
from regtool.engine.layer import (
    Binding,
    Call,
    Init,
    InputPass,
    Layer,
    ListedPass,
    Masks,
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
        return _DividedPass(at, self, at.division) if at.division else _DensePass(at, self.width)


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


class _DividedPass(Pass):
    """This core has some rows of Wb. Z is the sum of all the cores' products, and dA their rows together.

    No core overwrites a common buffer that another still reads, since they meet at other layers in between.
    """

    def __init__(self, at: Binding, layer: Dense, division: Division) -> None:
        assert at.d_theta is not None
        K, units, dtype = len(at.theta), layer.width, at.theta.dtype
        Wb, dWb = (array.reshape(K, -1, units) for array in (at.theta, at.d_theta))
        self._below, self._own, self._division = at.below, division.own(Wb.shape[1]), division
        self._Wb, self._dWb = Wb[:, self._own], dWb[:, self._own]
        self.output, self.gradient = at.buffers(units)
        self._Z_parts = division.common(layer, (division.count, K, units, at.batch), dtype)
        self._dA = None if at.below.gradient is None else division.common(layer, at.below.gradient.shape, dtype)

    def forward(self, masks: Masks) -> None:
        parts, number = self._Z_parts, self._division.number
        np.matmul(self._Wb.mT, self._below.output[:, self._own], out=parts[number])
        self._division.meet(number)
        Z = np.add(parts[0], parts[1], out=self.output[:, : parts.shape[2]])
        for part in parts[2:]:
            Z += part

    def backward(self) -> None:
        assert self.gradient is not None
        dZ = self.gradient[:, : self._Wb.shape[2]]
        np.matmul(self._below.output[:, self._own], dZ.mT, out=self._dWb)
        if self._dA is not None and self._below.gradient is not None:
            np.matmul(self._Wb, dZ, out=self._dA[:, self._own])
            self._division.meet(self._division.number)
            self._below.gradient[:, :-1] = self._dA[:, :-1]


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
