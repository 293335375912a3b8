"""The output layers. All work from the logits Z, (K, outputs, batch), so none takes log(0)."""

from typing import Literal

import numpy as np

from regtool.array_types import Array

Loss = Literal["binary", "multiclass", "regression", "poisson"]

# e⁻⁴⁰ changes no sum, and anything much smaller turns subnormal and slow on its way back.
_LOWEST_LOGIT = -40
HIGHEST_LOG_RATE = 20  # beyond it one early overshoot would be infinite
# numpy converts a Python number anew in every call, which doubles the cost on a small batch.
_HALF, _ONE = np.array(0.5, np.float32), np.array(1, np.float32)


def sigmoid(Z: Array) -> None:
    """Z ← σ(Z) = (1 + tanh(Z/2)) / 2, which cannot overflow."""
    Z *= _HALF
    np.tanh(Z, out=Z)
    Z += _ONE
    Z *= _HALF


def output(loss: Loss, Z: Array) -> None:
    """Z ← Ŷ: sigmoid, softmax, exp, or as it is. With each one's loss, ∂loss/∂Z = Ŷ − Y."""
    if loss == "binary":
        sigmoid(Z)
    elif loss == "poisson":
        np.exp(np.minimum(Z, HIGHEST_LOG_RATE, out=Z), out=Z)
    elif loss == "multiclass":
        Z -= np.maximum.reduce(Z, axis=1, keepdims=True)
        np.maximum(Z, _LOWEST_LOGIT, out=Z)
        np.exp(Z, out=Z)
        Z /= np.add.reduce(Z, axis=1, keepdims=True)


def target_matrix(loss: Loss, y: Array, outputs: int, smoothing: float, dtype: str) -> Array:
    """Y (…, outputs, batch) from y (…, batch). Smoothing ε: Y = (1 − ε) · one-hot + ε / classes."""
    y = y[..., None, :]
    if loss in ("regression", "poisson"):
        return y.astype(dtype)
    Y = (y if loss == "binary" else y == np.arange(outputs, dtype=y.dtype)[:, None]).astype(dtype)
    if smoothing:
        Y *= 1 - smoothing
        Y += smoothing / max(outputs, 2)
    return Y


def row_losses(loss: Loss, Z: Array, y: Array) -> Array:
    """(K, batch): cross-entropy, ½(ŷ − y)², or Poisson's ŷ − y − y·log(ŷ / y)."""
    if loss == "multiclass":
        Z = Z - Z.max(axis=1, keepdims=True)
        return np.asarray(np.log(np.exp(Z).sum(axis=1)) - Z[:, y, np.arange(len(y))])
    z, y = Z[:, 0], y.astype(Z.dtype)
    if loss == "binary":
        return np.asarray(np.maximum(z, 0) - y * z + np.log1p(np.exp(-np.abs(z))))
    if loss == "poisson":
        return np.asarray(values(loss, z) - y - y * (z - np.log(np.where(y > 0, y, 1))))
    return np.asarray(0.5 * np.square(z - y))


def values(loss: Loss, z: Array) -> Array:
    """ŷ in regression."""
    return np.asarray(np.exp(np.minimum(z, HIGHEST_LOG_RATE))) if loss == "poisson" else z
