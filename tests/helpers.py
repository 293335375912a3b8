import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import regtool
from regtool import feedback
from regtool.cli.commands import app
from regtool.config import parse_config
from regtool.data.columns import TextColumn
from regtool.data.prepare.dataset import prepare
from regtool.data.prepare.encoding import dense
from regtool.data.read.loading import load

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "configs"
REGTOOL = [sys.executable, "-m", "regtool"]

QUICK = {"network": {"hidden": [8]}, "training": {"epochs": 4, "learning_rate": 0.02}, "diagnosis": {"rivals": False}}
MOONS = {"name": "moons", "data": {"generate": {"kind": "moons", "rows": 400}}, **QUICK}


def train(config=MOONS, **changes):
    return regtool.train(config, set=changes, html=False)


def train_on(path, target="y", **changes):
    return train({"data": {"path": path, "target": target}, **QUICK}, **changes)


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return Path(name)


def write_config(config=MOONS, name="config.yaml"):
    return write(name, json.dumps(config))


def write_table(name, **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([columns, *zip(*columns.values(), strict=True)])
    return Path(name)


def read_csv(name):
    with Path(name).open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def noise(rows, seed=0):
    return np.random.default_rng(seed).standard_normal(rows).round(4)


def settings_for(path, **data):
    return parse_config({"data": {"path": path, "target": "y", **data}}).data


def columns_of(path, **data):
    """The table as read, with the target under y, as plain lists; a gap is None."""
    source = load(settings_for(path, **data)).main
    return {
        name: [cell or None for cell in column.spelled()]
        if isinstance(column, TextColumn)
        else [None if np.isnan(value) else value for value in column.tolist()]
        for name, column in {**source.inputs, "y": source.target}.items()
    }


def dataset_of(path, **data):
    settings = settings_for(path, **data)
    return prepare(load(settings), settings)


def matrix_of(part):
    return dense(part.inputs, np.arange(len(part.truth)))


def refusal(action, *arguments, **keywords):
    with pytest.raises(regtool.InputError) as caught:
        action(*arguments, **keywords)
    return str(caught.value)


def cli(*words, code=0):
    """In this process, for speed."""
    with feedback.shown():
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def cli_json(*words, code=0):
    return json.loads(cli(*words, "--json", code=code).stdout, parse_constant=pytest.fail)


def process(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*REGTOOL, *map(str, words)], encoding="utf-8", **pipes, **options)


def codes(report):
    return {check.code for check in report.checks}


def assert_same_run(first, second):
    first, second = Path(first), Path(second)
    assert (first / "history.csv").read_text() == (second / "history.csv").read_text()
    with np.load(first / "model.npz") as one, np.load(second / "model.npz") as other:
        assert all(np.array_equal(one[key], other[key]) for key in one)


def init_and_train(path, *options, target="y", **changes):
    """`init`'s config, on a net small enough for a test. Returns the run and what `init` printed."""
    Path("config.yaml").unlink(missing_ok=True)
    printed = cli("init", path, *(["--target", target] if target else []), *options).stderr
    small = {"hidden": [32], "ensemble": 1, "folds": None, "rivals": False, **changes}
    return regtool.train("config.yaml", set=small, html=False), " ".join(printed.split())


def dev_error(run):
    return run.report.errors["dev"].value


def check_of(run, code):
    (check,) = (check for check in run.report.checks if check.code == code)
    return check


def notices_of(action, *arguments, **keywords):
    with pytest.warns(regtool.InputWarning) as caught:
        action(*arguments, **keywords)
    return [str(warning.message) for warning in caught]
