"""Grids, the files that every search writes, and `compare --out`."""

import re
from pathlib import Path

import pytest

import regtool
from tests.helpers import MOONS, assert_same_run, cli, cli_json, read_csv, refusal, train, write_config


def test_a_grid_trains_every_pair_and_draws_a_heat_map():
    found = cli_json(
        "sweep", "lambda,keep_prob", write_config(), "--values", "0,1,300", "--values", "1,0.5", "--jobs", 1
    )
    assert [trial["value"] for trial in found["trials"]] == [[0, 1], [0, 0.5], [1, 1], [1, 0.5], [300, 1], [300, 0.5]]
    assert found["best"]["value"] == min(found["trials"], key=lambda trial: trial["dev"])["value"]
    assert_same_run(found["trials"][3]["run"], train(keep_prob=0.5, **{"lambda": 1}))
    cells = re.findall(r">(\d+\.\d)</text>", Path(found["dir"], "figures/heat-map.svg").read_text(encoding="utf-8"))
    assert cells[-6:] == [f"{100 * trial['dev']:.1f}" for trial in found["trials"]]
    rows = read_csv(Path(found["dir"], "trials.csv"))
    assert [[float(row["lambda"]), float(row["keep_prob"])] for row in rows] == [t["value"] for t in found["trials"]]
    assert [float(row["dev"]) for row in rows] == pytest.approx([trial["dev"] for trial in found["trials"]])


def test_a_grid_has_usual_values_and_names_what_does_not_fit():
    assert 16 <= len(regtool.sweep("lambda,keep_prob", MOONS, jobs=1, html=False)["trials"]) <= 36
    assert "--values twice" in cli("sweep", "lambda,keep_prob", write_config(), "--values", "0,1", code=2).stderr
    assert "one list" in cli("sweep", "lambda", "--values", "0", "--values", "1", code=2).stderr
    assert "each of its two" in refusal(regtool.sweep, "lambda,l1", MOONS, values=[0, 1])
    assert all("two different" in refusal(regtool.sweep, own, MOONS) for own in ("l1,l1", "l1,lambda,noise"))


@pytest.mark.parametrize("words", [["ablate"], ["tune", "--budget", 3], ["diagnose", "--probe"]])
def test_every_search_writes_its_trials_and_a_figure(words):
    cli(words[0], train(l1=1, keep_prob=0.8).path, *words[1:], "--jobs", 1)
    (table,) = Path("runs").glob("*/trials.csv")
    assert {Path(row["run"]) for row in read_csv(table)} == {own.parent for own in table.parent.glob("*/outcome.json")}
    assert (table.parent / "figures/trials.svg").exists()


def test_a_sweep_on_two_inputs_shows_too_little_just_right_and_too_much():
    settings = {"generate.noise": 0.35, "rows": 3000, "split": [2, 98], "hidden": [64, 64], "epochs": 300}
    found = regtool.sweep("lambda", MOONS, values=[0, 0.1, 30], set=settings, jobs=1)
    assert [(own.title, own.caption.partition(":")[0]) for own in found.boundaries] == [
        ("lambda=0", "Too little"),
        ("lambda=0.1", "Just right"),
        ("lambda=30", "Too much"),
    ]
    assert "QuadContourSet" in Path(found["dir"], "figures/boundary-1.svg").read_text(encoding="utf-8")


def test_a_classs_runs_are_told_apart_judged_alike_and_other_splits_marked():
    students = {"=ann": {"hidden": []}, "<b>": {"epochs": 30}, "cy": {"split_seed": 1, "human_error": 0.3}}
    runs = [regtool.train(MOONS, set=own | {"rows": 3000}, out=name, html=False) for name, own in students.items()]
    found = cli_json("compare", *students, "--human-error", "2%", "--out", "graded")
    assert [run["other_split"] for run in found["runs"]] == [False, False, True]
    assert [own["verdict"] for own in found["runs"]] == [regtool.diagnose(run, human_error=0.02).label for run in runs]
    assert [row["run"] for row in read_csv(found["csv"])] == ["'=ann/moons-001", "<b>/moons-001", "cy/moons-001"]
    page = Path(found["page"]).read_text(encoding="utf-8")
    assert page.count("<img") == 4 and "&lt;b&gt;/moons-001" in page and "<b>/" not in page and "other split" in page
