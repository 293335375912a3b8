"""Joins the preprocessing and the nets with the calibration and the cut."""

import json

import numpy as np

from regtool.config import DataConfig
from regtool.engine.losses import HIGHEST_LOG_RATE
from regtool.model.export import inputs, layers
from regtool.model.export.graph import OUTPUTS, Graph
from regtool.model.model import Model

_PREDICTION, _PROBABILITIES = OUTPUTS


def onnx_bytes(model: Model, settings: DataConfig) -> bytes:
    graph, preprocessing, dtype = Graph(), model.preprocessing, model.theta.dtype.name
    if preprocessing.table:
        X = inputs.table_inputs(graph, preprocessing.table, preprocessing.schema, settings, dtype)
    else:
        assert preprocessing.pixels
        X = inputs.picture_inputs(graph, preprocessing.pixels, preprocessing.schema)
    Z = graph.cast(layers.logits(graph, model.architecture, model.theta, X), dtype)
    (_classes if preprocessing.target.classes else _values)(graph, graph.cast(Z, float), model)
    classes = json.dumps(preprocessing.target.classes, ensure_ascii=False)
    return graph.serialized({"target": preprocessing.schema.target, "classes": classes})


def _classes(graph: Graph, Z: str, model: Model) -> None:
    calibration, labels = model.calibration, model.preprocessing.labels
    if len(labels) == 2:  # the one logit is the second class's, against 0
        Z = graph("Mul", Z, [0.0, 1.0])
    scores = graph("Add", graph("Div", Z, float(calibration.temperature)), np.array(calibration.offsets or [0], float))
    floors = np.array(calibration.floors or [0], float)
    P = graph("Add", graph("Mul", graph("Softmax", scores, axis=1), float(1 - floors.sum())), floors)
    chosen = graph("ArgMax", graph("Mul", P, np.array(calibration.costs or [1], float)), axis=1, keepdims=0)
    labels = labels.astype(object) if labels.dtype.kind == "U" else labels
    graph.output(_PREDICTION, graph("Gather", labels, chosen), labels.dtype)
    graph.output(_PROBABILITIES, P, float, len(labels))


def _values(graph: Graph, Z: str, model: Model) -> None:
    target, values = model.preprocessing.target, graph("Reshape", Z, [-1])
    if model.architecture.loss == "poisson":
        values = graph("Exp", graph("Min", values, float(HIGHEST_LOG_RATE)))
    values = graph("Add", graph("Mul", values, float(target.scale)), float(target.centre))
    graph.output(_PREDICTION, graph("Max", values, 0.0) if target.never_negative else values, float)
