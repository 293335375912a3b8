"""What every search shares: its folder and workers, training trials into it, and naming a winner."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from regtool import limits
from regtool.analysis.facts import data_facts
from regtool.blas import blas_threads
from regtool.config import Config, DataConfig, changed
from regtool.config.changes import Changes, describe
from regtool.data.cache import DatasetCache
from regtool.diagnosis.evidence import DataFacts
from regtool.errors import InputError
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
        self._facts: dict[tuple[DataConfig, str], DataFacts] = {}
        self._runs: dict[Config, RunFolder] = {}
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
        key = config.data, config.diagnosis.metric
        if key not in self._facts:
            self._facts[key] = data_facts(config, self.datasets.dataset(config))
        return self._facts[key]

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
        for fit in fit_all(list(waiting), self.datasets, self._workers, self.folder.path, deadline=deadline):
            run = self._runs[fit.config]
            run.begin(fit.config, self.datasets.raw(fit.config).digest, self.facts(fit.config))
            run.finish(fit)
        return trials

    def finalize_winner(self, winner: Trial, trials: Sequence[Trial]) -> Path:
        """Scores the test set, for this one run alone, and writes its config."""
        run, splits = winner.run, self.datasets.dataset(winner.run.config).splits
        with blas_threads(1):
            test = run.model.score(splits["test"]) if "test" in splits and "test" not in run.results else None
        run.mark_winner(Selection(len(trials), optimism_of_choosing(winner, trials)), test)
        return self.folder.write_best(run.config)
