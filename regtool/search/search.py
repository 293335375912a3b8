"""What every search shares: its folder and workers, training trials into it, and naming a winner."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from regtool import limits
from regtool.analysis.facts import data_facts
from regtool.analysis.standing import rivals_key, shared_rivals, standing
from regtool.blas import blas_threads
from regtool.config import Config, DataConfig, changed
from regtool.config.changes import Changes, describe
from regtool.config.schema import DiagnosisConfig
from regtool.data.cache import DatasetCache
from regtool.diagnosis.evidence import DataFacts
from regtool.diagnosis.rivals import Rivals
from regtool.exceptions import InputError
from regtool.execution.local import LocalWorkers
from regtool.execution.runner import Workers, fit_all
from regtool.model.resolving import resolve
from regtool.runs.folders import fingerprint
from regtool.runs.run import RunFolder, Selection
from regtool.runs.search_folder import SearchFolder, open_search
from regtool.search.trials import Trial, optimism_of_choosing


@dataclass(frozen=True)
class SearchOptions:
    """Where trials are saved, and where they run."""

    out: Path
    jobs: int | None = None
    cluster: str | None = None


class Search:
    """Trials are changes to the `base` config. They can be trained once the search is `opened`."""

    folder: SearchFolder
    _workers: Workers

    def __init__(self, config: Config, datasets: DatasetCache, options: SearchOptions) -> None:
        self.datasets, self._options = datasets, options
        self._facts: dict[tuple[DataConfig, DiagnosisConfig], DataFacts] = {}
        self._runs: dict[Config, RunFolder] = {}
        self._trials: dict[Path, Trial] = {}
        self._rivals: tuple[str, Rivals] | None = None
        self.base = self.resolved(config)

    @contextmanager
    def opened(self, kind: str, *identity: object) -> Iterator[None]:
        """The same kind, base, data and `identity` continue in the same folder."""
        self._workers = LocalWorkers(self._options.jobs)
        if self._options.cluster:
            from regtool.execution.cluster import ClusterWorkers

            self._workers = ClusterWorkers(self._options.cluster)
        mark = fingerprint(self.base.fingerprint, self.datasets.raw(self.base).digest, *identity)
        name = f"{(self.base.name or '')[:24]}-{kind}"
        with closing(self._workers), open_search(self._options.out, name, mark) as self.folder:
            yield

    def resolved(self, config: Config) -> Config:
        return resolve(config, self.datasets.dataset(config), one_thread=True).written

    def facts(self, config: Config) -> DataFacts:
        key = config.data, config.diagnosis
        if key not in self._facts:
            self._facts[key] = data_facts(config, self.datasets.dataset(config))
        return self._facts[key]

    def rivals_for(self, config: Config) -> Rivals | None:
        """The base's, if the config has its rows. Fitting others for each trial would cost more than the search."""
        if not config.diagnosis.rivals:
            return None
        if self._rivals is None:
            facts = self.facts(self.base)
            with shared_rivals(self.base, facts, self.datasets, self._workers, self.folder.path) as fitted:
                self._rivals = rivals_key(self.base, facts, self.datasets), fitted(None)
        key, rivals = self._rivals
        return rivals if rivals_key(config, self.facts(config), self.datasets) == key else None

    def configs(self, settings: Sequence[Changes], seeds: int) -> list[list[Config]]:
        """For each set of changes, one for each seed."""
        if not 1 <= len(settings) * seeds <= limits.TRIALS:
            raise InputError(
                f"That makes {len(settings) * seeds:,} trials.\nGive from 1 to {limits.TRIALS:,} values times seeds."
            )
        configs = [self.resolved(changed(self.base, changes)) for changes in settings]
        return [[config.model_copy(update={"seed": config.seed + step}) for step in range(seeds)] for config in configs]

    def train(self, settings: Sequence[Changes], seeds: int = 1, deadline: float | None = None) -> list[Trial]:
        """A trial for each set of changes. Finished runs are not trained again; past the deadline some are left."""
        trials, waiting, measure = [], dict[Config, None](), self.facts(self.base).measure
        for changes, configs in zip(settings, self.configs(settings, seeds), strict=True):
            for config in configs:
                label = (describe(changes) or "as-given") + (f" seed={config.seed}" if seeds > 1 else "")
                if config not in self._runs:
                    self._runs[config] = self.folder.trial(label, config, self.datasets.raw(config).digest)
                if not self._runs[config].finished:
                    waiting[config] = None
            trials.append(Trial(changes, [self._runs[config] for config in configs], measure))
        if waiting:
            self.rivals_for(self.base)  # before the workers are busy
        for fit in fit_all(list(waiting), self.datasets, self._workers, self.folder.path, deadline=deadline):
            run = self._runs[fit.config]
            run.begin(fit.config, self.datasets.raw(fit.config).digest, self.facts(fit.config))
            if fit.model and (rivals := self.rivals_for(fit.config)):
                run.write_comparison(standing(rivals, fit.results, fit.training, self.facts(fit.config).measure))
            run.finish(fit)
        self._trials |= {trial.run.path: trial for trial in trials if all(run.finished for run in trial.runs)}
        return trials

    @property
    def trials(self) -> list[Trial]:
        """All that have ended, each once."""
        return list(self._trials.values())

    def finalize_winner(self, winner: Trial, trials: Sequence[Trial]) -> Path:
        """Scores the test set, for this one run alone, and writes its config."""
        run, splits = winner.run, self.datasets.dataset(winner.run.config).splits
        with blas_threads(1):
            test = run.model.score(splits["test"]) if "test" in splits and "test" not in run.results else None
        run.mark_winner(Selection(len(trials), optimism_of_choosing(winner, trials)), test)
        return self.folder.write_best(run.config)
