"""Backpropagation on several cores. The batch's gradient is the sum of its shards'."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros
from regtool.engine.cores import Cores
from regtool.engine.network import Batch, Network
from regtool.engine.shards import cut_batch, shard_count

Step = Callable[[Batch], None]


def backpropagation(
    architecture: Architecture,
    theta: Array,
    gradient: Array,
    keep_probs: Sequence[tuple[float, ...]],
    cores: Cores,
    like: Batch,
) -> Step:
    """What fills `gradient` from batches of that one's size. With several cores, `theta` lies in shared memory."""
    size = like.X.shape[2]
    if (count := shard_count(size, cores.count)) == 1:
        return Network(architecture, theta, size, gradient, keep_probs).backpropagate
    most_offered = 2 * len(theta) * max(layer.channels for layer in architecture.layers)  # by batch norm
    shards = cut_batch(size, count, cores.meeting(count), most_offered, theta.dtype)
    gradients = [gradient, *(zeros(gradient.shape, gradient.dtype, shared=True) for _ in shards[1:])]
    masks = [None if D is None else _shared_like(D) for D in like.masks]
    shared = Batch(_shared_like(like.X), _shared_like(like.Y), _shared_like(like.share), masks)
    steps = [
        partial(Network(architecture, theta, shard, own, keep_probs).backpropagate, shared.part(shard.rows))
        for shard, own in zip(shards, gradients, strict=True)
    ]
    run = cores.task(lambda number: steps[number]() if number < count else None)

    def backpropagate(batch: Batch) -> None:
        for place, array in zip(_arrays(shared), _arrays(batch), strict=True):
            place[...] = array
        run()
        for other in gradients[1:]:
            gradients[0] += other

    return backpropagate


def _arrays(batch: Batch) -> list[Array]:
    return [batch.X, batch.Y, batch.share, *(D for D in batch.masks if D is not None)]


def _shared_like(array: Array) -> Array:
    """With its axes in the same order in memory, so that copying into it is quick."""
    order = np.argsort(array.strides)[::-1].tolist()
    return zeros(array.transpose(order).shape, array.dtype, shared=True).transpose(np.argsort(order).tolist())
