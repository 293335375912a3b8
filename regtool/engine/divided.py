"""Epochs of a large dense net, whose steps are divided among the cores.

BLAS's threads share only the products. Here each core takes some rows of the batch through the whole net, and then
updates some of the weights, by the sum of all the cores' gradients.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.batches import Batches
from regtool.engine.cores import Cores, core_count
from regtool.engine.costs import PRODUCTS_FOR_THREADS
from regtool.engine.network import Network
from regtool.engine.parameters import weight_norms
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings
from regtool.engine.update import Updater
from regtool.parts import even_part

_ROWS_A_CORE = range(32, 1025)  # fewer make slow products, and more leave little to do between them
_VALUES_A_LINE = 16  # of the cache: a core's weights begin on one, which makes their passes quicker


def gains_by_dividing(settings: StackSettings, nets: Sequence[ModelSettings]) -> bool:
    """Only a net of plain dense layers is divided, and only where each weight's update needs no other weight."""
    architecture, size = settings.architecture, settings.batch_size
    is_plain = {spec.kind for spec in architecture.specs} == {"dense", "activation", "dropout"}
    is_elementwise = not (
        settings.optimizer == "muon" or settings.clip_norm or any(net.penalties.max_norm for net in nets)
    )
    is_large = architecture.products * size >= PRODUCTS_FOR_THREADS
    return is_plain and is_elementwise and is_large and size // core_count(True) in _ROWS_A_CORE


def divided_epochs(
    settings: StackSettings, nets: Sequence[ModelSettings], train: LabelledRows, block: Array, cores: Cores
) -> Callable[[int], Array]:
    """What runs an epoch, and returns each layer's gradient norm on its first batch.

    `block` holds θ, the first core's gradient and the moments, in shared memory.
    """
    architecture, m, theta, moments = settings.architecture, len(train.targets), block[0], block[2:]
    gradients = [block[1], *(zeros(theta.shape, theta.dtype, shared=True) for _ in range(1, cores.count))]
    meet, keep_probs = cores.meeting(cores.count), [net.keep_probs for net in nets]
    epoch, norms = zeros((), np.intp, shared=True), np.zeros((len(theta), len(architecture.weights)))

    def work_of(core: int) -> Callable[[], None]:
        part, gradient = partial(even_part, number=core, count=cores.count), gradients[core]
        batches, networks = Batches(settings, nets, train, part), dict[int, Network]()
        lines = part(math.ceil(architecture.size / _VALUES_A_LINE))
        own = slice(lines.start * _VALUES_A_LINE, lines.stop * _VALUES_A_LINE)
        updater = Updater(settings, nets, m, theta, gradient, moments, range(architecture.size)[own])
        total, others = gradient[:, own], [other[:, own] for other in gradients if other is not gradient]

        def work() -> None:
            first = (int(epoch) - 1) * settings.steps(m)
            for step, batch in enumerate(batches.of_epoch(int(epoch)), first):
                if (rows := batch.X.shape[2]) not in networks:
                    networks[rows] = Network(architecture, theta, rows, gradient, keep_probs)
                meet(core)  # θ is updated
                networks[rows].backpropagate(batch)
                meet(core)  # the gradients are made
                if step == first:
                    if core == 0:
                        norms[:] = weight_norms(np.sum(gradients, axis=0), architecture)
                    meet(core)
                for other in others:
                    np.add(total, other, out=total)
                updater.apply(step)

        return work

    works = [work_of(core) for core in range(cores.count)]
    run_on_all = cores.task(lambda core: works[core]())

    def run(number: int) -> Array:
        epoch[...] = number
        run_on_all()
        return norms.copy()

    return run
