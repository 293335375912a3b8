"""Training one model into a run folder."""

from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.analysis.facts import data_facts
from regtool.analysis.standing import shared_rivals, standing
from regtool.api.configs import Location, Settings, announce, find_experiment
from regtool.api.results import Run
from regtool.config.changes import Changes
from regtool.data.cache import DatasetCache
from regtool.defaults import RUNS
from regtool.exceptions import Interrupted, WorkerLost
from regtool.execution.local import LocalWorkers
from regtool.execution.runner import fit_all
from regtool.model.resolving import resolve
from regtool.report.publish import publish_run
from regtool.runs.checkpoints import discard_checkpoints
from regtool.runs.folders import locked
from regtool.runs.run import RunFolder
from regtool.shell import command


def train(
    config: Settings = None,
    *,
    X: Any = None,
    y: Any = None,
    set: Changes | None = None,
    out: Location = RUNS,
    html: bool = True,
) -> Run:
    """Trains a config (a path or a dict), on `X` and `y` if given. `set` changes settings by dotted key."""
    given, datasets = find_experiment(config, set, out, X, y)
    dataset = datasets.dataset(given)
    resolved = resolve(given, dataset).written
    announce(resolved, datasets)
    folder = RunFolder.create(Path(out).absolute(), resolved, dataset.raw.digest, data_facts(resolved, dataset))
    return _finish(folder, datasets, html)


def resume(run: Location, *, html: bool = True) -> Run:
    """Continues an interrupted run, to the same result as if it had never stopped."""
    folder, datasets = RunFolder.open(Path(run).absolute()), DatasetCache()
    if folder.finished:
        feedback.say(f"{folder.path} is already finished.")
    else:
        folder.require_same_data(datasets.raw(folder.config).digest)
        announce(folder.config, datasets)
    return _finish(folder, datasets, html)


def _finish(folder: RunFolder, datasets: DatasetCache, html: bool) -> Run:
    again = command("train", "--resume", folder.path)
    try:
        if not folder.finished:
            with locked(folder.path):
                folder.upgrade(lambda: data_facts(folder.config, datasets.dataset(folder.config)))
                workers, data = LocalWorkers(), folder.provenance.data
                (fit,) = fit_all([folder.config], datasets, workers, folder.path, score_test=True)
                if fit.model and fit.config.diagnosis.rivals:
                    rivals = shared_rivals(fit.config, data, datasets, workers, folder.path, known=fit)
                    folder.write_comparison(standing(rivals, fit.results, fit.training, data.measure))
                folder.finish(fit)
                discard_checkpoints(folder.path)
        run = Run(folder)
        publish_run(run.report, folder, html)
    except KeyboardInterrupt:
        raise Interrupted(again) from None
    except WorkerLost as fault:
        raise WorkerLost(str(fault), again) from None
    return run
