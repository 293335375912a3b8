"""The nets in the graph."""

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.layer import Layer
from regtool.engine.layers import batch_norm, input_scale
from regtool.model.export.graph import Graph


def logits(graph: Graph, architecture: Architecture, theta: Array, inputs: str) -> str:
    """(rows, outputs): the mean over the nets. Runtimes convolve only floats; other nets take doubles, as `predict`."""
    dtype = np.float32 if architecture.convolves else np.float64
    flat = graph.cast(graph("Flatten", inputs), dtype)
    each = [_Net(graph, architecture, net, dtype).logits(flat) for net in theta]
    return graph("Div", graph("Sum", *each), dtype(len(each)))


class _Net:
    """Among the convolutions, values are (rows, channels, height, width)."""

    def __init__(self, graph: Graph, architecture: Architecture, theta: Array, dtype: type[np.floating]) -> None:
        self._graph, self._architecture, self._theta, self._dtype = graph, architecture, theta, dtype

    def logits(self, A: str) -> str:
        architecture = self._architecture
        for number, (spec, layer) in enumerate(zip(architecture.specs, architecture.layers, strict=True)):
            arrays = [span.of(self._theta[None])[0] for span in architecture.spans if span.layer == number]
            if spec.kind == "activation":
                A = self._graph(str(spec.arguments[0]).title(), A)
            elif spec.kind != "dropout":
                A = getattr(self, f"_{spec.kind}")(A, layer, *arrays)
        return A

    def _stored(self, values: Array) -> str:
        """As small as it was trained, and widened on loading."""
        return self._graph.cast(values, self._dtype)

    def _input_scale(self, A: str, layer: Layer, u: Array) -> str:
        return self._graph("Mul", A, self._stored(input_scale.scales_of(u.T.astype(np.float64))))

    def _channel_rows(self, A: str, layer: Layer) -> str:
        return self._graph("Transpose", self._graph("Reshape", A, [-1, *layer.inputs]), perm=[0, 3, 1, 2])

    def _conv(self, A: str, layer: Layer, W: Array, *b: Array) -> str:
        filters = W.reshape(3, 3, -1, layer.channels).transpose(3, 2, 0, 1)
        return self._graph("Conv", A, self._stored(filters), *(self._stored(own[0]) for own in b), pads=[1] * 4)

    def _max_pool(self, A: str, layer: Layer) -> str:
        return self._graph("MaxPool", A, kernel_shape=[2, 2], strides=[2, 2])

    def _batch_norm(self, A: str, layer: Layer, *arrays: Array) -> str:
        shape = (-1, 1, 1) if len(layer.inputs) == 3 else (-1,)
        gamma, beta, mean, variance = (own.astype(np.float64).reshape(shape) for own in arrays[:4])
        scale = gamma / np.sqrt(variance + batch_norm.EPSILON)
        return self._graph("Add", self._graph("Mul", A, self._stored(scale)), self._stored(beta - scale * mean))

    def _dense(self, A: str, layer: Layer, W: Array, b: Array) -> str:
        if self._architecture.convolves and len(layer.inputs) == 3:
            A, W = self._graph("Flatten", A), W.reshape(*layer.inputs, -1).swapaxes(0, 1).reshape(W.shape)
        return self._graph("Gemm", A, self._stored(W), self._stored(b[0]))
