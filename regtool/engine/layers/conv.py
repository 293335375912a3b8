"""A 3×3 convolution, with zeros beyond the border so that the picture keeps its size.

    Z[y, x] = Σ W[i, j]ᵀ · A[y + i − 1, x + j − 1] + b        over i, j = 0, 1, 2
    dW[i, j] = Σ A[y + i − 1, x + j − 1] · dZ[y, x]ᵀ          over y, x
    dA[y, x] = Σ W[i, j] · dZ[y − i + 1, x − j + 1]           over i, j

The usual way copies A nine times, once for each (i, j). Here it is copied only for the three j, and each product
takes a whole row of all the examples.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regtool.array_types import Array
from regtool.engine import tiles, winograd
from regtool.engine.arrays import zeros
from regtool.engine.layer import Band, Binding, Call, Init, Layer, ListedPass, Shape, Slot, by_channel, start_weights
from regtool.engine.winograd import mixing

_CHANNELS_WORTH_MIXING = 8  # with fewer, mixing the rows takes as long as the products that it saves
_CACHED_VALUES = 65_536
_KERNEL_LINES = 4  # BLAS is a fifth faster when a product's side is a multiple of this


class Conv(Layer):
    def __init__(self, inputs: Shape, channels: int, has_bias: int) -> None:
        height, below, width = inputs
        self.inputs, self.outputs = inputs, (height, channels, width)
        self.slots = (Slot("W", (9 * below, channels), "weights"), *[Slot("b", (1, channels), "biases")] * has_bias)

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        start_weights(arrays[0], init, random)

    def bind(self, at: Binding) -> ListedPass:
        is_direct = at.below.gradient is None and self.inputs[1] < _CHANNELS_WORTH_MIXING
        return (_DirectPass if is_direct else _WinogradPass)(at, self)


class _ConvPass(ListedPass):
    """It makes Z a band of rows at a time. Under pooling the bands take turns in one buffer, and Z is never whole."""

    def __init__(self, at: Binding, layer: Layer, rows_at_once: int) -> None:
        super().__init__()
        self._W, *self._b = layer.views(at.theta)  # (K, 9·c_in, c_out), (K, 1, c_out)
        self._A, self._learns = by_channel(at.below.output, layer.inputs), at.d_theta is not None
        self._is_pooled = _is_pooled(at)
        self._bands = list(self._cut(at, layer, rows_at_once))
        if at.d_theta is not None:
            self._dW, *self._db = layer.views(at.d_theta)

    def _cut(self, at: Binding, layer: Layer, rows_at_once: int) -> Iterator[Band]:
        _, channels, width = layer.outputs
        held = (rows_at_once, channels, width) if self._is_pooled else layer.outputs
        self.output, self.gradient = at.buffers(held[0] * channels * width)
        Z, dZ = (
            by_channel(own, held) for own in (self.output, self.output if self.gradient is None else self.gradient)
        )
        needed = _rows_needed(at, layer)
        for top in range(0, needed, rows_at_once):
            rows = slice(top, min(top + rows_at_once, needed))
            place = slice(rows.stop - top) if self._is_pooled else rows
            yield Band(rows, Z[:, place], dZ[:, place], [], [])

    def _finish(self, last_backward: Sequence[Call]) -> None:
        """Adds the bias to the bands, and leaves them to the pooling above or lists their calls here."""
        for b in self._b:
            db_by_band = zeros((len(self._bands), *b.shape), b.dtype)
            for band, db in zip(self._bands, db_by_band, strict=True):
                band.forward.append(partial(np.add, band.Z, b[..., None], band.Z))
                band.backward.append(partial(band.dZ.sum, (1, 3), out=db[:, 0]))
            if self._learns:
                last_backward = [*last_backward, partial(db_by_band.sum, 0, out=self._db[0])]
        if self._is_pooled:
            self.bands = self._bands
        else:
            self._forward += [call for band in self._bands for call in band.forward]
            self._backward += [call for band in self._bands for call in band.backward]
        self._backward += last_backward


class _DirectPass(_ConvPass):
    """For few channels that need no gradient, as the pixels themselves.

    The copies of three successive rows lie in memory as one matrix, so one product gives a whole row of Z.
    """

    def __init__(self, at: Binding, layer: Layer) -> None:
        height, c_out, width = layer.outputs
        row = c_out * width * at.batch
        super().__init__(at, layer, 2 * max(1, min(height, _CACHED_VALUES // row) // 2))
        (K, _, c_in, run), dtype = self._A.shape, at.theta.dtype
        copies = zeros((K, height + 3, 3, c_in, run), dtype)
        lines = 9 * c_in
        padded_lines = lines + -lines % _KERNEL_LINES
        patches = sliding_window_view(copies.reshape(K, -1, run), padded_lines, axis=1)[:, :: 3 * c_in].mT
        dW_by_row = zeros((K, height, padded_lines, c_out), dtype)
        self._forward += _shift(self._A, copies[:, 1 : height + 1], at.batch)
        for band in self._bands:
            band.forward.append(tiles.product(self._W.mT[:, None], patches[:, band.rows, :lines], band.Z))
            band.backward.append(partial(np.matmul, patches[:, band.rows], band.dZ.mT, dW_by_row[:, band.rows]))
        self._finish([partial(dW_by_row[:, :, :lines].sum, 1, out=self._dW)] if self._learns else [])


class _WinogradPass(_ConvPass):
    """It multiplies mixes of rows: see winograd.py. Going back, each buffer is used again for its own gradient.

    The bands take turns in the same buffers, which so stay in cache. That is worth shifting each band twice.
    """

    def __init__(self, at: Binding, layer: Layer) -> None:
        rows = winograd.band_rows(_rows_needed(at, layer))
        super().__init__(at, layer, rows)
        (K, height, c_in, run), c_out, dtype = self._A.shape, layer.channels, at.theta.dtype
        count, mixes = len(self._bands), rows + 2
        taps, into, out = winograd.matrices(rows, height, dtype)
        into = into[: count * mixes]
        mixed_A, copies = zeros((K, len(into), c_in, run), dtype), zeros((K, mixes, 3, c_in, run), dtype)
        # The two sides of the products, and their results.
        W, A = zeros((K, mixes, 3 * c_in, c_out), dtype), copies.reshape(K, mixes, 3 * c_in, run)
        Z, dW_by_band = zeros((K, mixes, c_out, run), dtype), zeros((count, *W.shape), dtype)
        self._forward.append(mixing(taps, self._W.reshape(K, 3, -1, copy=False), W))
        for number, band in enumerate(self._bands):
            own = slice(number * mixes, (number + 1) * mixes)
            mixed, out_of = mixed_A[:, own], out[: band.Z.shape[1]]
            shift = _shift(mixed, copies, at.batch)
            band.forward.extend([mixing(into[own], self._A, mixed), *shift])
            band.forward.extend([tiles.product(W.mT, A, Z), mixing(out_of, Z, band.Z)])
            band.backward.extend([mixing(out_of.T, band.dZ, Z), *shift])
            band.backward.append(partial(np.matmul, A, Z.mT, dW_by_band[number]))
            if at.below.gradient is not None:
                band.backward.extend([tiles.product(W, Z, A), *_shift_back(copies, mixed, at.batch)])
        last: list[Call] = []
        if self._learns:
            last += [partial(dW_by_band.sum, 0, out=W), mixing(taps.T, W, self._dW.reshape(K, 3, -1, copy=False))]
        if at.below.gradient is not None:
            dA = by_channel(at.below.gradient, layer.inputs)
            last += [mixing(into.T[y : y + rows], mixed_A, dA[:, y : y + rows]) for y in range(0, height, rows)]
        self._finish(last)


def _is_pooled(at: Binding) -> bool:
    return at.above is not None and at.above.pools


def _rows_needed(at: Binding, layer: Layer) -> int:
    """Pooling leaves out an odd last row."""
    height = layer.outputs[0]
    return height - height % 2 if _is_pooled(at) else height


def _shift(A: Array, copies: Array, pixel: int) -> list[Call]:
    """Fill (K, rows, 3, channels, run) with each pixel's left neighbour, itself, and its right one."""
    whole, (left, centre, right) = _joined(A), _sides(copies)
    return [
        partial(np.copyto, left[..., pixel:], whole[..., :-pixel]),
        partial(np.copyto, centre, whole),
        partial(np.copyto, right[..., :-pixel], whole[..., pixel:]),
        *_clear_borders(copies, pixel),
    ]


def _shift_back(d_copies: Array, dA: Array, pixel: int) -> list[Call]:
    """Each pixel's gradient is the sum of its three copies'."""
    whole, (left, centre, right) = _joined(dA), _sides(d_copies)
    return [
        *_clear_borders(d_copies, pixel),
        partial(np.add, centre[..., :-pixel], left[..., pixel:], whole[..., :-pixel]),
        partial(np.copyto, whole[..., -pixel:], centre[..., -pixel:]),
        partial(np.add, whole[..., pixel:], right[..., :-pixel], whole[..., pixel:]),
    ]


def _joined(rows: Array) -> Array:
    """All channels of a row as one run, which is quicker to shift. Its ends then spill into the next channel."""
    return rows.reshape(*rows.shape[:-2], -1, copy=False)


def _sides(copies: Array) -> Array:
    return np.moveaxis(_joined(copies), 2, 0)


def _clear_borders(copies: Array, pixel: int) -> list[Call]:
    return [partial(edge.fill, 0) for edge in (copies[:, :, 0, :, :pixel], copies[:, :, 2, :, -pixel:])]
