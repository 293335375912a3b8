"""Epochs of a large dense net, whose steps are divided among the cores. BLAS's threads share only the products.

A `Division` is given θ, a gradient and the moments in shared memory. It returns what each core does in an epoch,
which also leaves the first batch's gradient there.
"""

from collections.abc import Callable, Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.arrays import zeros
from regtool.engine.cores import Cores, core_count
from regtool.engine.costs import PRODUCTS_FOR_THREADS
from regtool.engine.divided import by_rows, by_units
from regtool.engine.parameters import weight_norms
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings

Division = Callable[[StackSettings, Sequence[ModelSettings], LabelledRows, Array, Cores], list[Callable[[int], None]]]


def best_division(settings: StackSettings, nets: Sequence[ModelSettings]) -> Division | None:
    """Only a net of plain dense layers is divided, and only where each weight's update needs no other weight."""
    architecture, cores = settings.architecture, core_count(True)
    is_plain = {spec.kind for spec in architecture.specs} == {"dense", "activation", "dropout"}
    is_elementwise = not (
        settings.optimizer == "muon" or settings.clip_norm or any(net.penalties.max_norm for net in nets)
    )
    is_large = architecture.products * settings.batch_size >= PRODUCTS_FOR_THREADS
    if not (is_plain and is_elementwise and is_large and cores > 1):
        return None
    return next((way.epochs_of_cores for way in (by_units, by_rows) if way.suits(settings, cores)), None)


def divided_epochs(
    division: Division,
    settings: StackSettings,
    nets: Sequence[ModelSettings],
    train: LabelledRows,
    block: Array,
    cores: Cores,
) -> Callable[[int], Array]:
    """What runs an epoch, and returns each layer's gradient norm on its first batch."""
    epoch, works = zeros((), np.intp, shared=True), division(settings, nets, train, block, cores)
    run_on_all = cores.task(lambda core: works[core](int(epoch)))

    def run(number: int) -> Array:
        epoch[...] = number
        run_on_all()
        return weight_norms(block[1], settings.architecture)

    return run
