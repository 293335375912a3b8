"""ONNX Runtime repeats `predict`, by the very lines that `export` prints."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import regtool
from regtool.api import exporting
from tests.helpers import cli, cli_json, init_and_train, noise, refusal, train, train_on, write, write_table
from tests.runs.test_format_1 import copied

ROWS = 1200


def run_usage(run, data):
    found, names = regtool.export(run), {}
    onnx.checker.check_model(found.output, full_check=True)
    exec(found.usage.replace("'new.csv'", repr(str(data))).replace("'new.jpg'", repr(str(data))), names)
    return names["prediction"], names.get("probabilities")


def assert_repeated(run, data):
    prediction, probabilities = run_usage(run, data)
    if run.classes:
        np.testing.assert_allclose(probabilities, run.predict_proba(data), atol=1e-5)
        assert prediction.tolist() == run.predict(data).tolist()
    else:
        np.testing.assert_allclose(prediction, run.predict(data), rtol=1e-6, atol=1e-6)


def mixed_table(name, seed, towns, y=None):
    random = np.random.default_rng(seed)
    size, town, shop = 50 * noise(ROWS, seed), random.choice(towns, ROWS), random.integers(100, 130, ROWS)
    when = np.datetime64("1965-01-01T00:00") + random.integers(0, 10**7, ROWS).astype("m8[m]")
    signal = size / 50 + (town == "Oslo") + 3 * noise(200, 9)[shop] + noise(ROWS, seed + 1) / 3
    return write_table(
        name,
        size=[["", "NA", "-200"][at % 3] if at % 11 == 0 else own for at, own in enumerate(size)],
        town=town,
        shop=[own if at % 17 else "" for at, own in enumerate(shop + seed)],
        when=[str(own) if at % 13 else "" for at, own in enumerate(when)],
        opens=[f"{hour}:30" for hour in random.integers(0, 24, ROWS)],
        prediction=noise(ROWS, seed + 2),
        **{'it\'s "x"': random.choice(["True", "False"], ROWS)},
        y=(y or (lambda own: own))(signal),
    )


@pytest.mark.parametrize(
    ("target", "changes"),
    [
        (lambda s: np.where(s > 1, "Yes", "No"), {"costs": {"Yes": 5}, "folds": 3}),
        (lambda s: np.digitize(s, [-1, 1]) * 10, {"label_smoothing": 0.2, "batch_norm": True, "activation": "tanh"}),
        (lambda s: 1e5 * s, {"ensemble": 2, "activation": "sigmoid", "keep_prob": 0.8}),
        (lambda s: np.maximum(s, 0), {"normalize": "robust", "dtype": "float64"}),
        (lambda s: np.exp(s / 3), {"loss": "poisson", "bins": 0}),
    ],
)
def test_a_table_with_gaps_unseen_levels_dates_and_codes(target, changes):
    towns = ["Oslo", "Åre", "None", ""] * 40 + ["Rare"]
    run, _ = init_and_train(mixed_table("t.csv", 0, towns, target), "--set", "missing=[-200]", epochs=3, **changes)
    assert "shop" in [own.column for own in run._folder.model.preprocessing.table.categories]
    assert_repeated(run, mixed_table("n.csv", 5, ["Oslo", " OSLO", "Åre", "Unseen", "None", "NA", "?", "Rare"], target))


def test_decimal_commas_and_days_first_are_converted_by_the_usage():
    rows = [
        f'"{1000 + 7 * at:,}.5","{at % 28 + 1}/{at % 12 + 1}/2020","{at % 9},25",{at % 24:02}.30.00,{at % 2}'
        for at in range(200)
    ]
    assert_repeated(train_on(path := write("t.csv", "\n".join(["a,day,b,clock,y", *rows]))), path)


@pytest.mark.parametrize("changes", [{}, {"conv": [[4, 3], 5], "batch_norm": True}, {"input_scale": True}])
def test_pictures(changes):
    X = np.random.default_rng(0).integers(0, 256, (90, 11, 14, 3), np.uint8)
    run = regtool.train(
        X=X, y=np.arange(90) % 3, set={"hidden": [7], "epochs": 2, "rivals": False} | changes, html=False
    )
    Image.fromarray(X[0].repeat(9, axis=0).repeat(8, axis=1)).save("new picture.jpg")
    assert_repeated(run, Path("new picture.jpg"))
    _, probabilities = onnxruntime.InferenceSession("model.onnx").run(None, {"images": X})
    np.testing.assert_allclose(probabilities, run.predict_proba(X), atol=1e-5)


def test_a_run_of_the_first_release_is_exported_too():
    assert_repeated(regtool.load_run(copied("format-1-dates")), Path("kept/new.csv"))


def test_the_inputs_are_the_columns_by_name():
    run = train_on(write_table("t.csv", a=noise(99), b=["u", "v", "w"] * 33, y=noise(99) > 0))
    session = onnxruntime.InferenceSession(cli_json("export", run.path)["output"])
    inputs = [(own.name, own.type, own.shape) for own in session.get_inputs()]
    assert inputs == [("a", "tensor(double)", ["rows", 1]), ("b", "tensor(string)", ["rows", 1])]
    assert [own.name for own in session.get_outputs()] == ["prediction", "probabilities"]


def test_nothing_is_replaced_unasked_and_data_never():
    run = train_on(write_table("t.csv", a=noise(99), y=noise(99) > 0))
    assert [regtool.export(run).output for _ in range(2)] == ["model.onnx", "model-2.onnx"]
    for kept in ("t.csv", run.path / "model.npz"):
        assert "would replace" in cli("export", run.path, "-o", kept, code=2).stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(exporting, "find_spec", lambda name: None)
    assert "[onnx]" in refusal(regtool.export, train())
