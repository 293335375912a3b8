"""Epochs of a large dense net, whose weights are divided among the cores.

Under BLAS's threads one core updates all the weights, which then travel to the other cores' caches in every step.
Here each core multiplies and updates only its own. What is cheap, such as making the batch, each does for itself.
"""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.arrays import zeros
from regtool.engine.batches import Batches
from regtool.engine.cores import Cores
from regtool.engine.division import Division
from regtool.engine.network import Network
from regtool.engine.parameters import weight_norms
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings
from regtool.engine.update import Updater

_FEWEST_PARAMETERS = 300_000  # fewer stay in one core's cache
_LARGEST_BATCH = 512  # beyond it the update is a small part of a step


def gains_by_dividing(settings: StackSettings, nets: Sequence[ModelSettings]) -> bool:
    """Only a net of plain dense layers can be divided, and only where each weight's update needs no other weight."""
    architecture = settings.architecture
    is_plain = {spec.kind for spec in architecture.specs} == {"dense", "activation", "dropout"}
    is_elementwise = not (
        settings.optimizer == "muon" or settings.clip_norm or any(net.penalties.max_norm for net in nets)
    )
    is_large = architecture.parameters >= _FEWEST_PARAMETERS and settings.batch_size <= _LARGEST_BATCH
    return is_plain and is_elementwise and is_large


def divided_epochs(
    settings: StackSettings, nets: Sequence[ModelSettings], train: LabelledRows, block: Array, cores: Cores
) -> Callable[[int], Array]:
    """What runs an epoch, and returns each layer's gradient norm on its first batch.

    `block` holds θ, the gradient and the moments, in shared memory.
    """
    architecture, m = settings.architecture, len(train.targets)
    theta, gradient, moments = block[0], block[1], block[2:]
    meet, buffers = cores.meeting(cores.count), dict[Hashable, Array]()
    divisions = [Division(number, cores.count, meet, buffers) for number in range(cores.count)]
    sizes, keep_probs = {settings.batch_size, m % settings.batch_size} - {0}, [net.keep_probs for net in nets]
    networks = [
        {size: Network(architecture, theta, size, gradient, keep_probs, own) for size in sizes} for own in divisions
    ]
    batches = [Batches(settings, nets, train) for _ in divisions]
    updaters = [Updater(settings, nets, m, theta, gradient, moments, _owned(architecture, own)) for own in divisions]
    epoch, norms = zeros((), np.intp, shared=True), np.zeros((len(theta), len(architecture.weights)))

    def work(core: int) -> None:
        first = (int(epoch) - 1) * settings.steps(m)
        for step, batch in enumerate(batches[core].of_epoch(int(epoch)), first):
            networks[core][batch.X.shape[2]].backpropagate(batch)
            if step == first:
                meet(core)
                if core == 0:
                    norms[:] = weight_norms(gradient, architecture)
                meet(core)
            updaters[core].apply(step)

    run_on_all = cores.task(work)

    def run(number: int) -> Array:
        epoch[...] = number
        run_on_all()
        return norms.copy()

    return run


def _owned(architecture: Architecture, division: Division) -> list[range]:
    """The stretches of θ that hold a core's rows. The biases are each matrix's last row."""
    stretches = []
    for span in architecture.weights:
        inputs, units = span.slot.shape
        own = division.own(inputs + 1)
        stretches.append(range(span.start + own.start * units, span.start + own.stop * units))
    return stretches
