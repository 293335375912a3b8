"""The hidden layers' nonlinearities g, computed in place."""

import numpy as np

from regtool.engine.arrays import Array
from regtool.engine.settings import Activation


def sigmoid(Z: Array) -> None:
    """σ(z) = (1 + tanh(z/2)) / 2, which cannot overflow."""
    Z *= 0.5
    np.tanh(Z, out=Z)
    Z += 1
    Z *= 0.5


def activate(activation: Activation, Z: Array) -> None:
    """Z ← g(Z)."""
    if activation == "relu":
        np.multiply(Z, Z > 0, out=Z)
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
        np.greater(Z, 0, out=alive)
        if D is not None:
            np.logical_and(alive, D, out=alive)
        np.copyto(slope, alive)
        if D is not None:
            np.multiply(slope, scale, out=slope)
        np.multiply(Z, slope, out=Z)
        return
    activate(activation, Z)
    np.square(Z, out=slope)
    np.subtract(1 if activation == "tanh" else Z, slope, out=slope)  # 1 − a², or a − a²
    if D is not None:
        mask = D * scale
        Z *= mask
        slope *= mask
