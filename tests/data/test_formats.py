import bz2
import json
import os
import subprocess
import sys
import zipfile
from datetime import timedelta
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io

from regtool.data.read.loading import load
from tests.data.test_tables import CLEAN, column, saved
from tests.helpers import columns_of, dataset_of, refusal, settings_for, write, write_table
from tests.model.test_new_rows import save_matlab_73

RECORDS = [dict(zip(CLEAN, row, strict=True)) for row in zip(*CLEAN.values(), strict=True)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("levels", "encoding"), [(["≥65", "<65"], "utf-8"), (["Å", "Ä", "Ö"], "cp1252"), (["ж", "é"], "utf-16")]
)
def test_short_text_in_each_encoding(levels, encoding):
    table = {"a": levels * 6, "y": ["p", "q"] * 3 * len(levels)}
    assert columns_of(write("t.csv", saved(table, ";"), encoding)) == table


@pytest.mark.parametrize("characters", [1, 17, 64])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_quoted_line_break_at_the_edge_of_a_block(monkeypatch, characters, end):
    monkeypatch.setattr("regtool.data.read.tables.delimited._BLOCK_CHARACTERS", characters)
    monkeypatch.setattr("regtool.data.read.tables.delimited._CHARACTERS_A_COLUMN", 0)
    addresses = [f'{n} Main St\nAustin, "TX",\n{n % 2}' for n in range(30)]
    table = {"address": addresses, "size": ['5" pipe', "none"] * 15, "y": ["p", "q"] * 15}
    found = columns_of(write("t.csv", saved(table, end=end).replace('"5"" pipe"', '5" pipe')))
    assert found == table | {"address": [" ".join(address.split()) for address in addresses]}
    assert "line 92: 2 cells" in refusal(columns_of, write("t.csv", saved(table, end=end) + "a,b"))


def test_a_word_in_a_late_block_keeps_the_spelling_of_the_earlier_cells(monkeypatch):
    monkeypatch.setattr("regtool.data.read.tables.delimited._BLOCK_CHARACTERS", 50)
    monkeypatch.setattr("regtool.data.read.tables.delimited._CHARACTERS_A_COLUMN", 0)
    cells = ["007", "7"] * 40 + ["x1", "x2", "x3", "x4"] * 5
    assert column(cells) == cells


def test_parquet_leaves_out_bytes_and_pandas_index_and_keeps_durations_exact():
    columns = {
        "wait": pa.array([50, 950] * 6, pa.duration("ms")),
        "key": pa.array([b"0123"] * 12, pa.binary(4)),
        "__index_level_0__": range(12),
        "y": ["p", "q"] * 6,
    }
    pyarrow.parquet.write_table(pa.table(columns), "t.parquet")
    assert columns_of("t.parquet") == {"wait": [0.05, 0.95] * 6, "y": ["p", "q"] * 6}
    assert any("key" in notice.text and notice.is_warning for notice in load(settings_for("t.parquet")).notices)


def test_a_parquet_folder_has_its_partitions_as_a_column():
    table = {"a": np.arange(12) + 0.5, "y": ["p", "q"] * 6, "year": [2023] * 6 + [2024] * 6}
    pyarrow.parquet.write_to_dataset(pa.table(table), "parts", partition_cols=["year"])
    write("parts/_SUCCESS", "")
    assert columns_of("parts") == columns_of(write_table("t.csv", **table))


JSON_WAYS = {
    "lines.jsonl": LINES,
    "lines.txt": LINES,
    "spaced.ndjson": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "without gaps.jsonl": "\n".join(
        json.dumps({k: v for k, v in record.items() if v is not None}) for record in RECORDS
    ),
    "some numbers as text.jsonl": LINES.replace(" 7.0", ' "7"').replace("null", '"N/A"'),
    "list.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "lists.json": json.dumps(CLEAN),
    **{f"{way}.json": pd.DataFrame(CLEAN).to_json(orient=way) for way in ("columns", "index", "split")},
}


@pytest.mark.parametrize("name", JSON_WAYS)
def test_json_equals_its_csv(name):
    assert columns_of(write(name, JSON_WAYS[name])) == CLEAN


def test_arff_zip_and_bz2_equal_their_csv():
    header = "% a comment\n@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n"
    assert columns_of(write("t.arff", header + "1.5,p\n?,q\n" * 6)) == {"a": [1.5, None] * 6, "y": ["p", "q"] * 6}
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("data/t.csv", saved().encode("cp1252"))
        archive.writestr("__MACOSX/._t.csv", "")
    Path("t.jsonl.bz2").write_bytes(bz2.compress(LINES.encode()))
    assert columns_of("t.zip") == columns_of("t.jsonl.bz2") == CLEAN
    with zipfile.ZipFile("t.zip", "a") as archive:
        archive.writestr("other.csv", "")
    assert "other.csv, not one table" in refusal(columns_of, "t.zip")


@pytest.mark.parametrize(
    ("name", "content", "part"),
    [
        ("t.dta", "a,y", "a Stata file"),
        ("t.sav", "a,y", "an SPSS file"),
        ("t.pkl.gz", "a,y", "a pickle"),
        ("t.jsonl", LINES + '{"a": ', "not valid JSON: Expecting value: line 19"),
        ("t.json", "[1, 2]", "holds no table"),
        ("t.arff", "a,y\n1,2\n", "as ARFF"),
    ],
)
def test_other_formats_are_refused_by_name(name, content, part):
    assert part in refusal(columns_of, write(name, content))


@pytest.mark.skipif(os.name != "posix", reason="makes a pipe")
def test_piped_data_is_refused_as_that():
    os.mkfifo("pipe.csv")
    assert all("is a pipe" in refusal(columns_of, path) for path in ("pipe.csv", "-"))


def test_matlabs_cells_of_text_are_classes():
    X, labels = np.arange(24.0).reshape(12, 2), np.array(["up", "down"] * 6)
    scipy.io.savemat("d.mat", {"X": X, "y": labels.astype(object)[:, None]})
    save_matlab_73("new.mat", X=X)
    with h5py.File("new.mat", "r+") as file:
        for label in ("up", "down"):
            file.create_dataset(f"#refs#/{label}", data=[[ord(c)] for c in label]).attrs["MATLAB_class"] = np.bytes_(
                "char"
            )
        file.create_dataset("y", data=[[file[f"#refs#/{label}"].ref for label in labels]], dtype=h5py.ref_dtype)
    assert columns_of("d.mat") == columns_of("new.mat")
    assert columns_of("d.mat")["y"] == labels.tolist()


def test_a_hidden_sheet_is_passed_over_and_long_durations_are_seconds():
    book = openpyxl.Workbook()
    for row in [["took", "y"], *([timedelta(hours=5 * n, minutes=30), n % 2] for n in range(12))]:
        book.active.append(row)
    book.copy_worksheet(book.active).sheet_state = "veryHidden"
    book.save("t.xlsx")
    seconds = [18_000 * n + 1800 for n in range(12)]
    assert columns_of("t.xlsx")["took"] == column([f"{5 * n}:30" for n in range(12)]) == seconds


@pytest.mark.parametrize("header", ["", "a b c\ty\n"])
def test_columns_divided_by_spaces_and_one_tab(header):
    path = write("t.data", header + "".join(f"{n}.5   {n} 3\t{n % 2}\n" for n in range(12)))
    assert [cells[1] for cells in columns_of(path, target="y" if header else 4).values()] == [1.5, 1, 3, "1"]
    assert column(["1 234.5", "2 000"], "\t") == [1234.5, 2000]


def test_image_size_is_obeyed_for_an_array_file():
    np.savez("d.npz", X=np.random.default_rng(0).integers(256, size=(20, 8, 8, 3)), y=np.arange(20) % 2)
    assert dataset_of("d.npz", image_size=[4, 2], image_color="grey").preprocessing.input_shape == (4, 2, 1)


def test_reading_a_table_does_not_wait_for_pandas():
    path = write("t.csv", "day;n;c;y\n" + "13/02/2024;1,5;é;p\n14/02/2024;NA;b;q\n\n" * 9)
    config = {"data": {"path": str(path), "target": "y"}}
    script = f"import sys, regtool; regtool.check({config}); print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
