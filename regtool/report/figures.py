"""The page's figures, as SVG. Lines differ in their dashes as well as their colours."""

from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from regtool.diagnosis import quality
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import Measure, Results
from regtool.diagnosis.training_checks import gradient_norms
from regtool.feedback import printable
from regtool.model.illustrations import Illustrations
from regtool.report.canvas import GREY, PALETTE, Canvas, percent_axis
from regtool.report.examples import TABLE_CLASSES
from regtool.report.overview import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINES = {"train": (PALETTE[0], "--"), "dev": (PALETTE[1], "-")}
_POINTS = 400
_LAYERS_DRAWN = 6


def draw_run(evidence: Evidence, dev: Results | None, shown: Illustrations) -> dict[str, str]:
    canvas = Canvas()
    if evidence.history:
        _curves(canvas, evidence)
        _norms(canvas, evidence)
    if dev and evidence.data.measure.regression:
        _predicted_against_actual(canvas, dev)
    elif dev and len(evidence.data.classes) > TABLE_CLASSES:
        _confusion(canvas, dev, len(evidence.data.classes))
    if dev and dev.probabilities is not None:
        _reliability(canvas, dev, evidence.data.classes)
    if dev and quality.has_two_classes(dev):
        _cut(canvas, dev, evidence.data.measure, evidence.data.classes)
    if shown.boundary_grid is not None:
        _boundary(canvas, shown, evidence.data.classes)
    return canvas.drawn


def draw_sweep(curve: Curve) -> str:
    canvas = Canvas()
    with canvas.axes("sweep", curve.parameter, curve.metric) as axes:
        places = np.arange(len(curve.labels))
        for split, points in (("train", curve.train), ("dev", curve.dev)):
            value, low, high = np.array([astuple(point) if point else (np.nan,) * 3 for point in points]).T
            colour, dashes = _LINES[split]
            axes.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(places, value, dashes, marker=".", color=colour, label=split)
        if curve.best is not None:
            axes.axvline(curve.best, color=GREY, linestyle=":", label="best")
        step = 1 + sum(len(label) + 2 for label in curve.labels) // 45
        axes.set_xticks(places[::step], [printable(label) for label in curve.labels[::step]])
        percent_axis(axes.yaxis, curve.metric != "RMSE")
    return canvas.drawn["sweep"]


def _epochs_shown(evidence: Evidence) -> np.ndarray:
    spread = np.linspace(1, evidence.training.epochs, _POINTS).round().astype(int)
    return np.unique([*spread, max(1, evidence.training.best_epoch)])


def _curves(canvas: Canvas, evidence: Evidence) -> None:
    epochs, measure, best = _epochs_shown(evidence), evidence.data.measure, evidence.training.best_epoch
    stops_early = bool(evidence.config and evidence.config.regularization.early_stopping)
    best = best if stops_early else 1 + int(np.nan_to_num(evidence.history["dev_error"], nan=np.inf).argmin())
    for name, label in (("error", measure.name), ("loss", "loss, without the penalty")):
        with canvas.axes(name, "epoch", label) as axes:
            for split, (colour, dashes) in _LINES.items():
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
            _whole_numbers(axes)


def _norms(canvas: Canvas, evidence: Evidence) -> None:
    epochs, gradients = _epochs_shown(evidence), gradient_norms(evidence)
    layers = np.arange(1, gradients.shape[1] + 1)
    with canvas.axes("weights", "epoch", "‖W‖ of each layer") as axes:
        for colour, layer in zip(
            PALETTE, np.unique(np.linspace(1, len(layers), _LAYERS_DRAWN).round().astype(int)), strict=False
        ):
            axes.plot(
                epochs,
                evidence.history[f"weight_norm_{layer}"][epochs - 1],
                marker=("." if len(epochs) < 4 else ""),
                color=colour,
                label=f"W{layer}",
            )
        _whole_numbers(axes)
    with canvas.axes("gradients", "layer", "‖dW‖") as axes:
        # Exponents on a plain axis: a logarithmic one writes its labels as formulas.
        exponents = np.log10(np.maximum(gradients[[0, -1]], 1e-45))
        for label, norms, (colour, dashes) in zip(
            ("first epoch", "last epoch"), exponents, _LINES.values(), strict=True
        ):
            axes.plot(layers, norms, dashes, marker="o", markersize=3, color=colour, label=label)
        axes.set_ylim(np.floor(axes.get_ylim()[0]), np.ceil(axes.get_ylim()[1]))
        axes.locator_params("y", integer=True)
        axes.yaxis.set_major_formatter(lambda exponent, _: f"{10.0**exponent:g}")
        _whole_numbers(axes)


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


def _boundary(canvas: Canvas, shown: Illustrations, classes: tuple[str, ...]) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap, Normalize

    assert shown.boundary_axes is not None and shown.boundary_grid is not None and shown.boundary_names is not None
    (across, up), grid, points = shown.boundary_axes, shown.boundary_grid, shown.boundary_points
    x, y, truth = np.empty((3, 0)) if points is None else points
    palette = [PALETTE[number % len(PALETTE)] for number in range(len(classes))]
    colours = ListedColormap(palette) if classes else colormaps["viridis"]
    values = truth if len(truth) else grid
    scale = Normalize(-0.5, len(classes) - 0.5) if classes else Normalize(values.min(), values.max())
    with canvas.axes("regions" if points is None else "boundary", *shown.boundary_names.tolist()) as axes:
        extent = (across[0], across[-1], up[0], up[-1])
        axes.imshow(colours(scale(grid), alpha=0.25 if classes else 0.7), origin="lower", extent=extent, aspect="auto")
        for number, (label, marker) in enumerate(zip(classes, "o^sDvP*X" * len(classes), strict=False)):
            # The space keeps a leading _ from hiding the label.
            named = f" {printable(label)[:12]}" if len(classes) <= 4 else None
            axes.plot(x[truth == number], y[truth == number], marker, markersize=3, color=colours(number), label=named)
        if not classes:
            axes.scatter(x, y, 9, truth, cmap=colours, norm=scale, edgecolors="white", linewidths=0.3)


def _whole_numbers(axes: "Axes") -> None:
    axes.locator_params("x", integer=True, min_n_ticks=1)
