"""Muon (Jordan et al. 2024): momentum whose step moves a weight matrix equally far in every direction.

    v = β₁·v + dW        W −= α · √max(1, n_out / n_in) · orthogonalized(dW + β₁·v)

It moves the hidden layers' weights. Adam moves everything else.
"""

import math

import numpy as np

from regtool.array_types import Array

# Each Newton-Schulz step maps a singular value s to a·s + b·s³ + c·s⁵, which takes all but the smallest to about 1.
_A, _B, _C = 3.4445, -4.775, 2.0315
_STEPS = 4


def orthogonalized(G: Array, length: float) -> Array:
    """X ← (a + b·XXᵀ + c·(XXᵀ)²)·X from X = G / ‖G‖, worked out on the smaller of XXᵀ and XᵀX alone. Times `length`."""
    largest, is_tall = max(G.max(), -G.min()), G.shape[0] > G.shape[1]
    if not 0 < largest < np.inf:
        return G
    X = G / largest  # so that the squares neither vanish nor overflow
    gram = X.T.dot(X) if is_tall else X.dot(X.T)
    squared_norm = float(gram.trace())
    gram /= squared_norm
    total = factor = _polynomial(gram)
    for _ in range(_STEPS - 1):
        gram = factor.dot(gram).dot(factor)
        factor = _polynomial(gram)
        total = factor.dot(total)
    total *= length / math.sqrt(squared_norm)
    return np.asarray(X.dot(total.T) if is_tall else total.dot(X))


def _polynomial(gram: Array) -> Array:
    factor: Array = gram.dot(gram.T)  # which is symmetric, and BLAS takes half the time for this form
    factor *= _C
    factor += _B * gram
    factor.ravel()[:: len(factor) + 1] += _A
    return factor


def descend(W: Array, dW: Array, v: Array, rate: float, beta1: Array) -> None:
    """One net's matrix, (n_in, n_out). It uses up the gradient."""
    v *= beta1
    v += dW
    dW += beta1 * v
    W -= orthogonalized(dW, rate * math.sqrt(max(1, W.shape[1] / W.shape[0])))
