"""Inverted dropout: a new mask D for each unit, example and step, and A ← A · D / keep_prob."""

import math
from collections.abc import Sequence

import numpy as np

from regtool.engine.arrays import Array, per_net
from regtool.engine.randomness import Purpose, streams
from regtool.engine.settings import Knobs

_LEVELS = 2**16


def scale(nets: Sequence[Knobs], layer: int, dtype: str) -> Array:
    return per_net([1 / net.keep_probs[layer] for net in nets], dtype, axes=3)


class Masks:
    """One layer's masks for one epoch. Layer 0 is the input."""

    def __init__(self, nets: Sequence[Knobs], layer: int, epoch: int) -> None:
        keep_probs = [net.keep_probs[layer] for net in nets]
        self._streams = streams(nets, Purpose.DROPOUT, epoch, layer)
        self._highest_kept = per_net([math.ceil(p * _LEVELS) - 1 for p in keep_probs], np.uint16, axes=3)

    def draw(self, steps: int, shape: tuple[int, int]) -> Array:
        """Booleans (steps, K or 1, *shape). Raw bits give four masks a draw, where a float would give one."""
        count = steps * math.prod(shape)
        draws = [
            random.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count].reshape(steps, 1, *shape)
            for random in self._streams
        ]
        return np.less_equal(draws[0] if len(draws) == 1 else np.concatenate(draws, 1), self._highest_kept)
