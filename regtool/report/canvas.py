"""Small SVG figures in one style."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from regtool.array_types import Array
from regtool.feedback import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

GREY = "#555555"
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", GREY]  # Okabe and Ito's
LINES = {"train": (PALETTE[0], "--"), "dev": (PALETTE[1], "-")}

_FLAT = 0.01
_EPOCHS_SHOWN = 400
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "regtool",
    "text.parse_math": False,  # a $ in a column's name is no formula
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_style_lock = threading.Lock()  # the style is the whole process's while it holds


def _import_matplotlib() -> None:
    """Jupyter names its own backend to every program that it starts, which may lack it. SVG needs none."""
    with _style_lock:
        try:
            import_module("matplotlib")
        except ValueError:
            backend = os.environ.pop("MPLBACKEND")
            try:
                for name in [name for name in sys.modules if name.startswith("matplotlib.")]:
                    del sys.modules[name]
                import_module("matplotlib")
            finally:
                os.environ["MPLBACKEND"] = backend


def percent_axis(axis: Axis, wanted: bool = True) -> None:
    if wanted:
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def spread_epochs(epochs: int) -> Array:
    """As many as a curve can show."""
    return np.unique(np.linspace(1, epochs, _EPOCHS_SHOWN).round().astype(int))


def whole_numbers(axes: Axes) -> None:
    axes.locator_params("x", integer=True, min_n_ticks=1)


class Canvas:
    """Collects figures by name."""

    def __init__(self) -> None:
        _import_matplotlib()
        self.drawn: dict[str, str] = {}

    @contextmanager
    def axes(self, name: str, across: str, up: str) -> Iterator[Axes]:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        # The browser has the glyphs that matplotlib warns of.
        with _style_lock, rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"matplotlib|regtool\.report")
            figure = Figure(figsize=(4.6, 3.1))
            axes = figure.add_axes((0.17, 0.16, 0.8, 0.74))  # an automatic layout would draw everything twice
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
                axis.set_major_formatter("{x:g}")  # a common factor would stand where the legend does
            axes.set(xlabel=printable(across)[:50], ylabel=printable(up)[:36])
            axes.xaxis.set_label_coords(0.5, -0.13)
            axes.yaxis.set_label_coords(-0.17, 0.5)
            yield axes
            low, high = axes.get_ylim()
            if 0 < high - low < _FLAT * high:  # else the last digits would look like a trend
                axes.set_ylim(low - _FLAT * high, high + _FLAT * high)
            if axes.get_legend_handles_labels()[0] and not axes.get_legend():
                axes.legend(
                    loc="lower center",
                    bbox_to_anchor=(0.43, 0.99),
                    ncols=6,
                    columnspacing=1,
                    handlelength=1.4,
                    borderpad=0,
                )
            figure.savefig(
                text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
            self.drawn[name] = text.getvalue()
