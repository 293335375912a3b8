import gzip
import io
import struct
import zipfile
from pathlib import Path
from statistics import NormalDist

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

from regtool import limits
from regtool.config.schema import GenerateConfig
from regtool.data.read.arrays.generated import generate
from regtool.data.read.arrays.idx import read_idx
from regtool.data.read.images.decoding import decode
from regtool.data.read.loading import load
from regtool.data.schema import ColumnType, Schema
from tests.helpers import dataset_of, matrix_of, refusal, settings_for, write, write_table

X, Y = np.random.default_rng(0).standard_normal((40, 3)), np.arange(40) % 2
PIXELS = np.random.default_rng(0).integers(256, size=(40, 4, 5), dtype=np.uint8)


def read(path, **data):
    return load(settings_for(path, **{"target": None, **data}))


def as_matrix(source):
    return np.column_stack(list(source.inputs.values()))


def test_npz_mat_and_h5_with_their_dev_and_test_arrays():
    np.savez("d.npz", X=X, y=Y, X_test=X[:7], y_test=Y[:7])
    scipy.io.savemat("d.mat", {"X": X.T, "y": Y[None], "Xval": X[:7].T, "yval": Y[None, :7]})  # as in the course
    with h5py.File("d.h5", "w") as file:
        file["train/data"], file["train/target"], file["names"] = X, np.eye(2)[Y], [b"a", b"b"]
        file["test/data"], file["test/target"] = X[:7], np.eye(2)[Y[:7]]
    for name, role in (("d.npz", "test"), ("d.mat", "dev"), ("d.h5", "test")):
        reading = read(name)
        assert np.array_equal(as_matrix(reading.main), X)
        assert np.array_equal(reading.main.target.codes, Y)
        assert np.array_equal(as_matrix(getattr(reading, role)), X[:7])


def test_named_keys():
    np.savez("d.npz", a=X, b=Y, c=X[:20], d=Y[:20])
    assert all(part in refusal(read, "d.npz") for part in ("data.inputs", "a (40, 3)"))
    assert len(read("d.npz", inputs="a", target="b", dev_inputs="c", dev_target="d").dev) == 20
    assert "(20,)" in refusal(read, "d.npz", inputs="a", target="d")


def test_pickles_absurd_sizes_and_infinities_are_refused():
    np.savez("p.npz", X=X, y=Y.astype(object))
    assert "pickled" in refusal(read, "p.npz")
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    with zipfile.ZipFile("big.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    assert "claims" in refusal(read, "big.npz")
    with h5py.File("big.h5", "w") as file:
        file.create_dataset("X", (10**9, 10**4), "f4", chunks=(10, 10))
        file.create_dataset("y", (10**9,), "i1", chunks=(10,))
    assert "GB of memory" in refusal(read, "big.h5")
    np.savez("inf.npz", X=np.where(X[4, 1] == X, np.inf, X), y=Y)
    assert "row 5, column 2" in refusal(read, "inf.npz")


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()


@pytest.mark.parametrize("ending", ["", ".gz"])
def test_an_idx_folder_brings_its_own_test_set_and_pixels_stay_bytes(ending):
    Path("idx").mkdir()
    for split, rows in (("train", 40), ("t10k", 6)):
        for name, array in (("images-idx3", PIXELS), ("labels-idx1", Y)):
            raw = idx_bytes(array[:rows])
            Path(f"idx/{split}-{name}-ubyte{ending}").write_bytes(gzip.compress(raw) if ending else raw)
    parts = dataset_of("idx", target=None).splits
    assert {name: len(part.truth) for name, part in parts.items()} == {"train": 32, "dev": 8, "test": 6}
    assert parts["train"].inputs.matrix.dtype == np.uint8
    trained = PIXELS[parts["train"].inputs.rows]
    np.testing.assert_allclose(
        matrix_of(parts["test"]).ravel(), ((PIXELS[:6] - trained.mean()) / trained.std()).ravel(), atol=1e-5
    )


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"hello world",
        idx_bytes(PIXELS)[:-1],
        idx_bytes(PIXELS) + b"x",
        struct.pack(">HBB2I", 0, 8, 2, 2**31, 2**31),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_broken_idx_files(raw, pack):
    (path := Path("x-idx3-ubyte")).write_bytes(pack(raw))
    assert "x-idx3-ubyte cannot be read" in refusal(read_idx, path)


def test_flat_pixel_rows_from_an_array_or_a_table():
    flat = PIXELS.reshape(40, -1)
    np.savez("d.npz", X=flat, y=Y)
    write_table("d.csv", y=Y, **{f"p{n}": column for n, column in enumerate(flat.T)})
    for path in ("d.npz", "d.csv"):
        pixels = read(path, target="y", image_shape=[4, 5]).main.inputs.pixels
        assert pixels.dtype == np.uint8
        assert np.array_equal(pixels[..., 0], PIXELS)
    assert "20 values a row" in refusal(read, "d.npz", image_shape=[4, 4])


def test_a_dev_set_of_another_size_and_scale_is_brought_to_trains():
    np.savez("d.npz", X=PIXELS, y=Y)
    np.savez("dev.npz", X=np.full((4, 8, 10), 0.2, np.float32), y=Y[:4])
    np.testing.assert_allclose(
        matrix_of(dataset_of("d.npz", dev_path="dev.npz", normalize="none").splits["dev"]), 0.2, 1e-5
    )


def save_images(folder, classes, count=6, size=(8, 6), mode="RGB"):
    for number, label in enumerate(classes):
        Path(folder, label).mkdir(parents=True)
        for index in range(count):
            Image.new("RGB", size, (60 * number, 5 * index, 0)).convert(mode).save(f"{folder}/{label}/{index}.png")


def test_split_folders_share_their_classes_and_hidden_entries_are_ignored():
    save_images("p/train", ["a", "b", "c", ".ipynb_checkpoints"])
    save_images("p/val", "ac", 2, size=(30, 50))
    write("p/train/a/._x.jpg", "not an image")
    dataset = dataset_of("p", target=None)
    assert (dataset.classes, dataset.splits["dev"].truth.tolist()) == (("a", "b", "c"), [0, 0, 2, 2])
    assert (len(dataset.splits["train"].truth), dataset.preprocessing.pixels.shape) == (18, (6, 8, 3))


def test_size_and_colour():
    save_images("p", "ab", size=(100, 80), mode="L")
    assert read("p").schema.image_shape == (32, 32, 1)
    assert read("p", image_size=[5, 7], image_color="color").schema.image_shape == (5, 7, 3)
    assert "data.image_size" in refusal(read, "p", image_size=100_000)


def decoded(image, name="x.png", **options):
    image.save(name, **options)
    shape = (*options.get("shown", image.size[::-1]), 3)
    return decode([Path(name)], Schema("classification", "y", ColumnType("category"), image_shape=shape))[0]


def test_sixteen_bit_grey():
    found = decoded(Image.fromarray(np.array([[0, 256, 32768, 65535]], np.uint16)))
    np.testing.assert_allclose(found[0, :, 0] / 255, [0, 0.004, 0.5, 1], atol=0.002)


def test_transparency_palettes_and_orientation_look_as_in_a_viewer():
    assert decoded(Image.fromarray(np.array([[[0, 0, 0, 0], [0, 0, 0, 255]]], np.uint8)))[0, :, 0].tolist() == [255, 0]
    palette = Image.new("P", (1, 1), 1)
    palette.putpalette([0, 0, 0, 200, 10, 30])
    assert decoded(palette)[0, 0].tolist() == [200, 10, 30]
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = decoded(Image.fromarray(np.array([[1, 2, 3], [4, 5, 6]], np.uint8)), exif=exif, shown=(3, 2))
    assert turned[..., 0].tolist() == [[4, 1], [5, 2], [6, 3]]


def test_bad_image_folders(monkeypatch):
    save_images("p", "ab")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "IMAGE_PIXELS", 47)
        assert "more than 47 pixels" in refusal(read, "p")
    write("p/a/9.jpg", "not an image")
    assert "9.jpg cannot be read" in refusal(read, "p")
    assert "outside any class folder" in refusal(read, "p/b")


def test_gaussians_have_the_stated_bayes_error():
    points, labels = generate(GenerateConfig(kind="gaussians", rows=100_000, features=5, bayes_error=0.15), seed=0)
    assert np.mean((points.sum(axis=1) > 0) != labels) == pytest.approx(0.15, abs=3 * 0.00113)
    assert points[labels == 1].sum(axis=1).mean() == pytest.approx(-NormalDist().inv_cdf(0.15) * 5**0.5, abs=0.03)
