"""A 3×3 convolution, with zeros beyond the border so that the picture keeps its size.

    Z[y, x] = Σ W[i, j]ᵀ · A[y + i − 1, x + j − 1] + b        over i, j = 0, 1, 2
    dW[i, j] = Σ A[y + i − 1, x + j − 1] · dZ[y, x]ᵀ          over y, x
    dA[y, x] = Σ W[i, j] · dZ[y − i + 1, x − j + 1]           over i, j

The usual way copies A nine times, once for each (i, j). Here it is copied only for the three j. The copies of three
successive rows then lie in memory as one matrix, so one product gives a whole row of Z, for all examples.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regtool.array_types import Array
from regtool.engine import tiles
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Init, Layer, Masks, Pass, Shape, Slot, by_channel, start_weights

_CHANNELS_WORTH_TURNING = 16  # tiles need dZᵀ laid out anew, which pays only where the product is long


class Conv(Layer):
    def __init__(self, inputs: Shape, channels: int, has_bias: int) -> None:
        height, below, width = inputs
        self.inputs, self.outputs = inputs, (height, channels, width)
        self.slots = (Slot("W", (9 * below, channels), "weights"), *[Slot("b", (1, channels), "biases")] * has_bias)

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        start_weights(arrays[0], init, random)

    def bind(self, at: Binding) -> Pass:
        return _ConvPass(at, self)


class _ConvPass(Pass):
    def __init__(self, at: Binding, layer: Layer) -> None:
        (height, c_in, width), c_out, K = layer.inputs, layer.outputs[1], len(at.theta)
        run, dtype, self._batch = width * at.batch, at.theta.dtype, at.batch
        self._W, *self._b = layer.views(at.theta)  # (K, 9·c_in, c_out), (K, 1, c_out)
        self.output, _ = at.buffers(layer.width)
        self._A, self._Z = by_channel(at.below.output, layer.inputs), by_channel(self.output, layer.outputs)
        padded = zeros((K, height + 2, 3, c_in, run), dtype)
        self._shifted, patches = padded[:, 1:-1], _three_rows(padded)  # (K, height, 9·c_in, run)
        self._make_Z = tiles.product(self._W.mT[:, None], patches, self._Z)
        if at.d_theta is None:
            return
        self._dW, *self._db = layer.views(at.d_theta)
        self._dW_by_row = zeros((K, height, 9 * c_in, c_out), dtype)
        row = c_out * width
        padded = zeros((K, (height + 2) * row, at.batch), dtype)
        self.gradient = padded[:, row : row + layer.width + 1]  # no layer gives the row of ones a gradient
        self._dZ = by_channel(self.gradient, layer.outputs)
        self._make_dW: list[Callable[[], object]] = [partial(np.matmul, patches, self._dZ.mT, self._dW_by_row)]
        if tiles.tile(9 * c_in, run, c_out) and c_in >= _CHANNELS_WORTH_TURNING:
            turned = zeros(self._dZ.mT.shape, dtype)
            self._make_dW = [partial(np.copyto, turned, self._dZ.mT), tiles.product(patches, turned, self._dW_by_row)]
        self._dA = None if at.below.gradient is None else by_channel(at.below.gradient, layer.inputs)
        if self._dA is not None:
            dZ_patches = _three_rows(padded.reshape(K, height + 2, c_out, run))
            self._d_shifted = zeros((K, height, 3 * c_in, run), dtype)
            self._upside_down = zeros((K, 3 * c_in, 3, c_out), dtype)
            self._make_dA = tiles.product(self._upside_down.reshape(K, 1, 3 * c_in, -1), dZ_patches, self._d_shifted)

    def forward(self, masks: Masks) -> None:
        A, shifted, pixel = self._A, self._shifted, self._batch
        shifted[:, :, 0, :, pixel:] = A[..., :-pixel]
        shifted[:, :, 1] = A
        shifted[:, :, 2, :, :-pixel] = A[..., pixel:]
        self._make_Z()
        for b in self._b:
            self._Z += b[..., None]

    def backward(self) -> None:
        for step in self._make_dW:
            step()
        self._dW_by_row.sum(axis=1, out=self._dW)
        for db in self._db:
            self._dZ.sum(axis=(1, 3), out=db[:, 0])
        if (dA := self._dA) is not None:
            K, _, c_in, _ = dA.shape
            self._upside_down[:] = self._W.reshape(K, 3, 3 * c_in, -1)[:, ::-1].swapaxes(1, 2)
            self._make_dA()
            (left, centre, right), pixel = np.split(self._d_shifted, 3, axis=2), self._batch
            np.add(centre[..., :-pixel], left[..., pixel:], out=dA[..., :-pixel])
            dA[..., -pixel:] = centre[..., -pixel:]
            dA[..., pixel:] += right[..., :-pixel]


def _three_rows(padded: Array) -> Array:
    """From (K, height + 2, …, run), overlapping views (K, height, 3·…, run) of each row with its two neighbours."""
    lines = padded.reshape(len(padded), -1, padded.shape[-1])
    each = lines.shape[1] // padded.shape[1]
    return sliding_window_view(lines, 3 * each, axis=1)[:, ::each].mT
