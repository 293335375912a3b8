"""A nonlinearity g, computed in place.

    A = g(Z)        dZ = dA · g′(Z)

While training, the forward pass leaves g′(Z) behind as `slope`. A dropout that follows joins it there.
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape
from regtool.engine.losses import sigmoid

_ZERO, _ONE = np.array(0, np.float32), np.array(1, np.float32)


class Activation(Layer):
    is_activation = True

    def __init__(self, inputs: Shape, function: str) -> None:
        super().__init__(inputs)
        if function not in ("relu", "tanh", "sigmoid"):
            raise TypeError(function)
        self._function, self.is_rectifier = function, function == "relu"

    def bind(self, at: Binding) -> Pass:
        return ActivationPass(at, self._function)


class ActivationPass(Pass):
    def __init__(self, at: Binding, function: str) -> None:
        # Whole buffers are faster than views, so the row of ones goes along and is put back.
        self.output, self.gradient = at.below.output, at.below.gradient
        self._function, self._ones = function, self.output[:, -1]
        self._slope, self._alive = zeros(self.output.shape, self.output.dtype), zeros(self.output.shape, bool)
        self.choices = [self._alive] * (function == "relu")
        self._place: int | None = None
        self._scale = _ONE

    def add_dropout(self, place: int, scale: Array) -> None:
        """A and the slope are then both multiplied by D / keep_prob."""
        self._place, self._scale = place, scale

    def forward(self, masks: Masks) -> None:
        Z, slope, D = self.output, self._slope, None if self._place is None else masks[self._place]
        if self._function != "relu":
            self._smooth(Z, slope, D)
        elif self.gradient is None:
            np.maximum(Z, slope, out=Z)  # three times as fast against an array of zeros as against the number
        else:
            # ReLU is Z times its own slope, so it merges with dropout into one mask.
            alive = np.greater(Z, _ZERO, out=self._alive)
            if D is not None:
                alive &= D
            slope[...] = alive
            if D is not None:
                slope *= self._scale
            Z *= slope
        self._ones.fill(1)

    def backward(self) -> None:
        self.gradient *= self._slope

    def _smooth(self, Z: Array, slope: Array, D: Array | None) -> None:
        if self._function == "tanh":
            np.tanh(Z, out=Z)
        else:
            sigmoid(Z)
        if self.gradient is not None:
            np.square(Z, out=slope)
            np.subtract(_ONE if self._function == "tanh" else Z, slope, out=slope)  # 1 − a², or a − a²
        if D is not None:
            mask = D * self._scale
            Z *= mask
            slope *= mask
