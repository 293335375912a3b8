"""A run against its rivals, which are fitted once for each data set and split."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from regtool import feedback, forks, limits
from regtool.analysis.rival_nets import Train, rival_config
from regtool.analysis.rivals import fit_rivals, quick_rivals
from regtool.config import Config
from regtool.data.cache import DatasetCache
from regtool.diagnosis.evidence import DataFacts, TrainingFacts
from regtool.diagnosis.measures import Measure, Results
from regtool.diagnosis.rivals import Comparison, Rivals, compare
from regtool.execution.runner import Workers, fit_all
from regtool.model.fit import Fit
from regtool.runs.folders import fingerprint
from regtool.runs.rivals_file import find_rivals, write_rivals
from regtool.version import VERSION


def rivals_key(config: Config, data: DataFacts, datasets: DatasetCache) -> str:
    return fingerprint(VERSION, datasets.raw(config).digest, rival_config(config, data).fingerprint)


@contextmanager
def shared_rivals(
    config: Config, data: DataFacts, datasets: DatasetCache, workers: Workers, folder: Path
) -> Iterator[Callable[[Fit | None], Rivals]]:
    """Gives a function from a known fit to the rivals: those of a folder beside this one, or new ones, kept here.

    The trees begin at once, since importing scikit-learn takes as long as a small table's nets.
    """
    key = rivals_key(config, data, datasets)
    if found := find_rivals(folder.parent, key, data.rows):
        yield lambda known: found
        return

    def fitted(known: Fit | None) -> Rivals:
        feedback.say("Fitting the rivals, once for this data and split (diagnosis.rivals).")
        train = reusing(known, lambda own: next(fit_all([own], datasets, workers, folder)))
        write_rivals(folder, key, rivals := fit_rivals(config, data, datasets, train, under_way))
        return rivals

    limits.cores()  # whose import this process and the fork would otherwise each pay for
    with forks.meanwhile(partial(quick_rivals, config, data, datasets)) as under_way:
        yield fitted


def reusing(known: Fit | None, train: Train) -> Train:
    """A run of init's config is itself one of the rivals."""

    def what_is_learnt(config: Config) -> tuple[object, ...]:
        return config.seed, config.data, config.network, config.regularization, config.training

    return lambda config: known if known and what_is_learnt(known.config) == what_is_learnt(config) else train(config)


def standing(rivals: Rivals, results: Mapping[str, Results], training: TrainingFacts, measure: Measure) -> Comparison:
    own = {split: measure.row_scores(results[split]) for split in rivals.scores}
    return compare(rivals, own, training.corrections, {split: results[split].groups for split in own})
