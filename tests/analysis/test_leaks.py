import numpy as np
import pytest

from regtool import InputError
from tests.helpers import check_of, codes, dataset_of, dev_error, init_and_train, noise, train, train_on, write_table

N = 1500
A, B, C = noise(N), noise(N, 1), noise(N, 2)
DAYS = np.datetime64("2018-01-01") + np.arange(N).astype("m8[D]")
LEAKS = {"leakage", "group_leak", "target_leak", "time_leak"}


def random():
    return np.random.default_rng(3)


def leaks_in(**columns):
    return codes(train_on(write_table("t.csv", **columns), epochs=1).report) & LEAKS


@pytest.mark.parametrize(("name", "step"), [("", 1), ("", 3), ("Unnamed: 0", 3), ("n", 1)])
def test_a_shuffled_index_is_left_out(name, step):
    order = random().permutation(N)
    path = write_table("t.csv", **{name: order * step}, a=A, y=np.repeat(list("pqr"), N // 3)[order])
    assert dataset_of(path).preprocessing.table.columns == ["a"]


TIMES = {
    "day": {"day": DAYS},
    "stamp": {"timestamp": DAYS.astype("datetime64[s]").astype(int)},
    "calendar": {name: [getattr(day, name) for day in DAYS.tolist()] for name in ("year", "month", "day")},
    "month names": {
        "Year": [day.year for day in DAYS.tolist()],
        "Month": [day.strftime("%b") for day in DAYS.tolist()],
    },
    "with gaps": {"day": np.where(np.arange(N) % 200, DAYS.astype(str), "")},
}


@pytest.mark.parametrize("kind", TIMES)
def test_a_dated_random_walk_is_split_by_time(kind):
    shuffled = random().permutation(N)
    columns = {name: np.asarray(cells)[shuffled] for name, cells in {**TIMES[kind], "a": A, "y": C.cumsum()}.items()}
    run, printed = init_and_train(path := write_table("t.csv", **columns), epochs=1)
    assert run.config.data.order_columns == tuple(TIMES[kind]) and "data.order_by" in printed
    assert not codes(run.report) & LEAKS
    splits = dataset_of(path, order_by=run.config.data.order_by).splits
    assert shuffled[splits["test"].inputs.rows].min() > shuffled[splits["dev"].inputs.rows].max() > 0.75 * N
    check = check_of(train_on(path, folds=2, epochs=1), "time_leak")
    assert check.undermines and train_on(path, **check.set).config.data.order_by == run.config.data.order_by


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cycle", [None, 7, 365.25])
def test_a_date_that_does_not_matter_or_only_recurs_changes_nothing(cycle, seed):
    y = A + noise(N, 10 + seed) + (np.sin(2 * np.pi * np.arange(N) / cycle) if cycle else 0)
    assert leaks_in(day=DAYS, a=A, y=y) == set()


def test_the_day_of_the_year_is_no_year():
    assert leaks_in(day_of_year=np.arange(N) // 5, day_of_month=np.arange(N) % 30, y=np.arange(N) / 300 + C) == set()


def test_a_date_of_birth_is_no_order():
    assert leaks_in(birth_date=DAYS, a=A, y=np.arange(N) / 300 + C) == set()


def test_copies_stay_in_one_split_or_raise_an_alarm():
    digits, copies = random().integers(0, 10, (4, 300)), random().permutation(np.arange(N) % 300)
    columns = {f"c{k}": digits[k, copies] for k in range(4)}
    path = write_table("t.csv", id=np.arange(N), **columns, y=(noise(300) > 0)[copies])
    run, _ = init_and_train(path)
    assert dev_error(run) > 0.35 and not codes(run.report) & LEAKS
    assert check_of(train(run, group_copies=False, epochs=1), "leakage").set == {"data.group_copies": True}


def visits(name="patient_id", individuals=150, effect=1.0, rows=N, as_text=False):
    """Each individual has an age, and a level that no column gives."""
    who = random().integers(individuals, size=rows)
    y = noise(rows) + effect * noise(individuals, 6)[who] + noise(rows, 2) / 2
    ids = np.char.add("P", who.astype(str)) if as_text else who
    return {name: ids, "age": noise(individuals, 7)[who], "a": noise(rows), "y": y}


@pytest.mark.parametrize(
    "columns",
    [
        visits(),
        visits("Subject", individuals=40, as_text=True),
        visits("id", individuals=N, as_text=True),
        visits("customerID", individuals=10_000, rows=40_000),
        visits("user no", individuals=30, rows=40_000),
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_individuals_that_recur_stay_in_one_split_or_raise_an_alarm(columns):
    name, path = next(iter(columns)), write_table("t.csv", **columns)
    run, printed = init_and_train(path, epochs=1)
    assert run.config.data.group_by == name and "data.group_by" in printed and not codes(run.report) & LEAKS
    check = check_of(copies_apart := train_on(path, group_copies=True, epochs=1), "group_leak")
    assert check.undermines and train(copies_apart, **check.set).config.data.group_by == name


def test_the_dev_error_of_init_holds_for_new_individuals():
    who = np.arange(N) % 100
    path = write_table("t.csv", patient=who, age=noise(100, 7)[who], a=A, y=(noise(100, 6) > 0)[who])
    assert dev_error(init_and_train(path, folds=4)[0]) > 0.3  # nothing tells a new patient's class


def test_ids_that_tell_nothing_or_will_recur_raise_no_alarm():
    assert leaks_in(**visits(effect=0)) == leaks_in(**visits("store_id")) == set()
    path = write_table("t.csv", **visits("user_id"))
    run, _ = init_and_train(path, "--set", "types={user_id: category}", epochs=1)
    assert run.config.data.group_by is None and not codes(run.report) & LEAKS


def test_no_grouping_is_chosen_that_would_leave_no_column_or_no_fair_split():
    columns = visits()
    assert "group_leak" not in leaks_in(patient_id=columns["patient_id"], y=columns["y"])
    assert leaks_in(**columns | {"patient_id": columns["patient_id"].clip(60)}) == set()


def panel(who, effect=1.0):
    """With no id: each one's height and schooling are all that tells who it is."""
    rows, people = len(who), who.max() + 1
    traits = {"height": (170 + 9 * noise(people, 7)).round(1), "school": (12 + 3 * noise(people, 8)).round()}
    y = noise(rows) / 2 + effect * noise(people, 6)[who] + noise(rows, 2) / 4
    return {name: own[who] for name, own in traits.items()} | {"a": noise(rows), "y": y}


PANELS = {
    "one after another": np.arange(N) // 5,
    "wave after wave": np.arange(N) % 300,
    "shuffled pairs": random().permutation(N) // 2,
    "with drop-outs": np.repeat(np.arange(400), random().choice([1, 2, 3, 4, 6, 6, 6], 400)),
    "large": np.arange(40_000) // 4,
}


@pytest.mark.parametrize("kind", PANELS)
def test_a_panel_with_no_id_is_split_by_its_individuals(kind):
    who = PANELS[kind]
    run, printed = init_and_train(path := write_table("t.csv", **panel(who)), epochs=1)
    assert "data.group_copies" in printed and not codes(run.report) & LEAKS
    dataset = dataset_of(path, group_copies=run.config.data.group_copies)
    in_train, in_dev = (set(who[dataset.splits[name].inputs.rows]) for name in ("train", "dev"))
    assert not in_train & in_dev and dataset.preprocessing.table.columns == ["height", "school", "a"]
    check = check_of(train_on(path, epochs=1), "group_leak")
    assert check.undermines and check.set == {"data.group_copies": list(run.config.data.group_copies)}


@pytest.mark.parametrize("with_id", [False, True])
@pytest.mark.parametrize("same_people", [False, True])
def test_dev_has_new_individuals_unless_the_test_file_has_the_known_ones(same_people, with_id):
    who = np.arange(N) // 5
    columns = panel(who) | ({"patient": who} if with_id else {})
    is_test = (np.arange(N) if same_people else who) % 5 == 0
    for name, rows in (("t.csv", ~is_test), ("test.csv", is_test)):
        write_table(name, **{key: own[rows] for key, own in columns.items()})
    run, printed = init_and_train("t.csv", "--set", "test_path=test.csv", epochs=1)
    assert run.config.data.is_grouped != same_people and not codes(run.report) & LEAKS
    assert ("recurring_groups" in codes(run.report)) == ("Beware: Rows" in printed) == same_people


def test_rows_drawn_one_by_one_or_groups_that_tell_nothing_are_no_panel():
    postcodes = np.sort(random().integers(300, size=N))  # new rows would come from the same ones
    assert leaks_in(**panel(postcodes)) == leaks_in(**panel(np.arange(N) // 5, effect=0)) == set()


@pytest.mark.parametrize("spell", [str, "S{}".format, lambda number: str(number) * (number != 3)])
def test_a_panel_of_stores_is_pointed_out_and_left_as_it_is(spell):
    who = np.arange(N) // 15
    path = write_table("t.csv", store=list(map(spell, who.tolist())), **panel(who))
    run, printed = init_and_train(path, epochs=1)
    assert "group_by: store" in printed and not run.config.data.is_grouped
    assert not check_of(run, "recurring_groups").undermines and not codes(run.report) & LEAKS
    assert "recurring_groups" not in codes(train(run, group_by="store", epochs=1).report)


def test_a_grid_of_simulated_designs_is_no_panel():
    shape, side, glazing = np.indices((12, 4, 16)).reshape(3, -1)
    sizes = {"area": 500 + 24.5 * shape, "compactness": 1 - shape / 30}
    assert leaks_in(**sizes, side=side, glazing=glazing, y=noise(12)[shape] * glazing + side) == set()


def test_the_rows_of_one_day_are_no_individual():
    day = np.arange(N) // 5
    run = train_on(write_table("t.csv", day=DAYS[day], **panel(day)), epochs=1)
    assert not codes(run.report) & {"group_leak", "recurring_groups"}


@pytest.mark.parametrize("name", ["heigth", "y", 2])
def test_group_copies_takes_only_the_names_of_inputs(name):
    with pytest.raises(InputError, match=rf"no input named '{name}' \(data.group_copies\).\n.*height"):
        dataset_of(write_table("t.csv", **panel(np.arange(N) // 5)), group_copies=[name])


def test_rows_that_coincide_raise_no_alarm():
    age, fare = random().integers(1, 40, N), (A > 0) * 1
    assert leaks_in(age=age, twice=2 * age, fare=fare, ticket=fare + 7, y=age / 20 + B > 1) == set()
    empty = np.arange(N) % 3 == 0
    assert leaks_in(a=A * ~empty, b=B * ~empty, y=(A + C > 0) & ~empty) == set()


def test_a_common_row_is_spread_over_the_splits_even_when_copies_are_not():
    path = write_table("t.csv", a=np.where(np.arange(N) % 3, np.resize(A[:500], N), 0), b=np.zeros(N), y=C > 0)
    assert all(
        0.25 < np.mean(split.column("a") == 0) < 0.42 for split in dataset_of(path, group_copies=True).splits.values()
    )


FLAGS = np.random.default_rng(4).random((4, N)) < [[0.05], [0.05], [0.05], [0.003]]
LEFT = A + C > 0.5
GIVEAWAYS = {
    "heat and power and wear": {
        "heat": FLAGS[0] * 1,
        "power": FLAGS[1] * 1,
        "wear": FLAGS[2] * 1,
        "y": FLAGS.any(axis=0),
    },
    "old and ill": {"old": C > 0, "ill": noise(N, 5) > 0, "y": (C > 0) & (noise(N, 5) > 0)},
    "reason": {"reason": np.where(LEFT & (noise(N, 5) < 1.4), np.arange(N) % 39, ""), "y": LEFT},
    "weight": {"weight": C, "y": np.select([C < -1.9, C > 2.1], ["low", "high"], "usual")},
    "price and count": {"price": np.exp(C), "count": np.arange(N) % 9 + 1, "y": np.exp(C) * (np.arange(N) % 9 + 1)},
}


@pytest.mark.parametrize("names", GIVEAWAYS)
def test_a_few_columns_that_give_the_target_are_named(names):
    run = train_on(write_table("t.csv", a=A, b=B, **GIVEAWAYS[names]), epochs=1)
    assert check_of(run, "target_leak").message.startswith(f"{names} all but give")


def test_a_target_from_a_one_hot_code_is_given_away_by_the_rest_of_it():
    job = random().integers(9, size=N)
    flags = {f"job_{own}": (job == own) * 1 for own in range(1, 9)}
    run = train_on(write_table("t.csv", a=A, rare=(job > 0) & (B > 2.5), **flags, y=job == 0), epochs=1)
    assert check_of(run, "target_leak").message.startswith(f"{' and '.join(flags)} all but give")
    assert leaks_in(a=A, **flags, y=(job == 0) & (B > 0)) == set()


def test_strong_honest_columns_are_no_leak():
    assert leaks_in(a=A, b=B, c=C, y=A * B > 0) == leaks_in(a=A, b=B, c=C, y=A + B + C / 5) == set()
    assert leaks_in(flag=(A > 2) * 1, b=B, y=np.arange(N) > N / 2) == set()  # sorted by class
    assert leaks_in(sex=A > 0, b=B, y=(A > 0) ^ (C > 1.3)) == set()
