from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regtool.engine import losses, optimizers
from regtool.engine.batches import Batches
from regtool.engine.evaluation import Evaluator
from regtool.engine.gradient_check import GradientCheck
from regtool.engine.parameters import starting_weights
from regtool.engine.penalties import penalty
from tests import reference
from tests.engine.setups import Matrix, Rows, epochs, fit, model, setup, textbook

LOSSES, ACTIVATIONS = ["binary", "multiclass", "regression", "poisson"], ["relu", "tanh", "sigmoid"]
STRONG = {"lambd": 5, "l1": 0.5, "keep_probs": (0.9, 0.6, 0.8)}


def textbook_batches(stack, net, train, epoch):
    """The engine's own draws, which the reference cannot guess; y is looked up again from X."""
    clean = Batches(replace(stack, label_smoothing=0), [net], train)
    for batch in clean.of_epoch(epoch):
        Y = batch.Y[0]
        y = {"binary": Y[0].astype(int), "multiclass": Y.argmax(axis=0)}.get(stack.architecture.loss, Y[0])
        yield batch.X[0, :-1].copy(), y, [1 if D is None else D[0, :-1] for D in batch.masks]


def assert_follows_reference(stack, net, train):
    W, b = textbook(starting_weights(stack, [net]), stack)
    v, s, t = [0] * 2 * len(W), [0] * 2 * len(W), 0
    for epoch in range(1, stack.epochs + 1):
        for X, y, masks in textbook_batches(stack, net, train, epoch):
            _, dW, db = reference.cost_and_gradients(W, b, X, y, stack, net, len(train.targets), masks)
            reference.update(W, b, dW, db, v, s, t := t + 1, stack, net)
    found_W, found_b = textbook(fit(stack, [net], train)[0].weights, stack)
    for found, expected in zip(found_W + found_b, W + b, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", LOSSES)
def test_the_reference_matches_finite_differences(loss, activation):
    stack, train = setup(loss, activation, dtype="float64", label_smoothing=0.1 * (loss in ("binary", "multiclass")))
    net = model(stack, **STRONG)
    W, b = textbook(starting_weights(stack, [net]) + 0.01, stack)
    X, y, masks = next(textbook_batches(stack, net, train, 1))
    _, dW, db = reference.cost_and_gradients(W, b, X, y, stack, net, 50, masks)
    for parameter, gradient in zip(W + b, dW + db, strict=True):
        for index in np.ndindex(parameter.shape):
            costs = []
            for nudge in (1e-6, -2e-6, 1e-6):
                parameter[index] += nudge
                costs.append(reference.cost_and_gradients(W, b, X, y, stack, net, 50, masks)[0])
            assert (costs[0] - costs[1]) / 2e-6 == pytest.approx(gradient[index], abs=1e-7)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam", "muon"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", LOSSES)
def test_training_follows_the_reference_under_every_regularizer(loss, activation, optimizer):
    classes = {"class_weights": (0.5, 2, 1)[: 2 + (loss == "multiclass")], "label_smoothing": 0.2}
    extra = classes if loss in ("binary", "multiclass") else {}
    stack, train = setup(loss, activation, dtype="float64", optimizer=optimizer, beta2=0.9, clip_norm=0.7, **extra)
    assert_follows_reference(stack, model(stack, learning_rate=0.03, weight_decay=0.5, max_norm=1.2, **STRONG), train)


@pytest.mark.parametrize(("hidden", "batch_size"), [((), 50), ((1,), 7), ((200, 190), 49)])
def test_no_hidden_layer_one_unit_and_nets_of_several_chunks(hidden, batch_size):
    stack, train = setup("multiclass", hidden=hidden, batch_size=batch_size, dtype="float64")
    assert_follows_reference(stack, model(stack, 0.7, lambd=3, weight_decay=1), train)


@given(
    st.lists(st.integers(1, 9), max_size=4),
    st.sampled_from(LOSSES),
    st.sampled_from(ACTIVATIONS),
    st.sampled_from([1, 0.6]),
    st.floats(0, 10),
    st.floats(0, 1),
    st.booleans(),
)
def test_gradients_match_finite_differences_for_any_architecture(hidden, loss, activation, keep_prob, lambd, l1, scale):
    stack, train = setup(loss, activation, hidden, input_scale=scale)
    assert GradientCheck(stack, model(stack, keep_prob, lambd=lambd, l1=l1), train).difference() < 1e-7


def test_the_gradient_check_notices_a_wrong_gradient(monkeypatch):
    monkeypatch.setattr("regtool.engine.penalties.add_l2_gradient", lambda *_: None)
    stack, train = setup()
    assert GradientCheck(stack, model(stack, lambd=1), train).difference() > 1e-3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("loss", ["binary", "multiclass", "regression"])
def test_ten_steps_match_scikit_learn(loss, optimizer):
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    stack, train = setup(loss, "tanh", epochs=10, batch_size=50, dtype="float64", optimizer=optimizer)
    net = model(stack, lambd=4, learning_rate=0.05)
    kind = MLPRegressor if loss == "regression" else MLPClassifier
    peer = kind(
        hidden_layer_sizes=(6, 5), activation="tanh", solver=optimizer, alpha=4, batch_size=50, learning_rate_init=0.05
    )
    peer.set_params(momentum=0, warm_start=True, max_iter=1, epsilon=1e-9).fit(train.inputs.X, train.targets)
    W, b = textbook(starting_weights(stack, [net]), stack)
    peer.coefs_, peer.intercepts_ = [w.T.copy() for w in W], [own.ravel() for own in b]
    peer.set_params(max_iter=10, n_iter_no_change=99).fit(train.inputs.X, train.targets)
    for found, expected in zip(textbook(fit(stack, [net], train)[0].weights, stack)[0], peer.coefs_, strict=True):
        np.testing.assert_allclose(found.T, expected, atol=1e-12 if optimizer == "sgd" else 1e-4)  # it places ε apart


def test_float32_stays_float32_and_close_to_float64():
    stack, train = setup("multiclass")
    single, double = (
        fit(replace(stack, dtype=d), [model(stack, 0.8, lambd=1)], train)[0] for d in ("float32", "float64")
    )
    assert single.weights.dtype == np.float32
    np.testing.assert_allclose(single.weights, double.weights, atol=1e-5)


@pytest.mark.parametrize("batch_size", [10, 1000])
def test_l2_divides_by_the_training_set_size_in_every_batch(batch_size):
    stack, _ = setup("regression", hidden=(), epochs=1, batch_size=batch_size, optimizer="sgd", dtype="float64")
    net = model(stack, lambd=0.7, learning_rate=1)
    silent = Rows(Matrix(np.zeros((1001, 4))), np.zeros(1001))  # the data's own gradient is 0
    steps = -(-1001 // batch_size)
    expected = starting_weights(stack, [net]) * (1 - 0.7 / 1001) ** steps
    np.testing.assert_allclose(fit(stack, [net], silent)[0].weights, expected, rtol=1e-12)


def test_the_penalty_is_logged_apart_from_the_loss():
    stack, train = setup(epochs=1)
    free, penalized = fit(stack, [model(stack, learning_rate=1e-30, lambd=lambd) for lambd in (0, 10)], train)
    np.testing.assert_allclose(free.history[0, :4], penalized.history[0, :4])
    W, _ = textbook(free.weights, stack)
    assert (free.history[0, 4], penalized.history[0, 4]) == (0, pytest.approx(sum((w**2).sum() for w in W) * 10 / 100))
    assert penalty(free.weights, stack.architecture, model(stack, l1=2).penalties, 50) == pytest.approx(
        sum(abs(w).sum() for w in W) * 2 / 50
    )


def test_biases_are_not_penalized():
    stack, train = setup(rows=100, epochs=400, batch_size=100, schedule="cosine")
    train = replace(train, targets=(np.arange(100) < 10) * 1)
    (trained,) = fit(stack, [model(stack, lambd=1e6, learning_rate=0.05)], train)
    Z = Evaluator(stack.architecture, stack.dtype).logits(trained.weights, train.inputs, np.arange(len(train.targets)))
    np.testing.assert_allclose(1 / (1 + np.exp(-Z)), 0.1, atol=0.005)


def test_the_dev_loss_is_a_mean_over_rows_not_over_batches():
    stack, train = setup("regression", hidden=(), epochs=1, batch_size=32)
    dev = Rows(Matrix(np.zeros((33, 4))), np.array([0] * 32 + [66**0.5]))
    assert fit(stack, [model(stack, learning_rate=1e-30)], train, dev)[0].history[0, 2] == pytest.approx(1.0)


def test_perfect_regression_has_no_loss():
    y = np.arange(5.0)
    assert losses.row_losses("regression", y.reshape(1, 1, 5), y).tolist() == [[0] * 5]


@pytest.mark.parametrize(("loss", "Z"), [("binary", [[1e4, -1e4]]), ("multiclass", [[-1e4, 0], [0, -1e4]])])
def test_losses_are_stable_at_huge_logits(loss, Z):
    found = losses.row_losses(loss, np.array([Z], np.float32), np.array([0, 1]))
    assert found.tolist() == [[1e4, 1e4]]


@pytest.mark.parametrize(("init", "deviation"), [("he", 0.1), ("xavier", 200**-0.5), ("small", 0.01)])
def test_starting_weights_have_the_right_spread(init, deviation):
    stack, _ = setup(inputs=200, hidden=(100,), init=init)
    W, b = textbook(starting_weights(stack, [model(stack)]), stack)
    assert W[0].std() == pytest.approx(deviation, rel=0.02)
    assert not b[0].any()


def test_cosine_warms_up_and_cools_down():
    stack, _ = setup(schedule="cosine")
    factors = optimizers.rate_factors(stack, np.arange(1, 201), 200)
    np.testing.assert_allclose(factors[:10], np.arange(1, 11) / 10)
    assert (np.diff(factors[9:]) < 0).all()
    assert factors[105] == pytest.approx(0.5, abs=0.01)
    assert 0 < factors[-1] < 1e-3


def test_an_ensemble_averages_the_logits_of_different_nets():
    stack, train = setup(ensemble=3)
    (trained,) = fit(stack, [model(stack, 0.8)], train)
    solo = replace(stack.architecture, ensemble=1)
    each = Evaluator(solo, stack.dtype).logits(trained.weights, train.inputs, np.arange(len(train.targets)))
    np.testing.assert_allclose(
        Evaluator(stack.architecture, stack.dtype).logits(trained.weights, train.inputs, np.arange(len(train.targets)))[
            0
        ],
        each.mean(0),
        1e-5,
    )
    assert len({net.tobytes() for net in each}) == 3
    assert np.array_equal(
        trained.weights[:1], fit(replace(stack, architecture=solo), [model(stack, 0.8)], train)[0].weights
    )


@pytest.mark.parametrize("lambd", [0, 300])
def test_no_subnormal_numbers_are_left(lambd):
    stack, train = setup(hidden=(32, 32), rows=64, epochs=251, batch_size=8)
    net = model(stack, lambd=lambd, learning_rate=0.01)
    for state in epochs(stack, [net], train):
        if state.epoch == 250:  # 2,000 steps
            values = np.abs(np.concatenate([state.theta.ravel(), state.moments.ravel()]))
    assert (values == 0).sum() > 10  # so something did decay that far
    assert ((values > 0) & (values < np.finfo(np.float32).tiny)).sum() == 0
