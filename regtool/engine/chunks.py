"""θ cut into pieces that stay in the processor's cache through all the passes of an update."""

from dataclasses import dataclass

from regtool.engine.arrays import Array, zeros
from regtool.engine.parameters import spans

_VALUES = 32_768
_VALUES_AMONG_THREADS = 147_456  # threads queue for the interpreter at every call, so they take fewer, longer ones


@dataclass(slots=True)
class Chunk:
    nets: slice
    theta: Array
    gradient: Array
    moments: tuple[Array, ...]
    scratch: Array
    weights: list[Array]  # the parts of `theta` that are no biases
    scratch_biases: list[Array]  # the parts of `scratch` that lie where the biases do


def cut(theta: Array, gradient: Array, moments: Array, sizes: tuple[int, ...], threads: int) -> list[list[Chunk]]:
    """The chunks of each thread that has enough to do. Small nets go several to a chunk, large ones in pieces."""
    K, parameters = theta.shape
    threads = max(1, min(threads, theta.size // _VALUES_AMONG_THREADS))
    values = _VALUES if threads == 1 else _VALUES_AMONG_THREADS
    together = max(1, values // parameters)
    corners = [(first, left) for first in range(0, K, together) for left in range(0, parameters, values)]
    spaces = zeros((threads, values), theta.dtype)
    lanes: list[list[Chunk]] = [[] for _ in spaces]
    for number, (first, left) in enumerate(corners):
        at, lane = (slice(first, first + together), slice(left, left + values)), number * threads // len(corners)
        part = theta[at]
        scratch = spaces[lane, : part.size].reshape(part.shape)
        edges = [[max(edge - left, 0) for edge in span] for span in spans(sizes)]
        weights = [part[:, start:biases] for start, biases, _ in edges]
        scratch_biases = [scratch[:, biases:end] for _, biases, end in edges]
        lanes[lane].append(
            Chunk(
                nets=at[0],
                theta=part,
                gradient=gradient[at],
                moments=tuple(moment[at] for moment in moments),
                scratch=scratch,
                weights=[view for view in weights if view.size],
                scratch_biases=[view for view in scratch_biases if view.size],
            )
        )
    return lanes
