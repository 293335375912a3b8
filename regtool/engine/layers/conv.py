"""A 3×3 convolution, with zeros beyond the border so that the picture keeps its size.

    Z[y, x] = Σ W[i, j]ᵀ · A[y + i − 1, x + j − 1] + b        over i, j = 0, 1, 2
    dW[i, j] = Σ A[y + i − 1, x + j − 1] · dZ[y, x]ᵀ          over y, x
    dA[y, x] = Σ W[i, j] · dZ[y − i + 1, x − j + 1]           over i, j

The usual way copies A nine times, once for each (i, j). Here it is copied only for the three j, and each product
takes a whole row of all the examples.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regtool.array_types import Array
from regtool.engine import tiles, winograd
from regtool.engine.arrays import zeros
from regtool.engine.layer import Binding, Init, Layer, Masks, Pass, Shape, Slot, by_channel, start_weights
from regtool.engine.winograd import MIXES, ROWS, mixing

_CHANNELS_WORTH_MIXING = 8  # with fewer, mixing the rows takes as long as the products that it saves


class Conv(Layer):
    def __init__(self, inputs: Shape, channels: int, has_bias: int) -> None:
        height, below, width = inputs
        self.inputs, self.outputs = inputs, (height, channels, width)
        self.slots = (Slot("W", (9 * below, channels), "weights"), *[Slot("b", (1, channels), "biases")] * has_bias)

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        start_weights(arrays[0], init, random)

    def bind(self, at: Binding) -> Pass:
        height, below, _ = self.inputs
        return (_WinogradPass if below >= _CHANNELS_WORTH_MIXING and height > 2 else _DirectPass)(at, self)


class _ConvPass(Pass):
    """Its subclasses list the calls that make Z, and those that make dW and dA."""

    def __init__(self, at: Binding, layer: Layer) -> None:
        self._W, *self._b = layer.views(at.theta)  # (K, 9·c_in, c_out), (K, 1, c_out)
        self.output, self.gradient = at.buffers(layer.width)
        self._A, self._Z = by_channel(at.below.output, layer.inputs), by_channel(self.output, layer.outputs)
        self._dA = None if at.below.gradient is None else by_channel(at.below.gradient, layer.inputs)
        self._forward: list[Callable[[], object]] = []
        self._backward: list[Callable[[], object]] = []
        if at.d_theta is not None:
            self._dW, *self._db = layer.views(at.d_theta)

    @property
    def _dZ(self) -> Array:
        assert self.gradient is not None
        return self.gradient[:, :-1].reshape(self._Z.shape)

    def forward(self, masks: Masks) -> None:
        for call in self._forward:
            call()
        for b in self._b:
            self._Z += b[..., None]

    def backward(self) -> None:
        for call in self._backward:
            call()
        for db in self._db:
            self._dZ.sum(axis=(1, 3), out=db[:, 0])


class _DirectPass(_ConvPass):
    """The copies of three successive rows lie in memory as one matrix, so one product gives a whole row of Z."""

    def __init__(self, at: Binding, layer: Layer) -> None:
        super().__init__(at, layer)
        (K, height, c_in, run), c_out, dtype = self._A.shape, layer.channels, at.theta.dtype
        copies = zeros((K, height + 2, 3, c_in, run), dtype)
        patches = _three_rows(copies)  # (K, height, 9·c_in, run)
        self._forward = [
            partial(_shift, self._A, copies[:, 1:-1], at.batch),
            tiles.product(self._W.mT[:, None], patches, self._Z),
        ]
        if at.d_theta is None:
            return
        row = c_out * layer.outputs[2]
        padded = zeros((K, (height + 2) * row, at.batch), dtype)
        self.gradient = padded[:, row : row + layer.width + 1]  # no layer gives the row of ones a gradient
        dW_by_row = zeros((K, height, 9 * c_in, c_out), dtype)
        self._backward = [partial(np.matmul, patches, self._dZ.mT, dW_by_row), partial(dW_by_row.sum, 1, out=self._dW)]
        if self._dA is not None:
            d_copies, upside_down = zeros((K, height, 3 * c_in, run), dtype), zeros((K, 3 * c_in, 3, c_out), dtype)
            dZ_patches = _three_rows(padded.reshape(K, height + 2, c_out, run))
            self._backward += [
                partial(np.copyto, upside_down, self._W.reshape(K, 3, -1, c_out, copy=False)[:, ::-1].swapaxes(1, 2)),
                tiles.product(upside_down.reshape(K, 1, 3 * c_in, -1), dZ_patches, d_copies),
                partial(_shift_back, d_copies.reshape(K, height, 3, c_in, run), self._dA, at.batch),
            ]


class _WinogradPass(_ConvPass):
    """It multiplies mixes of rows: see winograd.py. Going back, each buffer is used again for its own gradient.

    The bands take turns in the same buffers, which so stay in cache. That is worth shifting each band twice.
    """

    def __init__(self, at: Binding, layer: Layer) -> None:
        super().__init__(at, layer)
        (K, height, c_in, run), c_out, dtype = self._A.shape, layer.channels, at.theta.dtype
        into, taps = winograd.into_mixes(height, dtype), winograd.TAPS.astype(dtype)
        bands = len(into) // MIXES
        mixed_A, copies = zeros((K, bands * MIXES, c_in, run), dtype), zeros((K, MIXES, 3, c_in, run), dtype)
        # The two sides of the products, and their results.
        W, A = zeros((K, MIXES, 3 * c_in, c_out), dtype), copies.reshape(K, MIXES, 3 * c_in, run)
        Z, dW_by_band = zeros((K, MIXES, c_out, run), dtype), zeros((bands, *W.shape), dtype)
        self._forward = [mixing(taps, self._W.reshape(K, 3, -1, copy=False), W)]
        for band in range(bands):
            rows, mixes = slice(band * ROWS, (band + 1) * ROWS), slice(band * MIXES, (band + 1) * MIXES)
            out_of = winograd.OUT[: height - rows.start].astype(dtype)
            shift = partial(_shift, mixed_A[:, mixes], copies, at.batch)
            self._forward += [
                mixing(into[mixes], self._A, mixed_A[:, mixes]),
                shift,
                tiles.product(W.mT, A, Z),
                mixing(out_of, Z, self._Z[:, rows]),
            ]
            if at.d_theta is not None:
                make_dW = partial(np.matmul, A, Z.mT, dW_by_band[band])
                self._backward += [mixing(out_of.T, self._dZ[:, rows], Z), shift, make_dW]
            if self._dA is not None:
                self._backward += [tiles.product(W, Z, A), partial(_shift_back, copies, mixed_A[:, mixes], at.batch)]
        if at.d_theta is not None:
            dW = self._dW.reshape(K, 3, -1, copy=False)
            self._backward += [partial(dW_by_band.sum, 0, out=W), mixing(taps.T, W, dW)]
        if self._dA is not None:
            starts = range(0, height, ROWS)
            self._backward += [mixing(into.T[y : y + ROWS], mixed_A, self._dA[:, y : y + ROWS]) for y in starts]


def _shift(A: Array, copies: Array, pixel: int) -> None:
    """Fills (K, rows, 3, channels, run) with each pixel's left neighbour, itself, and its right one."""
    copies[:, :, 0, :, :pixel] = copies[:, :, 2, :, -pixel:] = 0
    copies[:, :, 0, :, pixel:] = A[..., :-pixel]
    copies[:, :, 1] = A
    copies[:, :, 2, :, :-pixel] = A[..., pixel:]


def _shift_back(d_copies: Array, dA: Array, pixel: int) -> None:
    """Each pixel's gradient is the sum of its three copies'."""
    left, centre, right = (d_copies[:, :, j] for j in range(3))
    np.add(centre[..., :-pixel], left[..., pixel:], out=dA[..., :-pixel])
    dA[..., -pixel:] = centre[..., -pixel:]
    dA[..., pixel:] += right[..., :-pixel]


def _three_rows(padded: Array) -> Array:
    """From (K, height + 2, …, run), overlapping views (K, height, 3·…, run) of each row with its two neighbours."""
    lines = padded.reshape(len(padded), -1, padded.shape[-1])
    each = lines.shape[1] // padded.shape[1]
    return sliding_window_view(lines, 3 * each, axis=1)[:, ::each].mT
