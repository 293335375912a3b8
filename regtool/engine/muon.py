"""Muon (Jordan et al. 2024): momentum whose step moves a weight matrix equally far in every direction.

    v = β₁·v + dW        W −= α · √max(1, n_out / n_in) · orthogonalized(dW + β₁·v)

It moves the hidden layers' weights. Adam moves everything else.
"""

import math

import numpy as np

from regtool.array_types import Array

# Each step maps a singular value s to a·s + b·s³ + c·s⁵, which is as near to 1 as can be on what the last one left
# (Amsel et al. 2025). Together they take all from 0.008 to 1 to within 0.35 of 1.
_STEPS = (8.1353, -23.5905, 17.269), (3.7278, -2.7603, 0.5325), (2.8263, -2.0925, 0.4584)
_USUAL_SIZE = 0.9  # of the singular values under Jordan's steps, so that learning rates mean the same


def orthogonalized(G: Array, length: float) -> Array:
    """X ← (a + b·XXᵀ + c·(XXᵀ)²)·X from X = G / √‖GGᵀ‖, worked out on the smaller of XXᵀ and XᵀX. Times `length`."""
    largest, is_tall = max(G.max(), -G.min()), G.shape[0] > G.shape[1]
    if not 0 < largest < np.inf:
        return G
    X = G / largest  # so that the squares neither vanish nor overflow
    gram = X.T.dot(X) if is_tall else X.dot(X.T)
    squared_norm = math.sqrt(np.vdot(gram, gram))
    gram /= squared_norm
    total = factor = _polynomial(gram, *_STEPS[0])
    for step in _STEPS[1:]:
        gram = factor.dot(gram).dot(factor)
        factor = _polynomial(gram, *step)
        total = factor.dot(total)
    total *= _USUAL_SIZE * length / math.sqrt(squared_norm)
    return np.asarray(X.dot(total.T) if is_tall else total.dot(X))


def _polynomial(gram: Array, a: float, b: float, c: float) -> Array:
    factor: Array = gram.dot(gram.T)  # which is symmetric, and BLAS takes half the time for this form
    factor *= c
    factor += b * gram
    factor.ravel()[:: len(factor) + 1] += a
    return factor


def descend(W: Array, dW: Array, v: Array, rate: float, beta1: Array) -> None:
    """One net's matrix, (n_in, n_out). It uses up the gradient."""
    v *= beta1
    v += dW
    dW += beta1 * v
    W -= orthogonalized(dW, rate * math.sqrt(max(1, W.shape[1] / W.shape[0])))
