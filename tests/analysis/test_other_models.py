import numpy as np
import pandas as pd
import pytest

import regtool
from tests.helpers import cli, write_table

TRUTH, SPLIT = np.arange(1200) % 2, np.repeat(["train", "val"], 600)
SAID = TRUTH ^ (np.arange(1200) >= 1100)  # right on train, wrong on a sixth of dev
CHANCE = 0.1 + 0.8 * SAID
WAYS = {
    "logits of the class 1": (TRUTH, 5.5 * SAID - 3),
    "probabilities of the class 2": (TRUTH + 1, CHANCE),
    "probabilities of the class 1": (TRUTH + 1, 1 - CHANCE),
    "probabilities of the class True": (TRUTH > 0, SAID),
    "probabilities of the class Yes": (np.where(TRUTH, "Yes", "No"), CHANCE),
    "probabilities of the class churn": (np.where(TRUTH, "churn", "stay"), CHANCE),
    "percentages for the class 1": (TRUTH, 100 * CHANCE + 0.5),
    "scores for the class 1": (TRUTH, 1.2 * SAID + np.resize([-0.1, -0.1, 0.1], 1200)),
    "classification": (TRUTH, SAID > 0),
}


@pytest.mark.parametrize("reading", WAYS)
def test_a_target_of_two_values_is_classification_and_the_reading_is_said(reading):
    target, prediction = WAYS[reading]
    path = write_table("p.csv", split=SPLIT, target=target, prediction=prediction)
    report = regtool.diagnose(path)
    assert (report.errors["train"].value, report.errors["dev"].value) == (0, pytest.approx(1 / 6))
    assert report.firmly_high("variance") and reading in report.notes[0]
    assert reading in " ".join(cli("diagnose", path).stdout.split())


def test_a_dataframe_of_predictions_is_judged():
    frame = pd.DataFrame({"split": SPLIT, "target": TRUTH > 0, "prediction": CHANCE})
    assert regtool.diagnose(frame, out="out").errors["dev"].value == pytest.approx(1 / 6)
