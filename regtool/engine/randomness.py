"""One random stream a purpose.

A stream depends on the net's seed and the epoch alone. So a net trains alike in any stack, and a run
resumes between epochs without saving any generator.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from regtool.engine.settings import ModelSettings


class Purpose(IntEnum):
    WEIGHTS = 0
    ORDER = 1
    AUGMENTATION = 2
    DROPOUT = 3


def stream(net: ModelSettings, purpose: Purpose, epoch: int = 0, layer: int = 0) -> np.random.Generator:
    key = np.random.SeedSequence(net.seed, spawn_key=(net.member, purpose, epoch, layer))
    return np.random.Generator(np.random.SFC64(key))


def streams(nets: Sequence[ModelSettings], purpose: Purpose, epoch: int, layer: int = 0) -> list[np.random.Generator]:
    """One for each net, or a single one where all would draw the same, as the trials of a sweep do."""
    alike = len({(net.seed, net.member) for net in nets}) == 1
    return [stream(net, purpose, epoch, layer) for net in (nets[:1] if alike else nets)]
