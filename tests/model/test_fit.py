import ast
import dataclasses
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from regtool.config import parse_config
from regtool.data.cache import DatasetCache
from regtool.engine.state import SCORES
from regtool.model.fit import deliver, fit, train_fold
from regtool.runs.run import RunFolder
from tests.helpers import MOONS, ROOT, noise, train, write_table


@pytest.mark.parametrize("changes", [{}, {"folds": 3, "kind": "glyphs", "patience": 2}])
def test_fit_touches_no_disk_or_console_and_gives_what_a_run_holds(changes, capsys):
    config = parse_config(MOONS, changes)
    found = fit(config, DatasetCache().dataset(config))
    assert (list(Path().iterdir()), capsys.readouterr()) == ([], ("", ""))
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.model = None
    run = RunFolder.open(train(**changes).path)
    assert np.array_equal(found.model.theta, run.model.theta) and found.config == run.config
    for split in run.results.keys() - {"train"}:
        saved = run.results[split]
        assert np.array_equal(saved.probabilities, found.results[split].probabilities)
        assert np.array_equal(saved.probabilities.argmax(axis=1), saved.predicted)
        np.testing.assert_allclose(
            -np.log(saved.probabilities[np.arange(len(saved.truth)), saved.truth]), saved.losses, atol=1e-4
        )
    assert "folds" not in changes or np.bincount(run.results["folds"].folds).tolist() == [107, 107, 106]


def test_a_public_class_name_means_one_thing():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / "regtool").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_importing_changes_no_global_setting():
    script = """
import csv, importlib, pkgutil, warnings
import bs4, matplotlib.figure, numpy, PIL.Image, pyarrow.csv, pydantic, python_calamine, sklearn.base, typer, yaml
state = lambda: (csv.field_size_limit(), [*warnings.filters], numpy.geterr(), {**yaml.SafeDumper.yaml_representers})
before = state()
import regtool
for module in pkgutil.walk_packages(regtool.__path__, "regtool."):
    module.name.endswith("__main__") or importlib.import_module(module.name)
print(state() == before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_a_dev_set_that_dwarfs_train_is_sampled_each_epoch_and_scored_whole_at_the_end():
    def dev_errors(rows):
        run = train(rows=rows, split=[50, 50], train_rows=100)
        assert len(run.report.evidence.history["dev_error"]) == 4 and run.report["rows"]["dev"] == rows // 2
        return run.report.evidence.history["dev_error"][-1], run.report.errors["dev"].value

    assert np.subtract(*dev_errors(40_000)) == pytest.approx(0, abs=1e-7)
    watched, final = dev_errors(80_002)
    assert watched * 20_000 == pytest.approx(round(watched * 20_000), abs=1e-3) and 0 < abs(watched - final) < 0.01


def test_luck_that_calibration_undoes_is_not_counted_twice():
    inputs = {f"x{seed}": noise(600, seed) for seed in range(10)}
    path = write_table("t.csv", **inputs, y=inputs["x0"] + 2 * noise(600, 10) > 3.4)
    settings = {"folds": 4, "hidden": [32], "epochs": 30, "patience": 30, "learning_rate": 0.01, "batch_size": 32}
    config = parse_config({"data": {"path": path, "target": "y"}}, settings)
    dataset = DatasetCache().dataset(config)
    folds = [train_fold([config], dataset, fold)[0] for fold in range(4)]
    uncalibrated = np.mean([fold.history[:, SCORES.index("dev_error")].min() for fold in folds])
    luck = np.mean([fold.training.optimism for fold in folds])
    found = deliver(config, dataset, folds)
    dev = found.results["dev"]
    error = np.mean([np.mean(dev.predicted[dev.truth == own] != own) for own in (0, 1)])
    assert error > uncalibrated + 0.005
    assert error + found.training.optimism == pytest.approx(max(error, uncalibrated + luck))
