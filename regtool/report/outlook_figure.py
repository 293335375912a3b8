"""The learning curve, and on it what a better model and four times the rows would win."""

import numpy as np

from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.outlook import MORE_ROWS, Outlook
from regtool.report.canvas import GREY, PALETTE, Canvas, percent_axis


def draw_outlook(evidence: Evidence, outlook: Outlook) -> str:
    measure, curve = evidence.data.measure, evidence.comparison and evidence.comparison.curve
    rows, best = evidence.data.rows.get("folds", evidence.data.rows["train"]), outlook.best_known.value
    own, known, floor = map(measure.plain, (evidence.like_train.value, best, outlook.floor))
    # Doublings on a plain axis: a logarithmic one writes its labels as formulas.
    here, there, canvas = np.log2(rows), np.log2(MORE_ROWS * rows), Canvas()
    with canvas.axes("outlook", "rows to learn from", f"held-out {measure.name}") as axes:
        ticks = [rows, MORE_ROWS * rows]
        if curve:
            ticks.insert(0, curve.rows[0])
            axes.plot(np.log2(curve.rows), list(map(measure.plain, curve.errors)), ".-", color=GREY, label="curve")
        least, most = ([known, measure.plain(best - gain)] for gain in (outlook.rows.low, outlook.rows.high))
        axes.fill_between([here, there], least, most, color=PALETTE[0], alpha=0.15, linewidth=0)
        axes.plot([here, here], [own, known], color=PALETTE[1], linewidth=2)
        axes.plot(here, own, "s", color=PALETTE[1], markersize=8, label="this model")
        axes.plot(here, known, "o", color=PALETTE[0], markersize=5, label="best known")
        axes.plot([here, there], [known, floor], "--", color=PALETTE[0], label="forecast")
        axes.set_xticks(np.log2(ticks), [f"{count:,}" for count in ticks])
        axes.margins(x=0.1)
        # A curve that is flat must look flat.
        low, high = axes.get_ylim()
        spare = max(0.0, measure.plain(best + 4 * outlook.worth) - known - (high - low)) / 2
        axes.set_ylim(max(0, low - spare), high + spare)
        percent_axis(axes.yaxis, not measure.regression)
    return canvas.drawn["outlook"]
