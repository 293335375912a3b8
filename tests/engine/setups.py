from collections import deque
from dataclasses import dataclass, fields

import numpy as np

from regtool.config.schema import NetworkConfig
from regtool.engine import training
from regtool.engine.architecture import Architecture
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings


class Matrix:
    def __init__(self, X):
        self.X = X

    def __len__(self):
        return len(self.X)

    def fill(self, rows, out):
        out[:] = self.X[rows]


@dataclass(frozen=True)
class Rows:
    inputs: Matrix
    targets: np.ndarray


def setup(loss="binary", activation="relu", hidden=(6, 5), rows=50, inputs=4, ensemble=1, **stack):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, inputs))
    signal = X[:, 0] + random.standard_normal(rows)
    y = {"binary": (signal > 0) * 1, "multiclass": np.digitize(signal, [-0.5, 0.5]), "regression": signal}[loss]
    layers = NetworkConfig(hidden=hidden, activation=activation).layers(3 if loss == "multiclass" else 1)
    architecture = Architecture((inputs,), layers, loss, ensemble)
    return StackSettings(architecture, **{"epochs": 3, "batch_size": 16, **stack}), Rows(Matrix(X), y)


def model(stack, keep_prob=1, **values):
    penalties = Penalties(**{field.name: values.pop(field.name) for field in fields(Penalties) if field.name in values})
    keep_probs = (1, *[keep_prob] * (len(stack.architecture.widths) - 2))
    return ModelSettings(**{"keep_probs": keep_probs, "penalties": penalties, **values})


def fit(stack, models, train, dev=None, state=None):
    state = state or training.start(stack, models, train)
    return deque(training.epochs(stack, models, train, dev or train, state), maxlen=1)[0].models


def textbook(theta, stack):
    """The first net's W, as (out, in), and b."""
    arrays = stack.architecture.named(theta)
    return tuple([view[0].T.copy() for name, view in arrays.items() if name[0] == letter] for letter in "Wb")
