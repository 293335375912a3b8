from collections import deque
from dataclasses import dataclass, fields

import numpy as np

from regtool.config.schema import NetworkConfig
from regtool.data.targets import Target
from regtool.diagnosis.measures import Measure
from regtool.engine import training
from regtool.engine.architecture import Architecture
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.model.calibration import Calibration
from regtool.model.outputs import EpochJudge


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


def setup(loss="binary", activation="relu", hidden=(6, 5), rows=50, inputs=4, ensemble=1, input_scale=False, **stack):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, inputs))
    signal = X[:, 0] + random.standard_normal(rows)
    y = {
        "binary": (signal > 0) * 1,
        "multiclass": np.digitize(signal, [-0.5, 0.5]),
        "regression": signal,
        "poisson": np.exp(signal / 2),
    }[loss]
    layers = NetworkConfig(hidden=hidden, activation=activation, input_scale=input_scale).layers(
        3 if loss == "multiclass" else 1
    )
    architecture = Architecture((inputs,), layers, loss, ensemble)
    return StackSettings(architecture, **{"epochs": 3, "batch_size": 16, **stack}), Rows(Matrix(X), y)


def model(stack, keep_prob=1, **values):
    penalties = Penalties(**{field.name: values.pop(field.name) for field in fields(Penalties) if field.name in values})
    keep_probs = (1, *[keep_prob] * (len(stack.architecture.widths) - 2))
    return ModelSettings(**{"keep_probs": keep_probs, "penalties": penalties, **values})


def epochs(stack, models, train, dev=None, state=None, metric="error"):
    loss = stack.architecture.loss
    classes = {"binary": ("a", "b"), "multiclass": ("a", "b", "c")}.get(loss, ())
    judge = EpochJudge(Measure(metric if classes else "rmse"), loss, Target(classes), Calibration())
    return training.epochs(stack, models, train, dev or train, judge, state or training.start(stack, models, train))


def fit(*arguments, **options):
    return deque(epochs(*arguments, **options), maxlen=1)[0].models


def textbook(theta, stack):
    """The first net's W, as (out, in), and b."""
    arrays = stack.architecture.named(theta)
    return tuple([view[0].T.copy() for name, view in arrays.items() if name[0] == letter] for letter in "Wb")
