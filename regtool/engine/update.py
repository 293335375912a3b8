"""From a gradient to new weights: clip, add the penalties, decay, descend, and limit the norms."""

import math
from collections.abc import Sequence

import numpy as np

from regtool.engine import optimizers, penalties
from regtool.engine.arrays import Array, per_net
from regtool.engine.chunks import cut
from regtool.engine.parameters import layers
from regtool.engine.settings import Knobs, Plan

_FLUSH_EVERY = 100


class Updater:
    def __init__(
        self, plan: Plan, nets: Sequence[Knobs], m: int, theta: Array, gradient: Array, moments: Array
    ) -> None:
        sizes, dtype = plan.architecture.sizes, plan.dtype
        self._plan, self._gradient = plan, gradient
        self._steps = math.ceil(m / plan.batch_size)
        self._betas = np.array(plan.beta1, dtype), np.array(plan.beta2, dtype)
        self._rates = np.array([net.learning_rate for net in nets])
        self._decays = np.array([net.weight_decay for net in nets])

        def over_m(strengths: list[float]) -> Array | None:
            return per_net(np.divide(strengths, m), dtype, axes=2) if any(strengths) else None

        self._chunks = [
            (chunk, over_m([n.lambd for n in nets[chunk.nets]]), over_m([n.l1 for n in nets[chunk.nets]]))
            for chunk in cut(theta, gradient, moments, sizes)
        ]
        limited = any(net.max_norm for net in nets)
        self._max_norm = per_net([net.max_norm or math.inf for net in nets], dtype, axes=3)
        self._limited = [Wb[:, :-1] for Wb in layers(theta, sizes)] if limited else []

    def start_epoch(self, epoch: int) -> None:
        """Works out the constants of all the epoch's steps at once."""
        plan = self._plan
        self._steps_before = (epoch - 1) * self._steps
        t = self._steps_before + np.arange(1, self._steps + 1)
        alpha = np.outer(optimizers.rate_factors(plan, t, plan.epochs * self._steps), self._rates)  # (steps, K)
        factor, epsilon = optimizers.folded_constants(plan, t)
        self._epsilons = epsilon.astype(plan.dtype)
        self._step_sizes = self._by_step(alpha * factor[:, None])
        self._kept = self._by_step(1 - alpha * self._decays) if self._decays.any() else None

    def _by_step(self, values: Array) -> Array:
        """(steps, K, 1), or (steps,) where all nets agree."""
        alike = (values == values[:, :1]).all()
        return (values[:, 0] if alike else values[:, :, None]).astype(self._plan.dtype)

    def apply(self, step: int) -> None:
        plan = self._plan
        if plan.clip_norm:
            optimizers.clip(self._gradient, plan.clip_norm)
        step_size, epsilon = self._step_sizes[step, ...], self._epsilons[step, ...]
        kept = None if self._kept is None else self._kept[step, ...]
        flush = (self._steps_before + step + 1) % _FLUSH_EVERY == 0
        for chunk, lambda_over_m, l1_over_m in self._chunks:
            if lambda_over_m is not None:
                penalties.add_l2_gradient(chunk, lambda_over_m)
            if l1_over_m is not None:
                penalties.add_l1_gradient(chunk, l1_over_m)
            if kept is not None:
                penalties.decay_weights(chunk, kept[chunk.nets] if kept.ndim else kept)
            size = step_size[chunk.nets] if step_size.ndim else step_size
            optimizers.descend(plan.optimizer, chunk, size, *self._betas, epsilon)
            if flush:
                optimizers.flush_tiny_values(chunk)
        for W in self._limited:
            penalties.limit_norms(W, self._max_norm)
