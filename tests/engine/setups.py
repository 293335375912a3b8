from collections import deque

import numpy as np

from regtool.engine import training
from regtool.engine.parameters import layers
from regtool.engine.settings import Architecture, Examples, Knobs, Plan


class Matrix:
    def __init__(self, X):
        self.X = X

    def __len__(self):
        return len(self.X)

    def fill(self, rows, out):
        out[:] = self.X[rows]


def setup(loss="binary", activation="relu", hidden=(6, 5), rows=50, inputs=4, ensemble=1, **plan):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, inputs))
    signal = X[:, 0] + random.standard_normal(rows)
    y = {"binary": (signal > 0) * 1, "multiclass": np.digitize(signal, [-0.5, 0.5]), "regression": signal}[loss]
    architecture = Architecture((inputs, *hidden, 3 if loss == "multiclass" else 1), activation, loss, ensemble)
    return Plan(architecture, **{"epochs": 3, "batch_size": 16, **plan}), Examples(Matrix(X), y)


def knobs(plan, keep_prob=1, **values):
    return Knobs(**{"keep_probs": (1, *[keep_prob] * (len(plan.architecture.sizes) - 2)), **values})


def fit(plan, models, train, dev=None, state=None):
    state = state or training.start(plan, models, train)
    return deque(training.epochs(plan, models, train, dev or train, state), maxlen=1)[0].tracks


def textbook(theta, plan):
    """The first net's W, as (out, in), and b."""
    views = layers(theta, plan.architecture.sizes)
    return [Wb[0, :-1].T.copy() for Wb in views], [Wb[0, -1:].T.copy() for Wb in views]
