"""What a model predicts over the plane of its two inputs."""

import numpy as np

from regtool.feedback import printable
from regtool.model.illustrations import Illustrations
from regtool.report.canvas import PALETTE, Canvas


def draw_boundary(canvas: Canvas, name: str, shown: Illustrations, classes: tuple[str, ...], title: str = "") -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap, Normalize

    assert shown.boundary_axes is not None and shown.boundary_grid is not None and shown.boundary_names is not None
    (across, up), grid, points = shown.boundary_axes, shown.boundary_grid, shown.boundary_points
    x, y, truth = np.empty((3, 0)) if points is None else points
    palette = [PALETTE[number % len(PALETTE)] for number in range(len(classes))]
    colours = ListedColormap(palette) if classes else colormaps["viridis"]
    values = truth if len(truth) else grid
    scale = Normalize(-0.5, len(classes) - 0.5) if classes else Normalize(values.min(), values.max())
    with canvas.axes(name, *shown.boundary_names.tolist()) as axes:
        extent = (across[0], across[-1], up[0], up[-1])
        axes.imshow(colours(scale(grid), alpha=0.2 if classes else 0.7), origin="lower", extent=extent, aspect="auto")
        for number, (label, marker) in enumerate(zip(classes, "o^sDvP*X" * len(classes), strict=False)):
            # The space keeps a leading _ from hiding the label.
            named = f" {printable(label)[:12]}" if len(classes) <= 4 and not title else None
            axes.plot(x[truth == number], y[truth == number], marker, markersize=3, color=colours(number), label=named)
        if not classes:
            axes.scatter(x, y, 9, truth, cmap=colours, norm=scale, edgecolors="white", linewidths=0.3)
        for side in [grid] if len(classes) == 2 else [1.0 * (grid == own) for own in np.unique(grid) if classes]:
            if side.min() < 0.5 < side.max():
                axes.contour(across, up, side, [0.5], colors="black", linewidths=1.3, zorder=3)
        axes.set_title(printable(title)[-40:], fontsize=13)
