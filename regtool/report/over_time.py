"""The error along `data.order_by`, over the training period and on into dev's."""

import numpy as np

from regtool.analysis.errors.analyse import ErrorAnalysis
from regtool.data.columns import TextColumn, rounded_cut, spell_value
from regtool.data.prepare.dataset import Split
from regtool.data.spelling import NameIndex
from regtool.diagnosis.measures import Results
from regtool.report.canvas import PALETTE, Canvas, percent_axis

_POINTS, _FEWEST_ROWS = 24, 30


def draw_error_over_time(analysis: ErrorAnalysis) -> str | None:
    judged, measure = analysis.judged, analysis.measure
    if any(own.split.examples.order is None for own in judged.values()):
        return None
    split = Split.joined([own.split for own in judged.values()])
    results = Results.joined([own.results.bare for own in judged.values()])
    assert split.examples.order is not None
    order = np.argsort(np.nan_to_num(split.examples.order[split.inputs.rows], nan=-np.inf), kind="stable")
    is_dev, canvas = order < len(judged["dev"].split), Canvas()
    with canvas.axes("time", ", ".join(map(str, analysis.config.data.order_columns)), measure.name) as axes:
        for label, places, style in (("train", np.flatnonzero(~is_dev), "--"), ("dev", np.flatnonzero(is_dev), "-")):
            count = max(1, min(_POINTS * len(places) // len(order), len(places) // _FEWEST_ROWS))
            parts = np.array_split(places, count)
            errors = [measure.plain(measure.row_scores(results.subset(order[own])).mean()) for own in parts]
            colour = PALETTE[label == "dev"]
            axes.plot([own.mean() for own in parts], errors, style, marker=".", color=colour, label=label)
        ticks = np.linspace(0.1, 0.9, 3) * len(order)
        axes.set_xticks(ticks, _labels(analysis, split.subset(order[ticks.astype(int)])))
        axes.set_ylim(bottom=0)
        percent_axis(axes.yaxis, not measure.regression)
    return canvas.drawn["time"]


def _labels(analysis: ErrorAnalysis, rows: Split) -> list[str]:
    """The order's own values, where its columns are inputs too."""
    types, cells = analysis.dataset.raw.schema.columns, []
    for name in filter(None, map(NameIndex(types).match, map(str, analysis.config.data.order_columns))):
        column, kind = rows.column(name), types[name].kind
        if isinstance(column, TextColumn):
            cells.append(column.spelled())
        else:
            cuts = [
                rounded_cut(own, np.ptp(column), kind) if kind != "number" and own == own else own for own in column
            ]
            cells.append([spell_value(own, kind) for own in cuts])
    return [" ".join(own)[:16] for own in zip(*cells, strict=True)] or ["earlier", "", "later"]
