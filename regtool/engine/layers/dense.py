"""A fully connected layer.

    Z = Wᵀ·A + b        dW = A·dZᵀ        db = Σ dZ        dA = W·dZ

The biases follow the weights in θ, so they are the last row of one matrix Wb. Against A's row of ones, one product
then gives Z, and another both dW and db.
"""

import math
from collections.abc import Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.layer import Binding, Init, Layer, Masks, Pass, Shape, Slot

_SMALL = 0.01


class Dense(Layer):
    def __init__(self, inputs: Shape, units: int) -> None:
        self.inputs, self.outputs = inputs, (units,)
        self.slots = (Slot("W", (math.prod(inputs), units), "weights"), Slot("b", (1, units), "biases"))

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        """W ~ N(0, σ²) with σ² = 2/n_in (He), 1/n_in (Xavier) or 0.01² (small); b = 0."""
        W, _ = arrays
        sigma = {"he": math.sqrt(2 / len(W)), "xavier": math.sqrt(1 / len(W)), "small": _SMALL}[init]
        W[:] = random.standard_normal(W.shape, np.float32) * sigma

    def bind(self, at: Binding) -> Pass:
        return _DensePass(at, self.width)


class _DensePass(Pass):
    def __init__(self, at: Binding, units: int) -> None:
        Wb = at.theta.reshape(len(at.theta), -1, units)  # (K, n_in + 1, units)
        self.output, self.gradient = at.buffers(units)
        self._below, self._WbT, self._W, self._Z = at.below, Wb.mT, Wb[:, :-1], self.output[:, :units]
        if at.d_theta is not None and self.gradient is not None:
            self._dWb, self._dZ = at.d_theta.reshape(Wb.shape), self.gradient[:, :units]
            self._dZT = self._dZ.mT
            self._dA = None if at.below.gradient is None else at.below.gradient[:, :-1]
        # Below a single unit dA is an outer product, for which only `dot` is fast.
        self._single_unit = units == 1

    def forward(self, masks: Masks) -> None:
        np.matmul(self._WbT, self._below.output, out=self._Z)

    def backward(self) -> None:
        np.matmul(self._below.output, self._dZT, out=self._dWb)
        if self._dA is None:
            return
        if self._single_unit:
            for k in range(len(self._dA)):
                np.dot(self._W[k], self._dZ[k], out=self._dA[k])
        else:
            np.matmul(self._W, self._dZ, out=self._dA)
