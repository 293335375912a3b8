"""Inverted dropout, with a new mask D for each unit, example and step. Prediction has no such pass.

A ← A · D / keep_prob        dA ← dA · D / keep_prob
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import per_net, zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape
from regtool.engine.layers.activation import ActivationPass


class Dropout(Layer):
    drops = True

    def __init__(self, inputs: Shape, place: int) -> None:
        """`place` is 0 for the inputs, and else the hidden layer's number."""
        super().__init__(inputs)
        self._place = place

    def bind(self, at: Binding) -> Pass | None:
        if all(own[self._place] == 1 for own in at.keep_probs):
            return None
        scale = per_net([1 / own[self._place] for own in at.keep_probs], at.theta.dtype, axes=3)
        if isinstance(at.below, ActivationPass):  # which spares two passes over A
            at.below.add_dropout(self._place, scale)
            return None
        return _DropoutPass(at, self.width, self._place, scale)


class _DropoutPass(Pass):
    def __init__(self, at: Binding, units: int, place: int, scale: Array) -> None:
        self._below, self._place, self._scale = at.below, place, scale
        # In memory as the inputs are, an example after another.
        self.output = zeros((len(at.theta), at.batch, units + 1), at.theta.dtype).mT
        self.gradient, self._ones = at.below.gradient, self.output[:, -1]

    def forward(self, masks: Masks) -> None:
        self._mask = masks[self._place] * self._scale
        np.multiply(self._below.output, self._mask, out=self.output)
        self._ones.fill(1)

    def backward(self) -> None:
        if self.gradient is not None:
            self.gradient *= self._mask
