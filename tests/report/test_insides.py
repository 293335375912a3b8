"""What the page shows of a net's insides is what the course says happens."""

import numpy as np
import pytest

from tests.helpers import check_of, train

OVERFIT = {"kind": "gaussians", "features": 20, "hidden": [32, 32], "epochs": 60, "activation": "tanh"}


@pytest.mark.parametrize(("scale", "code"), [(0.5, "vanishing_gradients"), (1.5, "exploding_gradients")])
def test_the_signal_changes_by_init_scale_in_each_layer(scale, code):
    usual, scaled = (train(hidden=[32] * 40, epochs=1, learning_rate=1e-4, init_scale=own) for own in (1, scale))
    sizes = [np.array(run.report.evidence.training.log_activations) for run in (usual, scaled)]
    np.testing.assert_allclose(sizes[1] - sizes[0], np.arange(1, 41) * np.log10(scale), atol=1e-5)
    assert check_of(scaled, code).set == {"network.init_scale": 1}


def test_a_signal_that_float32_loses_is_still_measured():
    training = train(hidden=[32] * 50, init="small", epochs=1).report.evidence.training
    assert -100 < max(training.log_gradients) < -45 and (np.diff(training.log_activations) < 0).all()


def test_the_cost_falls_smoothly_and_is_noisy_under_dropout():
    run = train(batch_size="full", epochs=70, optimizer="sgd", learning_rate=0.1, **{"lambda": 1})
    assert (np.diff(run.history["train_loss"] + run.history["penalty"]) < 0).all()
    assert run._folder.illustrations.dropout_losses is None
    run = train(batch_size="full", epochs=70, optimizer="sgd", learning_rate=0.1, keep_prob=0.5)
    epochs, noisy = run._folder.illustrations.dropout_losses
    assert epochs.tolist() == list(range(1, 71)) and (np.diff(noisy) > 0).mean() > 0.25
    assert noisy.mean() > run.history["train_loss"].mean()


def test_l2_keeps_z_in_tanhs_linear_range_and_l1_piles_weights_at_zero():
    plain, l2, l1 = (train(**OVERFIT | own)._folder.illustrations for own in ({}, {"lambda": 10}, {"l1": 2}))

    def within(histogram, reach):
        return histogram[1][np.abs(histogram[0]) < reach].sum()

    assert within(plain.pre_activations, 1) < 0.6 < 0.9 < within(l2.pre_activations, 1)
    assert within(plain.weights, 0.02) < 0.1 < 0.8 < within(l1.weights, 0.02)
