"""What a student would look at inside a net: the signal through its layers, and the cost that dropout shakes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.batches import Batches
from regtool.engine.losses import row_losses
from regtool.engine.network import Network
from regtool.engine.settings import InputRows, LabelledRows, ModelSettings, StackSettings

_ROWS, _PICTURES = 256, 8


@dataclass(frozen=True)
class _SomeInputs:
    whole: InputRows
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def fill(self, rows: Array, out: Array) -> None:
        self.whole.fill(self.rows[rows], out)


@dataclass(frozen=True)
class Sample:
    """A few training rows, always the same."""

    inputs: _SomeInputs
    targets: Array

    @classmethod
    def of(cls, train: LabelledRows, architecture: Architecture, most: int = _ROWS) -> Sample:
        m = len(train.targets)
        rows = np.linspace(0, m - 1, min(m, _PICTURES if architecture.convolves else most)).astype(int)
        return cls(_SomeInputs(train.inputs, rows), train.targets[rows])


class DropoutLoss:
    """Each net's loss on one sample of rows, with new masks each time: the J that training sees, less the penalty."""

    def __init__(
        self, settings: StackSettings, nets: Sequence[ModelSettings], train: LabelledRows, theta: Array, gradient: Array
    ) -> None:
        sample, self._loss = Sample.of(train, settings.architecture), settings.architecture.loss
        self._y, size = sample.targets, len(sample.targets)
        self._batches = Batches(replace(settings, batch_size=size, augmentation=None), nets, sample)
        self._network = Network(settings.architecture, theta, size, gradient, [net.keep_probs for net in nets])

    def after(self, epoch: int) -> Array:
        batch = next(self._batches.of_epoch(epoch))
        return np.asarray(row_losses(self._loss, self._network.forward(batch.X, batch.masks), self._y).mean(axis=1))


def pre_activations(architecture: Architecture, theta: Array, train: LabelledRows) -> Array:
    """The first net's Z, before each activation, on a sample of rows."""
    sample = Sample.of(train, architecture, 64)
    X = np.ones((1, len(sample.targets), architecture.widths[0] + 1), theta.dtype)
    sample.inputs.fill(np.arange(len(sample.targets)), X[0, :, :-1])
    return np.concatenate([np.zeros(0), *Network(architecture, theta[:1], X.shape[1]).pre_activations(X.mT)])
