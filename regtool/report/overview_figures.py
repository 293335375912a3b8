"""The figures of a command that looks at many runs."""

import textwrap
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from regtool.array_types import Array
from regtool.diagnosis.intervals import Estimate
from regtool.feedback import printable
from regtool.report.boundary_figure import draw_boundary
from regtool.report.canvas import GREY, LINES, PALETTE, Canvas, percent_axis, spread_epochs, whole_numbers
from regtool.report.overview import Curve, HeatMap, History, Overview

_MOST_TRIALS, _MOST_CELLS_WRITTEN = 12, 64


def draw_overview(overview: Overview) -> dict[str, str]:
    """By name. Boundaries are numbered from 1."""
    canvas = Canvas()
    if overview.curve:
        (_sweep if overview.curve.parameter else _trials)(canvas, overview.curve)
    if overview.heat_map:
        _heat_map(canvas, overview.heat_map)
    if overview.histories:
        _histories(canvas, overview.histories)
    for number, own in enumerate(overview.boundaries, start=1):
        draw_boundary(canvas, f"boundary-{number}", own.shown, own.classes, own.title)
    return canvas.drawn


def _sweep(canvas: Canvas, curve: Curve) -> None:
    with canvas.axes("sweep", curve.parameter, curve.metric) as axes:
        places = np.arange(len(curve.labels))
        for split, points in (("train", curve.train), ("dev", curve.dev)):
            value, low, high = _bands(points)
            colour, dashes = LINES[split]
            axes.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(places, value, dashes, marker=".", color=colour, label=split)
        if curve.best is not None:
            axes.axvline(curve.best, color=GREY, linestyle=":", label="best")
        step = 1 + sum(len(label) + 2 for label in curve.labels) // 45
        axes.set_xticks(places[::step], [printable(label) for label in curve.labels[::step]])
        percent_axis(axes.yaxis, curve.metric != "RMSE")


def _trials(canvas: Canvas, curve: Curve) -> None:
    """Trials that lie along no one setting: a line for each, from the top."""
    with canvas.axes("trials", curve.metric, "") as axes:
        labels = [textwrap.shorten(printable(label), 30, placeholder="…") for label in curve.labels[:_MOST_TRIALS]]
        for split, points, marker in (("train", curve.train, "x"), ("dev", curve.dev, "o")):
            value, low, high = _bands(points[:_MOST_TRIALS])
            axes.hlines(range(len(labels)), low, high, color=LINES[split][0], linewidth=1)
            axes.plot(value, range(len(labels)), marker, markersize=4, color=LINES[split][0], label=split)
        axes.set_yticks(range(len(labels)), labels, fontsize=8)
        axes.set(ylim=(len(labels) - 0.5, -0.5), position=(0.42, 0.16, 0.54, 0.74))
        axes.locator_params("x", nbins=4)
        percent_axis(axes.xaxis, curve.metric != "RMSE")


def _bands(points: Sequence[Estimate | None]) -> Array:
    """Values, lows and highs, with gaps where a trial diverged."""
    return np.array([astuple(own) if own else (np.nan,) * 3 for own in points]).T


def _heat_map(canvas: Canvas, heat: HeatMap) -> None:
    from matplotlib.patches import Rectangle

    errors = np.array(heat.dev, float)
    # One cell that fails must not make all the others look alike.
    lightest = np.nanmin(errors)
    darkest = min(np.nanmax(errors), 2 * np.nanquantile(errors, 0.75) - lightest)
    with canvas.axes("heat-map", heat.parameters[1], heat.parameters[0]) as axes:
        axes.imshow(errors, cmap="Oranges", vmax=darkest, aspect="auto", interpolation="none")
        for axis, labels in zip((axes.yaxis, axes.xaxis), heat.labels, strict=True):
            step = 1 + len(labels) // 11
            axis.set_ticks(range(0, len(labels), step), [printable(own) for own in labels[::step]], fontsize=8)
        for (row, column), error in np.ndenumerate(errors) if errors.size <= _MOST_CELLS_WRITTEN else ():
            text = "diverged" if np.isnan(error) else f"{error:.3g}" if heat.metric == "RMSE" else f"{100 * error:.1f}"
            colour = "white" if error > lightest + 0.6 * (darkest - lightest) else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
        row, column = heat.best
        axes.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, linewidth=2, clip_on=False))
        axes.set_title(f"dev {heat.metric}" + ", in percent" * (heat.metric != "RMSE"), fontsize=10)


def _histories(canvas: Canvas, histories: Sequence[History]) -> None:
    with canvas.axes("curves", "epoch", histories[0].metric) as axes:
        for colour, own in zip(PALETTE, histories, strict=False):
            epochs = spread_epochs(len(own.dev))
            label, marker = f" {printable(own.name)[-34:]}", "." if len(epochs) < 4 else ""
            axes.plot(epochs, np.take(own.train, epochs - 1), "--", color=colour, linewidth=0.8)
            axes.plot(epochs, np.take(own.dev, epochs - 1), marker=marker, color=colour, label=label)
        # The first epochs would squeeze all that follows.
        later = [
            error for own in histories for error in (*own.train[len(own.train) // 20 :], *own.dev[len(own.dev) // 20 :])
        ]
        if spread := max(later) - min(later):
            axes.set_ylim(max(0, min(later) - spread / 20), max(later) + spread / 3)
        percent_axis(axes.yaxis, histories[0].metric != "RMSE")
        whole_numbers(axes)
        axes.legend(loc="upper right", fontsize=8)
