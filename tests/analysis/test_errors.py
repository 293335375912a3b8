import csv
import json
from pathlib import Path

import numpy as np
import pytest

import regtool
from regtool.analysis.errors.slices import find_slices
from regtool.data.columns import TextColumn
from regtool.data.drift import drifted_columns
from regtool.diagnosis.measures import Results
from tests.data.test_image_folders import picture
from tests.helpers import QUICK, cli, cli_json, noise, read_csv, refusal, train, train_on, write_table
from tests.runs.test_format_1 import copied

SOUND = {"hidden": [32], "learning_rate": 0.02, "epochs": 12, "schedule": "cosine"}
REGIONS = ["north", "south", "east", "west"]


def chance(rows, seed):
    return np.random.default_rng(seed).random(rows)


def columns(rows, seed):
    table = {f"x{at}": noise(rows, 20 * seed + at) for at in range(8)}
    return table | {"region": TextColumn((chance(rows, seed) * 4).astype(int), REGIONS)}


def slices_of(table, wrong, groups=None):
    truth = (table["x7"] > 0) * 1
    return find_slices(table, {}, Results(truth, truth ^ wrong, np.arange(len(wrong)), groups=groups), ("a", "b"), "y")


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_slice_comes_first_and_its_text_is_exact(seed):
    table = columns(4000, seed)
    planted = (table["region"].codes == 0) & (table["x2"] > 0.84)
    wrong = chance(4000, seed + 99) < np.where(planted, 0.5, 0.1)
    first = slices_of(table, wrong)[0]
    assert sorted(first.columns) == ["region", "x2"] and "region is north" in first.text
    rows = (table["region"].codes == 0) & (
        table["x2"] > float(first.text.partition("x2 is over ")[2].partition(",")[0])
    )
    assert (first.rows, first.error.value, first.rest) == pytest.approx(
        (rows.sum(), wrong[rows].mean(), wrong[~rows].mean())
    )
    assert first.share == pytest.approx(wrong[rows].sum() / wrong.sum())


def test_even_noise_has_no_slice_even_where_groups_err_together():
    groups = np.arange(1500) // 25
    shown = 0
    for seed in range(20):
        table = columns(1500, seed)
        shown += bool(slices_of(table, chance(1500, seed + 99) < 0.2))
        by_group = {name: own[groups] for name, own in table.items()}
        shown += bool(slices_of(by_group, chance(1500, seed + 99) < chance(60, seed + 500)[groups] ** 3, groups))
    assert shown <= 2


def test_a_class_that_is_always_missed_in_one_place_is_named():
    rows, loyal = 4000, chance(4000, 1) < 0.4
    leaves = np.where(loyal, chance(rows, 2) < 0.05, noise(rows) + noise(rows, 3) > 0)
    path = write_table(
        "t.csv", contract=np.where(loyal, "long", "short"), a=noise(rows), y=np.where(leaves, "Yes", "No")
    )
    found = regtool.errors(train_on(path, **SOUND, folds=3))
    missed = next(own for own in found.slices if own.text == "contract is long, and y is Yes")
    assert missed.error.value == 1 and missed.rest < 0.4


def test_a_slice_in_regression_and_in_the_hours_of_a_date():
    hours = np.arange(3000)
    busy = (hours % 24 >= 7) & (hours % 24 <= 9)
    when = np.datetime_as_string(np.datetime64("2024-01-01T00:00") + hours.astype("timedelta64[h]"))
    path = write_table("t.csv", when=when, a=noise(3000), y=noise(3000) + noise(3000, 1) * np.where(busy, 2, 0.2))
    first = regtool.errors(train_on(path, **SOUND)).slices[0]
    assert first.text == "the hour of when is over 6 and at most 9" and first.columns == ["when"]
    assert first.error.low < 2.1 and first.error.high > 1.9 and first.rest < 0.4


def flipped_table(rows=3000, name="t.csv"):
    a, b, flipped = noise(rows), noise(rows, 1), chance(rows, 2) < 0.05
    ids = [f"{number:05}" for number in range(rows)]
    y = np.where((a + b / 2 > 0) ^ flipped, "yes", "no")
    return write_table(name, id=ids, a=a, b=b, idle=noise(rows, 3), y=y), flipped


@pytest.mark.parametrize("changes", [{}, {"folds": 3}, {"ensemble": 2, "train_dev": 0.1}])
def test_flipped_labels_are_ranked_first_and_counted_and_no_test_row_is_listed(changes):
    path, flipped = flipped_table()
    run = train_on(path, **SOUND, **changes)
    found, rows = regtool.errors(run), read_csv(run.path / "errors.csv")
    assert list(rows[0]) == ["row", "id", "split", "truth", "prediction", "confidence", "suspect", "tag"]
    with np.load(run.path / "results.npz") as saved:
        test, dev = saved["test/rows"], saved["dev/rows"]
    assert sorted(int(row["row"]) - 1 for row in rows) == sorted(set(range(3000)) - set(test))
    assert all(row["id"] == f"{int(row['row']) - 1:05}" for row in rows)
    on_dev = [row["truth"] != row["prediction"] for row in rows if row["split"] == "dev"]
    assert (len(on_dev), np.mean(on_dev)) == pytest.approx((len(dev), run.report.errors["dev"].value))
    ranked = sorted(rows, key=lambda row: -float(row["suspect"]))
    assert np.mean([flipped[int(row["row"]) - 1] for row in ranked[:100]]) > 0.9
    assert found.label_noise.value == pytest.approx(0.05, abs=0.02)
    assert [own.column for own in found.importance] == ["a", "b", "idle"] and found.useless == ["idle"]
    assert found.drift == []


def test_training_rows_are_judged_by_nets_that_never_saw_them():
    path = write_table("t.csv", **{f"x{at}": noise(400, at) for at in range(30)}, y=noise(400, 99) > 0)
    run = train_on(path, hidden=[64], epochs=60)
    regtool.errors(run)
    wrong = [row["truth"] != row["prediction"] for row in read_csv(run.path / "errors.csv") if row["split"] == "train"]
    assert run.report.errors["train"].value == 0 and np.mean(wrong) > 0.35


def test_wild_targets_are_the_suspects_in_regression():
    y = noise(1000) + noise(1000, 1) / 5
    y[::50] += 6
    run = train_on(write_table("t.csv", a=noise(1000), b=noise(1000, 2), y=y), **SOUND)
    assert regtool.errors(run).label_noise.value == pytest.approx(0.02, abs=0.01)
    ranked = sorted(read_csv(run.path / "errors.csv"), key=lambda row: -float(row["suspect"]))
    assert all(int(row["row"]) % 50 == 1 for row in ranked[:10])


def test_one_shifted_column_is_named_alone_and_a_random_split_names_none():
    def named(seed, shift):
        train, dev = columns(2000, seed), columns(500, seed + 50)
        dev["x3"] = dev["x3"] + shift
        return [own.column for own in drifted_columns(train, dev, {}, (2000, 500))]

    assert sum(named(seed, 0.5) == ["x3"] for seed in range(20)) >= 19
    assert sum(named(seed, 0) == [] for seed in range(20)) >= 19


@pytest.mark.parametrize(("shift", "distances"), [(399, []), (401, [401 / 5_000])])
def test_drift_is_named_from_its_least_distance_exactly(shift, distances):
    train = np.arange(5_000.0)
    dev = np.where((train >= 1_050) & (train < 1_050 + shift), 1_050 + shift - 0.5, train)
    found = drifted_columns({"a": train}, {"a": dev}, {}, (5_000, 5_000))
    assert [own.distance for own in found] == pytest.approx(distances)


def test_drift_says_how_levels_numbers_and_gaps_differ():
    def table(name, rows, seed, **more):
        plain = {"a": noise(rows, seed), "size": noise(rows, seed + 1), "kind": ["old", "new"] * (rows // 2)}
        return write_table(name, **plain | {"gappy": noise(rows, seed + 2), "y": noise(rows, seed) > 0} | more)

    dev = table(
        "d.csv", 400, 7, size=noise(400, 8) + 9, kind=["new"] * 360 + ["old"] * 40, gappy=[""] * 100 + [*noise(300)]
    )
    found = regtool.errors(train_on(table("t.csv", 800, 0), dev_path=dev))
    assert [own.column for own in found.drift] == ["size", "kind", "gappy"]
    assert found.drift[0].text.endswith("in 100% of dev and 0% of train")
    assert found.drift[2].text == "gappy is empty in 25% of dev and 0% of train"


def saved_by_excel(path, rows, separator, encoding):
    with path.open("w", newline="", encoding=encoding) as stream:
        writer = csv.DictWriter(stream, [*rows[0], "my notes"], delimiter=separator, lineterminator="\r\n")
        writer.writeheader()
        writer.writerows(
            row | {"suspect": row["suspect"].replace(".", "," if separator == ";" else ".")} for row in rows
        )


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_tags_are_counted_and_never_overwritten(separator, encoding):
    run = train_on(flipped_table(1000)[0], **SOUND)
    table, rows = regtool.errors(run).csv, read_csv(run.path / "errors.csv")
    wrong = [row for row in rows if row["split"] == "dev" and row["truth"] != row["prediction"]]
    for row, tag in zip(wrong, ["flou é", "Flou é, <b>dark</b>", "flou é ", "007"], strict=False):
        row["tag"] = tag
    saved_by_excel(table, sorted(rows, key=lambda row: row["id"]), separator, encoding)
    before, printed = table.read_bytes(), " ".join(cli("errors", run.path).stdout.split())
    assert f"é: {3 / len(wrong):.0%} of the errors, so at most 1.5 points" in printed and "007: " in printed
    assert table.read_bytes() == before
    assert all("&lt;b&gt;dark" in (run.path / name).read_text("utf-8") for name in ("errors.html", "report.html"))


def test_a_table_that_lost_its_row_numbers_is_refused_and_kept():
    run = train()
    table = regtool.errors(run).csv
    for text, cause in (("split,tag\ndev,mine\n", "no column 'row'"), ("row,split,tag\n,dev,mine\n1,dev,\n", "line 2")):
        table.write_text(text)
        assert cause in refusal(regtool.errors, run) and table.read_text() == text


def test_raw_rows_stand_in_the_errors_page_alone_and_text_stays_text():
    ids, y = [f"=secret{number}é" for number in range(600)], np.where(noise(600) + noise(600, 1) > 0, "@a", "<i>b")
    run = train_on(write_table("t.csv", id=ids, salary=noise(600).round(2) + 7001, y=y), **SOUND)
    assert "Error analysis" not in regtool.load_run(run).report._repr_html_()
    found = cli_json("errors", run.path)
    page, table = (Path(found[key]).read_text("utf-8") for key in ("page", "csv"))
    assert "=secret" in page and "<i>b" not in page and "Gallery" in page
    assert table.startswith("\ufeffrow,") and ",'=secret" in table and ",=" not in table and ",@" not in table
    assert "Error analysis" in (run.path / "report.html").read_text("utf-8")
    assert not any(
        "secret" in path.read_text("utf-8") for path in (*run.path.glob("report.*"), run.path / "errors.json")
    )
    assert json.loads((run.path / "report.json").read_text())["error_analysis"]["importance"] == found["importance"]


def test_pictures_have_names_a_gallery_and_train_beside_dev():
    for number in range(90):
        picture(f"p/{number % 3}/{number}.png", number)
        picture(f"d/{number % 3}/{number}.png", number + 200)
    run = regtool.train({"data": {"path": "p", "dev_path": "d"}, **QUICK}, html=False)
    found = regtool.errors(run)
    page = found.page.read_text("utf-8")
    assert page.count("data:image/png") > 50 and "mean of its class" in page and found.importance == []
    assert all(row["file"].startswith(f"{row['truth']}/") for row in read_csv(found.csv))
    assert "data:image/png" not in (run.path / "report.html").read_text("utf-8")


def test_with_order_by_the_page_has_the_error_over_time():
    assert "The error over time" in regtool.errors(train(order_by=1, rows=1000)).page.read_text("utf-8")


def test_rows_mixed_in_from_dev_keep_their_names():
    dev = write_table(
        "d.csv",
        id=[f"9{at:04}" for at in range(200)],
        a=noise(200),
        b=noise(200),
        idle=noise(200),
        y=["yes", "no"] * 100,
    )
    rows = read_csv(regtool.errors(train_on(flipped_table(300)[0], dev_path=dev, mix_dev=0.5)).csv)
    assert len({row["id"] for row in rows}) == 500
    assert all(row["id"] == f"9{int(row['row']) - 1:04}" for row in rows if row["split"] == "dev")


def test_it_needs_the_data_unchanged_and_a_model():
    run = train_on(flipped_table(200)[0])
    flipped_table(201)
    assert "The data has changed" in refusal(regtool.errors, run)
    assert "has no model" in refusal(regtool.errors, train(optimizer="sgd", **{"lambda": 1e20}))


def test_a_run_of_format_1():
    run = copied("format-1-folds")
    with np.load(run / "results.npz") as saved:
        error = np.mean(saved["dev/truth"] != saved["dev/predicted"])
    on_dev = [row["truth"] != row["prediction"] for row in read_csv(regtool.errors(run).csv) if row["split"] == "dev"]
    assert np.mean(on_dev) == pytest.approx(error)


def test_any_models_predictions_get_slices_from_their_further_columns():
    truth, phone = np.arange(4000) % 2, chance(4000, 1) < 0.2
    wrong = chance(4000, 2) < np.where(phone, 0.4, 0.05)
    given = {"split": ["train"] * 1000 + ["dev"] * 3000, "target": truth, "prediction": truth ^ wrong}
    odd = [*noise(3999), "oops"]
    path = write_table(
        "p.csv", **given, id=np.arange(4000), device=np.where(phone, "phone", "desk"), odd=odd, correct=~wrong
    )
    assert cli_json("diagnose", path)["slices"][0]["text"] == "device is phone"
    assert "device is phone" in cli("diagnose", path).stdout
    assert cli_json("diagnose", write_table("q.csv", **given))["slices"] is None
