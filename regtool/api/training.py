"""Training one model into a run folder."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.analysis.facts import data_facts
from regtool.analysis.standing import shared_rivals, standing
from regtool.api.configs import Location, Settings, announce, find_experiment
from regtool.api.results import Run
from regtool.config.changes import Changes
from regtool.data.cache import DatasetCache
from regtool.data.prepare.dataset import prepare_whole
from regtool.defaults import RUNS
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.evidence import SourceRun
from regtool.exceptions import Interrupted, WorkerLost, counted
from regtool.execution.local import LocalWorkers
from regtool.execution.runner import fit_all
from regtool.model import refitting
from regtool.model.fit import Fit
from regtool.model.resolving import resolve
from regtool.report.publish import draw_ahead, publish_run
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


def refit(run: Location, *, out: Location = RUNS, html: bool = True) -> Run:
    """Trains a run's config on every row, dev and test included, for delivery."""
    source, datasets = RunFolder.open(Path(run).absolute()), DatasetCache()
    source.require_held_out_rows()
    calibration, raw = source.model.calibration, datasets.raw(source.config)
    source.require_same_data(raw.digest)
    rows, found = sum(map(len, raw.files.values())), diagnose(source.evidence())
    config = refitting.refit_config(source.config, source.training, rows)
    held_out = {split: error for split, error in found.evidence.errors.items() if split in ("dev", "test")}
    facts = replace(
        source.provenance.data, rows={"train": rows}, refit_of=SourceRun(source.path.name, found.headline, held_out)
    )
    feedback.say(f"Training on all {rows:,} rows, for {counted(config.training.epochs, 'epoch')}.")
    return _finish(RunFolder.create(Path(out).absolute(), config, raw.digest, facts, calibration), datasets, html)


def resume(run: Location, *, html: bool = True) -> Run:
    """Continues an interrupted run, to the same result as if it had never stopped."""
    folder, datasets = RunFolder.open(Path(run).absolute()), DatasetCache()
    if folder.finished:
        feedback.say(f"{folder.path} is already finished.")
    else:
        folder.require_same_data(datasets.raw(folder.config).digest)
        if not folder.provenance.data.refit_of:
            announce(folder.config, datasets)
    return _finish(folder, datasets, html)


def _trained(folder: RunFolder, datasets: DatasetCache) -> Fit:
    config, workers, data = folder.config, LocalWorkers(), folder.provenance.data
    if calibration := folder.provenance.calibration:
        datasets.pin(config, whole := prepare_whole(datasets.raw(config), config.data, config.training.dtype))
        (fit,) = fit_all([config], datasets, workers, folder.path)
        return refitting.delivered(fit, whole, calibration)
    sharing = shared_rivals(config, data, datasets, workers, folder.path) if config.diagnosis.rivals else nullcontext()
    with sharing as rivals:
        (fit,) = fit_all([config], datasets, workers, folder.path, score_test=True)
        if rivals and fit.model:
            draw_ahead(fit, folder)
            folder.write_comparison(standing(rivals(fit), fit.results, fit.training, data.measure))
    return fit


def _finish(folder: RunFolder, datasets: DatasetCache, html: bool) -> Run:
    again = command("train", "--resume", folder.path)
    try:
        if not folder.finished:
            with locked(folder.path):
                folder.upgrade(lambda: data_facts(folder.config, datasets.dataset(folder.config)))
                folder.finish(_trained(folder, datasets))
                discard_checkpoints(folder.path)
        run = Run(folder)
        publish_run(run.report, folder, html)
    except KeyboardInterrupt:
        raise Interrupted(again) from None
    except WorkerLost as fault:
        raise WorkerLost(str(fault), again) from None
    return run
