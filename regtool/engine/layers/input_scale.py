"""A learnt scale for each input, so that the net can turn a whole column up or down with one number.

    A ← s · A        s = 1 + 4u        du = 4 · Σ dA · A

The 4 lets the scales move that much faster than the other parameters under Adam. Like biases, they are not penalized.
"""

import numpy as np

from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape, Slot

SPEED = 4


class InputScale(Layer):
    def __init__(self, inputs: Shape) -> None:
        super().__init__(inputs)
        self.slots = (Slot("u", (self.width, 1), "biases"),)

    def bind(self, at: Binding) -> Pass:
        return _InputScalePass(at, self.width)


class _InputScalePass(Pass):
    """Only for the inputs: it passes no gradient down."""

    def __init__(self, at: Binding, units: int) -> None:
        self._at, self._scales = at, np.ones((len(at.theta), units + 1, 1), at.theta.dtype)
        self.output = zeros((len(at.theta), at.batch, units + 1), at.theta.dtype).mT  # in memory as the inputs are
        self.gradient = None if at.d_theta is None else zeros((len(at.theta), at.batch, units + 1), at.theta.dtype).mT

    def forward(self, masks: Masks) -> None:
        self._scales[:, :-1, 0] = 1 + SPEED * self._at.theta
        np.multiply(self._at.below.output, self._scales, out=self.output)

    def backward(self) -> None:
        assert self.gradient is not None and self._at.d_theta is not None
        self.gradient *= self._at.below.output
        np.multiply(self.gradient.sum(axis=2)[:, :-1], SPEED, out=self._at.d_theta)
