"""θ cut into pieces that stay in the processor's cache through all the passes of an update."""

from collections.abc import Iterator
from dataclasses import dataclass

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros

_VALUES = 65_536


@dataclass(slots=True)
class Chunk:
    nets: slice
    theta: Array
    gradient: Array
    moments: tuple[Array, ...]
    scratch: Array
    weights: list[Array]  # the parts of `theta` that are penalized
    scratch_exempt: list[Array]  # the parts of `scratch` that lie where the rest does


def cut(theta: Array, gradient: Array, moments: Array, architecture: Architecture, within: range) -> Iterator[Chunk]:
    """Several whole nets to a chunk where they are small, else several chunks to a net."""
    K, parameters = len(theta), len(within)
    together = max(1, _VALUES // parameters)
    space = zeros((_VALUES,), theta.dtype)
    for first in range(0, K, together):
        for left in within[::_VALUES]:
            at = (slice(first, first + together), slice(left, min(left + _VALUES, within.stop)))
            part = theta[at]
            scratch = space[: part.size].reshape(part.shape)
            weights, exempt = [], []
            for span in architecture.spans:
                own = slice(max(span.start - left, 0), max(span.end - left, 0))
                if span.slot.role == "weights":
                    weights.append(part[:, own])
                else:
                    exempt.append(scratch[:, own])
            yield Chunk(
                nets=at[0],
                theta=part,
                gradient=gradient[at],
                moments=tuple(moment[at] for moment in moments),
                scratch=scratch,
                weights=[view for view in weights if view.size],
                scratch_exempt=[view for view in exempt if view.size],
            )
