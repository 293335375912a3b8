"""Clean passes: no dropout, augmentation or penalty. Nothing here takes a random generator."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros
from regtool.engine.cores import Cores, core_count
from regtool.engine.layer import by_channel
from regtool.engine.network import Network
from regtool.engine.settings import InputRows

_BLOCK_VALUES = 262_144
_BLOCK_ROWS, _BLOCK_PICTURES = (64, 1024), (16, 128)


class Evaluator:
    def __init__(self, architecture: Architecture, dtype: str, cores: Cores | None = None) -> None:
        self._architecture, self._dtype = architecture, dtype
        self._cores = cores or Cores(core_count(architecture.convolves))
        bounds = _BLOCK_PICTURES if architecture.convolves else _BLOCK_ROWS
        self._block = int(np.clip(_BLOCK_VALUES // max(architecture.widths), *bounds))
        self._buffers = [_Buffers(architecture, dtype) for _ in range(self._cores.count)]

    def logits(self, theta: Array, inputs: InputRows, rows: Array | None = None) -> Array:
        """(models, outputs, rows). An ensemble's logits are the mean of its nets'."""
        return self.scoring(theta, inputs, np.arange(len(inputs)) if rows is None else rows)()

    def scoring(self, theta: Array, inputs: InputRows, rows: Array) -> Callable[[], Array]:
        """What gives the `logits` for whatever `theta` then holds. Its next call may overwrite them."""
        blocks, buffers, ensemble = self._blocks(rows), self._buffers, self._architecture.ensemble
        Z = zeros((len(theta), self._architecture.widths[-1], len(rows)), self._dtype, shared=len(buffers) > 1)

        def fill(core: int) -> None:
            for k, block, network in buffers[core].passes(theta, inputs, rows, blocks[core :: len(buffers)]):
                Z[k, :, block] = network.logits[0]

        fill_all = self._cores.task(fill)

        def score() -> Array:
            with self._cores.in_place_of_blas():
                fill_all()
            return Z if ensemble == 1 else np.asarray(Z.reshape(-1, ensemble, *Z.shape[1:]).mean(axis=1))

        return score

    def dead_units(self, theta: Array, inputs: InputRows, rows: Array) -> tuple[float, ...]:
        """The share of each rectifier's units or channels that are 0 on all these rows, over all nets."""
        alive = [np.zeros((len(theta), own.channels), bool) for own in self._architecture.layers if own.is_rectifier]
        with self._cores.in_place_of_blas():
            for k, _, network in self._buffers[0].passes(theta, inputs, rows, self._blocks(rows)):
                rectified = (
                    by_channel(own.output, layer.outputs) for layer, own in network.passes if layer.is_rectifier
                )
                for found, A in zip(alive, rectified, strict=True):
                    found[k] |= A[0].max(axis=(0, 2)) != 0
                if all(found.all() for found in alive):
                    break
        return tuple(1 - float(found.mean()) for found in alive)

    def _blocks(self, rows: Array) -> list[slice]:
        return [slice(start, start + self._block) for start in range(0, len(rows), self._block)]


class _Buffers:
    """One core's. One net at a time: blocks gain nothing from stacking, and one net's stay in cache."""

    def __init__(self, architecture: Architecture, dtype: str) -> None:
        self._architecture, self._theta = architecture, zeros((1, architecture.size), dtype)
        self._networks: dict[int, tuple[Network, Array]] = {}  # kept, as fresh memory costs page faults

    def passes(
        self, theta: Array, inputs: InputRows, rows: Array, blocks: Sequence[slice]
    ) -> Iterator[tuple[int, slice, Network]]:
        """Each net's number with each block, after that forward pass."""
        for number, block in enumerate(blocks):
            network, X = self._encoded(inputs, rows[block])
            for k, net in enumerate(theta):
                if len(theta) > 1 or not number:
                    self._theta[0] = net
                network.forward(X)
                yield k, block, network

    def _encoded(self, inputs: InputRows, rows: Array) -> tuple[Network, Array]:
        if len(rows) not in self._networks:
            X = zeros((1, len(rows), self._architecture.widths[0] + 1), self._theta.dtype)
            X[..., -1] = 1
            self._networks[len(rows)] = Network(self._architecture, self._theta, len(rows)), X
        network, X = self._networks[len(rows)]
        inputs.fill(rows, X[0, :, :-1])
        return network, X.mT
