"""An epoch's batches: shuffled, encoded, augmented and masked a block at a time, to spare small steps the calls."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

import numpy as np

from regtool.array_types import Array
from regtool.engine.augmentation import augment
from regtool.engine.losses import target_matrix
from regtool.engine.masks import MaskStream
from regtool.engine.network import Batch
from regtool.engine.randomness import Purpose, streams
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings

_BLOCK_VALUES = 524_288


class Batches:
    def __init__(
        self,
        settings: StackSettings,
        nets: Sequence[ModelSettings],
        train: LabelledRows,
        part: Callable[[int], slice] = slice,
    ) -> None:
        """`part` gives the rows that are wanted of a batch of some size. They are as in the whole batch."""
        self._settings, self._nets, self._train, self._part = settings, nets, train, part
        sizes, m, size = settings.architecture.widths, len(train.targets), settings.batch_size
        together = max(1, _BLOCK_VALUES // (size * max(sizes)))
        whole, rest = divmod(m, size)
        # Each block is (first row, steps, batch size).
        self._blocks = [(step * size, min(together, whole - step), size) for step in range(0, whole, together)]
        if rest:
            self._blocks.append((m - rest, 1, rest))
        droppable = [layer.width for layer in settings.architecture.layers if layer.drops]
        kept = zip(*(net.keep_probs for net in nets), strict=True)
        self._dropped = [units if min(own) < 1 else None for units, own in zip(droppable, kept, strict=True)]
        orders = len(streams(nets, Purpose.ORDER, 0))
        self._X = np.ones((orders, min(together * size, m), sizes[0] + 1), settings.dtype)
        # One unshuffled, unchanged batch is the same in every epoch, so it is encoded once.
        self._fixed = size >= m and not settings.augmentation
        if self._fixed:
            self._X = self._X[:1]
            train.inputs.fill(np.arange(m), self._X[0, :, :-1])

    def of_epoch(self, epoch: int) -> Iterator[Batch]:
        settings, nets, m = self._settings, self._nets, len(self._train.targets)
        sizes = settings.architecture.widths
        if self._fixed:
            orders = np.arange(m)[None]
        else:
            orders = np.array([random.permutation(m) for random in streams(nets, Purpose.ORDER, epoch)])
        warps = streams(nets, Purpose.AUGMENTATION, epoch) if settings.augmentation else []
        masks = [MaskStream(nets, place, units, epoch) if units else None for place, units in enumerate(self._dropped)]
        for start, steps, size in self._blocks:
            rows, part = orders[:, start : start + steps * size].reshape(len(orders), steps, size), self._part(size)
            # Augmentation draws for all rows at once, so a part needs the whole.
            X = self._inputs(rows, warps)[:, :, part] if self._fixed or warps else self._inputs(rows[..., part], warps)
            y = self._train.targets[rows[..., part]].swapaxes(0, 1)  # (steps, K, batch)
            Y = target_matrix(settings.architecture.loss, y, sizes[-1], settings.label_smoothing, settings.dtype)
            shares = (
                (np.divide(settings.class_weights, size).astype(settings.dtype))[y[:, :, None]]
                if settings.class_weights
                else repeat(np.array(1 / size, settings.dtype))
            )
            drawn = [place.draw(steps, size)[..., part] if place else repeat(None) for place in masks]
            for X_step, Y_step, share, *D in zip(X.swapaxes(0, 1).mT, Y, shares, *drawn, strict=False):
                yield Batch(X_step, Y_step, share, D)

    def _inputs(self, rows: Array, warps: Sequence[np.random.Generator]) -> Array:
        """For (K, steps, batch) rows, with the inputs as one more axis."""
        X = self._X[:, : rows[0].size]
        if not self._fixed:
            for k in range(len(X)):
                self._train.inputs.fill(rows[k].ravel(), X[k, :, :-1])
                if self._settings.augmentation:
                    augment(X[k, :, :-1], self._settings.augmentation, warps[k])
        return X.reshape(*rows.shape, X.shape[2])
