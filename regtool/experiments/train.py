"""A single run, from the start or from its checkpoint."""

from pathlib import Path

from regtool import feedback
from regtool.config import Config
from regtool.errors import Interrupted
from regtool.experiments.runner import train_all
from regtool.experiments.workbench import Workbench
from regtool.experiments.workers import Cores
from regtool.runs.folders import locked
from regtool.runs.run import RunFolder, discard_checkpoints
from regtool.shell import command


def train(config: Config, out: Path) -> RunFolder:
    bench = Workbench()
    config = bench.resolve(config)
    bench.announce(config)
    run = RunFolder.create(out, config, bench.loaded(config).digest, bench.facts(config))
    return _finish(run, bench)


def resume(run: RunFolder) -> RunFolder:
    if run.finished:
        feedback.say(f"{run.path} is already finished.")
        return run
    bench = Workbench()
    bench.require_unchanged(run)
    bench.announce(bench.resolve(run.config))
    return _finish(run, bench)


def _finish(run: RunFolder, bench: Workbench) -> RunFolder:
    try:
        with locked(run.path):
            train_all([(run, run.config)], bench, Cores(), run.path, score_test=True)
            discard_checkpoints(run.path)
    except KeyboardInterrupt:
        raise Interrupted(command("train", "--resume", run.path)) from None
    return run
