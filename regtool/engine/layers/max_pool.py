"""2×2 max pooling. An odd last row or column is left out.

    A[y, x] = the largest of Z[2y + i, 2x + j]        dZ = dA where the largest was, and else 0

It takes the larger of two rows, and then of two columns.
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape


class MaxPool(Layer):
    def __init__(self, inputs: Shape) -> None:
        height, channels, width = inputs
        self.inputs, self.outputs = inputs, (height // 2, channels, width // 2)

    def bind(self, at: Binding) -> Pass:
        return _MaxPoolPass(at, self)


class _MaxPoolPass(Pass):
    def __init__(self, at: Binding, layer: Layer) -> None:
        (height, channels, width), K = layer.outputs, len(at.theta)
        self.output, self.gradient = at.buffers(layer.width)
        rows = zeros((K, height, channels, 2 * width, at.batch), at.theta.dtype)  # and later their gradient

        def steps(below: Array, above: Array) -> list[tuple[Array, Array, Array]]:
            """Each with its two candidates, and the larger."""
            Z = below[:, :-1].reshape(K, *layer.inputs, at.batch)[:, : 2 * height, :, : 2 * width]
            A = above[:, :-1].reshape(K, *layer.outputs, at.batch)
            return [(Z[:, ::2], Z[:, 1::2], rows), (rows[:, :, :, ::2], rows[:, :, :, 1::2], A)]

        self._values = steps(at.below.output, self.output)
        self.choices = []
        if self.gradient is not None and at.below.gradient is not None:
            self._gradients = steps(at.below.gradient, self.gradient)
            self.choices = [zeros(larger.shape, bool) for _, _, larger in self._values]

    def forward(self, masks: Masks) -> None:
        for step, (first, second, larger) in enumerate(self._values):
            np.maximum(first, second, out=larger)
            if self.choices:
                np.greater_equal(first, second, out=self.choices[step])

    def backward(self) -> None:
        for (d_first, d_second, d_larger), is_first in zip(self._gradients[::-1], self.choices[::-1], strict=True):
            np.multiply(d_larger, is_first, out=d_first)
            np.subtract(d_larger, d_first, out=d_second)
