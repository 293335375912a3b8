"""What every search shares: its folder, its trials, comparing them on the same rows, and crowning one."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from regtool import limits
from regtool.config import Config, changed
from regtool.config.changes import Changes, describe
from regtool.diagnosis.diagnose import Diagnosis, diagnose
from regtool.diagnosis.intervals import Estimate, optimism, paired_gain
from regtool.diagnosis.measures import Measure, Results
from regtool.engine.arrays import Array
from regtool.errors import InputError
from regtool.experiments.job import blas_threads, score
from regtool.experiments.runner import Workers, train_all
from regtool.experiments.workbench import Workbench
from regtool.experiments.workers import Cores
from regtool.runs.run import RunFolder, Selection
from regtool.runs.search import SearchFolder, fingerprint, open_search


@dataclass(frozen=True)
class Venue:
    """Where trials are saved, and where they run."""

    out: Path
    jobs: int | None = None
    cluster: str | None = None


@dataclass(frozen=True)
class Trial:
    """One setting: a run for each seed."""

    changes: Changes
    runs: list[RunFolder]
    measure: Measure  # the search's, so that trials on different training rows share one scale

    @property
    def run(self) -> RunFolder:
        return self.runs[0]

    @cached_property
    def status(self) -> str:
        statuses = [run.training.status for run in self.runs]
        return next((status for status in statuses if status != "completed"), "completed")

    @property
    def completed(self) -> bool:
        return self.status == "completed"

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.run.evidence())

    @property
    def held_out(self) -> Results:
        return _held_out(self.run)

    @cached_property
    def scores(self) -> Array:
        """(seeds, held-out rows)."""
        return np.array([self.measure.row_scores(own.truth, own.predicted) for own in map(_held_out, self.runs)])

    @property
    def dev(self) -> float:
        return float(self.scores.mean())

    @cached_property
    def train(self) -> float:
        trained = [run.results["train"] for run in self.runs]
        return float(np.mean([self.measure.row_scores(own.truth, own.predicted).mean() for own in trained]))

    @property
    def spread(self) -> float | None:
        """The standard deviation of the dev error, as users state it, over the seeds or else the folds."""
        folds = self.run.config.data.folds
        parts = list(self.scores) if len(self.runs) > 1 else np.array_split(self.scores[0], folds or 1)
        return float(np.std([self.measure.plain(part.mean()) for part in parts], ddof=1)) if len(parts) > 1 else None

    @cached_property
    def luck(self) -> float:
        """What choosing the epoch took off the dev error."""
        return float(np.mean([run.training.optimism for run in self.runs]))

    @property
    def rank(self) -> tuple[float, float]:
        """By dev error, ties by dev loss; never by the gap to train."""
        losses = [float(own.losses.mean()) for own in map(_held_out, self.runs) if own.losses is not None]
        return round(self.dev, 12), sum(losses)

    def gain_over(self, other: "Trial", tried: int = 1) -> Estimate | None:
        """How much lower this one's error is, without the luck of either's epoch. None if their rows differ."""
        if not (self.completed and other.completed and self.held_out.same_rows(other.held_out)):
            return None
        return paired_gain(other.scores, self.scores, self.held_out.groups, tried).shifted(other.luck - self.luck)


def _held_out(run: RunFolder) -> Results:
    return run.results.get("folds", run.results["dev"])


def best_of(trials: Sequence[Trial]) -> Trial | None:
    return min((trial for trial in trials if trial.completed), key=lambda trial: trial.rank, default=None)


def luck_of_choosing(winner: Trial, trials: Sequence[Trial]) -> float:
    rivals = [trial for trial in trials if trial.completed and trial.held_out.same_rows(winner.held_out)]
    scores = [trial.scores.mean(axis=0) for trial in sorted(rivals, key=lambda trial: trial.rank)]
    return optimism(np.array(scores), winner.held_out.groups)


class Search:
    def __init__(self, base: Config, bench: Workbench, folder: SearchFolder, workers: Workers) -> None:
        self.base, self.bench, self.folder, self._workers = base, bench, folder, workers
        self.facts = bench.facts(base)

    def train(self, settings: Sequence[Changes], seeds: int = 1, deadline: float | None = None) -> list[Trial]:
        """A trial for each set of changes to the base. Past the deadline some are left interrupted."""
        trials, wanted, folders = [], [], dict[str, RunFolder]()
        for changes, configs in zip(settings, resolve_trials(self.base, self.bench, settings, seeds), strict=True):
            runs = []
            for config in configs:
                label = (describe(changes) or "as-given") + (f" seed={config.seed}" if seeds > 1 else "")
                found = self.folder.trial(label, config, self.bench.loaded(config).digest)
                runs.append(folders.setdefault(config.model_dump_json(), found))
                wanted.append((runs[-1], config))
            trials.append(Trial(changes, runs, self.facts.measure))
        train_all(wanted, self.bench, self._workers, self.folder.path, deadline=deadline)
        return trials

    def crown(self, winner: Trial, trials: Sequence[Trial]) -> Path:
        """Scores the test set, for this one run alone, and writes its config."""
        run = winner.run
        if run.selection is None:
            dataset = self.bench.dataset(run.config)
            with blas_threads(1):
                test = score(run.model, dataset.parts["test"], dataset) if "test" in dataset.parts else None
            run.crown(Selection(len(trials), luck_of_choosing(winner, trials)), test)
        return self.folder.write_best(run.config)


def resolve_trials(base: Config, bench: Workbench, settings: Sequence[Changes], seeds: int) -> list[list[Config]]:
    if not 1 <= len(settings) * seeds <= limits.TRIALS:
        raise InputError(
            f"That makes {len(settings) * seeds:,} trials.\nGive from 1 to {limits.TRIALS:,} values times seeds."
        )
    configs = [bench.resolve(changed(base, changes), trial=True) for changes in settings]
    return [[config.model_copy(update={"seed": config.seed + step}) for step in range(seeds)] for config in configs]


@contextmanager
def start_search(kind: str, base: Config, bench: Workbench, venue: Venue, *identity: object) -> Iterator[Search]:
    """`base` is resolved. The same kind, base, data and `identity` continue in the same folder."""
    workers: Workers = Cores(venue.jobs)
    if venue.cluster:
        from regtool.experiments.cluster import Cluster

        workers = Cluster(venue.cluster)
    mark = fingerprint(base.model_dump_json(), bench.loaded(base).digest, *identity)
    with closing(workers), open_search(venue.out, f"{(base.name or '')[:24]}-{kind}", mark) as folder:
        yield Search(base, bench, folder, workers)
