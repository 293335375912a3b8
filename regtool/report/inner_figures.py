"""Figures of a net's insides: its cost, its weights, and the signal through its layers."""

from typing import TYPE_CHECKING

import numpy as np

from regtool.array_types import Array
from regtool.diagnosis.evidence import Evidence
from regtool.diagnosis.training_checks import gradient_norms
from regtool.model.illustrations import Illustrations
from regtool.report.canvas import GREY, LINES, PALETTE, Canvas, percent_axis, whole_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAYERS_DRAWN = 6
_SMALLEST = 1e-45  # of float32


def draw_insides(canvas: Canvas, evidence: Evidence, shown: Illustrations, epochs: Array) -> None:
    _cost(canvas, evidence, shown, epochs)
    _weight_norms(canvas, evidence, epochs)
    _signal(canvas, evidence)
    if shown.weights is not None:
        _histogram(canvas, "weight-histogram", "weight", shown.weights)
    if shown.pre_activations is not None and evidence.config:
        _histogram(
            canvas, "z-histogram", "z, before the activation", shown.pre_activations, evidence.config.network.activation
        )


def _cost(canvas: Canvas, evidence: Evidence, shown: Illustrations, epochs: Array) -> None:
    loss, penalty = evidence.history["train_loss"], evidence.history["penalty"]
    with canvas.axes("cost", "epoch", "cost J") as axes:
        if shown.dropout_losses is not None:
            at, noisy = shown.dropout_losses
            axes.plot(at, noisy + penalty[at.astype(int) - 1], color=PALETTE[1], linewidth=1, label="with dropout")
        axes.plot(epochs, (loss + penalty)[epochs - 1], marker="." * (len(epochs) < 4), color=PALETTE[0], label="J")
        if penalty.any():
            axes.plot(epochs, penalty[epochs - 1], "--", color=GREY, label="its penalty")
        axes.set_ylim(bottom=0)
        whole_numbers(axes)


def _weight_norms(canvas: Canvas, evidence: Evidence, epochs: Array) -> None:
    layers = np.unique(np.linspace(1, gradient_norms(evidence).shape[1], _LAYERS_DRAWN).round().astype(int))
    with canvas.axes("weights", "epoch", "‖W‖ of each layer") as axes:
        for colour, layer in zip(PALETTE, layers, strict=False):
            norms = evidence.history[f"weight_norm_{layer}"][epochs - 1]
            axes.plot(epochs, norms, marker="." * (len(epochs) < 4), color=colour, label=f"W{layer}")
        whole_numbers(axes)


def _signal(canvas: Canvas, evidence: Evidence) -> None:
    training, gradients = evidence.training, gradient_norms(evidence)[[0, -1]]
    if len(training.log_activations) > 1:
        with canvas.axes("activations", "layer", "size of the activations") as axes:
            _by_layer(axes, {"at the start": np.array(training.log_activations)})
    first, last = np.log10(np.where(gradients < _SMALLEST, np.nan, gradients))
    with canvas.axes("gradients", "layer", "‖dW‖") as axes:
        _by_layer(axes, {"at the start": np.array(training.log_gradients or first), "in the last epoch": last})


def _by_layer(axes: Axes, exponents: dict[str, Array]) -> None:
    """Exponents on a plain axis, which always reaches 1: a logarithmic one writes its labels as formulas."""
    for (label, own), (colour, dashes) in zip(exponents.items(), LINES.values(), strict=False):
        axes.plot(np.arange(1, len(own) + 1), own, dashes, marker="o", markersize=3, color=colour, label=label)
    axes.axhline(0, color=GREY, linestyle=":", linewidth=1)
    axes.set_ylim(np.floor(axes.get_ylim()[0]), np.ceil(axes.get_ylim()[1]))
    axes.locator_params("y", integer=True)
    axes.yaxis.set_major_formatter(
        lambda exponent, _: f"{10.0**exponent:g}" if abs(exponent) < 5 else f"1e{exponent:.0f}"
    )
    whole_numbers(axes)


def _histogram(canvas: Canvas, name: str, across: str, histogram: Array, activation: str = "") -> None:
    middles, shares = histogram
    half = (middles[1] - middles[0]) / 2
    with canvas.axes(name, across, "share") as axes:
        axes.stairs(shares, np.append(middles - half, middles[-1] + half), fill=True, color=PALETTE[0])
        if reach := {"tanh": 1, "sigmoid": 2}.get(activation):
            axes.axvspan(
                -reach, reach, color=PALETTE[4], alpha=0.2, linewidth=0, label=f"{activation} is nearly linear"
            )
        percent_axis(axes.yaxis)
