"""From a gradient to new weights: clip, add the penalties, decay, descend, and limit the norms."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from regtool.array_types import Array
from regtool.engine import muon, optimizers, penalties
from regtool.engine.arrays import per_net
from regtool.engine.chunks import cut
from regtool.engine.settings import ModelSettings, StackSettings

_FLUSH_EVERY = 100
_STEPS_AT_ONCE = 500


class Updater:
    def __init__(
        self,
        settings: StackSettings,
        nets: Sequence[ModelSettings],
        m: int,
        theta: Array,
        gradient: Array,
        moments: Array,
        only: range | None = None,
    ) -> None:
        """`only` leaves the rest of θ to others, where the update treats each parameter by itself."""
        self._settings, self._gradient, dtype = settings, gradient, settings.dtype
        self._total_steps = settings.epochs * settings.steps(m)
        self._first_prepared: int | None = None
        self._betas = np.array(settings.beta1, dtype), np.array(settings.beta2, dtype)
        self._rates = np.array([net.learning_rate for net in nets])
        strengths = [net.penalties for net in nets]
        self._decays = np.array([own.weight_decay for own in strengths])
        architecture = settings.architecture
        by_muon = architecture.weights[:-1] if settings.optimizer == "muon" else []
        self._matrices = [[span.of(array) for array in (theta, gradient, moments[0])] for span in by_muon]
        # θ in stretches, of which every second one is a matrix of Muon's.
        edges = [0, *(edge for span in by_muon for edge in (span.start, span.end)), architecture.size]
        stretches = [(range(*ends), number % 2 == 0) for number, ends in enumerate(pairwise(edges))]
        self._chunks = [
            (chunk, penalties.gradient_terms(chunk, strengths[chunk.nets], m), is_elementwise)
            for stretch, is_elementwise in (stretches if only is None else [(only, True)])
            if stretch
            for chunk in cut(theta, gradient, moments, architecture, stretch)
        ]
        self._optimizer = optimizers.elementwise(settings.optimizer)
        limited = any(own.max_norm for own in strengths)
        self._max_norm = per_net([own.max_norm or math.inf for own in strengths], dtype, axes=3)
        self._limited = [span.of(theta) for span in settings.architecture.weights] if limited else []

    def _prepare(self, first: int) -> None:
        """Works out the constants of many steps at once."""
        settings, self._first_prepared = self._settings, first
        t = first + np.arange(1, _STEPS_AT_ONCE + 1)
        alpha = np.outer(optimizers.rate_factors(settings, t, self._total_steps), self._rates)  # (steps, K)
        self._alpha = alpha
        factor, epsilon = optimizers.folded_constants(settings, t)
        self._epsilons = epsilon.astype(settings.dtype)
        self._step_sizes = self._by_step(alpha * factor[:, None])
        self._kept = self._by_step(1 - alpha * self._decays) if self._decays.any() else None

    def _by_step(self, values: Array) -> Array:
        """(steps, K, 1), or (steps,) where all nets agree."""
        alike = (values == values[:, :1]).all()
        return (values[:, 0] if alike else values[:, :, None]).astype(self._settings.dtype)

    def apply(self, step: int) -> None:
        """`step` counts from 0, through all epochs."""
        settings, at = self._settings, step % _STEPS_AT_ONCE
        if step - at != self._first_prepared:
            self._prepare(step - at)
        if settings.clip_norm:
            optimizers.clip(self._gradient, settings.clip_norm)
        step_size, epsilon = self._step_sizes[at, ...], self._epsilons[at, ...]
        kept = None if self._kept is None else self._kept[at, ...]
        flush = (step + 1) % _FLUSH_EVERY == 0
        for chunk, penalty_terms, is_elementwise in self._chunks:
            for add_term in penalty_terms:
                add_term()
            if kept is not None:
                penalties.decay_weights(chunk, kept[chunk.nets] if kept.ndim else kept)
            if is_elementwise:
                size = step_size[chunk.nets] if step_size.ndim else step_size
                optimizers.descend(self._optimizer, chunk, size, *self._betas, epsilon)
            if flush:
                optimizers.flush_tiny_values(chunk)
        for arrays in self._matrices:
            for W, dW, v, rate in zip(*arrays, self._alpha[at].tolist(), strict=True):
                muon.descend(W, dW, v, rate, self._betas[0])
        for W in self._limited:
            penalties.limit_norms(W, self._max_norm)
