"""A learnt scale for each input, so that the net can turn a whole column up or down with one number.

    A ← s · A        s = exp(2u)

The 2 lets the scales move that much faster than the other parameters under Adam. Like biases, they are not penalized.
It is cheaper to scale the rows of the next layer's W, since then no gradient has to reach the inputs:

    V = s · W        dW = s · dV        du = 2 · Σ V · dV        over each row
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape, Slot

_SPEED = 2


def scales_of(u: Array) -> Array:
    return np.asarray(np.exp(_SPEED * u))


def u_for(scales: Array) -> Array:
    return np.asarray(np.log(scales) / _SPEED)


class InputScale(Layer):
    def __init__(self, inputs: Shape) -> None:
        super().__init__(inputs)
        self.slots = (Slot("u", (self.width, 1), "biases"),)

    def bind(self, at: Binding) -> Pass:
        return InputScalePass(at, self.width)


class InputScalePass(Pass):
    """It has no output. The dense layer above reads the pass `below`, with weights that it has `scaled`."""

    def __init__(self, at: Binding, units: int) -> None:
        self.below, self._u, self._du = at.below, at.theta, at.d_theta
        self._scales = np.ones((len(at.theta), units + 1, 1), at.theta.dtype)  # the last is the biases'

    def scaled(self, W: Array, dW: Array | None) -> Array:
        """V, which each forward pass renews. The layer above is to leave dV in `dW`."""
        self._W, self._dW, self._V = W, dW, zeros(W.shape, W.dtype)
        return self._V

    def forward(self, masks: Masks) -> None:
        self._scales[:, :-1, 0] = scales_of(self._u)
        np.multiply(self._W, self._scales, out=self._V)

    def backward(self) -> None:
        assert self._dW is not None
        np.multiply(np.vecdot(self._V, self._dW)[:, :-1], _SPEED, out=self._du)
        self._dW *= self._scales
