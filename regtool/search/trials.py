"""A trial is one setting's runs. Trials are compared on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regtool.array_types import Array
from regtool.config.changes import Changes
from regtool.diagnosis.diagnose import Diagnosis, diagnose
from regtool.diagnosis.intervals import Estimate, optimism, paired_gain
from regtool.diagnosis.measures import Measure, Results
from regtool.runs.run import RunFolder, Selection


@dataclass(frozen=True)
class Trial:
    changes: Changes
    runs: list[RunFolder]  # one for each seed
    measure: Measure  # the search's, so that trials on different training rows share one scale
    human_error: float | str | None = None  # in place of the run's own
    _diagnoses: dict[Selection | None, Diagnosis] = field(default_factory=dict, compare=False)

    @property
    def run(self) -> RunFolder:
        return self.runs[0]

    @cached_property
    def status(self) -> str:
        if unusual := [run.training.status for run in self.runs if run.training.status != "completed"]:
            return unusual[0]
        return "nothing held out" if self.run.provenance.data.refit_of else "completed"

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    @property
    def diagnosis(self) -> Diagnosis:
        """Made anew once the run has won, since that corrects its error."""
        if (selection := self.run.selection) not in self._diagnoses:
            self._diagnoses[selection] = diagnose(self.run.evidence(), self.human_error)
        return self._diagnoses[selection]

    @property
    def held_out(self) -> Results:
        return _held_out(self.run)

    @cached_property
    def scores(self) -> Array:
        """(seeds, held-out rows)."""
        return np.array([self.measure.row_scores(own) for own in map(_held_out, self.runs)])

    @property
    def dev(self) -> float:
        return float(self.scores.mean())

    @cached_property
    def train(self) -> float:
        trained = [run.results["train"] for run in self.runs]
        return float(np.mean([self.measure.row_scores(own).mean() for own in trained]))

    @property
    def spread(self) -> float | None:
        """The standard deviation of the dev error, as users state it, over the seeds or else the folds."""
        parts, folds = list(self.scores), self.held_out.folds
        if len(parts) == 1 and folds is not None:
            parts = [parts[0][folds == fold] for fold in np.unique(folds)]
        return float(np.std([self.measure.plain(part.mean()) for part in parts], ddof=1)) if len(parts) > 1 else None

    @cached_property
    def correction(self) -> float:
        """From the dev error to that of what is delivered: for the choice of the epoch, and for averaging folds."""
        return float(np.mean([run.training.corrections.applied("dev").value for run in self.runs]))

    @property
    def rank(self) -> tuple[float, float]:
        """By dev error, ties by dev loss; never by the gap to train."""
        losses = [float(own.losses.mean()) for own in map(_held_out, self.runs) if own.losses is not None]
        return round(self.dev, 12), sum(losses)

    def gain_over(self, other: Trial, tried: int = 1) -> Estimate | None:
        """How much lower this one's error is, once both are corrected. None if their rows differ."""
        if not (self.completed and other.completed and self.held_out.same_rows(other.held_out)):
            return None
        gain = paired_gain(other.scores, self.scores, self.held_out.groups, tried)
        return gain.shifted(other.correction - self.correction)


def _held_out(run: RunFolder) -> Results:
    return run.results.get("folds", run.results["dev"])


def best_of(trials: Sequence[Trial]) -> Trial | None:
    return min((trial for trial in trials if trial.completed), key=lambda trial: trial.rank, default=None)


def optimism_of_choosing(winner: Trial, trials: Sequence[Trial]) -> float:
    rivals = [trial for trial in trials if trial.completed and trial.held_out.same_rows(winner.held_out)]
    scores = [trial.scores.mean(axis=0) for trial in sorted(rivals, key=lambda trial: trial.rank)]
    return optimism(np.array(scores), winner.held_out.groups)
