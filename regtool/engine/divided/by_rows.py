"""Each core takes some rows of the batch through the whole net, and then updates some of the weights."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.batches import Batches
from regtool.engine.cores import Cores
from regtool.engine.network import Network
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings
from regtool.engine.update import Updater
from regtool.parts import even_part

_ROWS_A_CORE = range(32, 1025)  # fewer make slow products, and more leave little to do between them
_VALUES_A_LINE = 16  # of the cache: a core's weights begin on one, which makes their passes quicker


def suits(settings: StackSettings, cores: int) -> bool:
    return settings.batch_size // cores in _ROWS_A_CORE


def epochs_of_cores(
    settings: StackSettings, nets: Sequence[ModelSettings], train: LabelledRows, block: Array, cores: Cores
) -> list[Callable[[int], None]]:
    architecture, m = settings.architecture, len(train.targets)
    theta, first_gradient, moments = block[0], block[1], block[2:]
    gradients = [zeros(theta.shape, theta.dtype, shared=True) for _ in range(cores.count)]
    meet, keep_probs = cores.meeting(cores.count), [net.keep_probs for net in nets]

    def epoch_of(core: int) -> Callable[[int], None]:
        part, gradient = partial(even_part, number=core, count=cores.count), gradients[core]
        batches, networks = Batches(settings, nets, train, part), dict[int, Network]()
        lines = part(math.ceil(architecture.size / _VALUES_A_LINE))
        own = slice(lines.start * _VALUES_A_LINE, lines.stop * _VALUES_A_LINE)
        updater = Updater(settings, nets, m, theta, gradient, moments, range(architecture.size)[own])
        total, others = gradient[:, own], [other[:, own] for other in gradients if other is not gradient]

        def run(epoch: int) -> None:
            first = (epoch - 1) * settings.steps(m)
            for step, batch in enumerate(batches.of_epoch(epoch), first):
                if (rows := batch.X.shape[2]) not in networks:
                    networks[rows] = Network(architecture, theta, rows, gradient, keep_probs)
                meet(core)  # θ is updated
                networks[rows].backpropagate(batch)
                meet(core)  # the gradients are made
                for other in others:
                    np.add(total, other, out=total)
                if step == first:
                    first_gradient[:, own] = total
                updater.apply(step)

        return run

    return [epoch_of(core) for core in range(cores.count)]
