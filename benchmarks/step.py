"""Microseconds a training step, against the floor: the step's matrix products alone.

python benchmarks/step.py [WORKLOAD]...
"""

import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
from threadpoolctl import threadpool_limits
from workloads import KEEP_PROB, LAMBDA, WORKLOADS, Workload

from regtool import forks
from regtool.config.schema import NetworkConfig
from regtool.engine.architecture import Architecture
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.engine.training import Stack, start
from regtool.limits import cores

ROUNDS = 9


class Matrix:
    def __init__(self, X: np.ndarray) -> None:
        self.X = X

    def __len__(self) -> int:
        return len(self.X)

    def fill(self, rows: np.ndarray, out: np.ndarray) -> None:
        out[:] = self.X.take(rows, axis=0)


def floor(workload: Workload, steps: int) -> Callable[[], None]:
    random = np.random.default_rng(0)
    A = [random.standard_normal((workload.batch, n), np.float32) for n in workload.sizes]
    W = [random.standard_normal(shape, np.float32) for shape in pairwise(workload.sizes)]
    Z, dW = [a.copy() for a in A], [w.copy() for w in W]
    products = [(A[i], W[i], Z[i + 1]) for i in range(len(W))]
    products += [(A[i].T, A[i + 1], dW[i]) for i in range(len(W))]
    products += [(A[i + 1], W[i].T, Z[i]) for i in range(1, len(W))]

    def run() -> None:
        for _ in range(steps):
            for left, right, out in products:
                np.matmul(left, right, out=out)

    return run


def engine(workload: Workload, steps: int) -> Callable[[], None]:
    """Shuffling, gathering the batch, dropout, back-propagation, L2 and Adam."""
    random, (*widths, classes) = np.random.default_rng(0), workload.sizes
    X = random.standard_normal((steps * workload.batch, widths[0]), np.float32)
    train = SimpleNamespace(inputs=Matrix(X), targets=random.integers(classes, size=len(X)))
    outputs, loss = (1, "binary") if classes == 2 else (classes, "multiclass")
    architecture = Architecture((widths[0],), NetworkConfig(hidden=widths[1:]).layers(outputs), loss)
    settings = StackSettings(architecture, epochs=ROUNDS, batch_size=workload.batch)
    nets = [ModelSettings((1, *[KEEP_PROB] * (len(widths) - 1)), penalties=Penalties(LAMBDA))]
    stack, epochs = Stack(settings, nets, train, start(settings, nets, train)), iter(range(1, 1000))
    return lambda: stack.run_epoch(next(epochs))


def measure(workload: Workload) -> dict[str, float]:
    """Medians over interleaved rounds, each with its better number of BLAS threads."""
    steps = min(100, workload.rows // workload.batch)
    runs = {}
    for threads in (1, cores()):
        with threadpool_limits(threads):
            runs["floor", threads], runs["regtool", threads] = floor(workload, steps), engine(workload, steps)
    times: dict[tuple[str, int], list[float]] = {key: [] for key in runs}
    for _ in range(ROUNDS):
        for key, run in runs.items():
            time.sleep(0.15)  # until the idle threads of BLAS have stopped spinning
            with threadpool_limits(key[1]):
                started = time.perf_counter()
                run()
                times[key].append((time.perf_counter() - started) / steps * 1e6)
    return {name: min(statistics.median(times[name, threads]) for threads in (1, cores())) for name, _ in runs}


def show(name: str) -> None:
    took = measure(WORKLOADS[name])
    ratio = took["regtool"] / took["floor"]
    print(f"step, {name}: floor {took['floor']:.0f} µs, regtool {took['regtool']:.0f} µs, {ratio:.2f}×", flush=True)


if __name__ == "__main__":
    forks.allow()  # as the command does
    for chosen in sys.argv[1:] or WORKLOADS:
        show(chosen)
