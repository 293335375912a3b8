"""The page's figures, as SVG. Lines differ in their dashes as well as their colours."""

from dataclasses import astuple
from functools import partial

import numpy as np

from regtool import forks
from regtool.diagnosis import quality
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import Measure, Results
from regtool.model.illustrations import Illustrations
from regtool.report.boundary_figure import draw_boundary
from regtool.report.canvas import GREY, LINES, PALETTE, Canvas, percent_axis, spread_epochs, whole_numbers
from regtool.report.examples import TABLE_CLASSES
from regtool.report.inner_figures import draw_insides

_POINTS = 400


def draw_run(evidence: Evidence, dev: Results | None, shown: Illustrations) -> dict[str, str]:
    canvas = Canvas()  # before the fork, which then has matplotlib too
    with forks.meanwhile(partial(_insides, evidence, shown)) as insides:
        _results(canvas, evidence, dev, shown)
        return canvas.drawn | insides()


def _insides(evidence: Evidence, shown: Illustrations) -> dict[str, str]:
    canvas = Canvas()
    if evidence.history:
        draw_insides(canvas, evidence, shown, _epochs_shown(evidence))
    return canvas.drawn


def _results(canvas: Canvas, evidence: Evidence, dev: Results | None, shown: Illustrations) -> None:
    if evidence.history:
        _curves(canvas, evidence)
    if dev and evidence.data.measure.regression:
        _predicted_against_actual(canvas, dev)
    elif dev and len(evidence.data.classes) > TABLE_CLASSES:
        _confusion(canvas, dev, len(evidence.data.classes))
    if dev and dev.probabilities is not None:
        _reliability(canvas, dev, evidence.data.classes)
    if dev and quality.has_two_classes(dev):
        _cut(canvas, dev, evidence.data.measure, evidence.data.classes)
    if shown.boundary_grid is not None:
        draw_boundary(canvas, "regions" if shown.boundary_points is None else "boundary", shown, evidence.data.classes)


def warm_up() -> None:
    """Importing matplotlib and drawing a first figure take longer than all of a page's figures after that."""
    with Canvas().axes("", "x", "y") as axes:
        axes.plot([0, 1], label="line")


def _epochs_shown(evidence: Evidence) -> np.ndarray:
    return np.unique([*spread_epochs(evidence.training.epochs), max(1, evidence.training.best_epoch)])


def _curves(canvas: Canvas, evidence: Evidence) -> None:
    epochs, measure, best = _epochs_shown(evidence), evidence.data.measure, evidence.training.best_epoch
    stops_early = bool(evidence.config and evidence.config.regularization.early_stopping)
    best = best if stops_early else 1 + int(np.nan_to_num(evidence.history["dev_error"], nan=np.inf).argmin())
    for name, label in (("error", measure.name), ("loss", "loss, without the penalty")):
        with canvas.axes(name, "epoch", label) as axes:
            for split, (colour, dashes) in LINES.items():
                values = evidence.history[f"{split}_{name}"][epochs - 1]
                plain = [measure.plain(value) for value in values] if name == "error" else values
                axes.plot(epochs, plain, dashes, marker=("." if len(epochs) < 4 else ""), color=colour, label=split)
            if best:
                axes.axvline(
                    best,
                    color=GREY,
                    linestyle=":",
                    label=f"best epoch: {best:,}" + (" (not kept)" if not stops_early and best < epochs[-1] else ""),
                )
            percent_axis(axes.yaxis, name == "error" and not measure.regression)
            whole_numbers(axes)


def _predicted_against_actual(canvas: Canvas, dev: Results) -> None:
    step = 1 + len(dev.truth) // (3 * _POINTS)
    with canvas.axes("predicted", "actual", "predicted") as axes:
        axes.plot(dev.truth[::step], dev.predicted[::step], ".", color=PALETTE[0], alpha=0.45, markeredgewidth=0)
        axes.plot(*[(dev.truth.min(), dev.truth.max())] * 2, ":", color=GREY)


def _reliability(canvas: Canvas, dev: Results, classes: tuple[str, ...]) -> None:
    about = classes[quality.rarer_class(dev)] if len(classes) == 2 else "the likeliest class"
    said, value, low, high = np.array([(own.said, *astuple(own.happened)) for own in quality.reliability(dev)]).T
    with canvas.axes("reliability", f"probability of {about}", "how often it was so") as axes:
        axes.plot(*[(min(said[0], low.min()), max(said[-1], high.max()))] * 2, ":", color=GREY)
        axes.vlines(said, low, high, color=PALETTE[0], linewidth=1)
        axes.plot(said, value, ".", color=PALETTE[0])
        percent_axis(axes.yaxis)
        percent_axis(axes.xaxis)


def _cut(canvas: Canvas, dev: Results, measure: Measure, classes: tuple[str, ...]) -> None:
    rarer, weights = quality.rarer_class(dev), measure.decision_scores(dev.truth, 1 - dev.truth)
    missed, false_alarm = (weights[dev.truth == own][0] for own in (rarer, 1 - rarer))
    used = false_alarm / (false_alarm + missed)
    cuts = np.linspace(0, min(1, 5 * used), 101)
    name = "error" if missed == false_alarm else "weighted error"
    with canvas.axes("cut", f"predict {classes[rarer][:20]} above this probability", name) as axes:
        axes.plot(cuts, quality.error_by_cut(dev, weights, cuts), color=PALETTE[1])
        axes.axvline(used, color=GREY, linestyle=":", label=f"cut in use: {100 * used:.2g}%")
        percent_axis(axes.yaxis)
        percent_axis(axes.xaxis)


def _confusion(canvas: Canvas, dev: Results, classes: int) -> None:
    size = min(classes, _POINTS // 2)
    counts = np.histogram2d(dev.truth, dev.predicted, size, [(0, classes)] * 2)[0]
    with canvas.axes("confusion", "predicted class, in order", "true class, in order") as axes:
        # The root keeps the few errors visible beside the diagonal.
        axes.imshow(
            np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)), cmap="Blues", interpolation="none"
        )
        axes.set(xticks=[], yticks=[])
