"""The page's tables and pictures about single dev examples."""

import base64
import io
from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.diagnosis.measures import Results
from regtool.model.illustrations import Illustrations

TABLE_CLASSES = 10  # up to here the confusion matrix is a table of numbers


@dataclass(frozen=True)
class WorstExample:
    place: str
    actual: str
    predicted: str
    cells: list[str]
    picture: str | None


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture_uri(pixels: Array) -> str:
    from PIL import Image

    Image.fromarray(pixels[..., :3] if pixels.shape[-1] >= 3 else pixels[..., 0]).save(png := io.BytesIO(), "PNG")
    return data_uri(png.getvalue(), "png")


def confusion(dev: Results, classes: int) -> list[list[int]] | None:
    if not 0 < classes <= TABLE_CLASSES:
        return None
    counts: list[list[int]] = (
        np.bincount(dev.truth * classes + dev.predicted, minlength=classes**2).reshape(classes, -1).tolist()
    )
    return counts


def worst_examples(dev: Results, classes: tuple[str, ...], shown: Illustrations) -> list[WorstExample]:
    def spelled(value: float) -> str:
        return classes[int(value)] if classes else f"{value:.6g}"

    return [
        WorstExample(
            place=f"row {dev.rows[at] + 1:,}" if shown.worst_ids is None else str(shown.worst_ids[rank]),
            actual=spelled(dev.truth[at]),
            predicted=spelled(dev.predicted[at]),
            cells=[] if shown.worst_cells is None else shown.worst_cells[rank].tolist(),
            picture=None if shown.worst_pictures is None else picture_uri(shown.worst_pictures[rank]),
        )
        for rank, at in enumerate(() if shown.worst is None else shown.worst)
        if dev.truth[at] != dev.predicted[at]
    ]
