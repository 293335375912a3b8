"""A net's parameters as one flat vector θ, with the layers as views of it.

A layer is the matrix Wb of shape (n_in + 1, n_out): the weights, then the biases as its last row. Its
input carries a row of ones, so one product gives Wᵀ·A + b, and another gives both dW and db.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from regtool.engine.arrays import Array
from regtool.engine.randomness import Purpose, stream
from regtool.engine.settings import Knobs, Plan

_SMALL = 0.01


@cache
def spans(sizes: tuple[int, ...]) -> list[tuple[int, int, int]]:
    """Where in θ each layer's weights start, its biases start, and it ends."""
    found, start = [], 0
    for n_in, n_out in pairwise(sizes):
        found.append((start, start + n_in * n_out, start + (n_in + 1) * n_out))
        start = found[-1][2]
    return found


def layers(theta: Array, sizes: tuple[int, ...]) -> list[Array]:
    """Views (K, n_in + 1, n_out) of θ, which is (K, parameters)."""
    return [
        theta[:, start:end].reshape(len(theta), -1, n_out)
        for (start, _, end), n_out in zip(spans(sizes), sizes[1:], strict=True)
    ]


def weight_sums(values: Array, sizes: tuple[int, ...]) -> Array:
    """Sums of values shaped like θ over each layer's weights, biases left out: (K, layers)."""
    edges = [edge for start, biases, _ in spans(sizes) for edge in (start, biases)]
    return np.add.reduceat(values, edges, axis=1)[:, ::2]


def weight_norms(theta: Array, sizes: tuple[int, ...]) -> Array:
    """‖W‖ of each layer, in float64 so that vanishing gradients do not underflow when squared."""
    return np.asarray(np.sqrt(weight_sums(np.square(theta, dtype=np.float64), sizes)))


def starting_weights(plan: Plan, nets: Sequence[Knobs]) -> Array:
    """W ~ N(0, σ²) with σ² = 2/n_in (He), 1/n_in (Xavier) or 0.01² (small); b = 0."""
    theta = np.zeros((len(nets), plan.architecture.parameters), plan.dtype)
    for k, net in enumerate(nets):
        random = stream(net, Purpose.WEIGHTS)
        for Wb in layers(theta, plan.architecture.sizes):
            W = Wb[k, :-1]
            sigma = {"he": math.sqrt(2 / len(W)), "xavier": math.sqrt(1 / len(W)), "small": _SMALL}[plan.init]
            W[:] = random.standard_normal(W.shape, np.float32) * sigma
    return theta
