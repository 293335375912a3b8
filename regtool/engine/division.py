"""A core's part of a large dense net: some rows of each layer's matrix."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from numpy.typing import DTypeLike

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.parts import even_part


@dataclass(frozen=True)
class Division:
    number: int
    count: int
    meet: Callable[[int], object]  # takes the number, and waits for all the cores
    buffers: dict[Hashable, Array]  # one and the same for all the cores

    def own(self, rows: int) -> slice:
        return even_part(rows, self.number, self.count)

    def common(self, key: Hashable, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """The buffer that every core gets for this key and shape. It must be asked for before any fork."""
        if (key, shape) not in self.buffers:
            self.buffers[key, shape] = zeros(shape, dtype, shared=True)
        return self.buffers[key, shape]
