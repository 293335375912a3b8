"""A conv net's step against its products, layer by layer; and its outputs and gradients against PyTorch's.

python benchmarks/conv_step.py [fashion-mnist|sign_digits]
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
from conv_peers import RACES, torch_net
from step import Matrix

from regtool import forks
from regtool.blas import blas_threads
from regtool.config.schema import NetworkConfig
from regtool.engine.architecture import Architecture
from regtool.engine.batches import Batches
from regtool.engine.evaluation import Evaluator
from regtool.engine.network import Network
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.engine.training import Stack, start
from regtool.limits import cores

NAME = sys.argv[1] if sys.argv[1:] else "fashion-mnist"
RACE, SHAPE = RACES[NAME], (32, 32, 3) if NAME == "sign_digits" else (28, 28, 1)
CLASSES, STEPS, ROUNDS = 10, 20, 9


def setup(shape: tuple[int, ...], dtype: str) -> tuple[StackSettings, list[ModelSettings], SimpleNamespace]:
    random, network = np.random.default_rng(0), NetworkConfig(conv=RACE.conv, hidden=RACE.hidden, batch_norm=True)
    X = random.standard_normal((STEPS * RACE.batch, np.prod(shape)), np.float32)
    settings = StackSettings(
        Architecture(shape, network.layers(CLASSES), "multiclass"), ROUNDS, RACE.batch, dtype=dtype
    )
    nets = [ModelSettings((1, *network.keep_probs(1)), penalties=Penalties(weight_decay=0.05))]
    return settings, nets, SimpleNamespace(inputs=Matrix(X), targets=random.integers(CLASSES, size=len(X)))


def milliseconds(action: Callable[[], object]) -> float:
    """The median of some rounds."""
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        action()
        times.append(1e3 * (time.perf_counter() - started))
    return float(np.median(times))


def floors(architecture: Architecture) -> dict[int, float]:
    """By layer: its products alone, each as one call on patches that are already laid out."""
    found = {}
    for span, width in zip(architecture.weights, architecture.widths[1:], strict=True):
        W = np.ones(span.slot.shape, np.float32)
        A, Z = (np.ones((width // W.shape[1] * RACE.batch, side), np.float32) for side in W.shape)
        products = [(A, W, Z.copy()), (A.T, Z, W.copy()), *[(Z, W.T, A.copy())] * bool(found)]
        found[span.layer] = milliseconds(lambda own=products: [np.matmul(*each) for each in own])
    return found


def timing() -> None:
    settings, nets, train = setup(SHAPE, "float32")
    architecture, state = settings.architecture, start(settings, nets, train)
    for threads in (1, cores()):
        with blas_threads(threads):
            stack = Stack(settings, nets, train, state)
            step, floor = milliseconds(lambda own=stack: own.run_epoch(1)) / STEPS, sum(floors(architecture).values())
        print(f"step on {threads} of {cores()} cores: {step:.1f} ms, floor {floor:.1f} ms, {step / floor:.2f}×")
    with blas_threads(1):
        network = Network(architecture, state.theta, RACE.batch, np.zeros_like(state.theta), [nets[0].keep_probs])
        batch, took, products = next(Batches(settings, nets, train).of_epoch(1)), Counter(), floors(architecture)
        network.backpropagate(batch)
        for _ in range(STEPS):
            forward = [(layer, lambda own=own: own.forward(batch.masks)) for layer, own in network.passes]
            for layer, action in (*forward, *((layer, own.backward) for layer, own in reversed(network.passes))):
                started = time.perf_counter()
                action()
                took[layer] += 1e3 * (time.perf_counter() - started) / STEPS
    for layer, own in took.items():
        floor = products.get(architecture.layers.index(layer))
        print(f"  {type(layer).__name__:12}{layer.outputs!s:15}{own:6.2f} ms", f"products {floor:.2f}" if floor else "")


def agreement() -> None:
    """In float64, on colour pictures with an odd side."""
    import torch

    shape = (15, 12, 3)
    settings, nets, train = setup(shape, "float64")
    architecture, theta = settings.architecture, start(settings, nets, train).theta
    spans = [span for span in architecture.spans if span.slot.role != "state"]
    for span in spans:
        span.of(theta)[:] += np.random.default_rng(span.start).normal(0, 0.05, span.slot.shape)

    def as_torch(values: np.ndarray) -> list[np.ndarray]:
        found = []
        for span in spans:
            own, layer = span.of(values)[0], architecture.layers[span.layer]
            if span.slot.role == "biases":
                found.append(own.ravel())
            elif len(layer.outputs) == 3:
                found.append(own.reshape(3, 3, -1, own.shape[1]).transpose(3, 2, 0, 1))
            else:
                by_channel = own.reshape(*layer.inputs, -1).swapaxes(0, 1) if len(layer.inputs) == 3 else own
                found.append(by_channel.reshape(own.shape).T)
        return found

    model = torch_net(shape, RACE.conv, RACE.hidden, CLASSES).double()
    for layer in model:
        layer.momentum = None  # a plain average, which after one batch is regtool's too
    for parameter, values in zip(model.parameters(), as_torch(theta), strict=True):
        parameter.data = torch.tensor(values.copy())
    batch, gradient = next(Batches(settings, nets, train).of_epoch(1)), np.zeros_like(theta)
    network = Network(architecture, theta, RACE.batch, gradient, [nets[0].keep_probs])
    logits = network.forward(batch.X, batch.masks)[0].T.copy()
    network.backpropagate(batch)
    pictures = torch.tensor(batch.X[0, :-1].T.reshape(-1, *shape)).permute(0, 3, 1, 2)
    theirs = model(pictures)
    torch.nn.functional.cross_entropy(theirs, torch.tensor(batch.Y[0].T)).backward()
    predicted = Evaluator(architecture, "float64").logits(theta, Matrix(batch.X[0, :-1].T))[0].T
    pairs = {
        "training's outputs": [(logits, theirs)],
        "gradients": zip(as_torch(gradient), (own.grad for own in model.parameters()), strict=True),
        "predictions": [(predicted, model.eval()(pictures))],
    }
    for name, own in pairs.items():
        print(f"{name} differ from PyTorch's by at most {max(abs(a - b.detach().numpy()).max() for a, b in own):.0e}")


if __name__ == "__main__":
    forks.allow()  # as the command does
    timing()
    agreement()
