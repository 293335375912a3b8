"""Batch normalization, of each unit or of each channel over all its pixels.

    X̂ = (Z − μ) / σ        σ = √(variance + ε)        output = γ · X̂ + β
    dβ = Σ d        dγ = Σ d · X̂        dZ = γ / σ · (d − dβ / n − X̂ · dγ / n)

Training takes μ and the variance of the batch's n values. Prediction takes their running averages, and so does a
batch of one value, which has no variance. Like biases, γ and β are not penalized.
"""

from collections.abc import Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.layer import Binding, Init, Layer, Masks, Pass, Shape, Slot, by_channel

EPSILON = 1e-5
_MOMENTUM = 0.9


class BatchNorm(Layer):
    def __init__(self, inputs: Shape) -> None:
        super().__init__(inputs)
        each = (self.channels, 1)
        self.slots = (
            Slot("gamma", each, "biases"),
            Slot("beta", each, "biases"),
            Slot("mean", each, "state"),
            Slot("variance", each, "state"),
            Slot("weight", (1, 1), "state"),  # of all that the running averages hold, in values
        )

    def start(self, arrays: Sequence[Array], init: Init, random: np.random.Generator) -> None:
        gamma, _, _, variance, _ = arrays
        gamma[:] = variance[:] = 1

    def bind(self, at: Binding) -> Pass:
        return _BatchNormPass(at, self)


class _BatchNormPass(Pass):
    """It centres the output of the pass below in place, and shares that one's gradient."""

    def __init__(self, at: Binding, layer: Layer) -> None:
        self._shard, self.gradient = at.shard, at.below.gradient
        self._gamma, self._beta, self._mean, self._variance, self._weight = _spread(layer.views(at.theta))
        self.output = at.below.output if at.d_theta is None else at.buffers(layer.width)[0]
        self._Z, self._out = (by_channel(own, layer.inputs) for own in (at.below.output, self.output))
        _, height, _, run = self._Z.shape
        self._ones, self._n = np.ones(run, self._Z.dtype), height * run // at.batch * at.shard.whole_batch
        self._by_batch = at.d_theta is not None and self._n > 1
        if at.d_theta is not None and self.gradient is not None:
            self._d_gamma, self._d_beta, *_ = _spread(layer.views(at.d_theta))
            self._d = by_channel(self.gradient, layer.inputs)

    def forward(self, masks: Masks) -> None:
        Z, total, n = self._Z, self._shard.total, self._n
        mean = total(_sum(Z, self._ones)) / n if self._by_batch else self._mean
        Z -= mean  # before the squares, which would otherwise lose digits
        variance = total(_sum(Z, Z)) / n if self._by_batch else self._variance
        self._statistics, self._sigma = (mean, variance), np.sqrt(variance + EPSILON)
        self._scale = self._gamma / self._sigma
        np.multiply(Z, self._scale, out=self._out)
        self._out += self._beta

    def backward(self) -> None:
        Z, d = self._Z, self._d
        self._d_beta[:], self._d_gamma[:] = own = np.array([_sum(d, self._ones), _sum(d, Z) / self._sigma])
        if self._by_batch:
            mean_d, mean_dX = self._shard.total(own) / self._n
            Z *= mean_dX / self._sigma
            Z += mean_d
            d -= Z
            if self._shard.number == 0:
                self._move_averages()
        d *= self._scale

    def _move_averages(self) -> None:
        """A batch counts by its size, so a small last one hardly does; and the starting values do not count."""
        n, (mean, variance) = self._n, self._statistics
        self._weight[:] = _MOMENTUM * self._weight + n
        share = n / self._weight
        self._mean += share * (mean - self._mean)
        self._variance += share * (variance * (n / (n - 1)) - self._variance)


def _sum(first: Array, second: Array) -> Array:
    """Of their product, for each channel: (K, 1, channels, 1)."""
    return np.asarray(np.add.reduce(np.vecdot(first, second, keepdims=True), 1, keepdims=True))


def _spread(arrays: Sequence[Array]) -> list[Array]:
    """Shaped to act on Z."""
    return [own[:, None] for own in arrays]
