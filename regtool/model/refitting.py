"""A chosen config on every row. The epochs and the calibration, which dev settled, are those of its run."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.data.prepare.dataset import Dataset
from regtool.diagnosis.evidence import TrainingFacts
from regtool.model.calibration import Calibration
from regtool.model.fit import Fit


def refit_config(config: Config, training: TrainingFacts, rows: int) -> Config:
    changes: dict[str, Any] = {"name": f"{config.name}-refit", "early_stopping": None, "epochs": training.best_epoch}
    if config.training.optimizer == "muon" and (size := config.training.batch_size) != "full":
        changes["batch_size"] = math.ceil(rows / math.ceil(rows / size))  # it would step as far for a small last one
    return changed(config, changes | {"train_rows": None})


def delivered(fit: Fit, whole: Dataset, calibration: Calibration) -> Fit:
    """Without the figures of dev, whose rows were learnt from."""
    history = {name: np.full(len(own), np.nan) if name.startswith("dev") else own for name, own in fit.history.items()}
    if fit.model is None:
        return replace(fit, history=history)
    model = replace(fit.model, calibration=calibration)
    with blas_threads(1), np.errstate(all="ignore"):
        return Fit(fit.config, fit.training, history, model, {"train": model.score(whole.splits["train"])})
