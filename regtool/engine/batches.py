"""An epoch's batches: shuffled, encoded, augmented and masked a block at a time, to spare small steps the calls."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from regtool.engine import dropout
from regtool.engine.arrays import Array
from regtool.engine.augmentation import augment
from regtool.engine.losses import target_matrix
from regtool.engine.network import Batch
from regtool.engine.randomness import Purpose, streams
from regtool.engine.settings import Examples, Knobs, Plan

_BLOCK_VALUES = 524_288


class Batches:
    def __init__(self, plan: Plan, nets: Sequence[Knobs], train: Examples) -> None:
        self._plan, self._nets, self._train = plan, nets, train
        sizes, m, size = plan.architecture.sizes, len(train.targets), plan.batch_size
        together = max(1, _BLOCK_VALUES // (size * max(sizes)))
        whole, rest = divmod(m, size)
        # Each block is (first row, steps, batch size).
        self._blocks = [(step * size, min(together, whole - step), size) for step in range(0, whole, together)]
        if rest:
            self._blocks.append((m - rest, 1, rest))
        self._dropped = [min(layer) < 1 for layer in zip(*(net.keep_probs for net in nets), strict=True)]
        orders = len(streams(nets, Purpose.ORDER, 0))
        self._X = np.ones((orders, min(together * size, m), sizes[0] + 1), plan.dtype)
        # One unshuffled, unchanged batch is the same in every epoch, so it is encoded once.
        self._fixed = size >= m and not plan.augmentation
        if self._fixed:
            self._X = self._X[:1]
            train.inputs.fill(np.arange(m), self._X[0, :, :-1])

    @property
    def sizes(self) -> set[int]:
        return {size for _, _, size in self._blocks}

    def of_epoch(self, epoch: int) -> Iterator[Batch]:
        plan, nets, m = self._plan, self._nets, len(self._train.targets)
        sizes = plan.architecture.sizes
        if self._fixed:
            orders = np.arange(m)[None]
        else:
            orders = np.array([random.permutation(m) for random in streams(nets, Purpose.ORDER, epoch)])
        warps = streams(nets, Purpose.AUGMENTATION, epoch) if plan.augmentation else []
        masks = [dropout.Masks(nets, layer, epoch) if on else None for layer, on in enumerate(self._dropped)]
        for start, steps, size in self._blocks:
            rows = orders[:, start : start + steps * size]
            X = self._inputs(rows, warps).reshape(len(rows), steps, size, -1).swapaxes(0, 1)
            if masks[0]:
                X = X * (masks[0].draw(steps, (size, sizes[0] + 1)) * dropout.scale(nets, 0, plan.dtype))
                X[..., -1] = 1
            y = self._train.targets[rows].reshape(len(rows), steps, size).swapaxes(0, 1)  # (steps, K, batch)
            Y = target_matrix(plan.architecture.loss, y, sizes[-1], plan.label_smoothing, plan.dtype)
            shares = (
                (np.divide(plan.class_weights, size).astype(plan.dtype))[y[:, :, None]]
                if plan.class_weights
                else repeat(np.array(1 / size, plan.dtype))
            )
            hidden = [
                layer.draw(steps, (units + 1, size)) if layer else repeat(None)
                for layer, units in zip(masks[1:], sizes[1:-1], strict=True)
            ]
            for X_step, Y_step, share, *D in zip(X, Y, shares, *hidden, strict=False):
                yield Batch(X_step, Y_step, share, D)

    def _inputs(self, rows: Array, warps: Sequence[np.random.Generator]) -> Array:
        X = self._X[:, : rows.shape[1]]
        if not self._fixed:
            for k in range(len(X)):
                self._train.inputs.fill(rows[k], X[k, :, :-1])
                if self._plan.augmentation:
                    augment(X[k, :, :-1], self._plan.augmentation, warps[k])
        return X
