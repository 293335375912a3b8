import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regtool
from regtool.config import dump_config, load_config
from regtool.config.keys import all_keys
from tests.data.test_arrays_and_images import save_images
from tests.helpers import (
    MOONS,
    QUICK,
    assert_same_run,
    cli,
    cli_json,
    noise,
    read_csv,
    refusal,
    train,
    train_on,
    write,
    write_table,
)

A, B = noise(200), noise(200, 1)
HIGH = (A + B > 0) * 1


def predicted(run, path):
    cli("predict", run.path, path, "-o", "out.csv")
    return read_csv("out.csv")


def test_training_the_saved_config_repeats_the_run():
    run = train(keep_prob=0.8, patience=2, noise=0.1, folds=3)
    assert run.config.training.threads == 1
    assert_same_run(run, train(run.path / "config.yaml"))
    assert list(read_csv(run.path / "history.csv")[0])[:7] == [
        *("epoch", "train_loss", "train_error", "dev_loss", "dev_error", "penalty", "weight_norm_1")
    ]


def test_train_and_dev_on_the_same_rows_have_the_same_error_under_dropout():
    path = write_table("t.csv", a=A, b=B, y=HIGH)
    errors = train_on(path, dev_path=path, keep_prob=0.5, train_dev=0).report.errors
    assert errors["train"] == errors["dev"]


def test_final_figures_use_every_row_and_early_stopping_delivers_the_best_epoch():
    run = train(rows=5000, patience=3, epochs=12, learning_rate=0.3)
    assert run.report["errors"]["dev"]["value"] == run.history["dev_error"].min()
    assert run.report["rows"] == {"train": 3000, "train_dev": 0, "dev": 1000, "test": 1000}


def test_folds_judge_on_the_pooled_rows():
    folded = train(folds=4).report
    assert folded["rows"] == {"train": 240, "train_dev": 0, "dev": 320, "test": 80, "folds": 320}
    assert folded["dev_corrected"] < folded.errors["folds"].value == folded.errors["dev"].value


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"rotate": 10}, "only images"),
        ({"hidden": [30_000, 30_000]}, "network.hidden"),
        ({"hidden": [10**7], "batch_size": "full", "rows": 100_000}, "training.batch_size"),
        ({"human_error": 2}, "ambiguous"),
        ({"kind": "curve", "label_smoothing": 0.1}, "does not apply to regression"),
        ({"rows": 12, "folds": 20}, "fewer folds"),
    ],
)
def test_a_config_that_cannot_run_leaves_no_folder(changes, part):
    assert part in refusal(train, **changes)
    assert not Path("runs").exists()


VALUES = [None, True, 0, 1, 2, 3, -1, 0.5, 1e-30, 1e20, "auto", "full", "x1", "2%", "", [], [1], [2, 2], [50, 50], {}]


@given(st.lists(st.tuples(st.sampled_from(list(all_keys())), st.sampled_from(VALUES)), min_size=1, max_size=2))
def test_any_config_runs_or_is_refused_and_reloads_equal(changes):
    try:
        run = train(**dict(changes))
    except regtool.InputError as fault:
        assert len(str(fault)) > 20
    else:
        assert load_config(write("again.yaml", dump_config(run.config))) == run.config


@pytest.mark.parametrize("labels", [("bot", "human"), ("-1", "1"), ("1", "2"), ("007", "7"), ("None", "Mild")])
def test_labels_are_spelled_as_in_the_file(labels):
    path = write_table("t.csv", a=A, b=B, y=np.array(labels)[HIGH])
    rows = predicted(train_on(path, epochs=30), path)
    assert np.mean([row["prediction"] == labels[high] for row, high in zip(rows, HIGH, strict=True)]) > 0.9
    assert set(rows[0]) == {"prediction", *(f"p_{label}" for label in labels)}
    assert all(float(row[f"p_{row['prediction']}"]) >= 0.5 for row in rows)


def test_columns_are_taken_by_name_with_their_saved_types():
    codes = np.array(["01", "x", "2"])[np.arange(200) % 3]
    run = train_on(write_table("t.csv", a=A, b=B, c=codes, y=HIGH))
    expected = predicted(run, "t.csv")
    assert predicted(run, write_table("new.csv", c=codes, B=B, extra=["?"] * 200, a=A)) == expected
    (alone,) = predicted(run, write("one.csv", f"c;a;b\n01;{A[0]};{B[0]}\n".replace(".", ",")))
    assert float(alone["p_1"]) == pytest.approx(float(expected[0]["p_1"]), abs=1e-6)
    assert (
        "lacks columns that the model needs: b"
        in cli("predict", run.path, write_table("n.csv", a=A, c=codes), code=2).stderr
    )
    assert (
        "line 3" in cli("predict", run.path, write("n.csv", "a,b,c\n1,2,x\n1,oops,x"), "-o", "out.csv", code=2).stderr
    )
    assert read_csv("out.csv") == [alone]


def test_a_file_without_a_header_with_or_without_its_target():
    rows = [f"{a} {b} {y}" for a, b, y in zip(A, B, HIGH, strict=True)]
    run = train_on(write("t.data", "\n".join(rows)), target=3)
    assert predicted(run, write("new.data", "\n".join(row[:-2] for row in rows))) == predicted(run, "t.data")


@given(st.sampled_from([2, 3, 0]), st.sampled_from([0, 4]), st.sampled_from([1, 2]), st.integers(0, 5))
def test_predict_repeats_the_reported_errors(classes, bins, ensemble, seed):
    y = (HIGH + (A > 1)) % classes if classes else A * 50 + 1000
    gappy = np.where(np.arange(200) % 7, B.astype(str), "")
    paths = [
        write_table(name, a=A[at], b=gappy[at], y=y[at])
        for name, at in (("t.csv", slice(120)), ("d.csv", slice(120, None)))
    ]
    run = train_on(paths[0], dev_path=paths[1], bins=bins, ensemble=ensemble, seed=seed, keep_prob=0.7, patience=1)
    for split, path in zip(("train", "dev"), paths, strict=True):
        assert cli_json("predict", run.path, path, "-o", "out.csv")["error"] == pytest.approx(
            run.report["errors"][split]
        )


def test_order_and_ids_are_kept_across_chunks(monkeypatch):
    ids = [f"{n:05}" for n in range(2000)]
    run = train_on(write_table("t.csv", ID=ids[:200], a=A, y=HIGH))
    lines = write_table("new.csv", a=np.tile(A, 10), ID=ids).read_text().splitlines()
    whole = predicted(run, "new.csv")
    monkeypatch.setattr("regtool.data.read.tables.delimited._BLOCK_CHARACTERS", 1000)
    lines[1500] += ","  # sends the reader to its slower way, in the middle of the file
    chunked = predicted(run, write("new.csv", "\n".join(lines)))
    assert [row["ID"] for row in chunked] == ids
    assert [row["prediction"] for row in chunked] == [row["prediction"] for row in whole]


def test_text_never_acts_as_a_formula():
    ids = [f"{start}{n}x" for n, start in enumerate(["=", "+", "-", "@", "a;=", " ="] * 40)][:200]
    path = write_table("t.csv", **{"=id": ids}, a=A, y=np.array(["=cmd()", "-1"])[HIGH])
    predicted(train_on(path, epochs=20), path)
    cells = {
        part.strip()
        for row in csv.reader(Path("out.csv").read_text().splitlines())
        for cell in row
        for part in cell.split(";")
    }
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1"}


def test_predict_replaces_nothing_that_it_was_not_told_to():
    run = train_on(path := write_table("t.csv", a=A, y=HIGH))
    assert [cli_json("predict", run.path, path)["output"] for _ in range(2)] == ["predictions.csv", "predictions-2.csv"]
    for precious in (path, run.path / "history.csv"):
        assert "would replace" in cli("predict", run.path, path, "-o", precious, code=2).stderr


def test_images_are_predicted_by_file_name():
    save_images("p", "ab", 10)
    run = train_on("p", target=None, epochs=30)
    assert cli_json("predict", run.path, "p")["error"]["value"] == 0
    assert [(row["file"], row["prediction"]) for row in predicted(run, "p/b")][:2] == [("0.png", "b"), ("1.png", "b")]
    assert run.predict("p/a/3.png").tolist() == ["a"]


def test_the_python_api_on_arrays_and_columns():
    X = np.column_stack([A, B])
    run = regtool.train(QUICK, X=X, y=HIGH, set={"epochs": 30}, html=False)
    assert (regtool.load_run(run.path).predict(X) == HIGH).mean() > 0.9
    np.testing.assert_allclose(run.predict_proba(X).sum(axis=1), 1)
    assert "2 inputs" in refusal(run.predict, X[:, :1])
    columns = {"a": A, "y": np.where(B > 0, "up", "down")}
    curve = regtool.train(QUICK, X=columns, y=3 * A + 7, set={"epochs": 60}, html=False)
    assert np.abs(curve.predict(columns) - 3 * A - 7).mean() < 0.3
    found = regtool.sweep("lambda", run, values=np.array([0, 1.0]), html=False)
    assert [trial["value"] for trial in found["trials"]] == [0, 1]
    assert all(shown._repr_html_().startswith("<iframe sandbox") for shown in (run, regtool.diagnose(run), found))


def test_init_writes_a_config_that_trains_and_never_overwrites():
    names = [f"#{n}: it's" for n in range(200)]
    write_table("data/my table.csv", **{"no": names, "a": A, "b": B, "Y: n": (A > 1.5) * 1})
    cli("init", "data/my table.csv", "--target", "y: N", "-o", "other/c.yaml")
    config, text = load_config(Path("other/c.yaml")), Path("other/c.yaml").read_text(encoding="utf-8")
    assert (config.data.target, config.data.drop, config.data.folds) == ("Y: n", ("no",), 4)
    assert (config.training.class_weights, config.training.optimizer, config.network.input_scale) == (
        None,
        "muon",
        True,
    )
    assert "so this is classification" in text and "../data/my table.csv" in text
    assert cli_json("train", "other/c.yaml", "--no-html", "--set", "epochs=2")["metric"] == "balanced_error"
    assert "already exists" in cli("init", "--example", "l2", "-o", "other/c.yaml", code=2).stderr
    assert Path("other/c.yaml").read_text(encoding="utf-8") == text


def test_init_plain_examples_and_settled_ambiguities():
    path = write_table("t.csv", a=A, day=["01/02/2024", "03/04/2024"] * 100, y=B)
    assert "--set" in cli("init", path, "--target", "y", code=2).stderr
    cli("init", path, "--target", "y", "--plain", "--set", "date_order=dmy")
    config = load_config(Path("config.yaml"))
    assert (config.data.date_order, config.regularization) == ("dmy", train(MOONS).config.regularization)
    cli("init", "--example", "dropout", "-o", "example.yaml")
    assert load_config(Path("example.yaml")).keep_probs != (1, 1)
    assert "Did you mean dropout" in cli("init", "--example", "dropot", "-o", "x.yaml", code=2).stderr


def test_init_points_out_a_likely_mark_for_gaps():
    assert "missing: [-200]" in " ".join(
        cli("init", write_table("t.csv", a=np.where(A > 1, -200, A), y=B), "--target", "y").stderr.split()
    )
    assert "Beware" not in cli("init", write_table("u.csv", a=A * 50, y=B), "--target", "y", "-o", "u.yaml").stderr


def test_check_passes_a_sound_config_and_names_a_bad_rate():
    sound = regtool.check(MOONS, set={"keep_prob": 0.5, "lambda": 1})
    assert sound["ok"] and sound["gradient_difference"] < 1e-7
    assert (len(sound["activation_sizes"]), len(sound["gradient_norms"])) == (1, 2)
    wild = regtool.check(MOONS, set={"optimizer": "sgd", "learning_rate": 1e5})
    assert [check["code"] for check in wild["checks"]] == ["cost_not_falling"]
