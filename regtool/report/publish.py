"""Writes reports into a folder. They are derived, so they may be written again; report.json comes last."""

from pathlib import Path

from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.measures import Results
from regtool.files import Arrays, make_folder, write_text
from regtool.report import markdown
from regtool.report.summary import Summary
from regtool.runs.records import write_record
from regtool.runs.run import FIGURES, REPORT_HTML, REPORT_JSON, REPORT_MARKDOWN, RunFolder


def publish_diagnosis(diagnosis: Diagnosis, folder: Path, html: bool, dev: Results | None = None) -> None:
    """A page that is already there is renewed even without `html`, so that it never contradicts the others."""
    make_folder(folder)
    write_text(folder / REPORT_MARKDOWN, markdown.diagnosis_text(diagnosis, _title(diagnosis)))
    if html or (folder / REPORT_HTML).exists():
        write_text(folder / REPORT_HTML, page_of(diagnosis, dev, keep_figures=True))
    write_record(folder / REPORT_JSON, diagnosis.to_json())


def publish_summary(summary: Summary, folder: Path, html: bool) -> None:
    write_text(folder / REPORT_MARKDOWN, markdown.summary_text(summary))
    if html or (folder / REPORT_HTML).exists():
        from regtool.report.html import summary_page

        write_text(folder / REPORT_HTML, summary_page(summary))
    write_record(folder / REPORT_JSON, summary.to_json())


def page_of(diagnosis: Diagnosis, dev: Results | None = None, keep_figures: bool = False) -> str:
    from regtool.report.html import diagnosis_page

    path, exhibits = diagnosis.evidence.run, Arrays()
    if path:
        run = RunFolder(path)
        dev, exhibits = run.results.get("dev"), run.exhibits
    figures = _figures(diagnosis, dev, exhibits, path / FIGURES if path else None, keep_figures)
    return diagnosis_page(diagnosis, _title(diagnosis), figures, dev, exhibits)


def _figures(
    diagnosis: Diagnosis, dev: Results | None, exhibits: Arrays, folder: Path | None, keep: bool
) -> dict[str, str]:
    """They show only what training did, so a run's are drawn once and kept."""
    if folder and (folder / "gradients.svg").exists():
        return {path.stem: path.read_text("utf-8", "replace") for path in folder.glob("*.svg") if not path.is_symlink()}
    if not (dev or diagnosis.evidence.history):
        return {}
    from regtool.report.figures import draw_run

    figures = draw_run(diagnosis.evidence, dev, exhibits)
    if folder and keep and not folder.is_symlink():
        make_folder(folder)
        for name in sorted(figures, key=lambda name: name == "gradients"):  # the one looked for comes last
            write_text(folder / f"{name}.svg", figures[name])
    return figures


def _title(diagnosis: Diagnosis) -> str:
    run = diagnosis.evidence.run
    return f"Diagnosis of {run.resolve().name}" if run else "Diagnosis"
