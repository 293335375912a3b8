"""Training and diagnosing one model."""

from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.api.configs import RUNS, Location, Settings, find_config
from regtool.api.results import Report, Run
from regtool.config.changes import Changes
from regtool.diagnosis import diagnose as judge
from regtool.errors import CannotWrite, InputError, Interrupted
from regtool.experiments import other_models
from regtool.experiments import train as training
from regtool.experiments.trials import Venue
from regtool.report.publish import publish_diagnosis
from regtool.runs.folders import new_folder
from regtool.runs.run import RunFolder
from regtool.shell import command, short_path

Error = float | str | None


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
    return _reported(training.train(find_config(config, set, out, X, y), Path(out).absolute()), html)


def resume(run: Location, *, html: bool = True) -> Run:
    """Continues an interrupted run, to the same result as if it had never stopped."""
    return _reported(training.resume(RunFolder.open(Path(run).absolute())), html)


def diagnose(
    source: Location | None = None,
    *,
    human_error: Error = None,
    tolerance: Error = None,
    probe: bool = False,
    train_error: Error = None,
    train_dev_error: Error = None,
    dev_error: Error = None,
    test_error: Error = None,
    train_rows: int | None = None,
    dev_rows: int | None = None,
    set: Changes | None = None,
    out: Location | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    html: bool = True,
) -> Report:
    """Judges a run, a file of any model's predictions, or bare error rates.

    A run's reports are renewed in its folder. For other models they are written to `out`, if that is given.
    """
    rates = {"train": train_error, "train_dev": train_dev_error, "dev": dev_error, "test": test_error}
    rows, path = {"train": train_rows, "dev": dev_rows}, None if source is None else Path(source)
    if path and any(given is not None for given in (*rates.values(), *rows.values())):
        raise InputError(f"{path} brings its own errors.\nGive either it or the error rates.")
    if path and not (path.is_file() and path.suffix not in (".yaml", ".yml", ".json")):
        if set:
            raise InputError(
                "A finished run's settings cannot change.\nUse --human-error or --tolerance, or train it again with --set."
            )
        run = RunFolder.open(path.absolute())
        report = Report(
            **vars(judge.diagnose(run.evidence(), human_error, tolerance))
        )  # refuses bad values before a long probe
        if probe:
            from regtool.experiments.probe import probe as probe_run

            run.write_probe(probe_run(run, Venue(Path(out or RUNS), jobs, cluster)))
            report = Report(**vars(judge.diagnose(run.evidence(), human_error, tolerance)))
        try:
            if run.finished:
                publish_diagnosis(report, run.path, html)
        except CannotWrite as fault:
            feedback.say(f"The reports were not renewed. {fault}")
        return report
    if probe:
        raise InputError("--probe trains the remedies, so it needs a run of regtool's.\nLeave it out.")
    evidence, results = (
        other_models.from_predictions(path, set or {}) if path else (other_models.from_rates(rates, rows), {})
    )
    report = Report(**vars(judge.diagnose(evidence, human_error, tolerance)))
    if out is not None:
        folder = new_folder(
            Path(out),
            path.stem if path else "rates",
            lambda draft: publish_diagnosis(report, draft, html, results.get("dev")),
        )
        feedback.say(f"Reports: {short_path(folder)}")
    return report


def _reported(folder: RunFolder, html: bool) -> Run:
    run = Run(folder)
    try:
        publish_diagnosis(run.report, folder.path, html)
    except KeyboardInterrupt:
        raise Interrupted(command("train", "--resume", folder.path)) from None
    return run
