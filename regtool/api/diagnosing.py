"""Diagnosing a run, or any other model."""

from functools import partial
from pathlib import Path

from regtool import feedback
from regtool.api.configs import Location
from regtool.api.results import Report
from regtool.config.changes import Changes
from regtool.defaults import RUNS
from regtool.diagnosis import diagnose as judge
from regtool.diagnosis.evidence import Evidence
from regtool.errors import CannotWrite, InputError
from regtool.report.publish import publish_diagnosis
from regtool.runs.folders import new_folder
from regtool.runs.run import RunFolder
from regtool.shell import short_path

Error = float | str | None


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

    def report_on(evidence: Evidence) -> Report:
        return Report(**vars(judge.diagnose(evidence, human_error, tolerance)))

    if path is None or (path.is_file() and path.suffix not in (".yaml", ".yml", ".json")):
        from regtool.experiments.other_models import from_predictions, from_rates

        if probe:
            raise InputError("--probe trains the remedies, so it needs a run of regtool's.\nLeave it out.")
        evidence, results = from_predictions(path, set or {}) if path else (from_rates(rates, rows), {})
        report = report_on(evidence)
        if out is not None:
            publish = partial(publish_diagnosis, report, html=html, dev=results.get("dev"))
            feedback.say(f"Reports: {short_path(new_folder(Path(out), path.stem if path else 'rates', publish))}")
        return report
    if set:
        raise InputError(
            "A run's settings cannot change.\nUse --human-error or --tolerance, or train again with --set."
        )
    run = RunFolder.open(path.absolute())
    report = report_on(run.evidence())  # refuses bad values before a long probe
    if probe:
        from regtool.experiments import probe as probing
        from regtool.experiments.trials import Venue

        run.write_probe(probing.probe(run, Venue(Path(out or RUNS), jobs, cluster)))
        report = report_on(run.evidence())
    try:
        if run.finished:
            publish_diagnosis(report, run.path, html)
    except CannotWrite as fault:
        feedback.say(f"The reports were not renewed. {fault}")
    return report
