"""What was fitted on the training rows, and is saved with the model."""

from dataclasses import dataclass

import numpy as np

from regtool.array_types import Array
from regtool.data.prepare.encoding import Features, PixelFeatures
from regtool.data.prepare.features import TableFeatures
from regtool.data.schema import Schema
from regtool.data.spelling import is_value
from regtool.data.targets import Target


@dataclass(frozen=True)
class Preprocessing:
    """All that `predict` needs beside the weights."""

    schema: Schema
    target: Target
    table: TableFeatures | None
    pixels: PixelFeatures | None

    @property
    def features(self) -> Features:
        features = self.table or self.pixels
        assert features
        return features

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.pixels.shape if self.pixels else (self.features.width,)

    @property
    def number_inputs(self) -> int:
        """Before any bins are added."""
        return len(self.table.numbers) if self.table else self.features.width

    @property
    def labels(self) -> Array:
        """The classes, so that they compare equal to the caller's own: whole numbers come back as numbers."""
        classes = self.target.classes
        if self.schema.label_dtype == "bool" and set(classes) <= {"0", "1", "false", "true"}:
            return np.array([label in ("1", "true") for label in classes])
        if all(label.removeprefix("-").isdecimal() and str(int(label)) == label for label in classes):
            return np.array([int(label) for label in classes])
        return np.array(classes, float if self.schema.label_dtype == "float" and all(map(is_value, classes)) else str)
