"""When a model stops, and which epoch's weights it delivers."""

from dataclasses import replace

import numpy as np

from regtool.array_types import Array
from regtool.engine.state import SCORES, ModelState, Progress

_TRAIN_LOSS, _DEV_LOSS, _DEV_ERROR = (SCORES.index(name) for name in ("train_loss", "dev_loss", "dev_error"))
# Stable losses can stay finite long after training has blown up.
_BLOWN_UP = 1e4
# Enough epochs to measure the optimism of choosing the best; the others would hardly ever be chosen.
_CONTENDERS = 64


def after_epoch(model: ModelState, record: Array, weights: Array, dev_rows: Array, patience: int | None) -> ModelState:
    """With patience, the best epoch by dev error (ties by dev loss) is delivered; without, the last."""
    epoch, log = model.epochs + 1, model.log
    log[epoch - 1] = record
    if not np.isfinite(record).all() or record[_TRAIN_LOSS] > _BLOWN_UP * max(1, model.starting_loss):
        return replace(model, epochs=epoch, status="diverged")
    status: Progress = "completed" if epoch == len(log) else "training"
    if patience is None:
        return replace(model, epochs=epoch, status=status, best_epoch=epoch, weights=weights)

    contenders = {**model.contenders, epoch: dev_rows}
    candidates = np.fromiter(contenders, int)
    scores = log[candidates - 1]
    # Equal errors tie, whatever their rounding. Where the losses do too, the earlier epoch stays ahead.
    ranked = candidates[np.lexsort((scores[:, _DEV_LOSS], scores[:, _DEV_ERROR].round(12)))].tolist()
    if len(contenders) > _CONTENDERS:
        del contenders[ranked[-1]]
    if ranked[0] == epoch:
        model = replace(model, best_epoch=epoch, weights=weights.copy())
    elif epoch - model.best_epoch >= patience:
        status = "completed"
    return replace(model, epochs=epoch, status=status, contenders=contenders)
