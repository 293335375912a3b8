"""θ cut into pieces that stay in the processor's cache through all the passes of an update."""

from collections.abc import Iterator
from dataclasses import dataclass

from regtool.engine.arrays import Array, zeros
from regtool.engine.parameters import spans

_VALUES = 65_536


@dataclass(slots=True)
class Chunk:
    nets: slice
    theta: Array
    gradient: Array
    moments: tuple[Array, ...]
    scratch: Array
    weights: list[Array]  # the parts of `theta` that are no biases
    scratch_biases: list[Array]  # the parts of `scratch` that lie where the biases do


def cut(theta: Array, gradient: Array, moments: Array, sizes: tuple[int, ...]) -> Iterator[Chunk]:
    """Several whole nets to a chunk where they are small, else several chunks to a net."""
    K, parameters = theta.shape
    together = max(1, _VALUES // parameters)
    space = zeros((_VALUES,), theta.dtype)
    for first in range(0, K, together):
        for left in range(0, parameters, _VALUES):
            at = (slice(first, first + together), slice(left, left + _VALUES))
            part = theta[at]
            scratch = space[: part.size].reshape(part.shape)
            edges = [[max(edge - left, 0) for edge in span] for span in spans(sizes)]
            weights = [part[:, start:biases] for start, biases, _ in edges]
            scratch_biases = [scratch[:, biases:end] for _, biases, end in edges]
            yield Chunk(
                nets=at[0],
                theta=part,
                gradient=gradient[at],
                moments=tuple(moment[at] for moment in moments),
                scratch=scratch,
                weights=[view for view in weights if view.size],
                scratch_biases=[view for view in scratch_biases if view.size],
            )
