"""The rivals that are nets. Each is a change to the run's config, so it can be advised just as it was measured."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from regtool.analysis.quick_models import Outputs, further_splits
from regtool.blas import blas_threads
from regtool.config import Config, changed
from regtool.config.conv_recipe import SMALLEST_SIDE
from regtool.config.recipe import flat_recipe, for_epochs, rival_recipe, smooth_recipe
from regtool.config.schema import DiagnosisConfig
from regtool.data.cache import DatasetCache
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.rivals import CONV, FLAT, LONGER, RECIPE, SMOOTH, Corrections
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
    """A net that diverges, or would pass a limit, is left out."""

    config: Config
    data: DataFacts
    datasets: DatasetCache
    train: Train

    def trained(self, name: str, rows: int) -> RivalNet | None:
        recipes: dict[str, Callable[[int], dict[str, Any]]] = {
            **dict.fromkeys((RECIPE, CONV), partial(_recipe, self.config, self.data)),
            SMOOTH: partial(smooth_recipe, classes=len(self.data.classes), alone=_is_alone(self.config, self.data)),
            FLAT: flat_recipe,
        }
        return self._trained(recipes[name], rows)

    def first(self) -> dict[str, RivalNet]:
        """Those that any data gets. Longer training only where the recipe had not finished, and it costs little."""
        rows, usual = rival_rows(self.data), CONV if self.data.side >= SMALLEST_SIDE else RECIPE
        nets = {name: self.trained(name, rows) for name in ([usual] if self.data.images else [usual, SMOOTH])}
        is_cheap = rows <= (_MOST_IMAGES_FOR_LONGER if self.data.images else _MOST_ROWS_FOR_LONGER)
        if (recipe := nets[usual]) and recipe.was_improving and is_cheap:
            settings = recipe.settings | for_epochs(_LONGER * recipe.settings["training.epochs"])
            nets[LONGER[usual]] = self._trained(lambda _: settings, rows)
        return {name: net for name, net in nets.items() if net}

    def _trained(self, settings_for: Callable[[int], dict[str, Any]], rows: int) -> RivalNet | None:
        try:
            config = _changed(self.config, settings_for(rows), rows, self.data)
            dataset = self.datasets.dataset(config)
            resolved = resolve(config, dataset).written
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
            late_fall(fit.history, fit.training, config, config.diagnosis.tolerance) > 0,
        )


def rival_rows(data: DataFacts) -> int:
    return min(data.rows["train"], _MOST_ROWS)


def rival_config(config: Config, data: DataFacts) -> Config:
    """Of init's net. It is the same for all runs that can share their rivals."""
    return _changed(config, _recipe(config, data, rival_rows(data)), rival_rows(data), data)


def _recipe(config: Config, data: DataFacts, rows: int) -> dict[str, Any]:
    flip = config.regularization.augmentation.flip  # which is knowledge about the pictures, as much as a setting
    return rival_recipe(rows, data.number_inputs, data.side, len(data.classes), _is_alone(config, data), flip)


def _is_alone(config: Config, data: DataFacts) -> bool:
    """Whether a net trains without an ensemble."""
    return bool(config.data.folds) or data.rows["train"] > _MOST_ROWS


def _changed(config: Config, settings: dict[str, Any], rows: int, data: DataFacts) -> Config:
    fewer = {"data.train_rows": rows} if rows < data.rows["train"] else {}
    return changed(config, _OF_NO_EFFECT | settings | fewer)
