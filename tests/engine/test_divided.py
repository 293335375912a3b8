import sys

import numpy as np
import psutil
import pytest

from regtool import forks
from regtool.blas import blas_threads
from regtool.engine import divided, training
from regtool.engine.augmentation import Augmentation
from regtool.engine.divided import by_rows, by_units
from tests.engine.setups import epochs, fit, model, setup


@pytest.fixture(params=[by_rows, by_units], ids=["rows", "units"])
def any_size_is_divided(monkeypatch, request):
    monkeypatch.setattr(divided, "PRODUCTS_FOR_THREADS", 0)
    for way in (by_rows, by_units):
        monkeypatch.setattr(way, "suits", lambda *_, way=way: way is request.param)


def trained(threads, stack, nets, train):
    with blas_threads(threads):
        return fit(stack, nets, train)


@pytest.mark.parametrize("threads", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {"loss": "multiclass"},
        {"loss": "regression", "activation": "tanh", "hidden": (3,), "optimizer": "sgd", "ensemble": 2},
        {"hidden": (7, 3, 4), "batch_size": 7, "optimizer": "rmsprop", "schedule": "cosine", "class_weights": (1, 3)},
        {"batch_size": 2},  # which leaves a core without rows
        {"batch_size": 1000},
        {"augmentation": Augmentation(None, noise=0.3)},
    ],
)
@pytest.mark.usefixtures("any_size_is_divided")
def test_a_divided_net_learns_what_a_whole_one_does(settings, threads, monkeypatch):
    stack, train = setup(dtype="float64", **settings)
    nets = [model(stack, 0.7, lambd=3, l1=1), model(stack, weight_decay=2)]
    whole = trained(1, stack, nets, train)
    monkeypatch.delattr(training, "backpropagation")
    for own, expected in zip(trained(threads, stack, nets, train), whole, strict=True):
        np.testing.assert_allclose(own.weights, expected.weights, atol=1e-9)
        np.testing.assert_allclose(own.history, expected.history, atol=1e-9)


@pytest.mark.parametrize("threads", [2, 3])
@pytest.mark.parametrize("any_size_is_divided", [by_rows], indirect=True)
def test_a_single_hidden_unit_is_divided_by_rows(any_size_is_divided, threads, monkeypatch):
    settings = {"loss": "regression", "activation": "tanh", "hidden": (1,), "optimizer": "sgd", "ensemble": 2}
    test_a_divided_net_learns_what_a_whole_one_does(settings, threads, monkeypatch)


@pytest.mark.parametrize(
    ("settings", "penalties"),
    [({"optimizer": "muon"}, {}), ({"clip_norm": 0.1}, {}), ({}, {"max_norm": 0.5}), ({"input_scale": True}, {})],
)
@pytest.mark.usefixtures("any_size_is_divided")
def test_what_needs_whole_matrices_is_not_divided(settings, penalties):
    stack, train = setup(**settings)
    nets = [model(stack, **penalties)]
    assert np.array_equal(trained(2, stack, nets, train)[0].weights, trained(1, stack, nets, train)[0].weights)


@pytest.mark.parametrize(
    ("hidden", "batch_size", "way"),
    [((4096, 128), 32, by_units), ((4096, 128), 2048, by_rows), ((512, 512, 512), 128, by_rows), ((64, 64), 32, None)],
)
def test_the_division_follows_where_the_work_lies(hidden, batch_size, way):
    stack, _ = setup(hidden=hidden, batch_size=batch_size)
    with blas_threads(2):
        assert divided.best_division(stack, [model(stack)]) is (way and way.epochs_of_cores)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.usefixtures("any_size_is_divided")
def test_forks_give_the_very_numbers_of_threads_also_when_resumed(monkeypatch):
    stack, train = setup()
    nets, before = [model(stack, 0.7, lambd=1)], set(psutil.Process().children())
    (in_threads,) = trained(3, stack, nets, train)
    monkeypatch.setattr(forks, "_allowed", True)
    with blas_threads(3):
        first = next(states := epochs(stack, nets, train))
        assert len(set(psutil.Process().children()) - before) == 2
        states.close()
        (resumed,) = fit(stack, nets, train, state=first)
    assert np.array_equal(resumed.weights, in_threads.weights)
    assert np.array_equal(resumed.history, in_threads.history)
    assert set(psutil.Process().children()) <= before
