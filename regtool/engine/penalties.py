"""What keeps weights small: L2, L1, decoupled decay and max-norm. Biases are exempt from all of them.

J = mean loss + λ/(2m) · Σ‖W‖² + l1/m · Σ|W|, with m the training-set size, whatever the batch.
"""

import numpy as np

from regtool.engine.arrays import Array
from regtool.engine.chunks import Chunk
from regtool.engine.parameters import weight_sums
from regtool.engine.settings import Knobs


def penalty(theta: Array, sizes: tuple[int, ...], net: Knobs, m: int) -> float:
    """The penalty's part of J, averaged over the nets in θ."""
    total = 0.0
    if net.lambd:
        total += net.lambd / 2 * weight_sums(np.square(theta, dtype=np.float64), sizes).sum()
    if net.l1:
        total += net.l1 * weight_sums(np.abs(theta, dtype=np.float64), sizes).sum()
    return total / m / len(theta)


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
    for biases in chunk.scratch_biases:
        biases.fill(0)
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
