"""The random bits behind dropout."""

import math
from collections.abc import Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import per_net
from regtool.engine.randomness import Purpose, streams
from regtool.engine.settings import ModelSettings


class MaskStream:
    """One place's masks for one epoch. Place 0 is the input."""

    def __init__(self, nets: Sequence[ModelSettings], place: int, units: int, epoch: int) -> None:
        self._streams, self._units, self._of_inputs = streams(nets, Purpose.DROPOUT, epoch, place), units, place == 0
        self._dropped = per_net([256 * (1 - net.keep_probs[place]) for net in nets], float, axes=3)

    def draw(self, steps: int, batch: int) -> Array:
        """Booleans (steps, K or 1, units + 1, batch), laid out in memory as what they mask."""
        if self._of_inputs:
            return self._bits(steps, (batch, self._units + 1)).mT
        return self._bits(steps, (self._units + 1, batch))

    def _bits(self, steps: int, shape: tuple[int, int]) -> Array:
        """From one random byte each: eight to a draw, where floats give one."""
        count = steps * math.prod(shape)
        words = (random.integers(2**64, size=-(-count // 8), dtype=np.uint64) for random in self._streams)
        draws = [own.view(np.uint8)[:count] for own in words]
        # Rounding the threshold up or down at random in each step makes keep_prob exact on average.
        rounding = np.array([random.random(steps) for random in self._streams]).T[:, :, None, None]
        lowest_kept = np.minimum(self._dropped + rounding, 255).astype(np.uint8)
        noise = draws[0] if len(draws) == 1 else np.stack([own.reshape(steps, -1) for own in draws], axis=1)
        return np.asarray(noise.reshape(steps, len(draws), *shape) >= lowest_kept)
