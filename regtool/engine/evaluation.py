"""Clean passes: no dropout, augmentation or penalty. Nothing here takes a random generator."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regtool.engine import losses
from regtool.engine.activations import activate
from regtool.engine.arrays import Array, zeros
from regtool.engine.parameters import layers
from regtool.engine.settings import Architecture, Examples, Inputs

_BLOCK_VALUES = 262_144
_BLOCK_ROWS = (64, 1024)


@dataclass(frozen=True)
class Scored:
    predictions: Array  # (models, rows)
    losses: Array  # (models, rows)


class Evaluator:
    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        self._block = int(np.clip(_BLOCK_VALUES // max(architecture.sizes), *_BLOCK_ROWS))
        self._buffers: dict[tuple[int, int], Array] = {}
        self._zeros = np.zeros(max(architecture.sizes[1:]) * _BLOCK_ROWS[1], np.float32)

    def logits(self, theta: Array, inputs: Inputs) -> Array:
        """(models, outputs, rows). An ensemble's logits are the mean of its nets'."""
        return np.concatenate([Z for _, Z in self._blocks(theta, inputs, np.arange(len(inputs)))], axis=2)

    def score(self, theta: Array, examples: Examples, rows: Array | None = None) -> Scored:
        loss = self._architecture.loss
        rows = np.arange(len(examples.targets)) if rows is None else rows
        predicted, lost = [], []
        for block, Z in self._blocks(theta, examples.inputs, rows):
            predicted.append(losses.predictions(loss, Z))
            lost.append(losses.row_losses(loss, Z, examples.targets[block]))
        return Scored(np.concatenate(predicted, axis=1), np.concatenate(lost, axis=1))

    def activations(self, theta: Array, inputs: Inputs, rows: Array) -> list[Array]:
        """Each hidden layer's A, (nets, units, rows)."""
        X = self._encoded(inputs, rows[: _BLOCK_ROWS[1]], theta.dtype)
        per_net = [[A.copy() for A in self._forward(net[None], X)[:-1]] for net in theta]
        return [np.array(layer) for layer in zip(*per_net, strict=True)]

    def _blocks(self, theta: Array, inputs: Inputs, rows: Array) -> Iterator[tuple[Array, Array]]:
        ensemble = self._architecture.ensemble
        for start in range(0, len(rows), self._block):
            block = rows[start : start + self._block]
            X = self._encoded(inputs, block, theta.dtype)
            # Blocks are large enough to gain nothing from stacking, and one net's stay in cache.
            Z = np.array([self._forward(net[None], X)[-1] for net in theta])
            yield block, Z if ensemble == 1 else Z.reshape(-1, ensemble, *Z.shape[1:]).mean(axis=1)

    def _encoded(self, inputs: Inputs, rows: Array, dtype: np.dtype[np.floating]) -> Array:
        X = self._buffer(0, len(rows), dtype).reshape(len(rows), -1)
        inputs.fill(rows, X[:, :-1])
        X[:, -1] = 1
        return X

    def _forward(self, theta: Array, X: Array) -> list[Array]:
        *hidden, last = layers(theta, self._architecture.sizes)
        A, outputs = X.T, []
        for layer, Wb in enumerate(hidden, start=1):
            below, A = A, self._buffer(layer, len(X), theta.dtype)
            Z = np.matmul(Wb[0].T, below, out=A[:-1])
            activate(self._architecture.activation, Z, self._zeros[: Z.size].reshape(Z.shape))
            A[-1] = 1
            outputs.append(A[:-1])
        return [*outputs, last[0].T @ A]

    def _buffer(self, layer: int, rows: int, dtype: np.dtype[np.floating]) -> Array:
        """(units + 1, rows), kept between calls: fresh memory costs a page fault every few values."""
        units, room = self._architecture.sizes[layer] + 1, max(rows, self._block)
        if (layer, room) not in self._buffers:
            self._buffers[layer, room] = zeros((units * room,), dtype)
        return self._buffers[layer, room][: units * rows].reshape(units, rows)
