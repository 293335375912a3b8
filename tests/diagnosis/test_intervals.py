import numpy as np
import pytest

from regtool.diagnosis.intervals import Estimate, bootstrap, optimism, paired_gain, wilson
from regtool.diagnosis.measures import Measure, Results, gain_text


def test_wilson_and_newcombe_give_the_published_limits():
    rate, gap = wilson(0.11, 1000), wilson(56 / 70, 70) - wilson(48 / 80, 80)
    assert (rate.low, rate.high) == pytest.approx((0.09208, 0.13091), abs=1e-5)
    assert (gap.low, gap.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert (wilson(0, 10).low, wilson(1, 10).high) == (0, 1)


@pytest.mark.parametrize("rows", [100, 3000])
def test_the_bootstrap_covers_a_mean_square(rows):
    random = np.random.default_rng(0)
    found = [bootstrap(random.standard_normal(rows) ** 2) for _ in range(400)]
    assert 0.92 <= np.mean([own.low <= 1 <= own.high for own in found]) <= 0.98


def test_the_best_of_fifty_equal_models_is_corrected_back():
    random = np.random.default_rng(0)
    studies = [(random.random((50, 1000)) < 0.15) * 1.0 for _ in range(30)]
    read = np.mean([scores.mean(axis=1).min() for scores in studies])
    assert read < 0.13
    assert read + np.mean([optimism(scores) for scores in studies]) == pytest.approx(0.15, abs=0.004)


def test_a_clear_winner_needs_no_correction():
    scores = np.random.default_rng(0).random((3, 2000)) < [[0.1], [0.3], [0.4]]
    assert optimism(scores * 1.0) == 0


def test_pairing_sees_a_gain_that_separate_intervals_miss():
    before = (np.arange(1000) < 300)[None] * 1.0
    after = before * (np.arange(1000) >= 15)
    gain = paired_gain(before, after)
    assert gain.value == pytest.approx(0.015)
    assert (wilson(0.3, 1000) - wilson(0.285, 1000)).low < 0 < gain.low
    assert paired_gain(before, after, tried=20).low < gain.low
    assert paired_gain(before, before * (np.arange(1000) >= 4)).low < 0  # four rows prove nothing
    assert paired_gain(before, before).high == pytest.approx(1.96 / 1000, rel=0.01)  # the next row could differ


def test_balanced_error_weighs_each_class_alike():
    truth = np.array([0] * 90 + [1] * 10)
    results, measure = Results(truth, np.zeros(100, int), np.arange(100)), Measure("balanced_error")
    assert (measure.estimate(results).value, measure.row_scores(results).mean()) == pytest.approx((0.5, 0.5))


def test_rows_that_err_in_groups_widen_the_interval():
    groups = np.arange(1000) // 50
    fields = np.zeros(1000, int), (groups % 4 == 0) * 1, np.arange(1000)
    alone, grouped = (Measure("error").estimate(Results(*fields, groups=own)) for own in (None, groups))
    assert grouped.high - grouped.low > 5 * (alone.high - alone.low)


def test_small_gains_keep_their_digits():
    assert gain_text(Estimate(0.0016, -0.0003, 0.0035)) == "+0.16 points (-0.03 to +0.35)"
    assert gain_text(Estimate(0.02, -0.0001, 0.04)) == "+2.00 points (-0.01 to +4.00)"


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("spread", [0.005, 0.02, 0.1])
def test_a_gain_over_few_seeds_keeps_its_coverage(seeds, spread):
    random = np.random.default_rng(0)

    def scores():
        return random.normal(0, 0.3, 400) + random.normal(0, spread, (seeds, 1)) + random.normal(0, 0.1, (seeds, 400))

    gains = [paired_gain(scores(), scores()) for _ in range(1000)]
    assert 0.93 <= np.mean([gain.low <= 0 <= gain.high for gain in gains]) < 1


@pytest.mark.parametrize("count", [5, 10])
@pytest.mark.parametrize("unevenness", [0, 1])
def test_a_gain_over_few_groups_keeps_its_coverage(count, unevenness):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        groups = np.repeat(np.arange(count), 2 + (40 * np.exp(unevenness * random.standard_normal(count))).astype(int))
        differences = random.normal(0, 0.2, count)[groups] + random.normal(0, 0.3, len(groups))
        gain = paired_gain(differences[None], np.zeros((1, len(groups))), groups)
        covered.append(gain.low <= 0 <= gain.high)
    assert 0.93 <= np.mean(covered) < 1
