"""Convolutions, pooling and batch norm, against the reference and finite differences."""

import sys

import numpy as np
import psutil
import pytest

from regtool import blas, forks
from regtool.blas import blas_threads
from regtool.config.schema import NetworkConfig
from regtool.engine import tiles, training
from regtool.engine.architecture import Architecture
from regtool.engine.cores import Cores
from regtool.engine.evaluation import Evaluator
from regtool.engine.gradient_check import GradientCheck
from regtool.engine.layers import conv
from regtool.engine.penalties import Penalties
from regtool.engine.settings import ModelSettings, StackSettings
from regtool.engine.shards import cut_batch
from tests import reference
from tests.engine.setups import Matrix, Rows, epochs, fit
from tests.helpers import refusal

NETS = {
    "plain": ((6, 6, 1), {"conv": (3,), "hidden": ()}),
    "odd sides": ((7, 5, 3), {"conv": (2, 3), "hidden": (4,), "activation": "tanh"}),
    "nested": ((6, 9, 2), {"conv": ((3, 2), 4), "hidden": (5,), "batch_norm": True}),
    "down to a pixel": ((4, 4, 1), {"conv": (2, 3), "hidden": (), "batch_norm": True, "activation": "sigmoid"}),
    "mixed rows": ((7, 5, 2), {"conv": ((8, 9), 3), "hidden": ()}),
    "mixed rows of the inputs": ((9, 4, 8), {"conv": (8, 2), "hidden": (), "batch_norm": True}),
    "dense with batch norm": ((6,), {"hidden": (5, 4), "batch_norm": True}),
}
each_net = pytest.mark.parametrize("name", NETS)


def setup(name, rows=24, ensemble=1, **stack):
    (shape, settings), random = NETS[name], np.random.default_rng(0)
    network, X = NetworkConfig(**settings), random.standard_normal((rows, np.prod(shape))) + 0.5
    architecture = Architecture(shape, network.layers(3), "multiclass", ensemble)
    stack = StackSettings(architecture, **{"epochs": 1, "batch_size": rows, "dtype": "float64", **stack})
    return network, stack, Rows(Matrix(X), random.integers(3, size=rows))


def model(network, keep_prob=1, rate=0.01, **penalties):
    return ModelSettings((1, *network.keep_probs(keep_prob)), learning_rate=rate, penalties=Penalties(**penalties))


def learnt(stack, theta):
    """The first net's parameters, shaped as the reference takes them."""
    found = []
    for span in stack.architecture.spans:
        values, is_conv = span.of(theta)[0].copy(), len(stack.architecture.layers[span.layer].outputs) == 3
        if span.slot.role == "weights":
            found.append(values.reshape(3, 3, -1, values.shape[1]) if is_conv else values)
        elif span.slot.role == "biases":
            found.append(values.ravel())
    return found


def shaken_start(stack, net, train):
    theta = training.start(stack, [net], train).theta
    for span in stack.architecture.spans:
        if span.slot.role == "biases":
            span.of(theta)[:] += np.random.default_rng(span.start).normal(0, 0.3, span.slot.shape)
    return training.start(stack, [net], train, theta)


@each_net
def test_the_reference_agrees_with_finite_differences(name):
    network, stack, train = setup(name, rows=5)
    parameters = learnt(stack, shaken_start(stack, model(network), train).theta)
    given = network, parameters, train.inputs.X.reshape(5, *NETS[name][0]), train.targets, 0.3
    for values, gradient in zip(parameters, reference.conv_cost_and_gradients(*given)[1], strict=True):
        for at in np.random.default_rng(0).integers(values.size, size=4):
            costs = []
            for nudge in (1e-6, -2e-6):
                values.flat[at] += nudge
                costs.append(reference.conv_cost_and_gradients(*given)[0])
            values.flat[at] += 1e-6
            assert (costs[0] - costs[1]) / 2e-6 == pytest.approx(gradient.flat[at], abs=1e-7)


@each_net
@pytest.mark.parametrize("threads", [1, 3])
def test_a_step_is_the_references_on_any_number_of_threads_and_penalizes_only_weights(name, threads):
    network, stack, train = setup(name, rows=26, optimizer="sgd")
    start = shaken_start(stack, net := model(network, rate=1, lambd=13), train)
    before, X = learnt(stack, start.theta), train.inputs.X.reshape(26, *NETS[name][0])
    with blas_threads(threads):
        after = learnt(stack, fit(stack, [net], train, state=start)[0].weights)
    for old, new, gradient in zip(
        before, after, reference.conv_cost_and_gradients(network, before, X, train.targets, 0.5)[1], strict=True
    ):
        np.testing.assert_allclose(old - new, gradient, atol=1e-10)


@each_net
def test_the_gradient_check_passes_with_dropout_everywhere(name):
    network, stack, train = setup(name)
    net = model(network, (0.7,) * (len(network.conv) + len(network.hidden)), lambd=5, l1=2)
    assert GradientCheck(stack, net, train).difference() < 1e-7


def test_the_gradient_check_sees_the_convolutions_of_pictures_with_a_plain_background(monkeypatch):
    monkeypatch.setitem(NETS, "digits", ((16, 16, 1), {"conv": (8, 8), "hidden": ()}))
    network, stack, train = setup("digits")
    train.inputs.X[:, 40:] = 0
    assert GradientCheck(stack, model(network), train).difference() < 1e-7
    monkeypatch.setattr(conv, "_shift_back", lambda copies, dA, pixel: [lambda: np.copyto(dA, copies[:, :, 1])])
    assert GradientCheck(stack, model(network), train).difference() > 0.05


def test_mixing_rows_in_float32_loses_few_digits():
    network, stack, train = setup("mixed rows")
    theta = shaken_start(stack, model(network), train).theta
    exact, rounded = (Evaluator(stack.architecture, own).logits(theta, train.inputs) for own in ("float64", "float32"))
    assert np.abs(exact - rounded).max() < 1e-5 * np.abs(exact).max()


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize("rows", [90, 84, 1020])  # the last batch has fewer shards; the forks start anew
def test_forks_give_the_very_numbers_of_threads_and_end_with_the_training(rows, monkeypatch):
    network, stack, train = setup("nested", rows, ensemble=2, batch_size=32, epochs=2, class_weights=(1, 2, 3))
    nets, before = [model(network, (0.8, 0.7, 0.6))], set(psutil.Process().children())
    with blas_threads(3):
        in_threads = fit(stack, nets, train)[0]
        monkeypatch.setattr(forks, "_allowed", True)
        states = epochs(stack, nets, train)
        next(states)
        assert len(set(psutil.Process().children()) - before) == 2
        (last,) = states
    assert np.array_equal(last.models[0].weights, in_threads.weights)
    assert np.array_equal(last.models[0].history, in_threads.history)
    assert set(psutil.Process().children()) <= before


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_shard_that_is_killed_does_not_leave_the_other_waiting(monkeypatch):
    network, stack, train = setup("nested", epochs=2)
    monkeypatch.setattr(forks, "_allowed", True)
    before = set(psutil.Process().children())
    with blas_threads(2):
        next(states := epochs(stack, [model(network)], train))
        (set(psutil.Process().children()) - before).pop().kill()
        assert "was killed" in refusal(next, states)


def test_a_long_epoch_that_spares_memory_keeps_its_shards(monkeypatch):
    network, stack, train = setup("nested", rows=90, batch_size=32, epochs=2, dtype="float32")
    with blas_threads(3):
        usual = fit(stack, [model(network)], train)[0].weights
        monkeypatch.setattr(training, "_MANY_STEPS", 1)
        assert np.array_equal(fit(stack, [model(network)], train)[0].weights, usual)


def test_tiles_give_the_step_of_whole_products(monkeypatch):
    monkeypatch.setitem(NETS, "wide", ((8, 8, 3), {"conv": (32, 64, 96), "hidden": ()}))
    network, stack, train = setup("wide", rows=32, ensemble=2, optimizer="sgd")
    found = []
    for is_fast in (False, True):
        monkeypatch.setattr(blas, "is_fast_when_small", lambda own=is_fast: own)
        found.append(fit(stack, [model(network, rate=1)], train)[0].weights)
    assert tiles.tile(96, 9 * 64, 64) == (48, 32) and tiles.tile(96, 9 * 64, 48) is None
    np.testing.assert_allclose(*found, atol=1e-10)


def test_a_few_rows_at_a_time_give_the_step_of_whole_pictures(monkeypatch):
    network, stack, train = setup("odd sides", ensemble=2, optimizer="sgd")
    whole = fit(stack, [model(network)], train)[0].weights
    monkeypatch.setattr(conv, "_CACHED_VALUES", 4 * 2 * 5 * 24)  # four of the six rows that are pooled
    np.testing.assert_allclose(fit(stack, [model(network)], train)[0].weights, whole, atol=1e-10)


def test_without_biases_a_few_rows_at_a_time_change_no_bit(monkeypatch):
    monkeypatch.setitem(NETS, "no biases", ((7, 5, 3), {"conv": (2, 3), "hidden": (), "batch_norm": True}))
    network, stack, train = setup("no biases", ensemble=2)
    whole = fit(stack, [model(network)], train)[0].weights
    monkeypatch.setattr(conv, "_CACHED_VALUES", 4 * 2 * 5 * 24)
    assert np.array_equal(fit(stack, [model(network)], train)[0].weights, whole)


def test_threads_change_only_the_last_digits_even_with_dropout():
    network, stack, train = setup("nested", rows=70, batch_size=32, epochs=3, class_weights=(1, 2, 3), optimizer="sgd")
    found = []
    for threads in (1, 2):
        with blas_threads(threads):
            found.append(fit(stack, [model(network, (0.8, 0.7, 0.6))], train)[0])
    np.testing.assert_allclose(found[0].weights, found[1].weights, atol=1e-9)
    np.testing.assert_allclose(found[0].history, found[1].history, atol=1e-9)


@each_net
@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_stacked_equals_solo_and_resumed_equals_whole_bit_for_bit(name, optimizer):
    network, stack, train = setup(name, 41, ensemble=2, batch_size=20, epochs=3, dtype="float32", optimizer=optimizer)
    nets = [model(network, 0.8, lambd=3, max_norm=1), model(network, l1=1, weight_decay=1)]
    with blas_threads(2):
        together, after_one = fit(stack, nets, train), next(epochs(stack, nets, train))
        for net, stacked, resumed in zip(nets, together, fit(stack, nets, train, state=after_one), strict=True):
            assert np.array_equal(fit(stack, [net], train)[0].weights, stacked.weights)
            assert np.array_equal(resumed.weights, stacked.weights) and stacked.status == "completed"


def test_max_norm_bounds_each_filter():
    network, stack, train = setup("odd sides")
    W = learnt(stack, fit(stack, [model(network, max_norm=0.5)], train)[0].weights)[0]
    np.testing.assert_allclose(np.sqrt((W**2).sum(axis=(0, 1, 2))), 0.5)


def test_prediction_uses_running_statistics_which_one_batch_already_sets():
    network, stack, train = setup("dense with batch norm", rows=400)
    train.inputs.X[:] = 1000 + 5 * train.inputs.X
    theta = fit(stack, [model(network, rate=1e-12)], train)[0].weights
    arrays = stack.architecture.named(theta)
    Z = train.inputs.X @ arrays["W1"][0]
    np.testing.assert_allclose(arrays["mean1"].ravel(), Z.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(arrays["variance1"].ravel(), Z.var(axis=0, ddof=1), rtol=1e-6)
    evaluator = Evaluator(stack.architecture, "float64")
    alone = evaluator.logits(theta, train.inputs, np.array([7]))
    np.testing.assert_allclose(alone[..., 0], evaluator.logits(theta, train.inputs)[..., 7], atol=1e-9)


@pytest.mark.parametrize("name", ["dense with batch norm", "down to a pixel"])
def test_a_last_batch_of_one_row_spoils_nothing(name):
    network, stack, train = setup(name, rows=201, batch_size=200, dtype="float32")
    with_it, without = (
        stack.architecture.named(fit(own, [model(network, rate=1e-9)], train)[0].weights)
        for own in (stack, setup(name, rows=201, dtype="float32")[1])
    )
    np.testing.assert_allclose(with_it["variance2"], without["variance2"], rtol=0.1)


@pytest.mark.parametrize("failing", range(3))
def test_a_shard_that_fails_releases_the_others_and_its_own_error_is_raised(failing):
    def work(number):
        if number == failing:
            raise MemoryError
        shards[number].total(np.ones(1))

    cores = Cores(3)
    shards = cut_batch(24, 3, cores.meeting(3), 1, float)
    with pytest.raises(MemoryError):
        cores.task(work)()
