"""Inverted dropout: a new mask D for each unit, example and step, and A ← A · D / keep_prob."""

import math
from collections.abc import Sequence

import numpy as np

from regtool.engine.arrays import Array, per_net
from regtool.engine.randomness import Purpose, streams
from regtool.engine.settings import Knobs


def scale(nets: Sequence[Knobs], layer: int, dtype: str) -> Array:
    return per_net([1 / net.keep_probs[layer] for net in nets], dtype, axes=3)


class Masks:
    """One layer's masks for one epoch. Layer 0 is the input."""

    def __init__(self, nets: Sequence[Knobs], layer: int, epoch: int) -> None:
        self._streams = streams(nets, Purpose.DROPOUT, epoch, layer)
        self._dropped = per_net([256 * (1 - net.keep_probs[layer]) for net in nets], float, axes=3)

    def draw(self, steps: int, shape: tuple[int, int]) -> Array:
        """Booleans (steps, K or 1, *shape), from one random byte each: eight to a draw, where floats give one."""
        count = steps * math.prod(shape)
        draws = [random.bit_generator.random_raw(-(-count // 8)).view(np.uint8)[:count] for random in self._streams]
        # Rounding the threshold up or down at random in each step makes keep_prob exact on average.
        rounding = np.array([random.random(steps) for random in self._streams]).T[:, :, None, None]
        lowest_kept = np.minimum(self._dropped + rounding, 255).astype(np.uint8)
        noise = draws[0] if len(draws) == 1 else np.stack([own.reshape(steps, -1) for own in draws], axis=1)
        return np.asarray(noise.reshape(steps, len(draws), *shape) >= lowest_kept)
