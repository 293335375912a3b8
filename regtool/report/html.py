"""report.html: one file that loads nothing and runs nothing."""

from collections.abc import Mapping
from functools import cache
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined

from regtool.config.loading import dump_config
from regtool.diagnosis import quality
from regtool.diagnosis.diagnose import Diagnosis
from regtool.diagnosis.measures import Results
from regtool.model.illustrations import Illustrations
from regtool.report import examples, ladder, outline
from regtool.report.equivalents import equivalents
from regtool.report.overview import Overview

_CLASSES_LISTED = 20


@cache
def _templates() -> Environment:
    loader = PackageLoader("regtool.report")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def compile_diagnosis_page() -> None:
    for name in ("diagnosis.html", "page.html", "parts.html", "page.css"):
        _templates().get_template(name)


def rendered(template: str, **values: object) -> str:
    return _templates().get_template(template).render(**values)


def diagnosis_page(
    diagnosis: Diagnosis, title: str, figures: Mapping[str, str], dev: Results | None, shown: Illustrations
) -> str:
    data, config, comparison = diagnosis.evidence.data, diagnosis.evidence.config, diagnosis.evidence.comparison
    return rendered(
        "diagnosis.html",
        title=title,
        diagnosis=diagnosis,
        data=data,
        rungs=ladder.rungs(diagnosis),
        subject=outline.subject(diagnosis),
        gains=outline.gains(diagnosis),
        ranking=outline.ranking(diagnosis),
        curve=comparison and comparison.curve,
        steps=outline.next_steps(diagnosis)[: 1 if diagnosis.evidence.probe else None],
        step_text=outline.step_text,
        error_sections=outline.error_sections(diagnosis),
        probed=outline.probed(diagnosis),
        notes=[*diagnosis.notes, *filter(None, [not diagnosis.outlook and outline.other_models(diagnosis)])],
        figures=_as_images(figures),
        confusion=dev and examples.confusion(dev, len(data.classes)),
        by_class=dev and quality.by_class(dev, data.classes)[:_CLASSES_LISTED],
        other_measures=dev and quality.other_measures(dev, data.measure.regression),
        worst=dev and examples.worst_examples(dev, data.classes, shown),
        worst_columns=[] if shown.worst_columns is None else list(shown.worst_columns),
        augmented=[] if shown.augmented is None else list(map(examples.picture_uri, shown.augmented)),
        config=config and dump_config(config, brief=True),
        equivalents=config and list(equivalents(config, data.rows["train"], len(data.classes))),
    )


def overview_page(overview: Overview, figures: Mapping[str, str] | None = None) -> str:
    from regtool.report.overview_figures import draw_overview

    drawn = draw_overview(overview) if figures is None else figures
    return rendered("overview.html", title=overview.headline, overview=overview, figures=_as_images(drawn))


def _as_images(figures: Mapping[str, str]) -> dict[str, str]:
    """So that nothing in a figure from someone else's run can act in the page."""
    return {name: examples.data_uri(svg.encode(), "svg+xml") for name, svg in figures.items()}


def framed(page: str) -> str:
    """For a notebook, whose own styles the page must not touch."""
    return f'<iframe sandbox srcdoc="{escape(page)}" style="width: 100%; height: 640px; border: 0"></iframe>'
