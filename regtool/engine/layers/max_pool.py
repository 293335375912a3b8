"""2×2 max pooling. An odd last row or column is left out.

    A[y, x] = the largest of Z[2y + i, 2x + j]        dZ = dA where the largest was, and else 0

It takes the larger of two rows, and then of two columns.
"""

from functools import partial

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.layer import Band, Binding, Call, Layer, ListedPass, Shape, by_channel


class MaxPool(Layer):
    pools = True

    def __init__(self, inputs: Shape) -> None:
        height, channels, width = inputs
        self.inputs, self.outputs = inputs, (height // 2, channels, width // 2)

    def bind(self, at: Binding) -> ListedPass:
        return _MaxPoolPass(at, self)


class _MaxPoolPass(ListedPass):
    """It has the convolution below make each band of rows, and pools that while it is still in cache."""

    def __init__(self, at: Binding, layer: Layer) -> None:
        super().__init__()
        self.output, self.gradient = at.buffers(layer.width)
        self.choices: list[Array] = []
        self._space = zeros((2, at.below.bands[0].Z.size // 2), at.theta.dtype)
        for band in at.below.bands:
            self._add(band, layer, at.batch)

    def _add(self, band: Band, layer: Layer, batch: int) -> None:
        own_rows, run = slice(band.rows.start // 2, band.rows.stop // 2), 2 * layer.outputs[2] * batch
        Z, A = band.Z[..., :run], by_channel(self.output, layer.outputs)[:, own_rows]
        # Between the two steps. Going back, these hold their own gradients.
        rows = self._space[0, : 2 * A.size].reshape(Z[:, ::2].shape)
        left, right = columns = self._space[1, : 2 * A.size].reshape(2, *A.shape)
        # A pixel's examples are too short a run for numpy. As one opaque value they are quickly sorted into two.
        pixel = f"V{A.itemsize * batch}"
        mixed, apart = rows.view(pixel).reshape(-1, 2).T, columns.view(pixel).reshape(2, -1)
        self._forward += band.forward
        by_row = self._take_larger(Z[:, ::2], Z[:, 1::2], rows)
        self._forward += [partial(np.copyto, apart[side], mixed[side]) for side in range(2)]
        by_column = self._take_larger(left, right, A)
        if self.gradient is not None:
            dZ, dA = band.dZ[..., :run], by_channel(self.gradient, layer.outputs)[:, own_rows]
            self._backward += _hand_down(dA, by_column, left, right)
            self._backward += [partial(np.copyto, mixed[side], apart[side]) for side in range(2)]
            self._backward += _hand_down(rows, by_row, dZ[:, ::2], dZ[:, 1::2]) + band.backward

    def _take_larger(self, first: Array, second: Array, larger: Array) -> Array:
        """Returns where training notes that the first won."""
        first_won = zeros(larger.shape, bool)
        self._forward.append(partial(np.maximum, first, second, out=larger))
        if self.gradient is not None:
            self._forward.append(partial(np.greater_equal, first, second, first_won))
            self.choices.append(first_won)
        return first_won


def _hand_down(d_larger: Array, first_won: Array, d_first: Array, d_second: Array) -> list[Call]:
    return [partial(np.multiply, d_larger, first_won, d_first), partial(np.subtract, d_larger, d_first, d_second)]
