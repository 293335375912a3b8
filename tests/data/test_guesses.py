import numpy as np
import pytest

from regtool.config import load_config
from regtool.data.targets import choose_task
from tests.data.test_tables import column
from tests.helpers import (
    check_of,
    cli,
    codes,
    dataset_of,
    dev_error,
    init_and_train,
    noise,
    refusal,
    train,
    train_on,
    write,
    write_table,
)

N = 1500
A, B = noise(N), noise(N, 1)


def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("mean", [1.2, 3, 6])
def test_counts_are_regression(mean, seed):
    counts = np.random.default_rng(seed).poisson(mean * np.exp(0.3 * A))
    assert choose_task(counts.astype(float), "auto", "y")[0] == "regression"


@pytest.mark.parametrize("counts", [[500, 400, 300, 200, 100], [4900, 330, 28, 88, 115], [900, 5, 20, 300, 100, 2]])
def test_uneven_classes_are_no_counts(counts):
    assert choose_task(np.repeat(np.arange(len(counts)), counts) * 1.0, "auto", "y")[0] == "classification"


def task_of(y, **inputs):
    tasks = [dataset_of(write_table("t.csv", y=y, **inputs)).preprocessing.schema.task]
    if all(own.dtype.kind == "f" for own in inputs.values()):
        np.savez("t.npz", X=np.column_stack(list(inputs.values())), y=y)
        tasks.append(dataset_of("t.npz").preprocessing.schema.task)
    (task,) = set(tasks)
    return task


@pytest.mark.parametrize("values", [range(11), range(1, 8), [6, 8, 9, 11, 12, 14, 16, 18]])
def test_a_scale_with_no_peak_is_regression_where_the_inputs_follow_it(values):
    y = random().choice(values, N)
    assert task_of(y, a=y / y.std() + 2 * A, b=B) == "regression"
    assert task_of(y, a=np.where(y / y.std() + A > y.mean() / y.std(), "town", "village"), b=B) == "regression"
    assert task_of(y, a=A, b=B) == "classification"


@pytest.mark.parametrize("seed", range(5))
def test_numbered_classes_are_no_scale(seed):
    y = random().integers(10, size=N)
    centres = np.random.default_rng(seed).standard_normal((2, 10))
    assert task_of(y, a=centres[0, y] + A, b=centres[1, y] + B) == "classification"


def test_a_name_in_single_quotes_is_found_without_them():
    path = write_table("t.csv", **{"'a'": A, "'b'": B, "'y'": A + B})
    assert list(dataset_of(path, drop=["b"]).preprocessing.schema.columns) == ["'a'"]


def test_a_dropped_column_makes_no_scale():
    y = random().integers(11, size=N)
    np.savez("t.npz", X=np.column_stack([y / y.std() + 2 * A, B]), y=y)
    assert dataset_of("t.npz").preprocessing.schema.task == "regression"
    assert dataset_of("t.npz", drop=["x1"]).preprocessing.schema.task == "classification"


@pytest.mark.parametrize(
    ("name", "numbers", "reason"),
    [
        ("n", np.arange(N), "a row number"),
        ("n", random().permutation(N), "a row number"),
        ("customer_id", random().permutation(N) * 7 + 1000, "an id"),
    ],
)
def test_a_column_that_names_the_rows_is_left_out_despite_gaps(name, numbers, reason):
    path = write_table("t.csv", **{name: np.where(np.arange(N) % 100 == 7, "", numbers.astype(str))}, a=A, y=A + B)
    assert dataset_of(path).preprocessing.table.left_out == {name: reason}


def test_classes_in_a_line_stay_classes_if_they_are_few_or_can_be_told_apart():
    y = random().integers(10, size=N)
    assert task_of(y, a=y + A / 4, b=B) == task_of(y % 5, a=y % 5 + 2 * A, b=B) == "classification"


@pytest.mark.parametrize(
    ("y", "written"),
    [(np.arange(N) % 4, "classification"), (np.round(A + 5), "regression"), (A, "auto"), (A > 0, "auto")],
)
def test_init_writes_down_a_task_that_more_rows_could_change(y, written):
    assert init_and_train(write_table("t.csv", a=A, b=B, y=y), epochs=1)[0].config.data.task == written


def test_init_trains_more_gently_and_longer_only_in_regression_on_few_rows():
    def training(rows, y):
        path = write_table("t.csv", a=A[:rows], b=B[:rows], y=y[:rows])
        config = load_config(write("config.yaml", cli("init", path, "--target", "y", "-o", "-").stdout))
        return config.regularization.weight_decay, config.training.epochs

    assert training(600, A + B) == (1, 2 * training(600, A > B)[1])
    assert training(N, A + B) == training(N, A > B)


def test_numbers_that_share_a_unit():
    assert column(["145312 km", "1,200.5 km", "7km", ""]) == [145312, 1200.5, 7, None]
    assert column(["1 year", "2 years", "10 years"]) == [1, 2, 10]
    assert column(["5 km", "3 mi", "4 km"]) == ["5 km", "3 mi", "4 km"]
    run = train_on(write_table("t.csv", distance=[f"{x:.0f} km" for x in A * 100], y=A))
    assert run.predict({"distance": ["50 km"]}) == run.predict({"distance": [50]})
    assert "numbers in km" in refusal(run.predict, {"distance": ["50 mi"]})


@pytest.mark.parametrize("spelling", ["{:05}", "{}", "Z{}"])
def test_many_codes_that_fix_the_target_are_a_category(spelling):
    zips, labels = random().integers(0, 300, 6000), random().permutation(np.tile(["u", "v"], 150))
    path = write_table("t.csv", zip=[spelling.format(7 * code + 1000) for code in zips], y=labels[zips])
    run, printed = init_and_train(path, epochs=6)
    assert "Categories (data.types): zip" in printed
    assert dev_error(run) < 0.05
    assert (run.predict(path) == labels[zips]).mean() > 0.95


def test_whole_numbers_with_an_order_stay_numbers_even_among_copies():
    age, copies = random().integers(18, 80, N), np.arange(N) % 300
    smooth = write_table("t.csv", age=age, b=B, y=np.sin(age / 8) + A / 5)
    copied = write_table("u.csv", age=age[copies], b=B[copies], y=A[copies])
    assert [dataset_of(path).preprocessing.table.categories for path in (smooth, copied)] == [(), ()]


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tail_in_which_a_rare_class_is_common_stays_a_number(seed):
    draw = np.random.default_rng(seed)
    seconds = draw.lognormal(5.2, 0.9, 5_000).round()
    bought = draw.random(5_000) < np.clip(seconds / 1_500 - 0.1, 0.01, 0.5)
    path = write_table("t.csv", seconds=seconds, y=np.where(bought, "yes", "no"))
    assert dataset_of(path, folds=4).preprocessing.table.categories == ()


def test_levels_that_tell_nothing_are_pooled_with_a_notice_and_a_key():
    path = write_table("t.csv", c=[f"k{n}" for n in random().integers(0, 250, 6000)], y=noise(6000))
    dataset = dataset_of(path)
    assert dataset.preprocessing.features.width == 201
    assert any("data.max_levels" in notice.text and "c (50)" in notice.text for notice in dataset.notices())
    assert dataset_of(path, max_levels=999, min_level_rows=1).preprocessing.features.width == 250


def test_a_common_class_spelled_like_a_gap_is_asked_about():
    path = write_table("t.csv", a=A, y=np.select([A > 0.5, A > -0.5], ["NA", "Europe"], "Asia"))
    assert all(
        part in refusal(dataset_of, path) for part in ("is NA in", "data.labels: {NA: NA}", "data.missing: [NA]")
    )
    assert train_on(path, labels={"NA": "NA"}, epochs=20).predict({"a": [2]}) == ["NA"]
    assert dataset_of(path, missing=["NA"]).classes == ("Asia", "Europe")
    assert dataset_of(write_table("t.csv", a=A, y=np.select([A > 2, A > 0], ["NA", "cat"], "dog"))).classes == (
        "cat",
        "dog",
    )


def test_a_date_as_target_is_refused():
    path = write_table("t.csv", a=A, y=np.datetime64("2024-06-01") + (30 * A).astype(int).astype("m8[D]"))
    assert "holds dates" in refusal(dataset_of, path)


def test_times_from_several_zones_keep_their_local_hour():
    hours, zones = random().integers(0, 24, N), np.resize(["+00:00", "-08:00", "+08:00"], N)
    times = [
        f"2024-03-{n % 28 + 1:02}T{hour:02}:00:00{zone}"
        for n, (hour, zone) in enumerate(zip(hours, zones, strict=True))
    ]
    run, _ = init_and_train(write_table("t.csv", at=times, y=(hours >= 8) & (hours < 20)))
    assert dev_error(run) < 0.05
    assert run.config.data.order_by is None


@pytest.mark.parametrize(("name", "mark"), [("a", 999999), ("a", -9999), ("y", 99999)])
def test_a_few_wild_cells_are_named_and_the_fix_cures_them(name, mark):
    columns = {"a": A, "b": B, "y": 3 * A + B + noise(N, 2) / 3}
    columns[name] = np.where(np.arange(N) % 100 == 0, mark, columns[name])
    run, printed = init_and_train(write_table("t.csv", **columns), "--plain")
    check = check_of(run, "wild_values")
    assert f"{name} is {mark} in" in check.message and f"missing: [{mark}]" in printed
    assert check.undermines and dev_error(train(run, **check.set)) < 0.6


def test_a_long_tail_is_not_wild():
    assert "wild_values" not in codes(train_on(write_table("t.csv", a=np.exp(1.5 * A), y=B)).report)


def test_a_rare_spelling_of_a_common_level_is_that_level():
    cities = ["Oslo", "Köln"] * 50
    clean = dataset_of(write_table("t.csv", city=cities, y=A[:100]))
    cities[:8] = ["oslo", "KÖLN", "Oslo.", "Ｋöln", *cities[4:8]]
    assert dataset_of(write_table("t.csv", city=cities, y=A[:100])).preprocessing == clean.preprocessing
