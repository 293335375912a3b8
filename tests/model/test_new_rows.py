"""A row's prediction depends on that row and the saved model, and on nothing else."""

import json
import warnings
from datetime import datetime, timedelta
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import regtool
from tests.helpers import QUICK, cli, cli_json, noise, notices_of, read_csv, refusal, train_on, write, write_table

N = 600
A, B = noise(N), noise(N, 1)
START = datetime(2024, 1, 1)
CELLS = {
    "region": st.sampled_from(["NA", "EU", "APAC", "eu", "Total", "Mars", None]),
    "grade": st.sampled_from(["Good", "Average", "Poor", "NA", "two\nlines", None]),
    "code": st.sampled_from(["007", "7", "12", "x1", None]),
    "flag": st.sampled_from([True, False, None]),
    "x": st.one_of(st.none(), st.integers(-(10**7), 10**7).map(lambda n: n / 1000)),
    "day": st.one_of(st.none(), st.integers(0, 10**6).map(lambda minutes: START + timedelta(minutes=minutes))),
}
ROWS = st.lists(
    st.fixed_dictionaries(CELLS).filter(lambda row: any(cell is not None for cell in row.values())),
    min_size=1,
    max_size=12,
)


def random(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module", params=["classes", "regression"])
def mixed_run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    columns = {
        "region": random().choice(["NA", "EU", "APAC", ""], N),
        "grade": random(1).choice(["Good", "Average", "Poor", "NA"], N),
        "code": random(2).choice(["007", "7", "x1"], N),
        "flag": A > 0,
        "x": B * 3000,
        "day": [START + timedelta(minutes=int(minutes)) for minutes in random(3).integers(0, 10**6, N)],
        "y": np.digitize(A + B, [-1, 1]) if request.param == "classes" else A + B,
    }
    config = {"data": {"path": write_table(folder / "t.csv", **columns), "target": "y", "bins": 4}, **QUICK}
    return regtool.train(config, set={"hidden": [37, 19], "ensemble": 2}, out=folder, html=False)


def outputs(run, data):
    return (run.predict_proba(data) if run.classes else run.predict(data)).tolist()


def as_csv(rows, name="new.csv"):
    return write_table(name, **{column: [row[column] for row in rows] for column in CELLS})


def as_workbook(rows):
    book = openpyxl.Workbook()
    for cells in [list(CELLS), *([row[column] for column in CELLS] for row in rows)]:
        book.active.append(cells)
    book.save("new.xlsx")
    return "new.xlsx"


@given(ROWS, st.sampled_from([1, 40, 2**22]), st.sampled_from([1, 5]))
def test_a_row_predicts_the_same_alone_in_any_batch_chunk_or_format(mixed_run, rows, characters, chunk_rows):
    alone = [outputs(mixed_run, as_csv([row]))[0] for row in rows]
    frame = pd.DataFrame(rows)
    frame.to_parquet("new.parquet")
    write("new.jsonl", "".join(json.dumps(row, default=str) + "\n" for row in rows))
    spaced = write("spaced.csv", as_csv(rows).read_bytes().decode().replace("\r\n", "\r\n\r\n,,,,,\r\n"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("regtool.data.read.tables.delimited._BLOCK_CHARACTERS", characters)
        patch.setattr("regtool.data.read.tables.delimited._CHARACTERS_A_COLUMN", 0)
        patch.setattr("regtool.data.read.tables.typed._BLOCK_ROWS", chunk_rows)
        for data in (as_csv(rows), spaced, "new.parquet", "new.jsonl", as_workbook(rows), frame):
            assert outputs(mixed_run, data) == alone
        assert outputs(mixed_run, as_csv(rows[::-1] * 3)) == alone[::-1] * 3


def test_a_row_predicts_the_same_at_any_place_in_a_large_batch():
    X = random().standard_normal((3000, 70))
    run = regtool.train(QUICK, X=X, y=X[:, 0], set={"hidden": [300, 50]}, html=False)
    together = run.predict(X)
    assert all(run.predict(X[at : at + 1])[0] == together[at] for at in (0, 7, 511, 831, 832, 1023, 2999))


def test_na_is_a_level_or_a_gap_as_in_training():
    region = random().choice(["NA", "EU", ""], N)
    run = train_on(
        write_table("t.csv", region=region, b=B, y=np.select([region == "NA", region == "EU"], [100, 200], 900) + B),
        epochs=40,
    )
    assert run.predict(write_table("new.csv", region=["NA"], b=[0])) == pytest.approx([100], abs=15)
    run = train_on(write_table("t.csv", c=random().choice(["red", "blue", "NA"], N), b=B, y=A))
    gap, na, _ = run.predict(write_table("new.csv", c=["", "NA", "EU"], b=[0] * 3))
    assert gap == na


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("trained", ["{:.1f}", "{:,.1f}", "{:.0f}"])
@pytest.mark.parametrize("cell", ["5,000", "5.000"])
def test_an_ambiguous_number_is_read_one_way_or_refused(cell, trained, separator):
    run = train_on(write_table("t.csv", x=[trained.format(x) for x in A * 3000], b=B, y=A))
    found = set()
    for neighbours in ([], ["2,5"], ["2.5"], ["1,234.5"], ["1.234,5"]):
        path = write("new.csv", f"x{separator}b\n" + "".join(f'"{x}"{separator}0\n' for x in [cell, *neighbours]))
        try:
            found.add(run.predict(path)[0])
        except regtool.InputError as fault:
            assert "data.decimal" in str(fault)
    assert len(found) == 1


def test_files_saved_with_the_other_decimal_mark_or_order_of_dates():
    days = np.datetime64("2024-01-01") + (np.arange(N) % 300).astype("m8[D]")
    run = train_on(write_table("t.csv", x=A * 3, day=days, y=B))
    expected = run.predict({"x": [1.234, 0.5], "day": ["2024-02-01", "2024-02-13"]}).tolist()
    assert run.predict(write("new.csv", "x;day\n1,234;01/02/2024\n0,5;13/02/2024\n")).tolist() == expected
    assert "data.date_order" in refusal(run.predict, write("new.csv", "x,day\n1.5,01/02/2024\n"))
    run = train_on(write_table("t.csv", x=A * 3, day=[day.strftime("%d/%m/%Y") for day in days.tolist()], y=B))
    assert run.predict(write("new.csv", "x,day\n1.234,01/02/2024\n")).tolist() == expected[:1]
    assert "not written as in training" in refusal(run.predict, write("new.csv", "x,day\n1,02/01/2024\n1,02/13/2024\n"))


@pytest.fixture
def flags_run():
    plan, code = random().choice(["Good", "Average", "Poor"], N), random(2).choice(["007", "012", "x"], N)
    share = [f"{n}%" for n in random(3).integers(20, 90, N)]
    return train_on(write_table("t.csv", plan=plan, member=A > 0, code=code, bit=(B > 0) * 1, x=B, share=share, y=A))


PLAIN = {"plan": "Good", "member": "True", "code": "007", "bit": 1, "x": 0.5, "share": "45%"}


def rows(count=1, **changes):
    return write_table("new.csv", **{name: [cell] * count for name, cell in (PLAIN | changes).items()})


def test_a_level_spelled_another_way_is_that_level_and_no_cause_for_a_notice(flags_run):
    with warnings.catch_warnings(action="error"):
        respelt = flags_run.predict(rows(plan=" GOOD ", member=1, code=7, bit="TRUE", share=0.45))
        assert respelt == flags_run.predict(rows())
        flags_run.predict("t.csv")


def test_a_spelling_that_fits_two_trained_levels_is_neither():
    run = train_on(write_table("t.csv", c=random().choice(["ab", "AB", "cd"], N), y=A))
    assert len(set(run.predict({"c": ["ab", "AB", "Ab"]}))) == 3


@pytest.mark.parametrize(
    ("changes", "parts"),
    [
        ({"x": 900}, ["x lies far outside", "6 of 6 rows"]),
        ({"x": 0.0005}, ["x is far smaller", "6 of 6 rows"]),
        ({"share": 45}, ["share lies far outside", "0.2 to 0.89"]),
        ({"x": ""}, ["x is empty in 6 of 6 rows"]),
        ({"plan": "Superb"}, ["plan has a level", "'Superb'"]),
    ],
)
def test_each_column_that_is_unlike_training_gets_a_notice(flags_run, changes, parts):
    (notice,) = notices_of(flags_run.predict, path := rows(6, **changes))
    assert all(part in notice for part in parts)
    assert cli_json("predict", flags_run.path, path)["notices"] == [notice]
    assert parts[0] in cli("predict", flags_run.path, path).stderr


def test_a_value_too_large_to_compute_with_is_refused_by_its_row(flags_run):
    columns = {name: [cell] * 3 for name, cell in PLAIN.items()} | {"x": [0, 0, 1e39]}
    assert "row 3: x is 1e+39" in cli("predict", flags_run.path, write_table("new.csv", **columns), code=2).stderr
    assert not list(Path().glob("*predictions*"))


def test_no_row_goes_missing():
    run = train_on(write_table("t.csv", plan=random().choice(["Good", "Average"], N), a=A, y=A > 0))
    assert len(run.predict(write("new.csv", "plan,a\nGood,1\nGood,2\nGood,3\nAverage,2\n"))) == 4
    assert len(run.predict(write("new.csv", "plan,a\nGood,1\nNA,NA\n,\n?,?\n"))) == 3
    notes = ["ok"] * 100 + ["x" * 9_000_000] + ["ok"] * 99
    assert len(run.predict(write_table("new.csv", plan=["Good"] * 200, a=A[:200], note=notes))) == 200
    words = train_on(write("w.csv", "red,big,p\nblue,small,q\nred,small,p\n" * 9), target=3)
    assert len(words.predict(write("new.csv", "blue,big\nred,small\n"))) == 2


def test_an_unreadable_target_costs_no_prediction():
    run = train_on(write_table("t.csv", a=A, y=B))
    cli("predict", run.path, write_table("new.csv", a=[1, 2], y=["1.5", "unknown"]))
    assert len(read_csv("predictions.csv")) == 2


@pytest.mark.parametrize("most", [1, 2, 5, 255])
def test_arrays_of_small_whole_numbers_predict_as_they_trained(most):
    boards = random().integers(0, most + 1, (200, 3, 3))
    boards[:20] = np.minimum(boards[:20], 1)
    np.savez("d.npz", X=boards, y=boards[:, 0, 0] > most / 2)
    run = train_on("d.npz", dev_path="d.npz", train_dev=0, epochs=20)
    assert cli_json("predict", run.path, "d.npz")["error"] == run.report["errors"]["dev"]
    assert outputs(run, boards[:1]) == outputs(run, boards.astype(np.uint8))[:1]


def save_matlab_73(name, **arrays):
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, array in arrays.items():
            file[key] = array.T
    with Path(name).open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")


PICTURES, KINDS = random().integers(0, 256, (40, 5, 4)).astype(np.uint8), np.arange(40) % 2
DEPTHS = {"bytes": PICTURES, "16 bits": PICTURES.astype(np.uint16) * 257, "floats": PICTURES / np.float32(255)}


@pytest.mark.parametrize("trained", [*DEPTHS, "matlab"])
def test_a_picture_is_the_same_from_any_format(trained):
    np.savez("d.npz", X=DEPTHS.get(trained, PICTURES), y=KINDS)
    save_matlab_73("d.mat", X=np.moveaxis(PICTURES, 0, -1), y=KINDS[:, None] * 1.0)
    run = train_on("d.mat" if trained == "matlab" else "d.npz")
    expected = run.predict_proba(DEPTHS.get(trained, PICTURES)[:1])
    for pictures in DEPTHS.values():
        Image.fromarray(pictures[0]).save("one.tif")
        for data in (pictures[:1], "one.tif"):
            np.testing.assert_allclose(run.predict_proba(data), expected, atol=1e-5)
    np.testing.assert_allclose(run.predict_proba("d.mat")[:1], expected, atol=1e-5)
