import re
from dataclasses import replace

import numpy as np
import pytest

import regtool
from regtool.diagnosis.diagnose import diagnose
from regtool.diagnosis.intervals import wilson
from tests.helpers import cli, codes, refusal, write_table


def judge(train, dev, human=None, rows=None, **more):
    return regtool.diagnose(train_error=train, dev_error=dev, human_error=human, train_rows=rows, dev_rows=rows, **more)


@pytest.mark.parametrize("rows", [None, 10_000])
@pytest.mark.parametrize(
    ("train", "train_dev", "dev", "human", "label", "headline"),
    [
        ("1%", None, "11%", 0, "variance", "High variance:"),
        ("15%", None, "16%", 0, "bias", "High bias:"),
        ("15%", None, "30%", 0, "bias + variance", "High bias and high variance:"),
        ("0.5%", None, "1%", 0, "neither", "Neither"),
        ("15%", None, "16%", "14%", "neither", "Neither"),
        ("0%", None, "10.5%", "10%", "neither", "Neither"),
        ("10%", "11%", "20%", 0, "bias + mismatch", "High bias and data mismatch:"),
    ],
)
def test_the_courses_cases(train, train_dev, dev, human, label, headline, rows):
    report = judge(train, dev, human, rows, train_dev_error=train_dev)
    assert report.label == label
    assert report.headline.startswith(headline)


def test_fitting_noise_leaves_only_half_a_point_to_win():
    report = judge(0, "10.5%", "10%")
    assert (report.bias.value, report.variance.value) == (0, pytest.approx(0.005))


def test_the_larger_part_is_named_where_neither_is_high():
    report = judge("0.5%", "1.5%", 0)
    assert "The larger part is variance" in report.notes[0]
    assert "L2" in report.remedies[0].title


def test_a_gap_of_exactly_the_tolerance_is_low():
    assert judge("10%", "12%", "10%").variance.level == "low"
    assert judge("10%", "12%", "10%", tolerance="1%").variance.level == "high"


def test_few_rows_leave_the_verdict_open_and_the_rows_asked_for_settle_it():
    report = judge("10%", "14%", "10%", rows=180)
    assert report.headline == "Cannot tell yet; it leans to high variance."
    assert not report.firmly_high("variance")
    assert judge("10%", "14%", "10%", rows=report.variance.rows_to_settle).firmly_high("variance")


def test_without_a_human_error_bias_is_never_assumed():
    report = judge("15%", "16%", rows=10_000)
    assert (report.bias.level, report.bias.value, report.variance.level) == ("unknown", None, "low")
    assert all(part in report.notes[0] for part in ("below 13.0%, it is high", "it is low", "--human-error"))
    assert judge("1%", "9%").bias.level == "low"


@pytest.mark.parametrize(
    ("rival", "dev", "level"), [(0.08, "16%", "high"), (0.145, "16%", "unknown"), (0.08, "8%", "unknown")]
)
def test_only_a_model_that_firmly_does_better_shows_bias(rival, dev, level):
    evidence = judge("15%", dev, rows=2000).evidence
    beaten = replace(evidence, data=replace(evidence.data, baselines={"linear": wilson(rival, 2000)}))
    assert diagnose(beaten).bias.level == level


def test_a_human_error_that_dev_contradicts_is_called_out_and_hides_no_variance():
    report = judge("1%", "10%", "16%", rows=5000)
    assert codes(report) == {"human_error_contradicted"}
    assert report.firmly_high("variance")
    assert not codes(judge("1%", "15.9%", "16%", rows=5000))


def test_an_overfitted_dev_set():
    report = judge("4%", "5%", "4%", rows=5000, test_error="12%")
    assert report.firmly_high("dev_overfit")
    assert any("overfitted the dev set" in note for note in report.notes)


@pytest.mark.parametrize(("rows", "verdict"), [(100, "within noise"), (600, "high?"), (5000, "high")])
def test_a_step_to_test_that_chance_explains_is_no_alarm(rows, verdict):
    rates = "--train-error 9% --dev-error 10% --test-error 14%"
    printed = cli("diagnose", *rates.split(), "--train-rows", rows, "--dev-rows", rows).stdout
    assert re.search(r"dev overfit +4.0 points ([a-z ?]+)", printed)[1].strip() == verdict


def test_verdicts_use_the_corrected_dev_error():
    evidence = replace(judge("10%", "11%", "10%").evidence, search_optimism=0.03)
    found = diagnose(evidence, "10%").to_json()
    assert (found["errors"]["dev"]["value"], found["dev_corrected"]) == pytest.approx((0.11, 0.14))
    assert found["variance"]["level"] == "high"


def test_bad_rates():
    assert "ambiguous" in refusal(judge, "1", "11%")
    assert "--dev-error" in refusal(regtool.diagnose, train_error="1%")
    assert "both sizes" in refusal(regtool.diagnose, train_error="1%", dev_error="2%", dev_rows=5)


SPLITS = ["train"] * 1000 + ["Validation"] * 1000


def test_a_file_of_predictions_gives_the_verdict_of_its_rates():
    wrong = np.isin(np.arange(2000), [*range(10), *range(1000, 1110)])
    truth = np.arange(2000) % 2
    path = write_table(
        "p.csv", Split=SPLITS, target=np.array(["a", "b"])[truth], prediction=np.array(["a", "b"])[truth ^ wrong]
    )
    report, bare = regtool.diagnose(path, human_error=0, out="out"), judge("1%", "11%", 0, rows=1000)
    assert (report.verdicts, report.errors) == (bare.verdicts, bare.errors)
    assert {own.name for own in (path.parent / "out/p-001").iterdir()} == {"report.md", "report.html", "report.json"}
    chances = write_table("q.csv", split=SPLITS, target=truth, prediction=0.1 + 0.8 * (truth ^ wrong))
    assert regtool.diagnose(chances, human_error=0).verdicts == bare.verdicts


def test_regression_is_judged_in_shares_of_the_variance():
    truth, signs = np.tile([-10.5, -9.5, 9.5, 10.5], 500), np.tile([1, -1], 1000)
    path = write_table("p.csv", split=SPLITS, target=truth, prediction=truth + signs * np.repeat([2, 4], 1000))
    found = regtool.diagnose(path, human_error=1, set={"task": "regression"}).to_json()
    assert (found["errors"]["train"]["value"], found["errors"]["dev"]["value"]) == pytest.approx((2, 4))
    assert (found["bias"]["value"], found["variance"]["value"]) == pytest.approx((3 / 100.25, 12 / 100.25))


def test_bad_files_of_predictions():
    assert "split, target, prediction" in refusal(regtool.diagnose, write_table("p.csv", split=["train"], target=[1]))
    path = write_table("p.csv", split=["train", "test"], target=[1, 0], prediction=[1, 0])
    assert "needs train and dev" in refusal(regtool.diagnose, path)
    path = write_table("p.csv", split=["train", "dev", "dev"], target=["cat", "dog", "owl"], prediction=[1, 0, 2])
    assert "none of the" in refusal(regtool.diagnose, path)
