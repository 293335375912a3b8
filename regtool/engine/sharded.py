"""Backpropagation on several cores. The batch's gradient is the sum of its shards'."""

import threading
import weakref
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regtool import forks
from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros
from regtool.engine.network import Batch, Network
from regtool.engine.shards import Threads, cut_batch, shard_count

Step = Callable[[Batch], None]


def backpropagation(
    architecture: Architecture,
    theta: Array,
    gradient: Array,
    keep_probs: Sequence[tuple[float, ...]],
    threads: Threads,
    size: int,
) -> Step:
    """What fills `gradient` from a batch of this size. With several threads, `theta` lies in shared memory."""
    if (count := shard_count(size, threads.count)) == 1:
        return Network(architecture, theta, size, gradient, keep_probs).backpropagate
    cores = _InForks(count) if forks.allowed() else _InThreads(count, threads)
    most_offered = 2 * len(theta) * max(layer.channels for layer in architecture.layers)  # by batch norm
    shards = cut_batch(size, count, cores.meet, most_offered)
    gradients = [gradient, *(zeros(gradient.shape, gradient.dtype, shared=True) for _ in shards[1:])]
    steps = [
        partial(_on_part, Network(architecture, theta, shard, own, keep_probs), shard.rows)
        for shard, own in zip(shards, gradients, strict=True)
    ]

    def backpropagate(batch: Batch) -> None:
        cores.run(steps, batch)
        for other in gradients[1:]:
            gradients[0] += other

    return backpropagate


def _on_part(network: Network, rows: slice, batch: Batch) -> None:
    network.backpropagate(batch.part(rows))


class _InThreads:
    def __init__(self, count: int, threads: Threads) -> None:
        self._barrier, self._threads = threading.Barrier(count), threads

    def meet(self, number: int) -> None:
        self._barrier.wait()

    def run(self, steps: Sequence[Step], batch: Batch) -> None:
        self._threads.run([partial(step, batch) for step in steps], self._barrier)


class _InForks:
    """They give the same numbers as threads, which wait for Python's lock between all their short calls."""

    def __init__(self, count: int) -> None:
        self._team = forks.Team(count)
        self._batch: Batch | None = None
        self.meet = self._team.meet

    def run(self, steps: Sequence[Step], batch: Batch) -> None:
        if self._batch is None:
            masks = [None if D is None else _shared_like(D) for D in batch.masks]
            self._batch = Batch(_shared_like(batch.X), _shared_like(batch.Y), _shared_like(batch.share), masks)
            weakref.finalize(self, self._team.start(partial(self._serve, steps, self._batch)))
        for place, array in zip(_arrays(self._batch), _arrays(batch), strict=True):
            place[...] = array
        self._step(steps, self._batch, 0)

    def _serve(self, steps: Sequence[Step], batch: Batch, number: int) -> None:
        while True:
            self._step(steps, batch, number)

    def _step(self, steps: Sequence[Step], batch: Batch, number: int) -> None:
        self.meet(number)
        steps[number](batch)
        self.meet(number)


def _arrays(batch: Batch) -> list[Array]:
    return [batch.X, batch.Y, batch.share, *(D for D in batch.masks if D is not None)]


def _shared_like(array: Array) -> Array:
    """With its axes in the same order in memory, so that copying into it is quick."""
    order = np.argsort(array.strides)[::-1].tolist()
    return zeros(array.transpose(order).shape, array.dtype, shared=True).transpose(np.argsort(order).tolist())
