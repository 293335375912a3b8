"""Rough time and memory, on one core. They steer how work is divided and ordered, never a trial's result."""

import numpy as np

from regtool import limits
from regtool.engine.optimizers import MOMENTS
from regtool.engine.settings import StackSettings

_SECONDS_A_CALL, _SECONDS_A_PRODUCT, _SECONDS_A_VALUE = 1.2e-6, 3e-11, 6e-10
_CACHED_VALUES = 300_000
PRODUCTS_FOR_THREADS = 16_000_000  # below it a second thread gains nothing, and spins against other programs


def stack_size(settings: StackSettings) -> int:
    """Stacking saves calls, but only while the stack stays in cache."""
    return max(1, _CACHED_VALUES // _working_values(settings))


def memory(settings: StackSettings) -> int:
    """Bytes for one model, with the snapshots, best weights and history beside the working arrays."""
    history = 16 * settings.epochs * len(settings.architecture.widths)
    return 3 * _working_values(settings) * np.dtype(settings.dtype).itemsize + history


def useful_threads(settings: StackSettings) -> int:
    useful = 2 * (settings.architecture.products * settings.batch_size // PRODUCTS_FOR_THREADS)
    return min(limits.cores(), useful) if useful else 1


def seconds(settings: StackSettings, rows: int, models: int) -> float:
    net, steps = settings.architecture, settings.steps(rows) + 5
    each = products(settings) * _SECONDS_A_PRODUCT + _working_values(settings) * _SECONDS_A_VALUE
    return settings.epochs * steps * (12 * len(net.widths) * _SECONDS_A_CALL + models * each)


def products(settings: StackSettings) -> int:
    """Multiplications in one model's step."""
    net = settings.architecture
    shapes = [sorted(span.slot.shape) for span in net.weights[:-1]] if settings.optimizer == "muon" else []
    return net.ensemble * (3 * net.products * settings.batch_size + sum(n * n * (8 * n + 2 * m) for n, m in shapes))


def _working_values(settings: StackSettings) -> int:
    """What one model's step touches."""
    net = settings.architecture
    activations = settings.batch_size * (net.widths[0] + 3 * sum(net.widths[1:]))
    return net.ensemble * (net.size * (2 + MOMENTS[settings.optimizer]) + activations)
