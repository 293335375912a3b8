"""Writes reports into a folder. They are derived, so they may be written again; report.json comes last."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from regtool import forks
from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import Results
from regtool.files import make_folder, write_text
from regtool.model.fit import Fit
from regtool.model.illustrations import Illustrations
from regtool.report import markdown
from regtool.runs.records import write_record
from regtool.runs.run import FIGURES, REPORT_HTML, REPORT_JSON, REPORT_MARKDOWN, RunFolder

_DRAWN_LAST = "cost"


def publish_run(diagnosis: Diagnosis, run: RunFolder, html: bool) -> None:
    publish_diagnosis(diagnosis, run.path, html, lambda: page_of_run(diagnosis, run, keep_figures=True))


def draw_ahead(fit: Fit, run: RunFolder) -> None:
    """While the rivals are fitted, which the figures do not show."""
    evidence = Evidence.of_training(run.provenance.data, fit.results, fit.training, fit.history, run.config)
    forks.ahead(partial(_keep_figures, run.path / FIGURES, evidence, fit.results["dev"], fit.illustrations))


def _keep_figures(folder: Path, evidence: Evidence, dev: Results, shown: Illustrations) -> None:
    from regtool.report.figures import draw_run

    write_figures(folder, draw_run(evidence, dev, shown))


def publish_diagnosis(diagnosis: Diagnosis, folder: Path, html: bool, page: Callable[[], str]) -> None:
    make_folder(folder)
    write_reports(folder, markdown.diagnosis_text(diagnosis, _title(diagnosis)), html, page, diagnosis.to_json())


def page_of(
    diagnosis: Diagnosis,
    dev: Results | None = None,
    shown: Illustrations | None = None,
    figures: dict[str, str] | None = None,
) -> str:
    shown = shown or Illustrations()
    figures = figures or _drawn(diagnosis, dev, shown)
    if diagnosis.outlook:  # never kept, since a probe or a human error changes it
        from regtool.report.outlook_figure import draw_outlook

        drawing = partial(draw_outlook, diagnosis.evidence, diagnosis.outlook)
        figures = figures | {"outlook": forks.by_helper(drawing, _prepare_page)}
    from regtool.report.html import diagnosis_page

    return diagnosis_page(diagnosis, _title(diagnosis), figures, dev, shown)


def page_of_run(diagnosis: Diagnosis, run: RunFolder, keep_figures: bool = False) -> str:
    """The figures show only what training did, so they are drawn once and kept."""
    forks.catch_up()
    dev, folder, shown = run.results.get("dev"), run.path / FIGURES, run.illustrations
    # Whether the boundary shows the training rows is the config's to say, whatever was drawn before.
    unwanted = "boundary" if shown.boundary_points is None else "regions"
    kept = {path.stem: path for path in folder.glob("*.svg") if not path.is_symlink() and path.stem != unwanted}
    if _DRAWN_LAST in kept and (shown.boundary_grid is None or {"boundary", "regions"} & set(kept)):
        return page_of(diagnosis, dev, shown, {name: path.read_text("utf-8", "replace") for name, path in kept.items()})
    figures = _drawn(diagnosis, dev, shown)
    if keep_figures:
        write_figures(folder, figures)
    return page_of(diagnosis, dev, shown, figures)


def write_figures(folder: Path, figures: dict[str, str]) -> None:
    if figures and not folder.is_symlink():
        make_folder(folder)
        for name in sorted(figures, key=lambda name: name == _DRAWN_LAST):
            write_text(folder / f"{name}.svg", figures[name])


def write_reports(folder: Path, text: str, html: bool, page: Callable[[], str], record: object) -> None:
    """A page that is already there is renewed even without `html`, so that it never contradicts the others."""
    write_text(folder / REPORT_MARKDOWN, text)
    if html or (folder / REPORT_HTML).exists():
        write_text(folder / REPORT_HTML, page())
    write_record(folder / REPORT_JSON, record)


def _drawn(diagnosis: Diagnosis, dev: Results | None, shown: Illustrations) -> dict[str, str]:
    if not (dev or diagnosis.evidence.history) or diagnosis.evidence.data.refit_of:
        return {}
    from regtool.report.figures import draw_run

    return forks.by_helper(partial(draw_run, diagnosis.evidence, dev, shown), _prepare_page)


def _prepare_page() -> None:
    from regtool.report.html import compile_diagnosis_page

    compile_diagnosis_page()


def _title(diagnosis: Diagnosis) -> str:
    run = diagnosis.evidence.run
    return f"Diagnosis of {run.resolve().name}" if run else "Diagnosis"
