import json
import os
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import regtool
from regtool.api import files
from tests.helpers import MOONS, REGTOOL, cli, cli_json, process, read_csv, train, write, write_config

RATES = ("diagnose", "--train-error", "1%", "--dev-error", "11%", "--human-error", "0")


def test_help_imports_nothing_heavy():
    script = "import sys, regtool.cli.commands; print(*{'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
    assert cli("--version").stdout == f"regtool {regtool.__version__}\n"
    assert "--install-completion" in cli("--help").stdout


def test_piped_output_is_one_json_object_and_no_progress_bar_in_any_locale():
    config = write_config({**MOONS, "name": "größe"})
    output, errors = process(
        "train", config, "--json", "--no-html", env=os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    ).communicate()
    found = json.loads(output)
    assert found == json.loads(Path(found["run"], "report.json").read_text())
    assert {"format", "status", "task", "metric", "bias", "mismatch", "dev_overfit", "checks", "remedies"} <= set(found)
    assert all(part in errors for part in ("240 train", "2 classes", "2-8-1", "Regularizers: none"))
    assert "\x1b" not in errors and "Epochs" not in errors


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color(variables, coloured):
    plain = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    output = process(*RATES, env=plain | {"FORCE_COLOR": "1", "TERM": "xterm"} | variables).communicate()[0]
    assert ("31m" in output) == coloured


def test_fail_on_trips_only_on_a_firm_verdict():
    cli(*RATES, "--fail-on", "bias,variance", code=3)
    cli(*RATES, "--fail-on", "bias,mismatch")
    cli(*RATES, "--fail-on", "variance", "--train-rows", 20, "--dev-rows", 20)
    assert "Did you mean variance" in cli(*RATES, "--fail-on", "varience", code=2).stderr


def test_divergence_is_exit_1_with_the_epoch_and_the_fix():
    words = ("train", write_config(), "--set", "optimizer=sgd", "--set", "learning_rate=1e9", "--no-html")
    assert all(part in cli(*words, code=1).stdout for part in ("epoch 1", "Lower the learning rate"))
    assert cli_json(*words, code=1)["variance"] is None
    assert "no model" in cli("predict", "runs/moons-001", "config.yaml", code=2).stderr


@pytest.mark.parametrize(
    ("words", "part"),
    [
        (["train", "nothing.yaml"], "does not exist"),
        (["train", "d.csv"], "regtool init"),
        (["train", "c.yaml"], "Did you mean d.csv"),
        (["train", "c.yaml", "--resume", "x"], "Leave out"),
        (["diagnose"], "--train-error"),
        (["diagnose", "c.yaml"], "no run folder"),
        (["init"], "--example"),
        (["init", "d.csv"], "--target"),
        (["compare"], "no run"),
        (["sweep", "lamda", "c.yaml"], "regularization.lambda"),
        (["tune", "c.yaml", "--budget", "0"], "--budget"),
    ],
)
def test_bad_input_is_exit_2_with_a_message_and_no_half_run(words, part):
    write("d.csv", "a,y\n1,2\n"), write("c.yaml", "data: {path: dd.csv}")
    shown = cli(*words, code=2)
    assert (part in shown.stderr, shown.stdout, Path("runs").exists()) == (True, "", False)


def test_fail_on_takes_a_trailing_comma_but_not_nothing():
    cli(*RATES, "--fail-on", "variance,", code=3)
    assert "names nothing" in cli(*RATES, "--fail-on", ",", code=2).stderr


def test_a_dash_is_stdout():
    assert "generate" in cli("init", "--example", "l2", "-o", "-").stdout
    shown = cli("predict", train().path, write("new.csv", "x1,x2\n0,0\n"), "-o", "-")
    assert shown.stdout.startswith("prediction,") and "to stdout" in shown.stderr
    assert not Path("-").exists()


def test_a_split_without_dev_is_refused_as_that():
    assert "no rows for dev" in cli("train", write_config(), "--set", "split=[100,0]", code=2).stderr


def test_predict_commands_at_once_each_write_their_own_file(monkeypatch):
    run, new, both_writing = train().path, write("new.csv", "x1,x2\n0,0\n"), threading.Barrier(2, timeout=30)
    write_predictions = files.write_predictions
    monkeypatch.setattr(files, "write_predictions", lambda *given: (both_writing.wait(), write_predictions(*given))[1])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: files.predict_to_file(run, new, None, {}), range(2)))
    assert [len(read_csv(name)) for name in ("predictions.csv", "predictions-2.csv")] == [1, 1]


def test_jupyters_backend_does_not_stop_the_page():
    for backend in ("module://matplotlib_inline.backend_inline", "inline"):
        running = process("train", write_config(), env=os.environ | {"MPLBACKEND": backend})
        assert (running.communicate()[1].count("Traceback"), running.returncode) == (0, 0)
    assert Path("runs/moons-002/report.html").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
@pytest.mark.parametrize(
    ("end", "part"), [("> /dev/full", "No space left"), (">&-", "stdout is closed"), ("| true", "")]
)
@pytest.mark.parametrize("words", [RATES, ("schema",)])
def test_stdout_full_or_closed(words, end, part):
    errors = subprocess.run(
        f"{shlex.join([*REGTOOL, *words])} {end}", shell=True, stderr=subprocess.PIPE, text=True
    ).stderr
    assert part in errors and "Traceback" not in errors and "Exception" not in errors
