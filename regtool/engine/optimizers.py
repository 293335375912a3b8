"""Gradient descent, momentum, RMSprop and Adam, with the schedule of their learning rate α.

The moments are kept without their factor (1 − β): V = v / (1 − β₁) and S = s / (1 − β₂). That factor and
Adam's bias correction move into the step size and ε, which saves passes over the parameters.
"""

import numpy as np

from regtool.array_types import Array
from regtool.engine.chunks import Chunk
from regtool.engine.settings import StackSettings

EPSILON = 1e-8
MOMENTS = {"sgd": 0, "momentum": 1, "rmsprop": 1, "adam": 2, "muon": 2}

_WARM_UP = 0.05


def elementwise(optimizer: str) -> str:
    """What moves the parameters that Muon does not."""
    return "adam" if optimizer == "muon" else optimizer


def rate_factors(settings: StackSettings, t: Array, total_steps: int) -> Array:
    """α at steps t = 1, 2, … as a share of the learning rate: 1, or a linear rise and half a cosine."""
    if settings.schedule == "constant":
        return np.ones(len(t))
    warm_steps = max(1, round(_WARM_UP * total_steps))
    cooled = (t - warm_steps) / (total_steps - warm_steps + 1)
    return np.where(t <= warm_steps, t / warm_steps, (1 + np.cos(np.pi * cooled)) / 2)


def folded_constants(settings: StackSettings, t: Array) -> tuple[Array, Array]:
    """The factor on α, and the ε, that give the textbook step from V and S."""
    optimizer = elementwise(settings.optimizer)
    corrected = optimizer == "adam"
    v_over_V, root_s_over_S = np.ones(len(t)), np.ones(len(t))
    if optimizer in ("momentum", "adam"):
        v_over_V *= (1 - settings.beta1) / (1 - corrected * settings.beta1**t)
    if optimizer in ("rmsprop", "adam"):
        root_s_over_S *= np.sqrt((1 - settings.beta2) / (1 - corrected * settings.beta2**t))
    return v_over_V / root_s_over_S, EPSILON / root_s_over_S


def descend(optimizer: str, chunk: Chunk, step_size: Array, beta1: Array, beta2: Array, epsilon: Array) -> None:
    """One update, which uses up the gradient.

    sgd       W −= α · dW
    momentum  W −= α · v                v = β₁·v + (1 − β₁)·dW
    rmsprop   W −= α · dW / (√s + ε)    s = β₂·s + (1 − β₂)·dW²
    adam      W −= α · v̂ / (√ŝ + ε)     v̂ = v / (1 − β₁ᵗ), ŝ = s / (1 − β₂ᵗ)
    """
    dW = direction = chunk.gradient
    if optimizer in ("momentum", "adam"):
        V = direction = chunk.moments[0]
        V *= beta1
        V += dW
    if optimizer in ("rmsprop", "adam"):
        S, work = chunk.moments[-1], chunk.scratch if direction is dW else dW
        np.square(dW, out=work)
        S *= beta2
        S += work
        np.sqrt(S, out=work)
        work += epsilon
        direction = np.divide(direction, work, out=dW)
    np.multiply(direction, step_size, out=dW)
    np.subtract(chunk.theta, dW, out=chunk.theta)


def clip(gradient: Array, clip_norm: float) -> None:
    """Scales each net's whole gradient g by min(1, clip_norm / ‖g‖)."""
    for g in gradient:
        norm = np.sqrt(g @ g)
        if np.isinf(norm):  # the squares overflowed, just when clipping matters most
            norm = np.linalg.norm(g.astype(np.float64))
        if norm > clip_norm:
            g *= clip_norm / norm


def flush_tiny_values(chunk: Chunk) -> None:
    """Zeroes what is decaying towards subnormal numbers, on which some processors are several times slower."""
    tiny = float(np.finfo(chunk.theta.dtype).tiny)
    # Weights go sooner, since the square of their L2 gradient must stay normal too.
    for values, least in ((chunk.theta, tiny ** (1 / 3)), *((moment, tiny**0.75) for moment in chunk.moments)):
        values *= np.abs(values, out=chunk.scratch) >= least
