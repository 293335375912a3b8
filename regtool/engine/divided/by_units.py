"""Each core trains a narrower net, which has some of the first hidden layer's units.

The second layer's Z is the sum of all the cores' own, and that is all they exchange in a step. Above it, each
computes the same from its own copy of the weights.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, cycle

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros, zeros_together
from regtool.engine.batches import Batches
from regtool.engine.cores import Cores
from regtool.engine.network import Network
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings
from regtool.engine.update import Updater
from regtool.parts import even_part

_FEWEST_UNITS_A_CORE = 32


def suits(settings: StackSettings, cores: int) -> bool:
    """Where the divided weights outweigh what each core repeats: the batch, and all from the second layer's Z on."""
    architecture, (inputs, units, *above) = settings.architecture, settings.architecture.widths
    divided = architecture.weights[1].end
    repeated = 3 * settings.batch_size * (inputs + sum(above)) + 10 * (architecture.size - divided)
    return units >= _FEWEST_UNITS_A_CORE * cores and divided > (cores - 1) * repeated


def epochs_of_cores(
    settings: StackSettings, nets: Sequence[ModelSettings], train: LabelledRows, block: Array, cores: Cores
) -> list[Callable[[int], None]]:
    whole, m, keep_probs = settings.architecture, len(train.targets), [net.keep_probs for net in nets]
    meet = cores.meeting(cores.count)
    # Two sets in turns, so that no core overwrites what a slower one still reads.
    shape = (2, cores.count, len(block[0]), whole.widths[2], min(settings.batch_size, m))
    Z_parts = zeros(shape, settings.dtype, shared=True)

    def epoch_of(core: int) -> Callable[[int], None]:
        units = even_part(whole.widths[1], core, cores.count)
        narrow = _narrowed(whole, units)
        own = zeros_together(len(block), (len(block[0]), narrow.size), settings.dtype)
        theta, gradient, second = own[0], own[1], narrow.weights[1]
        updater = Updater(replace(settings, architecture=narrow), nets, m, theta, gradient, own[2:])
        batches, networks, turns = Batches(settings, nets, train), dict[int, Network](), cycle(Z_parts)
        views = [_twins(whole, shared, narrow, mine, units) for shared, mine in zip(block, own, strict=True)]
        # Each core writes back its W1, b1 and W2. The first also writes what all have a copy of, and alone adds b2.
        answered = [twins[:3] if core else twins for twins in views]
        no_biases = own[..., second.end :][..., : whole.widths[2] if core else 0]

        def sum_over_cores(A: Array) -> None:
            Z, parts = A[:, : whole.widths[2]], next(turns)[..., : A.shape[2]]
            parts[core] = Z
            meet(core)
            np.add(parts[0], parts[1], out=Z)
            for part in parts[2:]:
                Z += part

        def run(epoch: int) -> None:
            first = (epoch - 1) * settings.steps(m)
            for shared, mine in chain(views[0], *views[2:]):
                mine[:] = shared
            no_biases.fill(0)
            for step, batch in enumerate(batches.of_epoch(epoch), first):
                if (rows := batch.X.shape[2]) not in networks:
                    networks[rows] = Network(narrow, theta, rows, gradient, keep_probs)
                    networks[rows].follow(second.layer, sum_over_cores)
                networks[rows].backpropagate(batch.with_first_units(units))
                no_biases[1].fill(0)
                if step == first:
                    for shared, mine in answered[1]:
                        shared[:] = mine
                updater.apply(step)
            for shared, mine in chain(answered[0], *answered[2:]):
                shared[:] = mine

        return run

    return [epoch_of(core) for core in range(cores.count)]


def _narrowed(whole: Architecture, units: slice) -> Architecture:
    """The net that has only these of the first hidden units."""
    specs, first = list(whole.specs), whole.weights[0].layer
    specs[first] = replace(specs[first], arguments=(units.stop - units.start,))
    return replace(whole, specs=tuple(specs))


def _twins(
    whole: Architecture, shared: Array, narrow: Architecture, mine: Array, units: slice
) -> list[tuple[Array, Array]]:
    """W1, b1, W2 and all above, in arrays like θ: the narrow net's part of the whole's, with its own."""
    W1, b1, W2, *above = (span.of(shared) for span in whole.spans)
    parts = W1[..., units], b1[..., units], W2[:, units], *above
    return list(zip(parts, (span.of(mine) for span in narrow.spans), strict=True))
