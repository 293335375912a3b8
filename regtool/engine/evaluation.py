"""Clean passes: no dropout, augmentation or penalty. Nothing here takes a random generator."""

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros
from regtool.engine.network import Network
from regtool.engine.settings import InputRows

_BLOCK_VALUES = 262_144
_BLOCK_ROWS = (64, 1024)


class Evaluator:
    def __init__(self, architecture: Architecture, dtype: str) -> None:
        self._architecture = architecture
        self._block = int(np.clip(_BLOCK_VALUES // max(architecture.widths), *_BLOCK_ROWS))
        # One net at a time: blocks are large enough to gain nothing from stacking, and one net's stay in cache.
        self._theta = zeros((1, architecture.size), dtype)
        self._networks: dict[int, tuple[Network, Array]] = {}  # kept, as fresh memory costs page faults

    def logits(self, theta: Array, inputs: InputRows, rows: Array | None = None) -> Array:
        """(models, outputs, rows). An ensemble's logits are the mean of its nets'."""
        rows = np.arange(len(inputs)) if rows is None else rows
        Z = np.empty((len(theta), self._architecture.widths[-1], len(rows)), self._theta.dtype)
        for start in range(0, len(rows), self._block):
            block = slice(start, start + self._block)
            network, X = self._encoded(inputs, rows[block])
            for k, net in enumerate(theta):
                if len(theta) > 1 or not start:
                    self._theta[0] = net
                Z[k, :, block] = network.forward(X)[0]
        ensemble = self._architecture.ensemble
        return Z if ensemble == 1 else np.asarray(Z.reshape(-1, ensemble, *Z.shape[1:]).mean(axis=1))

    def dead_units(self, theta: Array, inputs: InputRows, rows: Array) -> tuple[float, ...]:
        """The share of each rectifier's units that are 0 on all these rows, over all nets."""
        network, X = self._encoded(inputs, rows)
        shares = []
        for net in theta:
            self._theta[0] = net
            network.forward(X)
            rectified = (bound.output[0, :-1] for layer, bound in network.passes if layer.is_rectifier)
            shares.append([1 - A.any(axis=1).mean() for A in rectified])
        return tuple(np.mean(shares, axis=0).tolist())

    def _encoded(self, inputs: InputRows, rows: Array) -> tuple[Network, Array]:
        if len(rows) not in self._networks:
            X = zeros((1, len(rows), self._architecture.widths[0] + 1), self._theta.dtype)
            X[..., -1] = 1
            self._networks[len(rows)] = Network(self._architecture, self._theta, len(rows)), X
        network, X = self._networks[len(rows)]
        inputs.fill(rows, X[0, :, :-1])
        return network, X.mT
