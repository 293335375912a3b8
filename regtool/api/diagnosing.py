"""Diagnosing a run, or any other model."""

from functools import partial
from pathlib import Path
from typing import Any

from regtool import feedback
from regtool.api.configs import Location
from regtool.api.results import Report
from regtool.config.changes import Changes
from regtool.data.read.in_memory import is_table
from regtool.defaults import RUNS
from regtool.diagnosis import diagnose as judge
from regtool.exceptions import CannotWrite, InputError
from regtool.report.publish import page_of, page_of_run, publish_diagnosis, publish_run
from regtool.runs.folders import new_folder
from regtool.runs.run import PROVENANCE, RunFolder
from regtool.shell import short_path

GivenError = float | str | None


def diagnose(
    source: Any = None,
    *,
    X: Any = None,
    y: Any = None,
    human_error: GivenError = None,
    tolerance: GivenError = None,
    probe: bool = False,
    train_error: GivenError = None,
    train_dev_error: GivenError = None,
    dev_error: GivenError = None,
    test_error: GivenError = None,
    train_rows: int | None = None,
    dev_rows: int | None = None,
    set: Changes | None = None,
    out: Location | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    html: bool = True,
) -> Report:
    """Judges a run, a scikit-learn estimator on `X` and `y`, a table of any model's predictions, or bare error rates.

    A run's reports are renewed in its folder. For other models they are written to `out`, if that is given.
    """
    rates = {"train": train_error, "train_dev": train_dev_error, "dev": dev_error, "test": test_error}
    rows = {"train": train_rows, "dev": dev_rows}
    is_estimator = hasattr(source, "fit") and not is_table(source)
    if is_estimator != (X is not None or y is not None):
        raise InputError("An estimator, X and y go together.\nCall it as diagnose(estimator, X=X, y=y).")
    path = None if source is None or is_estimator or is_table(source) else Path(source)
    if source is not None and any(given is not None for given in (*rates.values(), *rows.values())):
        raise InputError(f"{path or 'It'} brings its own errors.\nGive either it or the error rates.")
    if path is None or _holds_predictions(path):
        from regtool.analysis.other_models import from_predictions, from_rates

        if probe:
            raise InputError("--probe trains the remedies, so it needs a run of regtool's.\nLeave it out.")
        if is_estimator:
            from regtool.analysis.any_estimator import from_estimator

            (evidence, results), name = from_estimator(source, X, y, set or {}), "estimator"
        elif source is None:
            evidence, results, name = from_rates(rates, rows), {}, "rates"
        else:
            (evidence, results), name = (
                from_predictions(path or source, set or {}),
                path.stem if path else "predictions",
            )
        page = partial(page_of, dev=results.get("dev"))
        report = Report.of(judge.diagnose(evidence, human_error, tolerance), page)
        if out is not None:
            publish = partial(publish_diagnosis, report, html=html, page=partial(page, report))
            feedback.say(f"Reports: {short_path(new_folder(Path(out), name, publish))}")
        return report
    if set:
        raise InputError(
            "A run's settings cannot change.\nUse --human-error or --tolerance, or train again with --set."
        )
    run = RunFolder.open(path.absolute())
    diagnosis = judge.diagnose(run.evidence(), human_error, tolerance)  # refuses bad values before a long probe
    if probe:
        from regtool.report import overviews
        from regtool.report.publish_many import publish_search
        from regtool.search import probe as probing
        from regtool.search.search import SearchOptions

        found, search = probing.probe(run, SearchOptions(Path(out or RUNS), jobs, cluster))
        run.write_probe(found)
        publish_search(overviews.of_probe(search.trials), search, html)
        diagnosis = judge.diagnose(run.evidence(), human_error, tolerance)
    try:
        if run.finished:
            publish_run(diagnosis, run, html)
    except CannotWrite as fault:
        feedback.warn(f"The reports were not renewed. {fault}")
    return Report.of(diagnosis, partial(page_of_run, run=run))


def _holds_predictions(path: Path) -> bool:
    """A config or a run's own JSON is more likely a slip for the run's folder."""
    of_a_run = path.suffix in (".yaml", ".yml") or (path.suffix == ".json" and (path.parent / PROVENANCE).exists())
    return path.exists() and not path.is_dir() and not of_a_run
