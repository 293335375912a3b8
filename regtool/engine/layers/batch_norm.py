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
        self._gamma, self._beta, self._mean, self._variance, self._weight = layer.views(at.theta)  # (K, channels, 1)
        self.output = at.below.output if at.d_theta is None else at.buffers(layer.width)[0]
        self._Z, self._out = (by_channel(own, layer.inputs) for own in (at.below.output, self.output))
        self._ones, self._own_n = np.ones(self._Z.shape[3], self._Z.dtype), self._Z.shape[1] * self._Z.shape[3]
        self._n = self._own_n // at.batch * at.shard.whole_batch
        self._by_batch = at.d_theta is not None and self._n > 1
        if at.d_theta is not None and self.gradient is not None:
            self._d_gamma, self._d_beta, *_ = layer.views(at.d_theta)
            self._d = by_channel(self.gradient, layer.inputs)

    def forward(self, masks: Masks) -> None:
        Z, mean, variance = self._Z, self._mean, self._variance
        self._offset: Array = -mean  # Z + offset is centred
        if self._by_batch:
            # Each shard takes off its own mean first, since the squares of uncentred values would lose digits.
            own_mean = (self._sum(Z, self._ones) / self._own_n).astype(Z.dtype).astype(np.float64)
            Z -= self._spread(own_mean)
            own = np.array([self._own_n * own_mean, self._sum(Z, Z) + self._own_n * own_mean**2])
            mean, mean_square = self._shard.total(own) / self._n
            variance, self._offset = np.maximum(mean_square - mean**2, 0), own_mean - mean
            self._statistics = mean, variance * self._n / (self._n - 1)
        self._sigma = np.sqrt(variance + EPSILON)
        scale = self._gamma / self._sigma
        np.multiply(Z, self._spread(scale), out=self._out)
        self._out += self._spread(self._beta + scale * self._offset)

    def backward(self) -> None:
        Z, d = self._Z, self._d
        d_beta = self._sum(d, self._ones)
        d_gamma = (self._sum(d, Z) + self._offset * d_beta) / self._sigma
        self._d_beta[:], self._d_gamma[:] = d_beta, d_gamma
        if self._by_batch:
            mean_d, mean_dX = self._shard.total(np.array([d_beta, d_gamma])) / self._n
            Z *= self._spread(mean_dX / self._sigma)
            Z += self._spread(mean_d + self._offset * mean_dX / self._sigma)
            d -= Z
            if self._shard.number == 0:
                self._move_averages()
        d *= self._spread(self._gamma / self._sigma)

    def _move_averages(self) -> None:
        """A batch counts by its size, so a small last one hardly does; and the starting values do not count."""
        self._weight[:] = _MOMENTUM * self._weight + self._n
        for average, value in zip((self._mean, self._variance), self._statistics, strict=True):
            average += self._n / self._weight * (value - average)

    @staticmethod
    def _sum(first: Array, second: Array) -> Array:
        """Of their product, for each channel."""
        return np.asarray(np.vecdot(first, second).sum(axis=1, dtype=np.float64)[..., None])

    def _spread(self, values: Array) -> Array:
        """A value for each channel, shaped to act on Z."""
        return values.astype(self._Z.dtype)[:, None]
