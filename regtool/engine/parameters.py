"""Starting values of θ, and sums over its weights."""

from collections.abc import Sequence

import numpy as np

from regtool.array_types import Array
from regtool.engine.architecture import Architecture
from regtool.engine.layers.input_scale import u_for
from regtool.engine.randomness import Purpose, stream
from regtool.engine.settings import ModelSettings, StackSettings


def starting_weights(
    settings: StackSettings, nets: Sequence[ModelSettings], input_scales: Array | None = None
) -> Array:
    architecture = settings.architecture
    theta = np.zeros((len(nets), architecture.size), settings.dtype)
    views: list[list[Array]] = [[] for _ in architecture.layers]
    for span in architecture.spans:
        views[span.layer].append(span.of(theta))
    for k, net in enumerate(nets):
        random = stream(net, Purpose.WEIGHTS)
        for layer, own in zip(architecture.layers, views, strict=True):
            layer.start([view[k] for view in own], settings.init, random)
    for span in architecture.weights if settings.init_scale != 1 else ():
        span.of(theta)[:] *= settings.init_scale
    architecture.weights[-1].of(theta)[:] *= settings.output_init_scale
    if input_scales is not None:
        architecture.spans[0].of(theta)[:] = u_for(input_scales)[:, None]
    return theta


def weight_norms(theta: Array, architecture: Architecture) -> Array:
    """‖W‖ of each layer, in float64 so that vanishing gradients do not underflow when squared."""
    return np.asarray(np.sqrt(architecture.weight_sums(np.square(theta, dtype=np.float64))))
