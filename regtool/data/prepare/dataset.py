"""Loaded data made ready to train: split, with everything fitted on the training rows alone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regtool import limits
from regtool.config import DataConfig
from regtool.data.examples import Array, Examples, Images, TextColumn
from regtool.data.prepare.encoding import Inputs, encode, fit_pixels
from regtool.data.prepare.features import fit_features
from regtool.data.prepare.preprocessing import Preprocessing
from regtool.data.prepare.splits import group_codes, split_rows
from regtool.data.read.loading import Loaded
from regtool.data.targets import Target, class_numbers
from regtool.errors import InputError, counted, listing


@dataclass(frozen=True)
class Part:
    source: Examples
    inputs: Inputs
    truth: Array  # class numbers, or values in the target's units
    groups: Array | None

    def sample(self, most: int) -> Array:
        """Rows spread evenly over the part."""
        return np.linspace(0, len(self.truth) - 1, min(most, len(self.truth))).astype(int)


@dataclass(frozen=True)
class Dataset:
    preprocessing: Preprocessing
    parts: dict[str, Part]  # train and dev, and perhaps train_dev and test
    dev_may_differ: bool  # from train, coming from another file or a later time
    test_may_differ: bool  # from dev
    pooled_rows: int  # that cross-validation holds out: all but test

    @property
    def classes(self) -> tuple[str, ...]:
        return self.preprocessing.target.classes

    @property
    def class_counts(self) -> Array:
        truth = self.parts["train"].truth
        return np.bincount(truth, minlength=len(self.classes)) if self.classes else np.zeros(0, int)

    @property
    def imbalanced(self) -> bool:
        return is_imbalanced(self.class_counts)

    def describe_rows(self) -> str:
        return ", ".join(f"{len(part.truth):,} {name.replace('_', '-')}" for name, part in self.parts.items())

    def notices(self) -> Iterator[str]:
        if table := self.preprocessing.table:
            if table.categories:
                yield f"Categories (data.types): {listing((feature.column for feature in table.categories), 6)}."
            if with_gaps := [feature.column for feature in table.numbers if feature.part == "missing"]:
                yield f"Gaps are filled and flagged in: {listing(with_gaps, 6)}."
            reasons = defaultdict(list)
            for name, reason in table.left_out.items():
                reasons[reason].append(name)
            yield from (f"Left out ({reason}): {listing(names, 6)}." for reason, names in reasons.items())
        held_out = np.concatenate([part.truth for name, part in self.parts.items() if name != "train"])
        counts = np.bincount(held_out, minlength=len(self.classes)) if self.classes else ()
        if only_trained := [label for label, count in zip(self.classes, counts, strict=True) if not count]:
            yield f"Too rare to hold out, so in train alone: class {listing(only_trained, 6)}."


def is_imbalanced(counts: Array) -> bool:
    """Whether the largest class is over ten times the smallest."""
    return bool(counts.any() and counts.max() > 10 * counts[counts > 0].min())


def prepare(loaded: Loaded, settings: DataConfig, dtype: str = "float32", fold: int | None = None) -> Dataset:
    reading, schema = loaded.reading, loaded.reading.schema
    sources = {name: source for name in ("main", "dev", "test") if (source := getattr(reading, name))}
    truths = {
        name: class_numbers(source.target, loaded.classes, settings.labels)
        if isinstance(source.target, TextColumn)
        else source.target
        for name, source in sources.items()
    }
    rows = split_rows(reading, truths["main"] if loaded.classes else None, settings, fold)
    train, examples = rows["train"].indices, reading.main.inputs
    target = _fit_target(truths["main"][train], loaded.classes, schema.target)
    if isinstance(examples, Images):
        preprocessing = Preprocessing(schema, target, None, fit_pixels(examples, train, settings.normalize != "none"))
    else:
        table = fit_features(examples, schema, train, settings)
        used = {name: kind for name, kind in schema.columns.items() if name not in table.left_out}
        preprocessing = Preprocessing(replace(schema, columns=used), target, table, None)
    if (width := preprocessing.features.width) > limits.ENCODED_WIDTH:
        raise InputError(
            f"An example has {width:,} inputs, over the limit of {limits.ENCODED_WIDTH:,}.\n"
            "Lower data.image_size or data.bins, or drop columns."
        )
    needed = {part.origin for part in rows.values()}
    encoded = {name: encode(preprocessing.features, sources[name].inputs, dtype) for name in needed}
    groups = None if reading.main.groups is None else group_codes(reading.main.groups)
    parts = {
        name: Part(
            sources[own.origin],
            encoded[own.origin].subset(own.indices),
            truths[own.origin][own.indices],
            groups[own.indices] if groups is not None and own.origin == "main" else None,
        )
        for name, own in rows.items()
    }
    later = reading.main.order is not None
    own_test = "test" in rows and rows["test"].origin != rows["dev"].origin
    pooled = len(reading.main) - (len(rows["test"].indices) if "test" in rows and not own_test else 0)
    return Dataset(preprocessing, parts, later or reading.dev is not None, later or own_test, pooled)


def _fit_target(truth: Array, classes: tuple[str, ...], name: str) -> Target:
    if np.ptp(truth) == 0:
        value = classes[truth[0]] if classes else truth[0]
        raise InputError(
            f"{name} has only one value in the {counted(len(truth), 'training row')}, {value}, so there is nothing to "
            "learn.\nCheck data.target, and the settings that choose the training rows."
        )
    return Target(classes) if classes else Target((), float(truth.mean()), float(truth.std()))
