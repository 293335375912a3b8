"""2×2 max pooling. An odd last row or column is left out.

    A[y, x] = the largest of Z[2y + i, 2x + j]        dZ = dA where the largest was, and else 0

It takes the larger of two rows, and then of two columns.
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape

_ROWS, _COLUMNS = range(2)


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
        # A pixel's examples are too short a run for numpy. As one opaque value they are quickly sorted into two.
        columns, pixel = zeros((2, K, *layer.outputs, at.batch), rows.dtype), f"V{rows.itemsize * at.batch}"
        self._mixed, self._apart = rows.view(pixel).reshape(-1, 2).T, columns.view(pixel).reshape(2, -1)

        def steps(below: Array, above: Array) -> list[tuple[Array, Array, Array]]:
            """Each with its two candidates, and the larger."""
            Z = below[:, :-1].reshape(K, *layer.inputs, at.batch)[:, : 2 * height, :, : 2 * width]
            A = above[:, :-1].reshape(K, *layer.outputs, at.batch)
            return [(Z[:, ::2], Z[:, 1::2], rows), (columns[0], columns[1], A)]

        self._values = steps(at.below.output, self.output)
        self.choices = []
        if self.gradient is not None and at.below.gradient is not None:
            self._gradients = steps(at.below.gradient, self.gradient)
            self.choices = [zeros(larger.shape, bool) for _, _, larger in self._values]

    def forward(self, masks: Masks) -> None:
        self._take_larger(_ROWS)
        self._apart[0], self._apart[1] = self._mixed
        self._take_larger(_COLUMNS)

    def backward(self) -> None:
        self._hand_down(_COLUMNS)
        self._mixed[0], self._mixed[1] = self._apart
        self._hand_down(_ROWS)

    def _take_larger(self, step: int) -> None:
        first, second, larger = self._values[step]
        np.maximum(first, second, out=larger)
        if self.choices:
            np.greater_equal(first, second, out=self.choices[step])

    def _hand_down(self, step: int) -> None:
        d_first, d_second, d_larger = self._gradients[step]
        np.multiply(d_larger, self.choices[step], out=d_first)
        np.subtract(d_larger, d_first, out=d_second)
