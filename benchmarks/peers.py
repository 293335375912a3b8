"""The speed workloads in other tools, each as its own docs would have it. Prints the dev errors.

python benchmarks/peers.py TOOL WORKLOAD DATA.npz EPOCHS LAMBDA...
"""

import os
import sys
from itertools import pairwise
from typing import Any

import numpy as np
from workloads import KEEP_PROB, RATE, WORKLOADS, Workload

Data = dict[str, np.ndarray]


def scikit_learn(work: Workload, data: Data, lambdas: list[float]) -> list[float]:
    """It has no dropout, so it does less than the others."""
    from sklearn.neural_network import MLPClassifier

    def fit(lambd: float, X: np.ndarray, y: np.ndarray, X_dev: np.ndarray, y_dev: np.ndarray) -> float:
        alpha = lambd * work.batch / work.rows
        model = MLPClassifier(work.sizes[1:-1], alpha=alpha, batch_size=work.batch, learning_rate_init=RATE)
        for _ in range(work.epochs):
            error = 1 - model.partial_fit(X, y, classes=np.arange(work.sizes[-1])).score(X_dev, y_dev)
        return error

    return [fit(lambd, **data) for lambd in lambdas]


def pytorch(work: Workload, data: Data, lambdas: list[float]) -> list[float]:
    import torch
    from torch import nn

    X, y, X_dev, y_dev = (torch.from_numpy(data[key]) for key in ("X", "y", "X_dev", "y_dev"))

    def fit(lambd: float) -> float:
        hidden = [(nn.Linear(*shape), nn.ReLU(), nn.Dropout(1 - KEEP_PROB)) for shape in pairwise(work.sizes[:-1])]
        model = nn.Sequential(*(part for layer in hidden for part in layer), nn.Linear(*work.sizes[-2:]))
        groups = [
            {"params": [p for p in model.parameters() if p.ndim == 2], "weight_decay": lambd / work.rows},
            {"params": [p for p in model.parameters() if p.ndim == 1]},
        ]
        optimizer = torch.optim.Adam(groups, RATE, fused=True)
        for _ in range(work.epochs):
            model.train()
            for rows in torch.randperm(len(X)).split(work.batch):
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(X[rows]), y[rows]).backward()
                optimizer.step()
            model.eval()
            with torch.no_grad():
                error = (model(X_dev).argmax(1) != y_dev).float().mean().item()
        return error

    return [fit(lambd) for lambd in lambdas]


def keras_on_jax(work: Workload, data: Data, lambdas: list[float]) -> list[float]:
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    def fit(lambd: float) -> float:
        l2, model = keras.regularizers.L2(lambd / (2 * work.rows)), keras.Sequential([keras.Input(work.sizes[:1])])
        for units in work.sizes[1:-1]:
            model.add(keras.layers.Dense(units, "relu", kernel_initializer="he_normal", kernel_regularizer=l2))
            model.add(keras.layers.Dropout(1 - KEEP_PROB))
        model.add(keras.layers.Dense(work.sizes[-1], kernel_regularizer=l2))
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(keras.optimizers.Adam(RATE), loss, metrics=["accuracy"], steps_per_execution=32)
        dev = {"validation_data": (data["X_dev"], data["y_dev"]), "validation_batch_size": 1024}
        return 1 - model.fit(data["X"], data["y"], work.batch, work.epochs, 0, **dev).history["val_accuracy"][-1]

    return [fit(lambd) for lambd in lambdas]


def plain_jax(work: Workload, data: Data, lambdas: list[float]) -> list[float]:
    """An epoch is one compiled `scan`, and a sweep is its `vmap`. The last, short batch is dropped."""
    import jax
    import jax.numpy as jnp

    def logits(params: Any, A: Any, key: Any = None) -> Any:
        for layer, (W, b) in enumerate(params[:-1]):
            A = jax.nn.relu(A @ W + b)
            if key is not None:
                A = A * jax.random.bernoulli(jax.random.fold_in(key, layer), KEEP_PROB, A.shape) / KEEP_PROB
        return A @ params[-1][0] + params[-1][1]

    def epoch(state: Any, lambd: Any, key: Any, data: Any) -> tuple[Any, Any]:
        def cost(params: Any, rows: Any, key: Any) -> Any:
            log_p = jax.nn.log_softmax(logits(params, data["X"][rows], key))
            penalty = lambd / (2 * work.rows) * sum((W**2).sum() for W, _ in params)
            return penalty - log_p[jnp.arange(work.batch), data["y"][rows]].mean()

        def step(state: Any, batch: Any) -> tuple[Any, None]:
            params, v, s, t = state
            grads = jax.grad(cost)(params, *batch)
            v = jax.tree.map(lambda v, g: 0.9 * v + 0.1 * g, v, grads)
            s = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, s, grads)
            rate = RATE * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            return (jax.tree.map(lambda p, v, s: p - rate * v / (jnp.sqrt(s) + 1e-8), params, v, s), v, s, t + 1), None

        steps, (order_key, mask_key) = work.rows // work.batch, jax.random.split(key)
        order = jax.random.permutation(order_key, work.rows)[: steps * work.batch].reshape(steps, -1)
        state, _ = jax.lax.scan(step, state, (order, jax.random.split(mask_key, steps)))
        return state, (logits(state[0], data["X_dev"]).argmax(1) != data["y_dev"]).mean()

    random = np.random.default_rng(0)
    params = [(random.normal(0, (2 / n) ** 0.5, (n, m)).astype("f"), np.zeros(m, "f")) for n, m in pairwise(work.sizes)]
    state = (params, *[jax.tree.map(np.zeros_like, params)] * 2, np.float32(1))
    strengths, on_device = np.float32(lambdas[0]), jax.device_put(data)
    if len(lambdas) > 1:
        state = jax.tree.map(lambda leaf: np.stack([leaf] * len(lambdas)), state)
        strengths, epoch = np.float32(lambdas), jax.vmap(epoch, (0, 0, None, None))
    compiled = jax.jit(epoch)
    for number in range(work.epochs):
        state, errors = compiled(state, strengths, jax.random.key(number), on_device)
    return np.atleast_1d(errors).tolist()


TOOLS = {"scikit-learn": scikit_learn, "PyTorch": pytorch, "Keras": keras_on_jax, "JAX": plain_jax}


def run(tool: str, name: str, path: str, epochs: str, lambdas: list[float], core: int | None = None) -> list[float]:
    if core is not None:
        os.sched_setaffinity(0, [core])  # before the tool is imported, so that it starts one thread
    arrays = dict(np.load(path))
    return TOOLS[tool](WORKLOADS[name]._replace(epochs=int(epochs), rows=len(arrays["y"])), arrays, lambdas)


def main(tool: str, name: str, path: str, epochs: str, *values: str) -> list[float]:
    """A sweep is shared among one process a core, except that JAX's is one `vmap`."""
    lambdas, cores = [float(value) for value in values], sorted(os.sched_getaffinity(0))
    if len(lambdas) == 1 or tool == "JAX":
        return run(tool, name, path, epochs, lambdas)
    from joblib import Parallel, delayed

    shares = (delayed(run)(tool, name, path, epochs, lambdas[at :: len(cores)], core) for at, core in enumerate(cores))
    return [error for share in Parallel(len(cores))(shares) for error in share]


if __name__ == "__main__":
    print(*main(*sys.argv[1:]))
