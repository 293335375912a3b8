"""What keeps weights small: L2, L1, decoupled decay and max-norm. Biases are exempt from all of them.

J = mean loss + λ/(2m) · Σ‖W‖² + l1/m · Σ|W|, with m the training-set size, whatever the batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import per_net
from regtool.engine.chunks import Chunk


@dataclass(frozen=True)
class Penalties:
    lambd: float = 0
    l1: float = 0
    weight_decay: float = 0
    max_norm: float | None = None


def penalty(theta: Array, architecture: Architecture, penalties: Penalties, m: int) -> float:
    """The penalty's part of J, averaged over the nets in θ."""
    total = 0.0
    if penalties.lambd:
        total += penalties.lambd / 2 * architecture.weight_sums(np.square(theta, dtype=np.float64)).sum()
    if penalties.l1:
        total += penalties.l1 * architecture.weight_sums(np.abs(theta, dtype=np.float64)).sum()
    return total / m / len(theta)


def gradient_terms(chunk: Chunk, nets: Sequence[Penalties], m: int) -> list[Callable[[], None]]:
    """What adds the penalties' gradients to this chunk's, for those that any of its nets has on."""
    terms = ((add_l2_gradient, [net.lambd for net in nets]), (add_l1_gradient, [net.l1 for net in nets]))
    return [
        partial(add, chunk, per_net(np.divide(strengths, m), chunk.theta.dtype, axes=2))
        for add, strengths in terms
        if any(strengths)
    ]


def add_l2_gradient(chunk: Chunk, lambda_over_m: Array) -> None:
    """dW += (λ / m) · W."""
    np.multiply(chunk.theta, lambda_over_m, out=chunk.scratch)
    _add_scratch_to_dW(chunk)


def add_l1_gradient(chunk: Chunk, l1_over_m: Array) -> None:
    """dW += (l1 / m) · sign(W)."""
    # Two comparisons are several times faster than np.sign.
    np.copyto(chunk.scratch, (chunk.theta > 0).view(np.int8) - (chunk.theta < 0).view(np.int8))
    chunk.scratch *= l1_over_m
    _add_scratch_to_dW(chunk)


def _add_scratch_to_dW(chunk: Chunk) -> None:
    for exempt in chunk.scratch_exempt:
        exempt.fill(0)
    np.add(chunk.gradient, chunk.scratch, out=chunk.gradient)


def decay_weights(chunk: Chunk, kept: Array) -> None:
    """W *= 1 − rate · weight_decay."""
    for W in chunk.weights:
        W *= kept


def limit_norms(W: Array, max_norm: Array) -> None:
    """Scales each unit's incoming weights w by min(1, max_norm / ‖w‖)."""
    norms = np.sqrt(np.einsum("kio,kio->ko", W, W))[:, None, :]
    if not (norms <= max_norm).all():
        W *= np.minimum(1, max_norm / norms)
