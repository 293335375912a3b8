"""2×2 max pooling. An odd last row or column is left out.

    A[y, x] = the largest of Z[2y + i, 2x + j]        dZ = dA where the largest was, and else 0

It takes the larger of two rows, and then of two columns.
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape

_ROWS, _COLUMNS = range(2)
_CACHED_VALUES = 32_000


class MaxPool(Layer):
    def __init__(self, inputs: Shape) -> None:
        height, channels, width = inputs
        self.inputs, self.outputs = inputs, (height // 2, channels, width // 2)

    def bind(self, at: Binding) -> Pass:
        return _MaxPoolPass(at, self)


class _MaxPoolPass(Pass):
    """It goes through a few rows at a time, whose values between the two steps then stay in cache."""

    def __init__(self, at: Binding, layer: Layer) -> None:
        self.output, self.gradient = at.buffers(layer.width)
        (height, channels, width), K = layer.outputs, len(at.theta)
        together = min(height, max(1, _CACHED_VALUES // (K * channels * width * at.batch)))
        space = zeros((2, K * together * channels * 2 * width * at.batch), at.theta.dtype)

        def pictures(below: Array, above: Array, top: int) -> tuple[Array, Array]:
            Z = below[:, :-1].reshape(K, *layer.inputs, at.batch)[:, : 2 * height, :, : 2 * width]
            A = above[:, :-1].reshape(K, *layer.outputs, at.batch)
            return Z[:, 2 * top : 2 * (top + together)], A[:, top : top + together]

        self._bands = []
        for top in range(0, height, together):
            gradients = None
            if self.gradient is not None and at.below.gradient is not None:
                gradients = pictures(at.below.gradient, self.gradient, top)
            self._bands.append(_Band(pictures(at.below.output, self.output, top), gradients, space))
        self.choices = [own for band in self._bands for own in band.choices]

    def forward(self, masks: Masks) -> None:
        for band in self._bands:
            band.forward()

    def backward(self) -> None:
        for band in self._bands:
            band.backward()


class _Band:
    """`values` are some rows of Z and of A, and `gradients` the same of dZ and dA."""

    def __init__(self, values: tuple[Array, Array], gradients: tuple[Array, Array] | None, space: Array) -> None:
        Z, A = values
        rows = space[0, : 2 * A.size].reshape(Z[:, ::2].shape)  # and later their gradient
        # A pixel's examples are too short a run for numpy. As one opaque value they are quickly sorted into two.
        columns, pixel = space[1, : 2 * A.size].reshape(2, *A.shape), f"V{A.itemsize * A.shape[-1]}"
        self._mixed, self._apart = rows.view(pixel).reshape(-1, 2).T, columns.view(pixel).reshape(2, -1)

        def steps(below: Array, above: Array) -> list[tuple[Array, Array, Array]]:
            """Each with its two candidates, and the larger."""
            return [(below[:, ::2], below[:, 1::2], rows), (columns[0], columns[1], above)]

        self._values, self._gradients = steps(Z, A), steps(*gradients) if gradients else []
        self.choices = [zeros(larger.shape, bool) for _, _, larger in self._gradients]

    def forward(self) -> None:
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
