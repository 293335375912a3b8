"""A net as a list of layers, and where each one's arrays lie in the flat vector θ."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from regtool.array_types import Array, Arrays
from regtool.config.schema import LayerSpec
from regtool.engine.layer import Layer, Shape, Slot
from regtool.engine.layers import make_layer
from regtool.engine.losses import Loss


class Span(NamedTuple):
    layer: int
    slot: Slot
    start: int
    end: int

    def of(self, theta: Array) -> Array:
        """A view (K, *shape) of θ, which is (K, size)."""
        return theta[:, self.start : self.end].reshape(len(theta), *self.slot.shape)


@dataclass(frozen=True)
class Architecture:
    inputs: Shape
    specs: tuple[LayerSpec, ...]
    loss: Loss
    ensemble: int = 1  # nets whose outputs are averaged into one model

    @cached_property
    def layers(self) -> list[Layer]:
        return _layers(self.inputs, self.specs)

    @cached_property
    def spans(self) -> list[Span]:
        found, start = [], 0
        for number, layer in enumerate(self.layers):
            for slot in layer.slots:
                found.append(Span(number, slot, start, start := start + math.prod(slot.shape)))
        return found

    @cached_property
    def weights(self) -> list[Span]:
        return [span for span in self.spans if span.slot.role == "weights"]

    @cached_property
    def widths(self) -> tuple[int, ...]:
        """Of the inputs, and after each layer that has weights."""
        return math.prod(self.inputs), *(self.layers[span.layer].width for span in self.weights)

    @cached_property
    def products(self) -> int:
        """Multiplications in one example's forward pass."""
        return sum(span.slot.shape[0] * width for span, width in zip(self.weights, self.widths[1:], strict=True))

    @cached_property
    def convolves(self) -> bool:
        return any(len(self.layers[span.layer].outputs) == 3 for span in self.weights)

    @property
    def size(self) -> int:
        """Of θ."""
        return self.spans[-1].end

    @property
    def parameters(self) -> int:
        return sum(span.end - span.start for span in self.spans if span.slot.role != "state")

    def weight_sums(self, values: Array) -> Array:
        """Sums of values shaped like θ over each layer's weights: (K, layers)."""
        edges = [edge for span in self.weights for edge in (span.start, span.end) if edge < self.size]
        return np.add.reduceat(values, edges, axis=1)[:, ::2]

    def named(self, theta: Array) -> Arrays:
        """W1, b1, W2 and so on: each slot's name, numbered among those of that name."""
        seen: Counter[str] = Counter()
        arrays = {}
        for span in self.spans:
            seen[span.slot.name] += 1
            arrays[f"{span.slot.name}{seen[span.slot.name]}"] = span.of(theta)
        return arrays

    def joined(self, arrays: Mapping[str, Array]) -> Array:
        """θ from what `named` gave."""
        shapes = {name: view.shape[1:] for name, view in self.named(np.empty((0, self.size))).items()}
        if any(arrays[name].shape != (self.ensemble, *shape) for name, shape in shapes.items()):
            raise ValueError("its weights do not fit its layers")
        return np.hstack([arrays[name].reshape(self.ensemble, -1) for name in shapes])


@cache
def _layers(inputs: Shape, specs: tuple[LayerSpec, ...]) -> list[Layer]:
    layers: list[Layer] = []
    for spec in specs:
        layers.append(make_layer(spec, layers[-1].outputs if layers else inputs))
    return layers
