"""The course's debugging: back-propagation against finite differences, and the signal through the layers."""

from dataclasses import replace

import numpy as np

from regtool.array_types import Array
from regtool.engine.batches import Batches
from regtool.engine.network import Batch, Network
from regtool.engine.parameters import starting_weights, weight_norms
from regtool.engine.penalties import penalty
from regtool.engine.settings import LabelledRows, ModelSettings, StackSettings
from regtool.engine.signal import Sample
from regtool.engine.update import Updater

_NUDGE, _ROWS = 1e-6, 32
_PARAMETERS_CHECKED = 120


class GradientCheck:
    """One net at its starting weights, in float64, on one batch whose dropout masks stay as drawn."""

    def __init__(self, settings: StackSettings, net: ModelSettings, train: LabelledRows) -> None:
        sample = Sample.of(train, settings.architecture, min(settings.batch_size, _ROWS))
        self._settings = settings = replace(settings, dtype="float64", batch_size=len(sample.targets))
        self._net, self._m, self._architecture = net, len(train.targets), settings.architecture
        self._theta = starting_weights(settings, [net])
        self._gradient = np.zeros_like(self._theta)
        self._batch: Batch = next(Batches(settings, [net], sample).of_epoch(1))
        self._network = Network(
            self._architecture, self._theta, self._batch.X.shape[2], self._gradient, [net.keep_probs]
        )

    def signal(self) -> tuple[list[float], list[float]]:
        """The root mean square of each hidden layer's activations, and each layer's gradient norm."""
        self._network.backpropagate(self._batch)
        activations = (bound.output[:, :-1] for layer, bound in self._network.passes if layer.is_activation)
        sizes = [float(np.sqrt(np.square(A).mean())) for A in activations]
        return sizes, weight_norms(self._gradient, self._architecture)[0].tolist()

    def difference(self) -> float:
        """‖dθ − dθ≈‖ / (‖dθ‖ + ‖dθ≈‖) on some weights and biases of every layer, with
        dθ≈ = (J(θ + ε) − J(θ − ε)) / 2ε."""
        random, theta = np.random.default_rng(0), self._theta[0]
        # Zero biases put units whose inputs are all 0 exactly on ReLU's kink, where there is no derivative.
        theta += (theta == 0) * random.normal(0, 0.01, len(theta))
        if self._architecture.convolves:  # likewise a plain background puts pooling between values that tie
            pixels = self._batch.X[:, :-1]
            pixels += random.normal(0, pixels.std(), pixels.shape)
        each = max(2, _PARAMETERS_CHECKED // len(self._architecture.widths))
        counts = {"weights": each, "biases": 1, "state": 0}
        spans = self._architecture.spans
        chosen = [int(at) for span in spans for at in random.integers(span.start, span.end, counts[span.slot.role])]
        exact, approximate = (self._whole_gradient()[chosen], np.array([self._slope(index) for index in chosen]))
        smooth = ~np.isnan(approximate)
        exact, approximate = exact[smooth], approximate[smooth]
        size = np.linalg.norm(exact) + np.linalg.norm(approximate)
        return float(np.linalg.norm(exact - approximate) / size) if size else float("nan")

    def _whole_gradient(self) -> Array:
        """Read off a real step of gradient descent at rate 1, so that the penalties' code is checked too."""
        self._network.backpropagate(self._batch)
        settings = replace(self._settings, optimizer="sgd", schedule="constant", clip_norm=None)
        net = replace(self._net, learning_rate=1, penalties=replace(self._net.penalties, weight_decay=0, max_norm=None))
        moved = self._theta.copy()
        updater = Updater(settings, [net], self._m, moved, self._gradient, np.zeros((0, *moved.shape)))
        updater.apply(0)
        return np.asarray(self._theta[0] - moved[0])

    def _slope(self, index: int) -> float:
        """NaN where the two points lie on different sides of a kink."""
        theta, costs, sides = self._theta[0], [], []
        held = theta[index]
        for nudge in (_NUDGE, -_NUDGE):
            theta[index] = held + nudge
            costs.append(self._cost())
            choices = (own.tobytes() for _, bound in self._network.passes for own in bound.choices)
            sides.append([bool(theta[index] > 0), *choices])
        theta[index] = held
        return (costs[0] - costs[1]) / (2 * _NUDGE) if sides[0] == sides[1] else float("nan")

    def _cost(self) -> float:
        Z, Y, loss = (
            self._network.forward(self._batch.X, self._batch.masks),
            self._batch.Y,
            self._settings.architecture.loss,
        )
        if loss == "regression":
            terms = np.square(Z - Y) / 2
        elif loss == "poisson":
            terms = np.exp(Z) - Y * Z
        elif loss == "binary":
            terms = np.logaddexp(0, Z) - Y * Z
        else:
            terms = Y * (np.logaddexp.reduce(Z, axis=1, keepdims=True) - Z)
        return float((terms * self._batch.share).sum()) + penalty(
            self._theta, self._architecture, self._net.penalties, self._m
        )
