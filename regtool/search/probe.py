"""Trains the candidate remedies, so that advice is a measurement."""

from collections.abc import Sequence
from dataclasses import replace

from regtool import feedback
from regtool.analysis.standing import standing
from regtool.config import Config, changed
from regtool.data.cache import DatasetCache
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.evidence import Probe, Remedy
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.measures import Results
from regtool.diagnosis.remedies import candidates
from regtool.exceptions import InputError
from regtool.model.model import split_results
from regtool.runs.run import RunFolder
from regtool.search import grids
from regtool.search.search import Search, SearchOptions
from regtool.search.sweep import more_data
from regtool.search.trials import Trial, optimism_of_choosing


def probe(run: RunFolder, options: SearchOptions) -> tuple[Probe, Search]:
    if (status := run.training.status) != "completed":
        raise InputError(
            f"{run.path} is {status}, so there is nothing to compare remedies with.\nDiagnose it without --probe."
        )
    run.require_held_out_rows()
    datasets = DatasetCache()
    run.require_same_data(datasets.raw(run.config).digest)
    search = Search(run.config, datasets, options)
    with search.opened("probe"):
        # A run of format 1 has no rivals yet, and with folds its dev rows are not today's.
        lacks_rivals = run.evidence().comparison is None and run.results["dev"].same_rows(_dev_of(search))
        if lacks_rivals and (rivals := search.rivals_for(search.base)):
            run.write_comparison(standing(rivals, run.results, run.training, run.provenance.data.measure))
        evidence = replace(run.evidence(), probe=None)
        diagnosis = diagnose(evidence)
        remedies = trainable(candidates(evidence, diagnosis.checks), search.base, search)
        feedback.say(f"Training {len(remedies)} remedies and the learning curve")
        curve = [{grids.ROWS: rows} for rows in grids.halvings(evidence.data)[-3:-1]]
        trials = search.train([*(remedy.set for remedy in remedies), *curve])
    own = Trial({}, [run], evidence.data.measure)
    measured = measure_remedies(remedies, trials[: len(remedies)], own)
    return as_probe(measured, more_data([*trials[len(remedies) :], own])), search


def as_probe(measured: Sequence[tuple[Remedy, Trial]], on_more_data: str = "") -> Probe:
    return Probe(tuple(remedy for remedy, _ in measured), _best_rival(measured) if measured else {}, on_more_data)


def _dev_of(search: Search) -> Results:
    dev = search.datasets.dataset(search.base).splits["dev"]
    return split_results(dev, dev.truth)


def trainable(remedies: Sequence[Remedy], base: Config, search: Search) -> list[Remedy]:
    """Without those that would pass a limit, such as a net too big for the memory."""

    def fits(remedy: Remedy) -> bool:
        try:
            return bool(search.resolved(changed(base, remedy.set)))
        except InputError:
            return False

    return list(filter(fits, remedies))


def measure_remedies(remedies: Sequence[Remedy], trials: Sequence[Trial], current: Trial) -> list[tuple[Remedy, Trial]]:
    """Each with its paired gain, widened for the number tried; those that help first, then by gain."""
    measured = []
    for remedy, trial in zip(remedies, trials, strict=True):
        if gain := trial.gain_over(current, tried=len(trials)):
            measured.append((replace(remedy, gain=gain, helps=gain.low > 0, hurts=gain.high < 0), trial))
        elif trial.status == "diverged":
            measured.append((replace(remedy, title=f"{remedy.title} (it diverged)", helps=False, hurts=True), trial))
    return sorted(measured, key=lambda pair: (not pair[0].helps, -pair[0].gain.value if pair[0].gain else float("inf")))


def _best_rival(measured: Sequence[tuple[Remedy, Trial]]) -> dict[str, Estimate]:
    """The best remedy's error on rows like train's, without the optimism of having been chosen."""
    remedy, trial = measured[0]
    if not trial.completed:
        return {}
    if train_dev := trial.run.results.get("train_dev"):  # these rows chose nothing
        error = trial.measure.estimate(train_dev)
    else:
        optimism = trial.correction + optimism_of_choosing(trial, [other for _, other in measured])
        error = trial.measure.estimate(trial.held_out).shifted(optimism)
    return {f"the remedy “{remedy.title}”": error}
