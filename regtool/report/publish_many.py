"""Writes the reports of a search, and of a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from regtool.files import make_folder, write_text
from regtool.report import markdown, trial_rows
from regtool.report.comparison import with_figures
from regtool.report.json_records import ComparisonRecord
from regtool.report.overview import Overview
from regtool.report.publish import write_figures, write_reports
from regtool.runs.run import FIGURES
from regtool.search.search import Search
from regtool.search.trials import Trial
from regtool.shell import short_path


def publish_search(overview: Overview, search: Search, html: bool) -> None:
    folder = search.folder.path

    def page() -> str:
        from regtool.report.html import overview_page
        from regtool.report.overview_figures import draw_overview

        write_figures(folder / FIGURES, figures := draw_overview(overview))
        return overview_page(overview, figures)

    write_text(folder / "trials.csv", trial_rows.as_csv(search.trials))
    write_reports(folder, markdown.overview_text(overview), html, page, overview.to_json())


def publish_comparison(overview: Overview, trials: Sequence[Trial], folder: Path) -> Overview:
    """Returns it with its figures and the paths."""
    from regtool.report.html import overview_page

    record, page, table = overview.record, folder / "comparison.html", folder / "comparison.csv"
    assert isinstance(record, ComparisonRecord)
    overview = with_figures(overview, trials)
    make_folder(folder)
    write_text(
        table, trial_rows.as_csv(trials, [{"other_split": own.other_split} | own.settings for own in record.runs])
    )
    write_text(page, overview_page(overview))
    note = f"Wrote {short_path(page)} and {short_path(table)}."
    record = replace(record, page=short_path(page), csv=short_path(table))
    return replace(overview, notes=[*overview.notes, note], record=record)
