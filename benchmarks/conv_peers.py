"""The conv races in PyTorch and Keras, each as its own docs would have it. Prints the dev error.

python benchmarks/conv_peers.py PyTorch|Keras RACE FOLDER
"""

import gzip
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

RATE, DECAY, SIDE = 2e-3, 0.05, 32


class Race(NamedTuple):
    conv: tuple[int, ...]
    hidden: tuple[int, ...]
    batch: int
    epochs: int
    dev_share: float


RACES = {"fashion-mnist": Race((32, 64), (128,), 64, 2, 0.05), "sign_digits": Race((16, 32, 64), (), 32, 60, 0.2)}


def read(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Bytes, (pictures, height, width, channels), and their classes."""
    if (images := folder / "train-images-idx3-ubyte.gz").exists():
        labels = gzip.decompress((folder / "train-labels-idx1-ubyte.gz").read_bytes())
        X = np.frombuffer(gzip.decompress(images.read_bytes()), np.uint8, offset=16).reshape(-1, 28, 28, 1)
        return X, np.frombuffer(labels, np.uint8, offset=8).astype(np.int64)
    from PIL import Image

    paths = sorted(folder.glob("*/*.JPG"))
    X = np.array([Image.open(path).convert("RGB").resize((SIDE, SIDE)) for path in paths])
    return X, np.unique([path.parent.name for path in paths], return_inverse=True)[1]


def torch_net(shape: tuple[int, ...], conv: tuple[int, ...], hidden: tuple[int, ...], classes: int) -> Any:
    from torch import nn

    (height, width, below), layers = shape, []
    for channels in conv:
        layers += [nn.Conv2d(below, channels, 3, padding=1, bias=False), nn.MaxPool2d(2)]
        layers += [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
        height, width, below = height // 2, width // 2, channels
    layers.append(nn.Flatten())
    below *= height * width
    for units in hidden:
        layers += [nn.Linear(below, units), nn.BatchNorm1d(units), nn.ReLU(inplace=True)]
        below = units
    return nn.Sequential(*layers, nn.Linear(below, classes))


def pytorch(race: Race, X: np.ndarray, y: np.ndarray, X_dev: np.ndarray, y_dev: np.ndarray) -> float:
    import torch

    def pictures(own: np.ndarray) -> Any:
        return (torch.from_numpy(own).permute(0, 3, 1, 2) / 255).contiguous(memory_format=torch.channels_last)

    model = torch_net(X.shape[1:], race.conv, race.hidden, y.max() + 1).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), RATE, weight_decay=DECAY, fused=True)
    for _ in range(race.epochs):
        model.train()
        for rows in torch.randperm(len(X)).split(race.batch):
            optimizer.zero_grad()
            outputs = model(pictures(X[rows.numpy()]))
            torch.nn.functional.cross_entropy(outputs, torch.from_numpy(y[rows.numpy()])).backward()
            optimizer.step()
        model.eval()
        with torch.inference_mode():
            said = [model(pictures(X_dev[at : at + 128])).argmax(1).numpy() for at in range(0, len(X_dev), 128)]
    return float(np.mean(np.concatenate(said) != y_dev))


def keras_on_tensorflow(race: Race, X: np.ndarray, y: np.ndarray, X_dev: np.ndarray, y_dev: np.ndarray) -> float:
    os.environ["KERAS_BACKEND"] = "tensorflow"  # its default; on JAX the convolutions take several times as long
    import keras
    from keras import layers

    def activated() -> list[Any]:
        return [layers.BatchNormalization(momentum=0.9), layers.ReLU()]

    net = [keras.Input(X.shape[1:]), layers.Rescaling(1 / 255)]
    for channels in race.conv:
        net += [layers.Conv2D(channels, 3, padding="same", use_bias=False), layers.MaxPooling2D(), *activated()]
    net.append(layers.Flatten())
    for units in race.hidden:
        net += [layers.Dense(units), *activated()]
    model = keras.Sequential([*net, layers.Dense(int(y.max()) + 1)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(RATE, DECAY), loss, metrics=["accuracy"], steps_per_execution=32)
    found = model.fit(X, y, race.batch, race.epochs, 0, validation_data=(X_dev, y_dev), validation_batch_size=128)
    return 1 - found.history["val_accuracy"][-1]


TOOLS = {"PyTorch": pytorch, "Keras": keras_on_tensorflow}

if __name__ == "__main__":
    race, (X, y) = RACES[sys.argv[2]], read(Path(sys.argv[3]))
    dev, train = np.split(np.random.default_rng(0).permutation(len(y)), [round(race.dev_share * len(y))])
    print(TOOLS[sys.argv[1]](race, X[train], y[train], X[dev], y[dev]))
