"""What was fitted on the training rows, and is saved with the model."""

from dataclasses import dataclass

from regtool.data.examples import Schema
from regtool.data.prepare.encoding import Features, PixelFeatures
from regtool.data.prepare.features import TableFeatures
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
