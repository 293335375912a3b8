import numpy as np
import pytest

import regtool
from regtool.engine.parameters import starting_weights
from regtool.model.starting_scales import starting_scales
from regtool.runs.run import RunFolder
from tests.engine.setups import model, setup
from tests.helpers import dataset_of, write_table


def table(rows=600, classes=3, noise_columns=1, **more):
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    columns = {"telling": y + 0.5 * random.standard_normal(rows)}
    columns |= {f"noise{at}": random.standard_normal(rows) for at in range(noise_columns)}
    return write_table("table.csv", **columns | {"y": [f"c{own}" for own in y]} | more)


def test_an_input_starts_as_high_as_it_is_steady_within_classes():
    train = dataset_of(table(6_000)).splits["train"]
    telling, noise = starting_scales(train, 3)
    within = 0.5**2 / (0.5**2 + 2 / 3)
    assert telling / noise == pytest.approx(1.1 / (within + 0.1), rel=0.05)
    assert telling**2 + noise**2 == pytest.approx(2, rel=0.05)


def test_many_small_classes_set_no_noise_apart():
    scales = starting_scales(dataset_of(table(300, classes=60, noise_columns=30)).splits["train"], 60)
    assert scales[0] > 6 * np.median(scales[1:]) and scales[1:].max() < 1.25 * scales[1:].min()


@pytest.mark.parametrize(("rows", "scale"), [(3_000, 0.5), (500, 0.15)])
def test_in_regression_only_the_bins_start_lower_and_most_on_few_rows(rows, scale):
    path = table(rows, y=np.random.default_rng(1).random(rows), colour=["red", "blue"] * (rows // 2))
    found = starting_scales(dataset_of(path, bins=4).splits["train"], 0)
    assert found.tolist() == pytest.approx([1] * 2 + [scale] * 8 + [1] * 2)


def test_each_fold_starts_from_its_own_training_rows():
    dataset = dataset_of(table(), folds=3)
    frozen = {"input_scale": True, "epochs": 1, "learning_rate": 1e-12, "rivals": False, "folds": 3, "hidden": [4]}
    run = regtool.train({"data": {"path": "table.csv", "target": "y"}}, set=frozen, html=False)
    found = np.exp(2 * RunFolder.open(run.path).model.theta[:, :2])
    np.testing.assert_allclose(found, [starting_scales(fold.train, 3) for fold in dataset.folds], rtol=1e-5)
    assert not np.allclose(found[0], found[1], rtol=1e-4)


def test_output_init_scale_changes_the_last_weights_alone():
    (usual, _), (scaled, _) = setup(), setup(output_init_scale=0.25)
    before, after = (own.architecture.named(starting_weights(own, [model(own)])) for own in (usual, scaled))
    assert all(np.array_equal(after[name], own * (0.25 if name == "W3" else 1)) for name, own in before.items())
