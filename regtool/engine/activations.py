"""The hidden layers' nonlinearities g, computed in place."""

import numpy as np

from regtool.engine.arrays import Array
from regtool.engine.settings import Activation

# numpy converts a Python number anew in every call, which doubles the cost on a small batch.
_ZERO, _HALF, _ONE = (np.array(value, np.float32) for value in (0, 0.5, 1))


def sigmoid(Z: Array) -> None:
    """σ(z) = (1 + tanh(z/2)) / 2, which cannot overflow."""
    Z *= _HALF
    np.tanh(Z, out=Z)
    Z += _ONE
    Z *= _HALF


def activate(activation: Activation, Z: Array, zeros: Array) -> None:
    """Z ← g(Z). `maximum` is three times as fast against an array of zeros as against the number."""
    if activation == "relu":
        np.maximum(Z, zeros, out=Z)
    elif activation == "tanh":
        np.tanh(Z, out=Z)
    else:
        sigmoid(Z)


def activate_for_training(
    activation: Activation, Z: Array, slope: Array, alive: Array, D: Array | None, scale: Array
) -> None:
    """Z ← g(Z) · D / keep_prob and slope ← g′(Z) · D / keep_prob, so that going back dZ = dA · slope.

    D is the dropout mask, `scale` is 1 / keep_prob, and `alive` is scratch space of booleans.
    """
    if activation == "relu":
        # ReLU is Z times its own slope, so it merges with dropout into one mask.
        np.greater(Z, _ZERO, out=alive)
        if D is not None:
            alive &= D
        slope[...] = alive
        if D is not None:
            slope *= scale
        Z *= slope
        return
    activate(activation, Z, _ZERO)
    np.square(Z, out=slope)
    np.subtract(_ONE if activation == "tanh" else Z, slope, out=slope)  # 1 − a², or a − a²
    if D is not None:
        mask = D * scale
        Z *= mask
        slope *= mask
