import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.data.test_arrays_and_images import read
from tests.helpers import cli, cli_json, dataset_of, refusal, train_on, write, write_table

KINDS = ["flat", "tall"] * 15


def picture(path, number):
    pixels = np.random.default_rng(number).integers(0, 90, (6, 6)).astype(np.uint8)
    (pixels.T if number % 2 else pixels)[2:4] += 150
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def pictures(pattern, numbers=range(30)):
    for number in numbers:
        picture(pattern.format(kind=KINDS[number % 2], n=number), number)


def contest():
    pictures("p/train/{n:03}.png"), pictures("p/test/{n}.png", range(30, 36))
    write_table("p/train.csv", id=range(30), label=KINDS)
    write_table("p/sample_submission.csv", id=range(30, 36), label=["flat"] * 6)


def listed():
    pictures("p/images/{n}.png")
    return write_table("p/labels.csv", file=[f"images/{n}.png" for n in range(30)], label=KINDS)


LAYOUTS = {
    "prefixed": lambda: (
        pictures("p/seg_train/seg_train/{kind}/{n}.png"),
        pictures("p/seg_test/{kind}/{n}.png", range(6)),
    ),
    "wrapped": lambda: pictures("p/archive/shapes/{kind}/{n}.pnm"),
    "unknown": lambda: (pictures("p/train/{kind}/{n}.png"), pictures("p/test/unknown/{n}.png", range(6))),
    "contest": contest,
    "listed": listed,
    "beside": lambda: (
        pictures("p/{n}.png"),
        write_table("p/list.csv", photo=[f"{n}.png" for n in range(30)], shape=KINDS),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_learns_its_classes(layout):
    LAYOUTS[layout]()
    printed = " ".join(cli("init", "p").stderr.split())
    assert "2 classes: flat, tall" in printed
    assert ("test/ has no labels" in printed) == (layout in ("unknown", "contest"))
    run = train_on("p", target=None, epochs=20)
    assert run.report.errors["dev"].value == 0
    assert (run.report["rows"]["train"] == 24) == (layout == "prefixed")  # which alone brings its own test set


def test_a_table_of_file_names_gives_the_pictures_as_inputs():
    run = train_on(path := listed(), target="label", dev_path=path, epochs=20)
    assert cli_json("predict", run.path, path)["error"]["value"] == 0
    assert run.predict("p/images/3.png") == ["tall"]
    write_table("p/ages.csv", file=[f"{n}.png" for n in range(30)], age=np.arange(30) + 0.5)
    assert train_on("p/ages.csv", target="age").predict("p").dtype == float
    Path("p/images/7.png").unlink()
    assert "row 8: no single picture is called 'images/7.png'" in refusal(read, path, target="label")
    assert "they are not there" in refusal(read, write("elsewhere/t.csv", path.read_text()), target="label")


def test_train_and_test_are_never_the_classes_but_a_class_may_be_a_train():
    pictures("p/train/{n}.png"), pictures("p/test/{n}.png")
    assert "outside any class folder" in refusal(read, "p")
    pictures("q/train/{n}.png"), pictures("q/bus/{n}.png")
    assert dataset_of("q", target=None).classes == ("bus", "train")


def test_a_picture_with_odd_exif_tags_is_read_upright():
    tags = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    pictures("p/{kind}/{n}.png")
    lying = np.zeros((6, 6), np.uint8)
    lying[:3] = 255
    Image.fromarray(lying).save("p/flat/!.jpg", exif=b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4))
    upright = read("p").main.inputs.pixels[0, ..., 0]
    assert upright[:, 3:].min() > 200 > 50 > upright[:, :3].max()


@pytest.mark.parametrize(("peaks", "dtype"), [((1.0, 1.01), np.float32), ((4000, 4095), np.uint16)])
def test_deep_pictures_share_one_scale(peaks, dtype):
    for number in range(12):
        (folder := Path("p", str(number % 2))).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.array([[0, peaks[number % 2]]], dtype)).save(folder / f"{number}.tif")
    assert read("p").main.inputs.pixels[:, 0, 1].min() > 245
