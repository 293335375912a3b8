"""The page's figures, as SVG. Colours are from Okabe and Ito's palette, and lines differ in their dashes too."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter

from regtool.diagnosis.checks import gradient_norms
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.measures import Results
from regtool.feedback import printable
from regtool.files import Arrays
from regtool.report.examples import TABLE_CLASSES
from regtool.report.summary import Curve

_PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#555555"]
_LINES = {"train": (_PALETTE[0], "--"), "dev": (_PALETTE[1], "-")}
_POINTS = 400
_LAYERS_DRAWN = 6


class Canvas:
    """Collects figures by name."""

    def __init__(self) -> None:
        self.drawn: dict[str, str] = {}

    @contextmanager
    def axes(self, name: str, across: str, up: str) -> Iterator[Axes]:
        style = rc_context(
            {
                "svg.fonttype": "none",
                "svg.hashsalt": "regtool",
                "text.parse_math": False,  # a $ in a column's name is no formula
                "text.usetex": False,
                "font.size": 10,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "legend.frameon": False,
            }
        )
        with style, warnings.catch_warnings(action="ignore"):  # the browser has the glyphs that matplotlib lacks
            figure = Figure(figsize=(4.6, 3.1))
            axes = figure.add_axes((0.17, 0.16, 0.8, 0.74))  # an automatic layout would draw everything twice
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.set(xlabel=printable(across)[:50], ylabel=printable(up)[:36])
            axes.xaxis.set_label_coords(0.5, -0.13)
            axes.yaxis.set_label_coords(-0.17, 0.5)
            yield axes
            if axes.get_legend_handles_labels()[0]:
                axes.legend(
                    loc="lower center",
                    bbox_to_anchor=(0.5, 0.99),
                    ncols=6,
                    columnspacing=1,
                    handlelength=1.4,
                    borderpad=0,
                )
            figure.savefig(
                text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
            self.drawn[name] = text.getvalue()


def draw_run(evidence: Evidence, dev: Results | None, exhibits: Arrays) -> dict[str, str]:
    canvas = Canvas()
    if evidence.history:
        _curves(canvas, evidence)
        _norms(canvas, evidence)
    if dev and evidence.data.measure.regression:
        _predicted_against_actual(canvas, dev)
    elif dev and len(evidence.data.classes) > TABLE_CLASSES:
        _confusion(canvas, dev, len(evidence.data.classes))
    if "boundary_grid" in exhibits:
        _boundary(canvas, exhibits, evidence.data.classes)
    return canvas.drawn


def draw_sweep(curve: Curve) -> str:
    canvas = Canvas()
    with canvas.axes("sweep", curve.parameter, curve.metric) as axes:
        places = np.arange(len(curve.labels))
        for split, points in (("train", curve.train), ("dev", curve.dev)):
            value, low, high = np.array([point or (np.nan,) * 3 for point in points]).T
            colour, dashes = _LINES[split]
            axes.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(places, value, dashes, marker=".", color=colour, label=split)
        if curve.best is not None:
            axes.axvline(curve.best, color="#555555", linestyle=":", label="best")
        step = 1 + sum(len(label) + 2 for label in curve.labels) // 45
        axes.set_xticks(places[::step], [printable(label) for label in curve.labels[::step]])
        _percent(axes, curve.metric != "RMSE")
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
                    color="#555555",
                    linestyle=":",
                    label=f"best epoch: {best:,}" + (" (not kept)" if not stops_early and best < epochs[-1] else ""),
                )
            _percent(axes, name == "error" and not measure.regression)
            _whole_numbers(axes)


def _norms(canvas: Canvas, evidence: Evidence) -> None:
    epochs, gradients = _epochs_shown(evidence), gradient_norms(evidence)
    layers = np.arange(1, gradients.shape[1] + 1)
    with canvas.axes("weights", "epoch", "‖W‖ of each layer") as axes:
        for colour, layer in zip(
            _PALETTE, np.unique(np.linspace(1, len(layers), _LAYERS_DRAWN).round().astype(int)), strict=False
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
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda exponent, _: f"{10.0**exponent:g}"))
        _whole_numbers(axes)


def _predicted_against_actual(canvas: Canvas, dev: Results) -> None:
    step = 1 + len(dev.truth) // (3 * _POINTS)
    with canvas.axes("predicted", "actual", "predicted") as axes:
        axes.plot(dev.truth[::step], dev.predicted[::step], ".", color=_PALETTE[0], alpha=0.45, markeredgewidth=0)
        axes.plot(*[(dev.truth.min(), dev.truth.max())] * 2, ":", color="#555555")


def _confusion(canvas: Canvas, dev: Results, classes: int) -> None:
    size = min(classes, _POINTS // 2)
    counts = np.histogram2d(dev.truth, dev.predicted, size, [(0, classes)] * 2)[0]
    with canvas.axes("confusion", "predicted class, in order", "true class, in order") as axes:
        # The root keeps the few errors visible beside the diagonal.
        axes.imshow(
            np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)), cmap="Blues", interpolation="none"
        )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(NullLocator())


def _boundary(canvas: Canvas, exhibits: Arrays, classes: tuple[str, ...]) -> None:
    (across, up), (x, y, truth) = exhibits["boundary_axes"], exhibits["boundary_points"]
    colours = (
        ListedColormap([_PALETTE[n % len(_PALETTE)] for n in range(len(classes))]) if classes else colormaps["viridis"]
    )
    scale = Normalize(-0.5, len(classes) - 0.5) if classes else Normalize(truth.min(), truth.max())
    with canvas.axes("boundary", *exhibits["boundary_names"].tolist()) as axes:
        extent = (across[0], across[-1], up[0], up[-1])
        axes.imshow(
            colours(scale(exhibits["boundary_grid"]), alpha=0.25 if classes else 0.7),
            origin="lower",
            extent=extent,
            aspect="auto",
        )
        for number, (label, marker) in enumerate(zip(classes, "o^sDvP*X" * len(classes), strict=False)):
            named = (
                f" {printable(label)[:12]}" if len(classes) <= 4 else None
            )  # the space keeps a leading _ from hiding it
            axes.plot(x[truth == number], y[truth == number], marker, markersize=3, color=colours(number), label=named)
        if not classes:
            axes.scatter(x, y, 9, truth, cmap=colours, norm=scale, edgecolors="white", linewidths=0.3)


def _percent(axes: Axes, wanted: bool) -> None:
    if wanted:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _whole_numbers(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
