from dataclasses import replace

import numpy as np
import pytest

from regtool.engine import training
from regtool.engine.augmentation import Augmentation
from regtool.engine.batches import Batches
from regtool.engine.early_stopping import after_epoch
from regtool.engine.network import Network
from regtool.engine.state import ModelState, StackState
from tests.engine.setups import epochs, fit, model, setup


def assert_same(one, other):
    assert (one.status, one.best_epoch) == (other.status, other.best_epoch)
    assert np.array_equal(one.weights, other.weights)
    assert np.array_equal(one.history, other.history, equal_nan=True)


@pytest.mark.parametrize("hidden", [(33, 17), (1, 200)])
@pytest.mark.parametrize("ensemble", [1, 2])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("loss", ["binary", "multiclass", "regression"])
def test_stacked_equals_solo_bit_for_bit(loss, activation, ensemble, hidden):
    noisy = Augmentation(noise=0.1)
    stack, train = setup(loss, activation, hidden, 81, ensemble=ensemble, epochs=8, augmentation=noisy, clip_norm=1)
    models = [
        model(stack),
        model(stack, 0.5, lambd=3, learning_rate=0.1, patience=1),
        model(stack, keep_probs=(0.8, 1, 0.7), seed=5, l1=1, weight_decay=2),
        model(stack, 0.9, max_norm=0.5, seed=5),
    ]
    for together in (models, models[:2]):
        for own, stacked in zip(together, fit(stack, together, train), strict=True):
            assert_same(stacked, fit(stack, [own], train)[0])


def test_a_model_that_diverges_or_stops_leaves_the_stack_and_disturbs_no_other():
    stack, train = setup(optimizer="sgd", epochs=6)
    models = [model(stack, lambd=1e12), model(stack, lambd=0.01), model(stack, learning_rate=1e-30, patience=2)]
    states = list(epochs(stack, models, train))
    assert [len(state.theta) for state in states] == [2, 2, 1, 1, 1, 0]
    assert [trained.status for trained in states[-1].models] == ["diverged", "completed", "completed"]
    assert_same(states[-1].models[1], fit(stack, models[1:2], train)[0])


def test_a_saved_state_goes_on_to_the_same_end():
    stack, train = setup(epochs=10, schedule="cosine", augmentation=Augmentation((2, 2, 1), rotate=10, noise=0.1))
    models = [model(stack, 0.7, patience=8), model(stack, lambd=1)]
    states = list(epochs(stack, models, train))
    resumed = fit(stack, models, train, state=StackState.from_arrays(states[3].to_arrays(), stack.epochs))
    for one, other in zip(resumed, states[-1].models, strict=True):
        assert_same(one, other)
        assert one.contenders.keys() == other.contenders.keys()


def run_epochs(dev_errors, dev_losses, patience):
    trained = ModelState(np.zeros((len(dev_errors), 5)), np.zeros(1), starting_loss=1)
    for epoch, (error, loss) in enumerate(zip(dev_errors, dev_losses, strict=True), start=1):
        if trained.status == "training":
            trained = after_epoch(trained, np.array([1, 0, loss, error, 0]), np.array([epoch]), np.zeros(1), patience)
    return trained


def test_the_best_epoch_is_delivered_when_the_epochs_run_out_first():
    trained = run_epochs([abs(epoch - 37) for epoch in range(1, 41)], [1] * 40, patience=5)
    assert (trained.epochs, trained.best_epoch, trained.weights.tolist()) == (40, 37, [37])


def test_patience_stops_and_dev_loss_breaks_ties():
    trained = run_epochs([0.3, 0.2, 0.2, 0.2, 0.4, 0.1], [1, 0.9, 0.5, 0.7, 0.1, 0.1], patience=2)
    assert (trained.status, trained.epochs, trained.best_epoch) == ("completed", 5, 3)


def test_without_patience_the_last_epoch_is_delivered():
    assert run_epochs([0.1, 0.5], [1, 1], patience=None).weights.tolist() == [2]


def test_dropout_masks_are_new_for_every_unit_example_and_step():
    stack, train = setup(hidden=(100, 100), rows=400, batch_size=100)
    batches = Batches(stack, [model(stack, keep_probs=(1, 0.3, 0.8))], train)
    masks = np.array([batch.masks[1:] for epoch in (1, 2) for batch in batches.of_epoch(epoch)])[:, :, 0]
    np.testing.assert_allclose(masks.mean(axis=(0, 2, 3)), [0.3, 0.8], atol=0.005)
    for axis in (0, 2, 3):  # independent neighbours agree with probability 0.3² + 0.7²
        assert (masks == np.roll(masks, 1, axis))[:, 0].mean() == pytest.approx(0.58, abs=0.01)


def test_input_dropout_is_inverted_and_spares_the_bias():
    stack, train = setup(rows=500, batch_size=500)
    net = model(stack, keep_probs=(0.8, 1, 1))
    batch, theta = next(Batches(stack, [net], train).of_epoch(1)), training.start(stack, [net], train).theta
    network = Network(stack.architecture, theta, 500, np.zeros_like(theta), [net.keep_probs])
    network.forward(batch.X, batch.masks)
    X = network.passes[0][1].output[0].T
    kept = X[:, :-1] != 0
    assert kept.mean() == pytest.approx(0.8, abs=0.03)
    np.testing.assert_allclose(X[:, :-1][kept], train.inputs.X[kept] / 0.8, rtol=1e-6)
    assert (X[:, -1] == 1).all()


def test_every_row_comes_once_an_epoch_in_an_order_that_dropout_does_not_change():
    stack, train = setup("regression", dtype="float64")

    def order(keep_prob, epoch):
        return np.hstack([b.Y[0, 0] for b in Batches(stack, [model(stack, keep_prob)], train).of_epoch(epoch)])

    assert sorted(order(1, 1)) == sorted(train.targets)
    assert np.array_equal(order(1, 1), order(0.5, 1))
    assert not np.array_equal(order(1, 1), order(1, 2))


def test_augmentation_differs_between_epochs_and_spares_the_data():
    stack, train = setup(batch_size=50, augmentation=Augmentation((2, 2, 1), translate=0.3))
    before, batches = train.inputs.X.copy(), Batches(stack, [model(stack)], train)
    first, second, again = (np.sort(next(batches.of_epoch(epoch)).X, axis=None) for epoch in (1, 2, 1))
    assert not np.array_equal(first, second)
    assert np.array_equal(first, again)
    assert np.array_equal(train.inputs.X, before)


def test_the_curves_are_clean_passes_and_can_be_balanced():
    stack, train = setup()
    train = replace(train, targets=(np.arange(50) < 5) * 1)
    stack = replace(stack, epochs=60)
    history = fit(stack, [model(stack, 0.5, lambd=1e4, learning_rate=0.05)], train, metric="balanced_error")[0].history
    assert np.array_equal(history[:, :2], history[:, 2:4])
    assert history[-1, 1] == pytest.approx(0.5)  # it always guesses the large class
