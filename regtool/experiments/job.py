"""One stack's work, from data to outcomes. It runs the same here, in a worker process, or on a cluster."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from regtool.config import Config
from regtool.data.prepare.dataset import Dataset, Part, prepare
from regtool.data.read.loading import Loaded
from regtool.diagnosis.evidence import TrainingFacts
from regtool.diagnosis.intervals import optimism
from regtool.diagnosis.measures import Results
from regtool.engine import training
from regtool.engine.evaluation import Evaluator
from regtool.engine.settings import Plan
from regtool.engine.state import State, Track
from regtool.experiments.exhibits import gather_exhibits
from regtool.experiments.survey import measure_of, results_of
from regtool.experiments.translation import examples_of, knobs_of, plan_of
from regtool.runs.checkpoints import Checkpoint
from regtool.runs.model import Model
from regtool.runs.run import Outcome

_ROWS_FOR_DEAD_UNITS = 500


@dataclass(frozen=True)
class Job:
    configs: tuple[Config, ...]  # resolved; with one plan, on the same rows
    fold: int | None = None
    score_test: bool = False
    checkpoint: Path | None = None
    deadline: float | None = None  # by time.time(); past it the job gives up
    rough_seconds: float = 0.0
    memory: int = 0


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def blas_threads(count: int | str) -> Any:
    return _thread_pools().limit(limits=None if count == "auto" else count, user_api="blas")


def run_job(
    job: Job, data: Loaded | Dataset, on_epoch: Callable[[State], None] = lambda state: None
) -> list[Outcome] | None:
    """An outcome for each config, or None if the deadline came first."""
    first, started = job.configs[0], time.perf_counter()
    if _overdue(job):
        return None
    dataset = data if isinstance(data, Dataset) else prepare(data, first.data, first.training.dtype, job.fold)
    plan, models = plan_of(first, dataset), [knobs_of(config) for config in job.configs]
    train, dev = (examples_of(dataset.parts[name], dataset) for name in ("train", "dev"))
    checkpoint = Checkpoint(job.checkpoint)
    with blas_threads(first.training.threads):
        state = checkpoint.restore(training.start(plan, models, train))
        try:
            for state in training.epochs(plan, models, train, dev, state):  # noqa: B020  (the last one is saved)
                on_epoch(state)
                checkpoint.save_if_due(state)
                if state.active and _overdue(job):
                    return None
            seconds = (time.perf_counter() - started) / len(models)
            if first.data.folds:  # its run is written only with all the folds
                checkpoint.save(state)
            with np.errstate(all="ignore"):
                return [_outcome(job, dataset, plan, track, seconds) for track in state.tracks]
        except KeyboardInterrupt:
            checkpoint.save(state)
            raise


def score(model: Model, part: Part, dataset: Dataset) -> Results:
    scored = Evaluator(model.architecture).score(model.theta, examples_of(part, dataset))
    return results_of(part, model.preprocessing.target.unscaled(scored.predictions[0]), scored.losses[0])


def _overdue(job: Job) -> bool:
    return job.deadline is not None and time.time() > job.deadline


def _outcome(job: Job, dataset: Dataset, plan: Plan, track: Track, seconds: float) -> Outcome:
    size = plan.architecture.parameters * plan.architecture.ensemble
    facts = TrainingFacts("diverged", track.epochs, track.best_epoch, size, seconds=seconds)
    if track.status == "diverged":
        return Outcome(facts, track.history)
    model = Model(plan.architecture, dataset.preprocessing, track.weights)
    wanted = ["dev"] if job.fold is not None else [name for name in dataset.parts if name != "test" or job.score_test]
    results = {name: score(model, dataset.parts[name], dataset) for name in wanted}
    if not all(np.isfinite(own.predicted).all() for own in results.values()):
        return Outcome(facts, track.history)
    dev, facts = results["dev"], replace(facts, status="completed")
    if track.contenders:
        epochs = sorted(track.contenders, key=lambda epoch: (epoch != track.best_epoch, epoch))
        predicted = dataset.preprocessing.target.unscaled(np.array([track.contenders[epoch] for epoch in epochs]))
        scores = measure_of(job.configs[0].diagnosis.metric, dataset).row_scores(dev.truth, predicted)
        facts = replace(facts, optimism=optimism(scores, dev.groups))
    if job.fold is not None:
        return Outcome(facts, track.history, results=results)
    assert dev.losses is not None
    exhibits = gather_exhibits(dataset, plan, model.theta, dev.losses)
    return Outcome(replace(facts, dead_units=_dead_units(model, dataset)), track.history, model, results, exhibits)


def _dead_units(model: Model, dataset: Dataset) -> tuple[float, ...]:
    if model.architecture.activation != "relu":
        return ()
    train = dataset.parts["train"]
    layers = Evaluator(model.architecture).activations(model.theta, train.inputs, train.sample(_ROWS_FOR_DEAD_UNITS))
    return tuple(float(1 - A.any(axis=2).mean()) for A in layers)
