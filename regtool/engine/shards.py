"""A batch cut into shards of examples, one for each core."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.parts import even_part

_FEWEST_EXAMPLES = 8


@dataclass(frozen=True)
class Shard:
    rows: slice
    whole_batch: int
    number: int = 0
    meet: Callable[[int], object] | None = None  # takes the number, and waits for all the batch's shards
    offered: Array = field(default_factory=lambda: np.zeros(0))  # (turns, shards, values)
    turn: list[int] = field(default_factory=lambda: [0])

    @property
    def size(self) -> int:
        return int(self.rows.stop - self.rows.start)

    def total(self, own: Array) -> Array:
        """The sum of what each shard gives here. It waits for them all."""
        if self.meet is None:
            return own
        # Two turns alternate, so that a shard that runs ahead overwrites nothing that another has yet to read.
        turn = self.turn[0] = 1 - self.turn[0]
        self.offered[turn, self.number, : own.size] = own.ravel()
        self.meet(self.number)
        return np.asarray(self.offered[turn, :, : own.size].sum(axis=0).reshape(own.shape))


def shard_count(batch: int, cores: int) -> int:
    return max(1, min(cores, batch // _FEWEST_EXAMPLES))


def cut_batch(
    batch: int, count: int, meet: Callable[[int], object], most_offered: int, dtype: DTypeLike
) -> list[Shard]:
    offered = zeros((2, count, most_offered), dtype, shared=True)
    return [Shard(even_part(batch, at, count), batch, at, meet, offered) for at in range(count)]
