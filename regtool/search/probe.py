"""Trains the candidate remedies, so that advice is a measurement."""

from collections.abc import Sequence
from dataclasses import replace

from regtool import feedback
from regtool.config import Config, changed
from regtool.data.cache import DatasetCache
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.evidence import Probe, Remedy
from regtool.diagnosis.intervals import Estimate
from regtool.diagnosis.remedies import candidates
from regtool.errors import InputError
from regtool.runs.run import RunFolder
from regtool.search import grids
from regtool.search.search import Search, SearchOptions
from regtool.search.sweep import more_data
from regtool.search.trials import Trial, optimism_of_choosing


def probe(run: RunFolder, options: SearchOptions) -> Probe:
    if (status := run.training.status) != "completed":
        raise InputError(
            f"{run.path} is {status}, so there is nothing to compare remedies with.\nDiagnose it without --probe."
        )
    datasets = DatasetCache()
    run.require_same_data(datasets.raw(run.config).digest)
    search, evidence = Search(run.config, datasets, options), replace(run.evidence(), probe=None)
    remedies = trainable(candidates(evidence, diagnose(evidence).checks), search.base, search)
    feedback.say(f"Training {len(remedies)} remedies and the learning curve")
    with search.opened("probe"):
        curve = [{grids.ROWS: rows} for rows in grids.halvings(evidence.data)[-3:-1]]
        trials = search.train([*(remedy.set for remedy in remedies), *curve])
    own, tried = Trial({}, [run], evidence.data.measure), trials[: len(remedies)]
    measured = measure_remedies(remedies, tried, own)
    return Probe(
        tuple(remedy for remedy, _ in measured), _best_rival(measured), more_data([*trials[len(remedies) :], own])
    )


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
        optimism = trial.epoch_optimism + optimism_of_choosing(trial, [other for _, other in measured])
        error = trial.measure.estimate(trial.held_out).shifted(optimism)
    return {f"the probe of: {remedy.title}": error}
