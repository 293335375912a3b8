import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regtool.data.prepare.dataset import prepare
from regtool.data.read.loading import load
from regtool.data.targets import choose_task
from tests.helpers import dataset_of, matrix_of, noise, refusal, settings_for, write_table


def table(rows=100, name="t.csv", **columns):
    return write_table(name, **{"a": noise(rows), "y": np.arange(rows) % 2, **columns})


def sizes(dataset):
    return {name: len(part.truth) for name, part in dataset.splits.items()}


def rows_of(dataset):
    return {name: set(part.inputs.rows.tolist()) for name, part in dataset.splits.items()}


def test_sorted_classes_are_split_in_proportion():
    dataset = dataset_of(table(150, y=np.repeat(list("abc"), 50)))
    assert {name: np.bincount(part.truth).tolist() for name, part in dataset.splits.items()} == {
        "train": [30] * 3,
        "dev": [10] * 3,
        "test": [10] * 3,
    }


def test_dev_and_test_stop_growing_at_ten_thousand_rows():
    np.savez("d.npz", X=noise(100_000), y=np.arange(100_000) % 2)
    assert sizes(dataset_of("d.npz")) == {"train": 80_000, "dev": 10_000, "test": 10_000}


def test_a_class_of_one_row_goes_to_train_with_a_notice():
    for seed in range(10):
        dataset = dataset_of(table(21, y=["a", "b"] * 10 + ["lone"]), split_seed=seed)
        assert dataset.class_counts[2] == 1
        assert any("lone" in notice.text for notice in dataset.notices())


@given(
    st.integers(60, 200),
    st.integers(0, 9),
    st.sampled_from(["auto", [70, 30], [50, 25, 25]]),
    st.sampled_from([0, 0.2]),
    st.sampled_from([{}, {"group_by": "g"}, {"order_by": "a"}, {"group_by": "g", "order_by": "a"}]),
)
def test_splits_are_disjoint_and_complete(rows, seed, split, train_dev, by):
    groups = np.arange(rows) % 23
    path = table(rows, g=groups, y=np.arange(rows) % 3)
    parts = rows_of(dataset_of(path, split_seed=seed, split=split, train_dev=train_dev, **by))
    assert sorted(row for part in parts.values() for row in part) == list(range(rows))
    if "group_by" in by:
        assert sum(len(set(groups[list(part)])) for part in parts.values()) == 23


@pytest.mark.parametrize("by", [{}, {"group_by": "g"}])
def test_folds_cover_train_and_dev_once_and_never_test(by):
    settings = settings_for(table(200, g=np.arange(200) % 31), folds=5, **by)
    dataset = prepare(load(settings), settings)
    pooled = set(range(200)) - rows_of(dataset)["test"]
    folds = [{name: set(split.inputs.rows.tolist()) for name, split in own._asdict().items()} for own in dataset.folds]
    assert sorted(row for fold in folds for row in fold["dev"]) == sorted(pooled)
    assert all(fold["train"] == pooled - fold["dev"] for fold in folds)
    assert not by or all(not {r % 31 for r in f["train"]} & {r % 31 for r in f["dev"]} for f in folds)


def test_the_latest_rows_become_dev_and_test_and_train_dev_is_held_out():
    times = np.random.default_rng(0).permutation(2000) + 5
    parts = rows_of(dataset_of(table(2000, t=times), order_by="t"))
    spans = {name: (times[list(rows)].min() - 5, times[list(rows)].max() - 5) for name, rows in parts.items()}
    assert (spans["dev"], spans["test"], len(parts["train_dev"])) == ((1200, 1599), (1600, 1999), 120)
    assert spans["train_dev"][0] < 100


def test_fewer_training_rows_are_nested_and_leave_dev_alone():
    few, more = (rows_of(dataset_of(table(), train_rows=rows)) for rows in (10, 40))
    assert (len(few["train"]), few["dev"]) == (10, more["dev"])
    assert few["train"] < more["train"]
    assert "leaves 60" in refusal(dataset_of, table(), train_rows=61)


def test_own_dev_and_test_files():
    main, other = table(1000), table(50, "other.csv")
    assert sizes(dataset_of(main, dev_path=other)) == {"train": 900, "train_dev": 100, "dev": 50}
    assert sizes(dataset_of(main, test_path=other)) == {"train": 800, "dev": 200, "test": 50}
    assert sizes(dataset_of(main, dev_path=other, split=[60, 20, 20], train_dev=0)) == {
        "train": 1000,
        "dev": 25,
        "test": 25,
    }
    assert "no values of the target" in refusal(dataset_of, main, test_path=write_table("n.csv", a=[1.5], b=[2]))


def test_labels_that_differ_by_a_dot_are_shown_side_by_side():
    main, test = table(y=["<=50K", ">50K"] * 50), table(20, "test.csv", y=["<=50K.", ">50K."] * 10)
    message = refusal(dataset_of, main, test_path=test)
    assert all(part in message for part in ("'>50K.' beside '>50K'", "data.labels"))
    assert dataset_of(main, test_path=test, labels={"<=50K.": "<=50K", ">50K.": ">50K"}).classes == ("<=50K", ">50K")
    assert "none of the" in refusal(dataset_of, main, test_path=table(20, "test.csv"))


def test_one_and_one_point_zero_are_one_class():
    assert dataset_of(table(), dev_path=table(20, "d.csv", y=["0.0", "1.0"] * 10)).classes == ("0", "1")


@pytest.mark.parametrize("normalize", ["standard", "robust"])
def test_nothing_is_fitted_on_dev_rows(normalize):
    a, c = noise(100).astype(object), np.array(["u", "v"] * 50, object)
    a[::9] = ""
    before = dataset_of(table(a=a, c=c), normalize=normalize, bins=4)
    for row in before.splits["dev"].inputs.rows:
        a[row], c[row] = a[row] * 1000, "new"
    assert dataset_of(table(a=a, c=c), normalize=normalize, bins=4).preprocessing == before.preprocessing


def test_constant_tiny_and_huge_columns():
    path = table(1000, a=[14.62] * 1000, tiny=noise(1000) * 1e-12, unix=1_700_000_000 + np.arange(1000))
    dataset = dataset_of(path)
    X = matrix_of(dataset.splits["train"])
    assert dataset.preprocessing.table.left_out == {"a": "constant"}
    np.testing.assert_allclose([X.mean(0), X.std(0)], [[0, 0], [1, 1]], atol=1e-5)
    assert len(set(X[:, 1])) == 600


def test_gaps_get_a_fill_value_and_a_flag():
    dataset = dataset_of(table(a=["", "2", "4", "6"] * 25), normalize="none")
    X = matrix_of(dataset.splits["train"])
    gap = dataset.splits["train"].inputs.rows % 4 == 0
    assert np.array_equal(X[:, 1], gap)
    np.testing.assert_allclose(X[gap, 0], X[~gap, 0].mean(), rtol=1e-6)


def test_rare_and_unseen_levels_share_one_input():
    main = table(c=["u"] * 60 + ["v"] * 38 + ["rare", "rarer"])
    dev = write_table("d.csv", a=[0] * 4, c=["v", "u", "rare", "new"], y=[0, 1] * 2)
    assert matrix_of(dataset_of(main, dev_path=dev).splits["dev"])[:, 1:].tolist() == [
        [0, 1, 0],
        [1, 0, 0],
        [0, 0, 1],
        [0, 0, 1],
    ]


def test_ids_and_free_text_are_never_one_hot():
    dataset = dataset_of(
        table(
            code=[f"C{n}" for n in range(100)],
            note=[f"it was said {n} times" for n in range(100)],
            n=np.arange(1, 101),
            userId=np.arange(100) * 7 % 101 + 500,
        )
    )
    assert set(dataset.preprocessing.table.left_out) == {"code", "note", "n", "userId"}
    assert (dataset.preprocessing.features.width, dataset.preprocessing.schema.id_column) == (1, "userId")


def test_dates_become_a_trend_and_cycles():
    days = np.datetime64("2024-01-01") + np.arange(100).astype("m8[D]")
    parts = [feature.part for feature in dataset_of(table(a=days)).preprocessing.table.numbers]
    assert parts == ["value", "year_sin", "year_cos", "week_sin", "week_cos"]


def test_bins_rise_across_their_own_range():
    main = table(101, a=np.arange(101) + 0.5)
    dev = write_table("d.csv", a=[-5, 38, 200], y=[0, 1, 0])
    X = matrix_of(dataset_of(main, dev_path=dev, bins=4).splits["dev"])
    np.testing.assert_allclose(X[:, 1:], [[-1, -1, -1, -1], [1, 0, -1, -1], [1, 1, 1, 1]], atol=1e-5)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0, 1] * 9, "classification"),
        (list(range(10)) * 9, "classification"),
        (list(range(100)) * 9, "classification"),
        ([0.5, 1.5, 2.5] * 9, "regression"),
        (list(range(18, 80)) * 9, "regression"),
        (np.repeat([3, 4, 5, 6, 7, 8], [2, 9, 60, 50, 20, 3]), "regression"),
    ],
)
def test_the_choice_between_classes_and_regression(values, task):
    assert choose_task(np.array(values, float), "auto", "y")[0] == task


def test_a_target_of_ids_is_refused():
    assert "too many for classes" in refusal(dataset_of, table(y=[f"k{n}" for n in range(100)]))


def test_a_column_of_mostly_zeros_gets_bins_for_its_other_values():
    gains = np.where(np.arange(2000) % 20, 0, np.arange(2000) + 0.5)
    features = dataset_of(table(2000, gain=gains), normalize="squashed", bins=16).preprocessing.table.numbers
    assert len(next(own for own in features if own.column == "gain").edges) > 8
