"""The rivals that are nets. Each is a change to the run's config, so it can be advised just as it was measured."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regtool.analysis.quick_models import Outputs, further_splits
from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.config.recipe import flat_recipe, rival_recipe
from regtool.config.schema import DiagnosisConfig
from regtool.data.cache import DatasetCache
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.rivals import Corrections
from regtool.diagnosis.training_checks import late_fall
from regtool.exceptions import InputError
from regtool.model.averaging import fold_outputs
from regtool.model.fit import Fit
from regtool.model.resolving import resolve

_MOST_ROWS = 100_000
_LONGER, _MOST_ROWS_FOR_LONGER, _MOST_IMAGES_FOR_LONGER = 3, 25_000, 2_000
_OF_NO_EFFECT = {"name": "rival", "seed": 0, "training.threads": "auto", "training.dtype": "float32"} | {
    f"diagnosis.{key}": DiagnosisConfig.model_fields[key].default for key in ("human_error", "tolerance", "examples")
}

Train = Callable[[Config], Fit]


@dataclass(frozen=True)
class RivalNet:
    outputs: Outputs
    corrections: Corrections
    settings: dict[str, Any]  # for all the run's training rows
    was_improving: bool


@dataclass(frozen=True)
class RivalNets:
    """A method gives None for a net that diverges, or would pass a limit."""

    config: Config
    data: DataFacts
    datasets: DatasetCache
    train: Train

    def recipe(self, rows: int) -> RivalNet | None:
        return self._trained(lambda own: _recipe(self.config, self.data, own), rows)

    def longer(self, recipe: RivalNet) -> RivalNet | None:
        """Only where the recipe had not finished, and that costs little."""
        rows = self.data.rows["train"]
        if not recipe.was_improving or rows > (_MOST_IMAGES_FOR_LONGER if self.data.images else _MOST_ROWS_FOR_LONGER):
            return None
        epochs = _LONGER * recipe.settings["training.epochs"]
        settings = recipe.settings | {"training.epochs": epochs, "regularization.early_stopping": {"patience": epochs}}
        return self._trained(lambda _: settings, rows)

    def flat(self) -> RivalNet | None:
        return self._trained(flat_recipe, rival_rows(self.data))

    def _trained(self, settings_for: Callable[[int], dict[str, Any]], rows: int) -> RivalNet | None:
        try:
            config = _changed(self.config, settings_for(rows), rows, self.data)
            dataset = self.datasets.dataset(config)
            resolved = resolve(config, dataset, one_thread=True).written
        except InputError:
            return None
        fit = self.train(resolved)
        if fit.model is None:
            return None
        with blas_threads(1), np.errstate(all="ignore"):
            splits = further_splits(dataset)
            others = {name: fold_outputs(fit.model, len(dataset.folds), split) for name, split in splits.items()}
        return RivalNet(
            Outputs(fit.results["dev"].outputs, others),
            fit.training.corrections,
            settings_for(self.data.rows["train"]),
            late_fall(fit.history, fit.training, config.training.epochs, config.diagnosis.tolerance) > 0,
        )


def rival_rows(data: DataFacts) -> int:
    return min(data.rows["train"], _MOST_ROWS)


def rival_config(config: Config, data: DataFacts) -> Config:
    """Of init's net. It is the same for all runs that can share their rivals."""
    return _changed(config, _recipe(config, data, rival_rows(data)), rival_rows(data), data)


def _recipe(config: Config, data: DataFacts, rows: int) -> dict[str, Any]:
    alone = bool(config.data.folds) or data.rows["train"] > _MOST_ROWS
    return rival_recipe(rows, data.number_inputs, data.images, len(data.classes), alone)


def _changed(config: Config, settings: dict[str, Any], rows: int, data: DataFacts) -> Config:
    fewer = {"data.train_rows": rows} if rows < data.rows["train"] else {}
    return changed(config, _OF_NO_EFFECT | settings | fewer)
