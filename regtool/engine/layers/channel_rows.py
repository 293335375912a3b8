"""Lays pictures out for the convolutions: from (height, width, channels) to (height, channels, width).

With the examples innermost, a row of one channel is then one long run, which numpy and BLAS go through fastest.
"""

from regtool.engine.layer import Binding, Layer, Masks, Pass, Shape


class ChannelRows(Layer):
    def __init__(self, inputs: Shape) -> None:
        height, width, channels = inputs
        self.inputs, self.outputs = inputs, (height, channels, width)

    def bind(self, at: Binding) -> Pass:
        return _ChannelRowsPass(at, self)


class _ChannelRowsPass(Pass):
    """Only for the inputs: it passes no gradient down."""

    def __init__(self, at: Binding, layer: Layer) -> None:
        self._below, self._shape = at.below, (-1, *layer.inputs, at.batch)
        self.output, _ = at.buffers(layer.width)
        self._pixels = self.output[:, :-1].reshape(-1, *layer.outputs, at.batch).swapaxes(2, 3)

    def forward(self, masks: Masks) -> None:
        self._pixels[:] = self._below.output[:, :-1].reshape(self._shape)
