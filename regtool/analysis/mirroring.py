"""Whether a mirrored picture keeps its target, so that flips are more training data and not wrong labels."""

from dataclasses import dataclass, replace

import numpy as np

from regtool.analysis.quick_models import brier_scores
from regtool.config import Config, changed
from regtool.config.recipe import for_epochs, rival_recipe
from regtool.data.prepare.dataset import Dataset, Fold, Split
from regtool.diagnosis.intervals import paired_gain
from regtool.model.fit import fit

_MOST_PICTURES, _PASSES = 1_500, 3_000
_HARMLESS = 0.1  # of what the net wins over a constant


@dataclass(frozen=True)
class Mirroring:
    is_harmless: bool
    finding: str


def try_mirroring(config: Config, dataset: Dataset) -> Mirroring:
    """Small nets learn from half of the training pictures as they are, and judge the others both ways round.

    Training with and without flips would take far longer to show a difference, and on a small dev set rarely does.
    """
    train = dataset.splits["train"]
    folds = train.drawn(_MOST_PICTURES).cut_into(2)
    scores = [found for fold in folds if (found := _scores(config, dataset, fold)) is not None]
    constant, original, mirrored = np.hstack(scores) if scores else np.zeros((3, 1))
    if (won := constant.mean() - original.mean()) <= 0:
        return Mirroring(False, "A quick net learnt too little to tell whether mirroring is harmless, so flip is off.")
    lost = paired_gain(mirrored[None], original[None], None)
    if lost.low > 0 and lost.value > _HARMLESS * won:
        share = f"{lost.value / won:.0%} of" if lost.value < won else "all"
        return Mirroring(
            False, f"On mirrored pictures a quick net loses {share} its lead over a guess, so flip is off."
        )
    return Mirroring(True, "A quick net does as well on mirrored pictures, beyond chance, so flip is on.")


def _scores(config: Config, dataset: Dataset, fold: Fold) -> np.ndarray | None:
    """The Brier scores of the held-out pictures: of a constant, of the net, and of the net when they are mirrored."""
    assert dataset.preprocessing.pixels
    shape, rows, classes = dataset.preprocessing.pixels.shape, len(fold.train), len(dataset.classes)
    settings = rival_recipe(rows, dataset.preprocessing.number_inputs, min(shape[:2]), classes, alone=True)
    settings |= for_epochs(min(20, max(2, _PASSES // rows))) | {"augmentation": None, "folds": None, "threads": 1}
    halves = replace(dataset, splits={"train": fold.train, "dev": fold.dev}, folds=[fold])
    found, truth = fit(changed(config, settings), halves), fold.dev.truth
    if found.model is None:
        return None
    constant = np.bincount(fold.train.truth, minlength=classes) / rows if classes else fold.train.truth.mean()
    original, mirrored = found.results["dev"].outputs, found.model.score(_mirrored(fold.dev, shape)).outputs
    outputs = np.broadcast_to(constant, original.shape), original, mirrored
    return np.array([brier_scores(own, truth) for own in outputs])


def _mirrored(split: Split, shape: tuple[int, int, int]) -> Split:
    rows = np.arange(len(split))
    pixels = split.inputs.stored(rows).reshape(-1, *shape)[:, :, ::-1].reshape(len(rows), -1)
    return replace(split, inputs=replace(split.inputs, matrix=pixels, rows=rows))
