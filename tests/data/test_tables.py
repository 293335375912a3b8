import csv
import gzip
import io
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import columns_of, refusal, write, write_table

CLEAN = {
    "größe": [1234.5, -0.25, None, 7.0, 98765.125, 3.5] * 3,
    "n": [float(n) for n in range(10, 28)],
    "city": ["São Paulo", "a, b", "x;y", 'say "hi"', None, "Köln"] * 3,
    "y": ["yes", "no"] * 9,
}


def saved(table=CLEAN, separator=",", number=repr, gap="", end="\n", header=True, quoting=csv.QUOTE_MINIMAL):
    def cell(value):
        return gap if value is None else number(value) if isinstance(value, float) else value

    rows = [[cell(value) for value in row] for row in zip(*table.values(), strict=True)]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting).writerows(
        [list(table)] * header + rows
    )
    return text.getvalue()


def comma(value):
    return repr(value).replace(".", ",")


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def each_line(change, text=None):
    return "".join(change(line) + "\n" for line in (text or saved()).splitlines())


WAYS = {
    "semicolons": saved(separator=";"),
    "tabs": saved(separator="\t"),
    "bars": saved(separator="|"),
    "spaces": saved(separator=" ", gap="?"),
    "aligned spaces": each_line(lambda line: "  " + line.replace(" ", "   ", 1), saved(separator=" ", gap="?")),
    "decimal commas": saved(separator=";", number=comma),
    "quoted decimal commas": saved(number=comma),
    "thousands": saved(number="{:,}".format),
    "german thousands": saved(separator=";", number=german),
    "spaced thousands": saved(separator=";", number=lambda v: german(v).replace(".", "\xa0")),
    "currency": saved(number=lambda v: f"${v:,}" if v > 0 else f"(${-v})"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "padded": saved(separator="\t", number=" {} ".format).replace("yes", " yes ").replace("\tn\t", "\t n \t"),
    "comma and space": saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "crlf": saved(end="\r\n"),
    "cr": saved(end="\r"),
    "no last line end": saved().strip(),
    "title rows": "Sales report\nExported by,someone\n\n" + saved(),
    "padded title rows": "Sales report,,,\nYear,2024,,\n,,,\n" + saved(),
    "comments": "# made by a tool, today, for you, ok\n" + saved(),
    "sep line": "sep=;\n" + saved(separator=";"),
    "empty rows": saved().replace("no\n", "no\n\n,,,\n  \n"),
    "empty columns": each_line(",{},,".format),
    "trailing separator on rows": saved().replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "trailing separator on header": saved().replace("y\n", "y,\n", 1),
    "target in capitals": saved().replace(",y\n", ",Y\n", 1),
    **{f"gap {gap!r}": saved(gap=gap) for gap in ("?", "NA", " ", "#N/A", "NULL", "n/a", "NaN")},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_way_of_saving_gives_the_clean_table(way):
    assert columns_of(write("t.csv", WAYS[way])) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("zipped", [False, True])
def test_encodings_gzipped_or_not(encoding, zipped):
    raw = saved().encode(encoding)
    (path := Path("t.csv" + ".gz" * zipped)).write_bytes(gzip.compress(raw) if zipped else raw)
    assert columns_of(path) == CLEAN


def test_an_accent_far_down_a_large_file_decides_the_encoding():
    text = "a,c,y\n" + "1.5,plain,0\n2.5,plain,1\n" * 60_000 + "3.5,café,1\n"
    assert columns_of(write("t.csv", text, "cp1252"))["c"][-1] == "café"


@pytest.mark.parametrize("above", ["", "A title\n\n"])
def test_no_header(above):
    found = columns_of(write("t.csv", above + saved(header=False)), target=4)
    assert list(found.values()) == list(CLEAN.values())


def test_a_header_is_found_without_the_targets_name():
    assert columns_of(write("t.csv", WAYS["padded title rows"]), target=4) == CLEAN
    words = {"colour": ["red", "blue"] * 6, "y": ["a", "b", "b"] * 4}
    assert columns_of(write("w.csv", saved(words)), target=2) == words
    assert len(columns_of(write("w.csv", saved(words, header=False)), target=2)["y"]) == 12
    assert len(columns_of(write("n.csv", "0,1,2\n" + "0.5,1.5,0\n2.5,1.5,1\n" * 6), target=3)["y"]) == 12


@pytest.mark.parametrize(
    "names", [[1850, 1860, 1880, 1900, 2000, 2001], [2020, 1990, 2005, 1995, 2010, 2000], range(912, 900, -2)]
)
@pytest.mark.parametrize("first", ["", "Peru,"])
def test_years_or_even_steps_are_a_header(names, first):
    header, rows = ",".join(map(str, names)), [f"{first}{n},1.5,7,4,{n % 3},{n / 8}\n" for n in range(12)]
    path = write("t.csv", "".join([f"{first and 'country,'}{header}\n", *rows]))
    assert columns_of(path, target=str(names[-1]))["y"] == [n / 8 for n in range(12)]


def test_years_in_every_row_are_no_header():
    rows = (",".join(str(1900 + n + step**2) for step in range(6)) for n in range(12))
    assert len(columns_of(write("t.csv", "\n".join(rows)), target=6)["y"]) == 12


def test_parquet_and_xlsx():
    pyarrow.parquet.write_table(pa.table(CLEAN), "t.parquet")
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for row in [["A title"], [], [None, *CLEAN], *([None, *row] for row in zip(*CLEAN.values(), strict=True))]:
        sheet.append(row)
    book.save("t.xlsx")
    assert columns_of("t.parquet") == columns_of("t.xlsx") == CLEAN
    book.copy_worksheet(sheet)
    book.save("two.xlsx")
    assert "data.sheet" in refusal(columns_of, "two.xlsx")
    assert columns_of("two.xlsx", sheet="Data") == CLEAN


@given(
    st.lists(st.one_of(st.none(), st.integers(-(10**8), 10**8).map(lambda n: n / 16)), min_size=11, max_size=11),
    st.lists(
        st.text("abcé ,;|\"'", min_size=1, max_size=6).map(lambda t: " ".join(f"k{t}z".split())),
        min_size=12,
        max_size=12,
    ),
    st.sampled_from(",;\t| "),
    st.sampled_from([repr, comma, german, "{:,}".format]),
    st.sampled_from(["?", "NA", "#N/A"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "Title\n", "My export\n\n"]),
)
def test_a_table_survives_any_mix_of_ways(numbers, words, separator, number, gap, end, encoding, title):
    table = {"a": [0.5, *numbers], "b": words, "y": ["p", "q"] * 6}
    assert columns_of(write("t.csv", title + saved(table, separator, number, gap, end), encoding)) == table


def column(cells, separator=",", **data):
    rows = max(12, len(cells))
    table = {"a": (cells * rows)[:rows] if len(cells) < 12 else cells, "y": (["p", "q"] * rows)[:rows]}
    return columns_of(write("t.csv", saved(table, separator)), **data)["a"][: len(cells)]


def test_a_target_of_measurements_keeps_its_values():
    values = (np.arange(100) / 8).tolist()
    assert columns_of(write("t.csv", saved({"a": values[::-1], "y": values}, ";", comma)))["y"] == values


def test_a_late_decimal_after_many_integers():
    assert column([str(n % 97) for n in range(25_000)] + ["2.6"])[-1] == 2.6


def test_a_stray_word_among_numbers_is_named_and_can_be_settled():
    cells = [str(n) for n in range(1200)] + ["oops"]
    message = refusal(column, cells)
    assert all(part in message for part in ("line 1202", "'a'", "oops", "data.missing", "data.types"))
    assert column(cells, missing=["oops"])[-2:] == [1199, None]
    assert column(cells, types={"a": "category"})[-1] == "oops"


def test_counts_with_an_open_end_are_levels():
    assert column(["0", "1", "2", "3+"]) == ["0", "1", "2", "3+"]


def test_na_is_a_level_among_country_codes():
    assert column(["DE", "NA", "US"]) == ["DE", "NA", "US"]
    assert column(["None", "Mild"]) == ["None", "Mild"]


@pytest.mark.parametrize("mark", ["-200", "-200,0"])
def test_the_missing_key(mark):
    assert column(["1,5", mark], ";", missing=[-200]) == [1.5, None]


def test_percentages_and_infinity():
    assert column(["45%", "7.5 %"]) == [0.45, 0.075]
    assert "line 14" in refusal(column, [f"{n}.5" for n in range(12)] + ["inf"])


def test_a_thousands_mark_that_nothing_settles():
    message = refusal(column, ["987", "1.234"], ";")
    assert all(part in message for part in ("line 3", "1.234", "data.decimal"))
    assert column(["987", "1.234"], ";", decimal=",") == [987, 1234]
    assert column(["987", "1.234"], ";", decimal=".") == column(["987", "1.234"]) == [987, 1.234]
    assert column(["987", "1,234"]) == [987, 1234]


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["1.2.2024", "13.2.2024"],
        ["1 Feb 2024", "13-Feb-24"],
        ["February 1, 2024", "Tue, Feb 13th 2024"],
        ["2024-02-01T01:30:00+01:30", "2024/02/13 1:30 AM"],
    ],
)
def test_dates(cells):
    assert column(cells) == [seconds(2024, 2, 1), seconds(2024, 2, 13)]


def test_a_date_that_nothing_settles():
    message = refusal(column, ["01/02/2024", "03/04/2024"])
    assert all(part in message for part in ("line 2", "01/02/2024", "data.date_order"))
    assert column(["01/02/2024"], date_order="mdy") == [seconds(2024, 1, 2)]


def test_times_of_day():
    assert column(["18.00.00", "6:30 pm", "00:00:05"]) == [64_800, 66_600, 5]


@pytest.mark.parametrize(("foot", "key"), [("Total,66,,", "Total"), (",78,156,", "'78'")])
def test_a_totals_row_is_named_and_can_be_left_out(foot, key):
    path = write("t.csv", "k,a,b,y\n" + "".join(f"k{n % 3},{n},{2 * n},{n % 2}\n" for n in range(1, 13)) + foot)
    message = refusal(columns_of, path)
    assert all(part in message for part in ("line 14", "totals", f"data.skip_rows: [{key}]"))
    assert len(columns_of(path, skip_rows=[key.strip("'")])["a"]) == 12


ROWS = [f"{n}.5,{n},{n % 2}" for n in range(30)]


@pytest.mark.parametrize("target", ["y", 3])
@pytest.mark.parametrize(
    ("rows", "part"),
    [
        (ROWS[:10] + [row + ",9" for row in ROWS[10:]], "line 12: 4 cells"),
        ([*ROWS, "7.5,3"], "line 32: 2 cells"),
        ([*ROWS[:20], '1.5,2,"1', *ROWS[20:]], "line 22: a quote"),
        ([*ROWS[:20], '1.5,"2,1', *ROWS[20:]], "line 22: a quote"),
    ],
)
def test_a_broken_row_is_named_by_its_line(rows, part, target):
    assert part in refusal(columns_of, write("t.csv", "\n".join(["a,b,y", *rows])), target=target)


def test_line_ends_inside_quotes():
    assert column(["two\nlines", "one"]) == ["two lines", "one"]


def test_the_file_that_was_named_is_read():
    write_table("d1.csv", a=[1] * 12, y=[0, 1] * 6)
    assert columns_of(write_table("d[1].csv", a=[2] * 12, y=[0, 1] * 6))["a"][0] == 2


@pytest.mark.parametrize(
    ("name", "content", "part"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"a,y\n", "no rows"),
        ("t.csv", b"a\n1\n2\n", "single column"),
        ("t.csv", b"a,y\n1,\n2,\n", "no values of the target"),
        ("t.csv", b"a,yy\n1,2\n", "Did you mean yy"),
        ("t.csv", b"y,a,y\n1,2,3\n", "several columns"),
        ("t.csv", b"a,y\n" + b"1,0\n2,1\n" * 2 + b"3,1\n", "only 5 rows"),
        ("t.csv", b"a,y\n" + b"1,x\n2,x\n" * 9, "only one value"),
        ("t.csv", b"PK\x03\x04\0\0\0", "not a table"),
        ("t.csv.gz", gzip.compress(b"a,y\n1,2\n" * 99, mtime=0)[:-9], "cannot be read"),
        ("t.xlsx", b"a,y\n", "workbook"),
        ("t.parquet", b"a,y\n", "Parquet"),
    ],
)
def test_unusable_files(name, content, part):
    Path(name).write_bytes(content)
    assert part in refusal(columns_of, name)


def test_rows_without_a_target_are_left_out():
    found = columns_of(write_table("t.csv", a=np.arange(14) + 0.5, y=["p", "q"] * 6 + ["", "?"]))
    assert len(found["a"]) == 12
