"""Forward and backward propagation for a stack of nets, on buffers that are made once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regtool.engine import dropout, losses
from regtool.engine.activations import activate_for_training
from regtool.engine.arrays import Array, zeros
from regtool.engine.parameters import layers
from regtool.engine.settings import Architecture, Knobs


class Batch(NamedTuple):
    """A leading axis of 1 stands for all nets."""

    X: Array  # (K, batch, inputs + 1), the last column ones
    Y: Array  # (K, outputs, batch)
    share: Array  # each example's part in the cost: 1 / batch, times its class weight
    masks: Sequence[Array | None]  # of each hidden layer: (K, units + 1, batch)


@dataclass(slots=True)
class _HiddenLayer:
    WbT: Array  # (K, units, n_in + 1)
    A: Array  # (K, units + 1, batch)
    Z: Array  # A without its last row
    ones: Array  # that last row
    slope: Array
    alive: Array
    scale: Array
    W_next: Array  # (K, units, n_out)
    dWb_next: Array  # (K, units + 1, n_out)
    dA: Array  # shaped like A
    dZ: Array  # dA without its last row
    dZT: Array


class Network:
    """Fills `gradient` with ∂(mean loss)/∂θ for batches of one size."""

    def __init__(
        self, architecture: Architecture, nets: Sequence[Knobs], theta: Array, gradient: Array, batch: int
    ) -> None:
        sizes, dtype = architecture.sizes, theta.dtype
        Wb, dWb = layers(theta, sizes), layers(gradient, sizes)
        self._activation, self._loss = architecture.activation, architecture.loss
        self.hidden = []
        for layer, units in enumerate(sizes[1:-1], start=1):
            shape = (len(theta), units + 1, batch)
            A, dA = zeros(shape, dtype), zeros(shape, dtype)
            self.hidden.append(
                _HiddenLayer(
                    WbT=Wb[layer - 1].mT,
                    A=A,
                    Z=A[:, :-1],
                    ones=A[:, -1],
                    slope=zeros(shape, dtype),
                    alive=zeros(shape, bool),
                    scale=dropout.scale(nets, layer, dtype.name),
                    W_next=Wb[layer][:, :-1],
                    dWb_next=dWb[layer],
                    dA=dA,
                    dZ=dA[:, :-1],
                    dZT=dA[:, :-1].mT,
                )
            )
        self._WbT_out, self._dWb_first = Wb[-1].mT, dWb[0]
        self._Z_out = zeros((len(theta), sizes[-1], batch), dtype)

    def forward(self, batch: Batch) -> Array:
        """Z = Wᵀ·A + b and A = g(Z), layer by layer. Returns the last Z."""
        A = batch.X.mT
        for layer, D in zip(self.hidden, batch.masks, strict=True):
            np.matmul(layer.WbT, A, out=layer.Z)
            A = layer.A
            # Whole buffers are faster than views, so the row of ones goes along and is put back.
            activate_for_training(self._activation, A, layer.slope, layer.alive, D, layer.scale)
            layer.ones.fill(1)
        return np.matmul(self._WbT_out, A, out=self._Z_out)

    def backpropagate(self, batch: Batch) -> None:
        """dZ = (Ŷ − Y) / batch at the top; then dW = A·dZᵀ, dA = W·dZ and dZ = dA · g′(Z) going down."""
        dZ = self.forward(batch)
        losses.output(self._loss, dZ)
        dZ -= batch.Y
        dZ *= batch.share
        dZT = dZ.mT
        for layer in reversed(self.hidden):
            np.matmul(layer.A, dZT, out=layer.dWb_next)
            if dZ.shape[1] > 1:
                np.matmul(layer.W_next, dZ, out=layer.dZ)
            else:  # below a single output this is an outer product, for which only `dot` is fast
                for k in range(len(dZ)):
                    np.dot(layer.W_next[k], dZ[k], out=layer.dZ[k])
            layer.dA *= layer.slope
            dZ, dZT = layer.dZ, layer.dZT
        np.matmul(batch.X.mT, dZT, out=self._dWb_first)
